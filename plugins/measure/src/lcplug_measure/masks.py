"""Takes one kind of event out of a curve, so that it cannot pass for another."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.robust import robust_sigma
from lcplug_measure.series import Series

SPIKE_CELLS, SPIKE_SIGMAS = 11, 4.0
TREND_DAYS, DIP_SIGMAS = 1.2, 4.5
# An eclipse is left out with this much more than its half duration.
MARGIN = 1.3


def without_spikes(curve: LightCurve, series: Series) -> LightCurve:
    """Leaves out the cells of `series` that stand above their neighbours, and the next ones."""
    padded = np.pad(series.value.astype(np.float32), SPIKE_CELLS // 2, "reflect")
    level = np.sort(sliding_window_view(padded, SPIKE_CELLS))[:, SPIKE_CELLS // 2]
    heights = series.value - level
    noise = robust_sigma(np.diff(series.value)) / np.sqrt(2)
    # The crests of a fast wave stand as high, but its troughs lie as low.
    limit = max(SPIKE_SIGMAS * noise, 1.5 * np.quantile(heights, 0.95))
    times = series.time[heights > limit]
    return _without(curve, times - series.step_days * 0.6, times + series.step_days * 1.6)


def plain_dips(series: Series) -> Array:
    """A mask of the points in and beside dips that need no search."""
    if series.cell is None:
        return np.zeros(len(series), bool)
    heights = series.value - series.trend(TREND_DAYS)
    deep = heights < -DIP_SIGMAS * robust_sigma(heights)
    return np.convolve(deep, np.ones(7), "same") > 0


def dip_bottoms(series: Series) -> Array:
    """Rows: the time and the depth of the lowest point of each plain dip."""
    heights = series.value - series.trend(TREND_DAYS)
    runs = np.flatnonzero(np.diff(plain_dips(series), prepend=False, append=False)).reshape(-1, 2)
    lowest = np.array([start + heights[start:stop].argmin() for start, stop in runs], int)
    return np.array([series.time[lowest], -heights[lowest]])


def without_flares(curve: LightCurve, row: Mapping[str, Any]) -> LightCurve:
    flares = [(e["start"], e["end"]) for e in row.get("events", ()) if e["kind"] == "flare"]
    return _without(curve, *np.array(flares).reshape(-1, 2).T)


def without_eclipses(curve: LightCurve, row: Mapping[str, Any]) -> LightCurve:
    period, kept = row["transit_period_days"], np.ones(len(curve), bool)
    period = period if period > 0 else 1e3 * curve.span_days
    second = row["secondary_phase"], row["secondary_duration_hours"]
    for phase, hours in ((0.0, row["duration_hours"]), second):
        if hours / 24 < period / 3:
            since = (
                curve.time - row["transit_epoch"] + (0.5 - phase) * period
            ) % period - period / 2
            kept &= np.abs(since) > MARGIN * hours / 48 + curve.cadence_days / 2
    return curve if kept.all() else curve.select(kept)


def _without(curve: LightCurve, starts: Array, stops: Array) -> LightCurve:
    if not len(starts):
        return curve
    begun, ended = (np.searchsorted(np.sort(times), curve.time) for times in (starts, stops))
    return curve.select(begun == ended)
