"""The highest peaks of a spectrum, and their widths."""

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel


@kernel
def highest_peaks(heights: Array, count: int, apart: int) -> Array:
    """Up to `count` local maxima, highest first, each `apart` bins or more from those before."""
    places, found = np.empty(len(heights), np.int64), 0
    for index in range(1, len(heights) - 1):
        places[found] = index
        found += (heights[index - 1] < heights[index]) & (heights[index] >= heights[index + 1])
    peaks = np.empty(count, np.int64)
    for rank in range(count):
        best, tallest, kept = -1, -np.inf, 0
        for place in places[:found]:
            if rank == 0 or abs(place - peaks[rank - 1]) >= apart:
                places[kept] = place
                kept += 1
                if heights[place] > tallest:
                    best, tallest = int(place), heights[place]
        if best < 0:
            return peaks[:rank]
        peaks[rank], found = best, kept
    return peaks


@kernel
def half_prominence_width(heights: Array, peak: int) -> float:
    """A peak's width in bins, half way down to the higher of the lowest points on each side."""
    base = -np.inf
    for way in (-1, 1):
        index, lowest = peak, heights[peak]
        while 0 <= index < len(heights) and heights[index] <= heights[peak]:
            lowest = min(lowest, heights[index])
            index += way
        base = max(base, lowest)
    level, width = (heights[peak] + base) / 2, 0.0
    for way in (-1, 1):
        index = peak
        while heights[index] > level:
            index += way
        overshoot = (level - heights[index]) / (heights[index - way] - heights[index])
        width += abs(index - peak) - overshoot if index != peak else 0.0
    return width
