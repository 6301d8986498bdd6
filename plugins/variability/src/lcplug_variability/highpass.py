"""Removes running means from a series that has every cell of a grid, with NaN in its gaps."""

import math

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.grid import EvenGrid
from lcplug_core.numerics.jit import kernel, subroutine


def highpass(grid: EvenGrid, series: Array, half_width: int) -> Array:
    """The series less its mean within `half_width` cells."""
    return minus_means(series, running_totals(series), grid.filled_before, half_width)


@kernel
def running_totals(series: Array) -> Array:
    """The sum before each cell and before the end, passing over NaN, less that at the middle.

    Each addition waits for the last, so two chains from the middle take half as long as one.
    """
    totals, middle, earlier, later = np.empty(len(series) + 1), len(series) // 2, 0.0, 0.0
    for step in range(middle):
        # Unsigned indices spare numba its test for negative ones.
        back, ahead = np.uint64(middle - 1 - step), np.uint64(middle + step)
        earlier -= _or_zero(series[back])
        totals[back], totals[ahead] = earlier, later
        later += _or_zero(series[ahead])
    totals[2 * middle] = later
    totals[-1] = later + len(series) % 2 * _or_zero(series[-1])
    return totals


@subroutine
def _or_zero(value: float) -> float:
    return 0.0 if math.isnan(value) else value


@kernel
def minus_means(series: Array, totals: Array, filled_before: Array, half_width: int) -> Array:
    """`highpass`, given the series' running totals."""
    size, first, last, filled = len(series), totals[0], totals[-1], filled_before[-1]
    rest, head, tail = np.empty(size, np.float32), min(half_width, size), max(size - half_width, 0)
    # Each stretch's windows are cut off at the same ends, so it reads consecutively and vectorises.
    edges = 0, min(head, tail), max(head, tail), size
    for stretch in range(3):
        start = edges[stretch]
        early, late = start < head, start >= tail
        for step in range(edges[stretch + 1] - start):
            index = start + step
            low, high = np.uint64(index - half_width), np.uint64(index + half_width + 1)
            total = (last if late else totals[high]) - (first if early else totals[low])
            before = np.uint32(0) if early else filled_before[low]
            count = np.int32((filled if late else filled_before[high]) - before)
            excess = series[np.uint64(index)] * np.float64(count) - total
            rest[np.uint64(index)] = np.float32(excess) / np.float32(count)
    return rest


@kernel
def gather(series: Array, cell: Array) -> Array:
    """`series[cell]`, without NumPy's test of each index."""
    values = np.empty(len(cell), np.float32)
    for point in range(len(cell)):
        values[point] = series[np.uint64(cell[point])]
    return values
