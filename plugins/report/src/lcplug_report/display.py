"""How a curve is shown: in which units, by which of its points, and less which trend."""

import math

import numpy as np

from lcplug_core import Array, LightCurve, Pipeline, prepare
from lcplug_core.numerics.robust import median
from lcplug_core.numerics.sampling import is_continuous
from lcplug_running import time_system_of

VALUE_LABELS = {"mag": "magnitude", "flux": "relative flux", "difference": "flux (no known scale)"}
# Of the points that are kept, one in this many is the brightest of a bin, and one the faintest.
POINTS_PER_BIN = 12
TREND_CYCLES = 4
TREND_KNOTS = 200
WHOLE_WINDOW = 0.9
# A point says nothing if its error is this many times the usual, and wider than the whole curve.
USELESS_ERROR = 10


def time_label(curve: LightCurve) -> str:
    return f"{time_system_of(curve.origin) or 'time'} (days)"


def trusted_points(curve: LightCurve, pipeline: Pipeline | None = None) -> Array:
    """A mask without the points that the detrenders drop, or whose errors make them useless."""
    trusted, steps = np.ones(len(curve), bool), pipeline.steps["detrenders"] if pipeline else []
    # Once they are binned or resampled, points cannot be followed: then fewer steps are tried.
    while pipeline and steps:
        pieces = prepare(
            Pipeline("", pipeline.steps | {"detrenders": steps, "features": []}), curve
        ).curves
        times = np.concatenate([piece.uncut.time for piece in pieces])
        if np.isin(times, curve.time).all():
            trusted = np.isin(curve.time, times)
            break
        steps = steps[:-1]
    if curve.error is not None and len(curve):
        is_usual = curve.error <= USELESS_ERROR * median(curve.error)
        useful = trusted & (is_usual | (curve.error < np.ptp(curve.value[is_usual])))
        trusted = useful if useful.any() else trusted
    return trusted


def shown_values(curve: LightCurve) -> tuple[Array, Array | None]:
    """The values and errors in the units of `VALUE_LABELS`. Only sparse curves get error bars."""
    if curve.kind == "flux":
        values, errors = 1 + curve.relative_flux, curve.relative_error
    else:
        values, errors = curve.value, curve.error
    return values, None if is_continuous(curve.time) else errors


def thinned(time: Array, values: Array, most: int, period_days: float = math.nan) -> Array:
    """The numbers of the points to draw, among which are the extremes in time and in phase."""
    if len(time) <= most:
        return np.arange(len(time))
    bins = most // POINTS_PER_BIN
    groupings = [np.arange(len(time)) * bins // len(time)]
    if period_days > 0:
        groupings.append(((time - time[0]) / (2 * period_days) % 1 * bins).astype(int))
    # The rest are drawn at random: every nth point could beat with the period.
    rank = np.random.default_rng(0).random(len(time))
    for group in groupings:
        for signed in (values, -values):
            highest = np.full(bins + 1, -np.inf)
            np.maximum.at(highest, group, signed)
            extreme = np.flatnonzero(signed == highest[group])
            rank[extreme[np.unique(group[extreme], return_index=True)[1]]] = -1
    return np.sort(np.argpartition(rank, most)[:most])


def slow_trend(curve: LightCurve, values: Array, period_days: float) -> tuple[Array, Array] | None:
    """Times and levels of a drift that would smear the fold: medians over whole cycles."""
    if not period_days > 0 or not is_continuous(curve.time) or curve.band is not None:
        return None
    covered = len(curve) * curve.cadence_days
    least_days = max(TREND_CYCLES * period_days, covered / TREND_KNOTS, 1.0)
    width = period_days * math.ceil(least_days / period_days)
    starts = np.flatnonzero(np.diff((curve.time - curve.time[0]) // width, prepend=-1))
    # A window with a gap lacks some phases, so its median would be off.
    whole = [
        slice(start, stop)
        for start, stop in zip(starts, [*starts[1:], len(curve)], strict=True)
        if (stop - start) * curve.cadence_days > WHOLE_WINDOW * width
    ]
    if len(whole) < 3:
        return None
    levels = np.array([median(values[window]) for window in whole])
    return np.array([curve.time[window].mean() for window in whole]), levels - median(levels)
