"""Places a densely sampled curve on an even grid, for transforms and filters."""

from dataclasses import dataclass

import numpy as np

from lcplug_core.errors import SkipCurve
from lcplug_core.lightcurve import LightCurve, once_per_curve
from lcplug_core.roles import Array

COARSEST_CADENCE_DAYS = 0.1
LEAST_FILLED = 0.3
_BLOCK = 15


@dataclass(frozen=True, eq=False)
class EvenGrid:
    """The filled cells of a grid, with the true mean time (from zero) and relative flux of each."""

    time: Array
    flux: Array
    cell: Array
    step_days: float

    @property
    def size(self) -> int:
        return int(self.cell[-1]) + 1

    @property
    def span_days(self) -> float:
        return self.size * self.step_days

    def cells(self, days: float) -> int:
        return max(1, round(days / self.step_days))

    def spread(self, values: Array | float, empty: float = 0.0) -> Array:
        """One value for each filled cell, laid on the whole grid."""
        series = np.full(self.size, empty)
        series[self.cell] = values
        return series


@once_per_curve
def even_grid(curve: LightCurve, finest_days: float) -> EvenGrid:
    """Average the points in cells of a whole number of cadences, about `finest_days` or wider.

    A sparse curve raises `SkipCurve`, so the grid's size always follows the number of points.
    """
    cadence = slowest_cadence(curve)
    if cadence > COARSEST_CADENCE_DAYS:
        raise SkipCurve(
            f"too sparse for a method that needs even sampling: points are {cadence:.2g} d apart"
        )
    grid = _grid(curve, max(1, round(finest_days / cadence)))
    if len(grid.cell) < LEAST_FILLED * grid.size:
        raise SkipCurve(
            "too sparse for a method that needs even sampling: "
            f"gaps take {1 - len(grid.cell) / grid.size:.0%} of the span"
        )
    return grid


@once_per_curve
def slowest_cadence(curve: LightCurve) -> float:
    """The cadence in days; of a mix, the slowest that covers a fair share of the time."""
    steps = np.diff(curve.time)
    steps = steps[steps > 0]
    if len(steps) < _BLOCK:
        return curve.cadence_days if len(steps) else np.inf
    blocks = np.sort(steps[: len(steps) // _BLOCK * _BLOCK].reshape(-1, _BLOCK), axis=1)
    usual = np.sort(blocks[:, _BLOCK // 2 - 2])
    covered = np.cumsum(usual)
    rough = float(usual[np.searchsorted(covered, 0.85 * covered[-1])])
    alike = steps[np.abs(steps - rough) < 0.25 * rough]
    return float(alike.sum() / len(alike))


@once_per_curve
def _grid(curve: LightCurve, cadences_per_cell: int) -> EvenGrid:
    time, flux = curve.time - curve.time[0], curve.relative_flux.copy()
    cadence = slowest_cadence(curve)
    # Counting cadences follows a spacecraft's clock, which barycentric times drift from.
    steps = np.diff(time, prepend=0.0) / cadence
    whole = np.rint(steps)
    if np.count_nonzero(np.abs(steps - whole) > 0.02) < 0.02 * len(steps):
        count = np.cumsum(whole).astype(np.int64)
        cadence = float(time[-1] / max(count[-1], 1))
        on_clock = np.abs(count * cadence - time).max() < max(0.6 * cadence, 0.006)
    else:
        on_clock = False
    if not on_clock:
        cadence = slowest_cadence(curve)
        count = np.rint(time / cadence).astype(np.int64)
    cell = count // cadences_per_cell if cadences_per_cell > 1 else count
    if (cell[1:] == cell[:-1]).any():
        starts = np.flatnonzero(np.diff(cell, prepend=-1))
        counts = np.diff(starts, append=len(cell))
        time, flux = (np.add.reduceat(column, starts) / counts for column in (time, flux))
        cell = cell[starts]
    return EvenGrid(time, flux, cell, cadence * cadences_per_cell)
