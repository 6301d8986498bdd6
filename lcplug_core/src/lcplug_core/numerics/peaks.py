"""Picks out the peaks of a spectrum, and those of an autocorrelation."""

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.jit import kernel, subroutine

# A spectrum offers one peak from each block of so many bins.
_BLOCK = 16
_LOW_HALF = 2**32 - 1


def separated_peaks(amplitude: Array, count: int, resolution: float) -> Array:
    """The highest peaks, each too tall or too distant to be a side lobe of a higher one."""
    return _separated(amplitude, amplitude[1:].view(np.int32), count, resolution)


@kernel
def _separated(amplitude: Array, bits: Array, count: int, resolution: float) -> Array:
    keys, whole = np.zeros((len(bits) - 1) // _BLOCK + 1, np.int64), len(bits) // _BLOCK
    for number in range(whole):
        best = 0
        for offset in range(_BLOCK):
            index = number * _BLOCK + offset
            best = max(best, _key(bits, index))
        keys[number] = best
    for index in range(whole * _BLOCK, len(bits)):
        keys[whole] = max(int(keys[whole]), _key(bits, index))
    chosen = np.empty(count, np.int64)
    for taken in range(count):
        best = 0
        for number in range(len(keys)):
            best = max(best, int(keys[number]))
        if not best:
            return chosen[:taken]
        chosen[taken] = 1 + _LOW_HALF - (best & _LOW_HALF)
        height = amplitude[chosen[taken]]
        for number in range(len(keys)):
            distance = abs((keys[number] & _LOW_HALF) - (best & _LOW_HALF)) / resolution
            own = np.int32(keys[number] >> 32).view(np.float32)
            lobe = (distance < 2) | (own * distance < 2.5 * height) | (own < 0.12 * height)
            keys[number] = 0 if lobe else keys[number]
    return chosen


@subroutine
def _key(bits: Array, index: int) -> int:
    """A height and, below it, its place in one integer, since the maximum of integers vectorises.

    Positive floats sort as their bits do.
    """
    return int(np.int64(bits[np.uint64(index)]) << 32 | _LOW_HALF - index)


@kernel
def lobes(series: Array) -> Array:
    """The place of the maximum of each positive run, after the one at lag zero."""
    places, found, best = np.zeros(len(series) // 2 + 1, np.int64), 0, -1
    for index in range(1, len(series)):
        if series[index] > 0:
            if best == 0 or (best > 0 and series[index] > series[best]):
                best = index
        else:
            if best > 0:
                places[found] = best
                found += 1
            best = 0
    if 0 < best < len(series) - 1:
        places[found] = best
        found += 1
    return places[:found]
