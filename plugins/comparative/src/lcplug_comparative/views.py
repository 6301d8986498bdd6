"""The series that are made from a light curve. Every operation is applied to each of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lcplug_comparative.regrid import magnitude_grid
from lcplug_comparative.series import Series
from lcplug_core import Array, LightCurve, once_per_curve

LEAST_VALUES = 24


@dataclass(frozen=True)
class View:
    meaning: str
    make: Callable[[Series], Series]
    parent: str = "mag"


def _changes(series: Series) -> Series:
    cell, values = series.grid.cell, series.values
    adjacent = cell[1:] - cell[:-1] == 1
    adjacent |= not adjacent.any()
    return series.derived(cell[1:][adjacent], (values[1:] - values[:-1])[adjacent])


def _highpass(series: Series, steps: int) -> Series:
    cell, sums = series.grid.cell, np.r_[0.0, series.padded.cumsum()]
    start, stop = np.maximum(cell - steps // 2, 0), np.minimum(cell + steps // 2 + 1, len(sums) - 1)
    counts = series.grid.filled_before[stop] - series.grid.filled_before[start]
    return series.derived(cell, series.values - (sums[stop] - sums[start]) / counts)


def _binned(series: Series, values: Array, steps: int) -> Series:
    bins = series.grid.cell // steps
    counts = np.bincount(bins)
    [cell] = counts.nonzero()
    return series.derived(cell, np.bincount(bins, values)[cell] / counts[cell], steps)


def _activity(changes: Series) -> Series:
    return _binned(changes, np.abs(changes.values), 4)


def _clipped(series: Series) -> Series:
    low, high = series.quantiles(np.array([0.2, 0.8]))
    return series.derived(series.grid.cell, series.values.clip(low, high))


def _unfolded(series: Series) -> Series:
    return series.derived(series.grid.cell, series.double_fold[1])


VIEWS = {
    "mag": View("the magnitudes", lambda series: series),
    "change": View("the changes from step to step", _changes),
    "fast": View("the magnitudes less their mean over 13 steps", lambda s: _highpass(s, 13)),
    "daily": View("the magnitudes less their mean over 97 steps", lambda s: _highpass(s, 97)),
    "slow": View("the means of 6 steps", lambda s: _binned(s, s.values, 6)),
    "core": View("the magnitudes clipped to their middle 60%", _clipped),
    "activity": View("the mean size of 4 changes", _activity, "change"),
    "rest": View("what the fold at twice the main period leaves", _unfolded),
    "rest2": View("what two such folds in turn leave", _unfolded, "rest"),
}


@once_per_curve
def _views(curve: LightCurve, step_days: float) -> dict[str, Series | None]:
    grid = magnitude_grid(curve, step_days)
    # Long gaps that were filled with the mean would make a star's features those of its gaps.
    offsets = np.abs(grid.flux - grid.flux.mean())
    real = offsets > 1e-9 * offsets.max()
    deviation = grid.flux[real].std(ddof=1)
    unit_mag = math.nan if curve.kind == "difference" else 1.0
    series = Series(grid.cell[real], grid.flux[real], grid.step_days, 1 / deviation, unit_mag)
    return {"mag": _if_measurable(series)}


def view_of(curve: LightCurve, step_days: float, name: str) -> Series | None:
    """A view of the curve; `None` if it is too short or constant."""
    made = _views(curve, step_days)
    if name not in made:
        parent = view_of(curve, step_days, VIEWS[name].parent)
        made[name] = None if parent is None else _if_measurable(VIEWS[name].make(parent))
    return made[name]


def _if_measurable(series: Series) -> Series | None:
    return series if len(series) >= LEAST_VALUES and series.scatter > 1e-12 else None
