"""The strongest peaks of a power spectrum, and its sums over harmonics."""

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel


@kernel
def add_harmonics(power: Array, summed: Array, doublings: int) -> None:
    """Turn sums of `2 ** (doublings - 1)` harmonics into sums of twice as many.

    A sum is stored at its highest harmonic, so only the odd ones are missing.
    """
    shift, rounding = np.uint64(doublings), np.uint64(1 << (doublings - 1))
    for odd in range(1, 1 << doublings, 2):
        for top in range(len(summed)):
            summed[top] += power[(np.uint64(top) * np.uint64(odd) + rounding) >> shift]


@kernel
def highest_peaks(power: Array, first: int, count: int) -> Array:
    """The fractional indices of the highest local maxima from `first` on, highest first."""
    heights, places, found = np.zeros(count), np.zeros(count), 0
    lowest = np.float32(0)
    for start in range(max(first, 1), len(power) - 1, 64):
        run, above = power[start : min(start + 64, len(power) - 1)], 0
        for cell in range(len(run)):
            above += run[cell] > lowest
        for at in range(start, start + len(run) if above else start):
            left, here, right = power[at - 1], power[at], power[at + 1]
            if here > lowest and here > left and here >= right:
                rank = min(found, count - 1)
                while rank and heights[rank - 1] < here:
                    heights[rank], places[rank] = heights[rank - 1], places[rank - 1]
                    rank -= 1
                heights[rank] = here
                places[rank] = at + (right - left) / (2 * ((here - left) + (here - right)))
                found, lowest = min(found + 1, count), np.float32(heights[count - 1])
    return places[:found]
