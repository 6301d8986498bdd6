"""Finds each dip and burst, and measures it: section 5.1 of Hedges et al. 2018."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from scipy.ndimage import uniform_filter1d

from lcplug_core import MAG_PER_FRACTION, Array, LightCurve
from lcplug_core.numerics.grid import even_grid
from lcplug_core.numerics.jit import kernel
from lcplug_dippers.continuum import find_continuum
from lcplug_dippers.periodogram import periodogram
from lcplug_dippers.series import GROUP_DAYS, Series, half_hourly, white_noise
from lcplug_dippers.shape import measure_shape

FINEST_DAYS = 2 / 1440
# The continuum's kernel is twice the period, but never so narrow that it could follow a dip.
CONTINUUM_DAYS = (2.0, 10.0)
BOXCAR_PERIODS = 0.25
# To part two events, the valley between them must be this deep.
VALLEY_SHARE = 0.05
VALLEY_NOISES = 6.0


@dataclass(frozen=True)
class Event:
    """Times are the curve's own. `depth` is the share of the light lost in a dip or gained in a
    burst; `duration_days` is from continuum to continuum, and `fwhm_days` at half the depth.
    """

    kind: Literal["dip", "burst"]
    time: float
    depth: float
    duration_days: float
    fwhm_days: float
    start: float
    end: float
    truncated: bool


@dataclass(frozen=True, eq=False)
class Events:
    """`continuum` is in magnitudes at the times of `series`, and `sigma` the scatter about it."""

    found: list[Event]
    series: Series
    continuum: Array
    sigma: float


def find_events(curve: LightCurve, sigmas: float, least_days: float, gap_days: float) -> Events:
    """An event stays `sigmas` from the continuum for `least_days`, and ends at any longer gap."""
    series, spectrum = half_hourly(curve), periodogram(curve)
    continuum, sigma = find_continuum(
        series, float(np.clip(2 * spectrum.period_days, *CONTINUUM_DAYS))
    )
    period = max(spectrum.recurring_periods(1), default=0)
    boxcar = series.grid.cells(max(BOXCAR_PERIODS * period, GROUP_DAYS))
    fine = even_grid(curve, FINEST_DAYS)
    level = np.exp(-np.interp(fine.time, series.time, continuum) / MAG_PER_FRACTION)
    change = (1 + fine.flux) / level - 1
    noise = white_noise(change)
    found, margins = [], series.grid.step_days * np.array([-0.5, 0.5])
    for sign in (1, -1):
        away = sign * (series.mag - continuum)
        for cells, truncated in _regions(
            series, away, sigmas * sigma, least_days, gap_days, boxcar
        ):
            # Half a cell on either side takes in all the exposures of the outer cells.
            bounds = series.time[[cells.start, cells.stop - 1]] + margins
            points = slice(*fine.time.searchsorted(bounds))
            time = curve.time[0] + fine.time[points]
            shape = measure_shape(time, -sign * change[points], fine.step_days, noise)
            shape = shape._replace(depth=math.nan) if curve.kind == "difference" else shape
            found.append(Event("dip" if sign > 0 else "burst", *shape, truncated))
    return Events(sorted(found, key=lambda event: event.time), series, continuum, sigma)


def _regions(
    series: Series, away: Array, least: float, least_days: float, gap_days: float, boxcar: int
) -> list[tuple[slice, bool]]:
    """Walk from each group to the continuum, a gap, or a turning point of the smoothed curve."""
    firsts = series.groups(away - least, least_days)[0]
    shortest = series.grid.cells(least_days)
    starts, stops = series.groups(away, 0, gap_days)
    at_gap = np.append(series.after_gap(gap_days), True)
    regions = []
    for run in np.unique(starts.searchsorted(firsts, "right") - 1):
        start, stop = int(starts[run]), int(stops[run])
        # A flat stretch that the curve leaps to across gaps is an offset, not an event.
        inside, beside = away[start:stop], np.r_[away[start - 1 : start], away[stop : stop + 1]]
        leaps = at_gap[start] and at_gap[stop] and (beside < inside.mean() / 2).all()
        if leaps and inside.std() < min(least / 2, inside.mean() / 3):
            continue
        cells = min(boxcar, len(inside) // 4) | 1
        smooth = uniform_filter1d(inside, cells, mode="constant")
        valley = VALLEY_SHARE * smooth.max() + VALLEY_NOISES * series.white_noise / cells**0.5
        for low, high in pairwise([start, *(start + _turning_points(smooth, valley)), stop]):
            if np.count_nonzero(away[low:high] > least) >= shortest:
                regions.append((slice(low, high), bool(at_gap[low] or at_gap[high])))
    return regions


@kernel
def _turning_points(heights: Array, least: float) -> Array:
    """The lowest places between peaks that each stand at least so far above them."""
    places, count, peak, lowest = np.empty(len(heights), np.int64), 0, heights[0], 0
    for index in range(len(heights)):
        if min(peak, heights[index]) - heights[lowest] > least:
            places[count], count = lowest, count + 1
            peak, lowest = heights[index], index
        elif heights[index] >= peak:
            peak, lowest = heights[index], index
        elif heights[index] < heights[lowest]:
            lowest = index
    return places[:count]
