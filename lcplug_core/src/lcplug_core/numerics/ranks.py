"""Vectorised order statistics of thousands of values, to single precision."""

import math

import numpy as np

from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_core.numerics.robust import SIGMA_PER_MAD
from lcplug_core.roles import Array

_LEAST_KEY, _MOST_KEY = np.int32(-(2**31)), np.int32(2**31 - 1)
# Keys are padded to a multiple of this, so that no loop over them ends in slow single steps.
_PADDING = 64
_MIDDLE = np.array([0.5])


def fast_sigma(deviations: Array) -> float:
    """`robust_sigma`, to single precision."""
    return SIGMA_PER_MAD * fast_quantiles(np.abs(deviations), _MIDDLE).item()


@kernel
def fast_quantiles(values: Array, shares: Array) -> Array:
    """Linearly interpolated quantiles at ascending shares, of the values that are not NaN.

    Counting the values under a threshold vectorises, and about six counts find each quantile.
    """
    keys, size, low, most = _padded_keys(values)
    found, taken, below, above = np.empty(len(shares)), 0, low, low
    for number in range(len(shares)):
        place = shares[number] * (size - 1)
        wanted = int(place) + 1
        if wanted > taken:
            below, above = _keys_around(keys, size, wanted, taken, above, most)
        taken = wanted
        found[number] = _value(below) + (_value(above) - _value(below)) * (place - int(place))
    return found


@subroutine
def _padded_keys(values: Array) -> tuple[Array, int, np.int32, np.int32]:
    """The keys, with NaN sorting last; and the number, least and greatest of the others."""
    keys, size = np.empty(len(values) + -len(values) % _PADDING, np.int32), np.int32(0)
    least, most = _MOST_KEY, _LEAST_KEY
    for index in range(len(values)):
        known, key = not math.isnan(values[index]), _key(values[index])
        keys[index] = key if known else _MOST_KEY
        least, most = min(least, keys[index]), max(most, key if known else _LEAST_KEY)
        size = np.int32(size + known)
    for index in range(len(values), len(keys)):
        keys[index] = _MOST_KEY
    return keys, int(size), least, most


@subroutine
def _keys_around(
    keys: Array, size: int, wanted: int, taken: int, low: np.int32, high: np.int32
) -> tuple[np.int32, np.int32]:
    """The last of the `wanted` least keys, and the next. `low` follows the `taken` least."""
    # The log odds of lying under a value are nearly linear in it, so false position is quick.
    goal, last_miss = _log_odds(wanted, size), 0.0
    short, over = goal - _log_odds(taken, size), _log_odds(size, size) - goal
    while low < high:
        guess = _key((_value(low) * over + _value(high) * short) / (short + over))
        under, below, above = _split(keys, np.int32(min(max(guess, low), high - 1)))
        if under == wanted:
            return below, above
        # An end that stays put twice is given less weight (Anderson and Björck).
        miss = _log_odds(under, size) - goal
        weight = max(1 - miss / last_miss, 0.1) if miss * last_miss > 0 else 1.0
        if under < wanted:
            low, short, over = above, -miss, over * weight
        else:
            high, short, over = below, short * weight, miss
        last_miss = miss
    return low, high


@subroutine
def _log_odds(count: int, size: int) -> float:
    return math.log((count + 0.5) / (size - count + 0.5))


@subroutine
def _key(value: float) -> np.int32:
    """An integer that sorts as the value does. Only integers' minima and maxima vectorise."""
    return _flip_negative(np.float32(value).view(np.int32))


@subroutine
def _flip_negative(bits: np.int32) -> np.int32:
    return np.int32(bits ^ (bits >> 31) & _MOST_KEY)


@subroutine
def _value(key: np.int32) -> float:
    return np.float64(np.int32(_flip_negative(key)).view(np.float32))


@subroutine
def _split(keys: Array, threshold: np.int32) -> tuple[int, np.int32, np.int32]:
    """How many keys are at most the threshold, the greatest of those, and the least of the rest."""
    count, nearest, farthest = np.int32(0), np.uint32(2**32 - 1), np.uint32(0)
    for index in range(len(keys)):
        count = np.int32(count + (keys[index] <= threshold))
        # Unsigned, the distance wraps round, so the key just below is the farthest.
        past = np.uint32(keys[index] - threshold - 1)
        nearest, farthest = min(nearest, past), max(farthest, past)
    return int(count), np.int32(threshold + 1 + farthest), np.int32(threshold + 1 + nearest)


@kernel
def window_medians(values: Array, starts: Array, stops: Array, sample: int) -> Array:
    """The upper median of each window, evenly thinned if it has `sample` values or more."""
    windows, rows = len(starts), 1
    every, counts = np.empty(windows, np.int64), np.empty(windows, np.int64)
    for number in range(windows):
        width = stops[number] - starts[number]
        every[number] = width // sample + 1
        counts[number] = (width - 1) // every[number] + 1
        rows = max(rows, counts[number])
    # Each window is a column, padded at both ends so that its median sorts to the middle row.
    keys = np.empty((rows, windows + -windows % _PADDING), np.int32)
    for row in range(rows):
        for column in range(keys.shape[1]):
            keys[row, column] = _LEAST_KEY if row < rows // 2 else _MOST_KEY
    for number in range(windows):
        first, start, step = rows // 2 - counts[number] // 2, starts[number], every[number]
        for index in range(counts[number]):
            keys[np.uint64(first + index), number] = _key(values[np.uint64(start + index * step)])
    _sort_columns(keys)
    medians = np.empty(windows)
    for number in range(windows):
        medians[number] = _value(keys[rows // 2, number])
    return medians


@subroutine
def _sort_columns(keys: Array) -> None:
    """Batcher's merge exchange, whose fixed order of comparisons suits all columns at once."""
    run = 1
    while run < len(keys):
        apart = run
        while apart:
            for start in range(apart % run, len(keys) - apart, 2 * apart):
                for row in range(start, min(start + apart, len(keys) - apart)):
                    if row ^ (row + apart) < 2 * run:
                        low, high = np.uint64(row), np.uint64(row + apart)
                        for column in range(keys.shape[1]):
                            one, other = keys[low, column], keys[high, column]
                            keys[low, column], keys[high, column] = min(one, other), max(one, other)
            apart //= 2
        run *= 2
