"""Places a densely sampled curve on an even grid, for transforms and filters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcplug_core.errors import SkipCurve
from lcplug_core.lightcurve import LightCurve, once_per_curve
from lcplug_core.numerics.jit import kernel
from lcplug_core.roles import Array

COARSEST_CADENCE_DAYS = 0.1
LEAST_FILLED = 0.3
_BLOCK = 15
# With a round cadence, sizes in cells fall on ties that the last bit of a time offset would decide.
_OFF_ROUND = 1 + 3.1e-8


@dataclass(frozen=True, eq=False)
class EvenGrid:
    """The filled cells of a grid, with the true mean time (from zero) and relative flux of each."""

    time: Array
    flux: Array
    cell: Array
    step_days: float

    @cached_property
    def size(self) -> int:
        return int(self.cell[-1]) + 1

    @property
    def span_days(self) -> float:
        return self.size * self.step_days

    def cells(self, days: float) -> int:
        return max(1, round(days / self.step_days))

    def spread(self, values: Array, empty: float = 0.0, length: int = 0) -> Array:
        """One value for each filled cell, laid on the whole grid and padded to any `length`."""
        if len(values) != len(self.cell):
            raise ValueError(f"{len(values)} values for {len(self.cell)} filled cells")
        return _spread(self.cell, values, empty, max(length, self.size))

    @cached_property
    def filled(self) -> Array:
        """One in each filled cell, and zero in each gap."""
        return self.spread(np.ones(len(self.cell)))

    @cached_property
    def filled_before(self) -> Array:
        """The number of filled cells before each cell, and before the end."""
        return _counts_before(self.filled)


@kernel
def _spread(cell: Array, values: Array, empty: float, length: int) -> Array:
    series = np.full(length, empty)
    for point in range(len(cell)):
        series[np.uint64(cell[point])] = values[point]
    return series


@kernel
def _counts_before(filled: Array) -> Array:
    counts, count = np.zeros(len(filled) + 1, np.uint32), 0
    for index in range(len(filled)):
        count += filled[index] > 0
        counts[index + 1] = count
    return counts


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
    steps = curve.time[1:] - curve.time[:-1]
    if curve.band is not None:
        steps = steps[steps > 0]
    if len(steps) < _BLOCK:
        return curve.cadence_days if len(steps) else np.inf
    # Each block's own cadence; a sample of the blocks is enough.
    blocks = steps[: len(steps) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    usual = np.sort(np.sort(blocks[:: len(blocks) // 100 + 1], axis=1)[:, _BLOCK // 2 - 2])
    covered = usual.cumsum()
    return _OFF_ROUND * _mean_near(steps, float(usual[covered.searchsorted(0.85 * covered[-1])]))


@kernel
def _mean_near(steps: Array, rough: float) -> float:
    total = count = 0.0
    for index in range(len(steps)):
        alike = abs(steps[index] - rough) < 0.25 * rough
        total += steps[index] if alike else 0.0
        count += 1.0 if alike else 0.0
    return total / count


@once_per_curve
def _grid(curve: LightCurve, cadences_per_cell: int) -> EvenGrid:
    time = curve.time - curve.time[0]
    count, cadence = _count_cadences(time, slowest_cadence(curve))
    time, flux, cell = _average_cells(time, curve.relative_flux, count, cadences_per_cell)
    return EvenGrid(time, flux, cell, cadence * cadences_per_cell)


@kernel
def _count_cadences(time: Array, cadence: float) -> tuple[Array, float]:
    """Number the exposures. Counting the steps follows a spacecraft's clock, from which
    barycentric times drift; times that keep to no clock are rounded instead.
    """
    count, strays = np.zeros(len(time), np.int64), 0
    for point in range(1, len(time)):
        step = (time[point] - time[point - 1]) / cadence
        whole = np.floor(step + 0.5)
        strays += abs(step - whole) > 0.02
        count[point] = count[point - 1] + int(whole)
    counted = time[-1] / max(count[-1], 1)
    drifted = 0
    for point in range(len(time)):
        drifted += abs(count[point] * counted - time[point]) > max(0.6 * cadence, 0.006)
    if strays < 0.02 * len(time) and not drifted:
        return count, counted * _OFF_ROUND
    for point in range(len(time)):
        count[point] = int(time[point] / cadence + 0.5)
    return count, cadence


@kernel
def _average_cells(
    time: Array, flux: Array, count: Array, per_cell: int
) -> tuple[Array, Array, Array]:
    times, fluxes, cells = np.empty(len(time)), np.empty(len(time)), np.empty(len(time), np.int64)
    filled = start = 0
    while start < len(time):
        cell = count[start] if per_cell == 1 else count[start] // per_cell
        when, total, stop = time[start], flux[start], start + 1
        while stop < len(time) and count[stop] < (cell + 1) * per_cell:
            when, total, stop = when + time[stop], total + flux[stop], stop + 1
        times[filled], fluxes[filled] = when / (stop - start), total / (stop - start)
        cells[filled] = cell
        filled, start = filled + 1, stop
    return times[:filled], fluxes[:filled], cells[:filled]
