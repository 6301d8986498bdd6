"""Folding at a period."""

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.jit import kernel


@kernel
def fold(time: Array, values: Array, period: float, bins: int) -> tuple[Array, Array]:
    """The sum of the values, and their number, in each bin of phase. Time zero is phase zero."""
    sums, counts = np.zeros(bins), np.zeros(bins)
    for point in range(len(time)):
        cycles = time[point] / period
        index = min(int((cycles - np.floor(cycles)) * bins), bins - 1)
        sums[index] += values[point]
        counts[index] += 1
    return sums, counts
