"""Places a densely sampled curve on an even grid, for transforms and filters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from lcplug_core.errors import SkipCurve
from lcplug_core.numerics import Array, once_per_curve
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.sampling import CONTINUOUS_STEP_DAYS

LEAST_FILLED = 0.3
_BLOCK = 15
# With a round cadence, sizes in cells fall on ties that the last bit of a time offset would decide.
_OFF_ROUND = 1 + 3.1e-8


class Curve(Protocol):
    """What a grid takes from a `LightCurve`."""

    @property
    def time(self) -> Array: ...
    @property
    def band(self) -> Array | None: ...
    @property
    def relative_flux(self) -> Array: ...
    @property
    def cadence_days(self) -> float: ...


@dataclass(frozen=True, eq=False)
class EvenGrid:
    """The filled cells of a grid, with the true mean time (from zero) and relative flux of each."""

    time: Array
    flux: Array
    cell: Array
    step_days: float

    @cached_property
    def size(self) -> int:
        return int(self.cell.item(-1)) + 1

    @property
    def span_days(self) -> float:
        return self.size * self.step_days

    def cells(self, days: float) -> int:
        return max(1, round(days / self.step_days))

    def spread(self, values: Array, empty: float = 0.0, length: int = 0) -> Array:
        """One value for each filled cell, laid on the whole grid and padded to any `length`."""
        if len(values) != len(self.cell):
            raise ValueError(f"{len(values)} values for {len(self.cell)} filled cells")
        return _spread(self.cell, values, np.full(max(length, self.size), empty, np.float64))

    @cached_property
    def series(self) -> Array:
        """The flux of every cell in single precision, with NaN in the gaps."""
        return _spread(self.cell, self.flux, np.full(self.size, np.nan, np.float32))

    @cached_property
    def filled(self) -> Array:
        """One in each filled cell, and zero in each gap."""
        return self.spread(np.ones(len(self.cell)))

    @cached_property
    def filled_before(self) -> Array:
        """The number of filled cells before each cell, and before the end."""
        return _counts_before(self.cell)


@kernel
def _spread(cell: Array, values: Array, series: Array) -> Array:
    for point in range(len(cell)):
        # Unsigned indices spare numba its test for negative ones.
        series[np.uint64(cell[point])] = values[point]
    return series


@kernel
def _counts_before(cell: Array) -> Array:
    counts, last = np.zeros(cell[-1] + 2, np.uint32), -1
    for point in range(len(cell)):
        if cell[point] > last + 1:
            for gap in range(last + 2, cell[point] + 1):
                counts[np.uint64(gap)] = point
        last = cell[point]
        counts[np.uint64(last + 1)] = point + 1
    return counts


@once_per_curve
def even_grid(curve: Curve, finest_days: float, least_filled: float = LEAST_FILLED) -> EvenGrid:
    """Average the points in cells of a whole number of cadences, about `finest_days` or wider.

    A sparse curve raises `SkipCurve`, so the grid's size always follows the number of points.
    """
    cadence = slowest_cadence(curve)
    if cadence > CONTINUOUS_STEP_DAYS:
        raise SkipCurve(
            f"too sparse for a method that needs even sampling: points are {cadence:.2g} d apart"
        )
    grid = _grid(curve, max(1, round(finest_days / cadence)))
    if len(grid.cell) < least_filled * grid.size:
        raise SkipCurve(
            "too sparse for a method that needs even sampling: "
            f"gaps take {1 - len(grid.cell) / grid.size:.0%} of the span"
        )
    return grid


@once_per_curve
def slowest_cadence(curve: Curve) -> float:
    """The cadence in days; of a mix, the slowest that covers a fair share of the time."""
    steps = curve.time[1:] - curve.time[:-1]
    if curve.band is not None:
        steps = steps[steps > 0]
    if len(steps) < _BLOCK:
        return curve.cadence_days if len(steps) else np.inf
    # Each block's own cadence; a sample of the blocks is enough.
    blocks = steps[: len(steps) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    usual = np.sort(np.sort(blocks[:: len(blocks) // 100 + 1])[:, _BLOCK // 2 - 2])
    return _OFF_ROUND * _mean_of_slowest(steps, usual)


@kernel
def _mean_of_slowest(steps: Array, usual: Array) -> float:
    """The mean step near the one of these ascending cadences that reaches 85% of the time."""
    uncovered = total = count = 0.0
    for rough in usual:
        uncovered += 0.85 * rough
    for rough in usual:
        uncovered -= rough
        if uncovered <= 0:
            break
    for index in range(len(steps)):
        alike = np.float64(abs(steps[index] - rough) < 0.25 * rough)
        total += alike * steps[index]
        count += alike
    return total / count


@once_per_curve
def _grid(curve: Curve, cadences_per_cell: int) -> EvenGrid:
    time, count, cadence, distinct = _exposures(curve)
    if cadences_per_cell == 1 and distinct:
        return EvenGrid(time, curve.relative_flux, count, cadence)
    time, flux, cell = _average_cells(time, curve.relative_flux, count, cadences_per_cell)
    # Like the curve's own, so that kernels are compiled once for both.
    flux.flags.writeable = False
    return EvenGrid(time, flux, cell, cadence * cadences_per_cell)


@once_per_curve
def _exposures(curve: Curve) -> tuple[Array, Array, float, bool]:
    time = curve.time - curve.time.item(0)
    return time, *_count_cadences(time, slowest_cadence(curve))


@kernel
def _count_cadences(time: Array, cadence: float) -> tuple[Array, float, bool]:
    """Number the exposures; also give the cadence, and whether no two share a number.

    Counting the steps follows a spacecraft's clock, from which barycentric times drift; times that
    keep to no clock are rounded instead.
    """
    count, strays, drifted, repeats, total = np.empty(len(time), np.int64), 0, 0, 0, 0
    count[0] = 0
    for point in range(len(time) - 1):
        step = (time[point + 1] - time[point]) / cadence
        whole = np.floor(step + 0.5)
        strays += abs(step - whole) > 0.02
        count[point + 1] = int(whole)
    for point in range(len(time)):
        count[point] = total = total + int(count[point])
    counted = time[-1] / max(total, 1)
    for point in range(len(time)):
        drifted += abs(count[point] * counted - time[point]) > max(0.6 * cadence, 0.006)
    if strays < 0.02 * len(time) and not drifted:
        cadence = counted * _OFF_ROUND
    else:
        for point in range(len(time)):
            count[point] = int(time[point] / cadence + 0.5)
    for point in range(len(time) - 1):
        repeats += count[point + 1] == count[point]
    return count, cadence, repeats == 0


@kernel
def _average_cells(
    time: Array, flux: Array, count: Array, per_cell: int
) -> tuple[Array, Array, Array]:
    most = min(len(time), count[-1] // per_cell + 1)
    times, fluxes, cells = np.empty(most), np.empty(most), np.empty(most, np.int64)
    filled, start, cell = 0, np.uint64(0), -1
    while start < len(time):
        # Division is slow, and only needed after a gap.
        cell = cell + 1 if count[start] < (cell + 2) * per_cell else count[start] // per_cell
        when, total, stop = 0.0, 0.0, start
        while stop < len(time) and count[stop] < (cell + 1) * per_cell:
            when, total, stop = when + time[stop], total + flux[stop], stop + np.uint64(1)
        times[filled], fluxes[filled] = when / (stop - start), total / (stop - start)
        cells[filled] = cell
        filled, start = filled + 1, stop
    return times[:filled], fluxes[:filled], cells[:filled]
