"""Entropy and complexity. Gaps are closed up."""

import math

import numpy as np
from numpy.typing import ArrayLike

from lcplug_comparative.families import Family, each
from lcplug_comparative.series import Series
from lcplug_core import Array
from lcplug_core.numerics.jit import kernel

family = Family("entropy and complexity")

DELAYS = (1, 2, 4, 7)
WORDS = (2, 4, 7)
TOLERANCES = (0.15, 0.5)
# Sample entropy compares all pairs, so it keeps to blocks of this many points.
BLOCK = 128
LEVELS = (2, 4, 7)


def _entropy(counts: Array) -> float:
    probabilities = counts[counts > 0] / counts.sum()
    return -float(probabilities @ np.log(probabilities))


@kernel
def _order_counts(values: Array, delay: int) -> Array:
    """How often four values fall in each order, coded by their six comparisons."""
    counts = np.zeros(64, np.int64)
    for index in range(3 * delay, len(values)):
        a, b = values[index - 3 * delay], values[index - 2 * delay]
        c, d = values[index - delay], values[index]
        counts[32 * (a < d) + 16 * (b < d) + 8 * (c < d) + 4 * (a < c) + 2 * (b < c) + (a < b)] += 1
    return counts


@family.operation(
    each(
        DELAYS,
        permutation_entropy="entropy of the order of four values {} steps apart",
        turning="share of turning points among values {} steps apart",
        trend_bias="share of three values {} steps apart that rise, less the share that fall",
        zigzag="share of four values {} steps apart that turn twice",
        overshoot="share of maxima that end higher, less minima that end lower, {} steps apart",
    )
)
def ordinal_patterns(series: Series) -> ArrayLike:
    found = []
    for delay in DELAYS:
        counts = _order_counts(series.values, delay)
        # The axes say whether c < d, a < c, b < c and a < b.
        probabilities = counts.reshape(4, 2, 2, 2, 2).sum(axis=0) / counts.sum()
        three = probabilities.sum(axis=0)
        rising, falling = three[1, 1, 1], three[0, 0, 0]
        zigzag = probabilities[1, :, 0, 1].sum() + probabilities[0, :, 1, 0].sum()
        overshoot = three[1, 0, 1] - three[0, 1, 0]
        found.append([_entropy(counts), 1 - rising - falling, rising - falling, zigzag, overshoot])
    return found


@kernel
def _matches(values: Array, tolerance: float) -> tuple[int, int, int]:
    """The pairs within blocks whose next one, two and three values all lie within tolerance."""
    one = two = three = 0
    for start in range(0, len(values), BLOCK):
        block = values[start : start + BLOCK]
        for first in range(len(block) - 3):
            a, b, c = block[first], block[first + 1], block[first + 2]
            others = block[first + 1 :]
            for index in range(len(others) - 2):
                near = abs(others[index] - a) <= tolerance
                one += near
                near &= abs(others[index + 1] - b) <= tolerance
                two += near
                three += near & (abs(others[index + 2] - c) <= tolerance)
    return one, two, three


@family.operation(
    each(
        TOLERANCES,
        sample_entropy="sample entropy of order 2 within {} standard deviations",
        sample_entropy_drop="sample entropy of order 1 less that of order 2, within {}",
    )
)
def sample_entropy(series: Series) -> ArrayLike:
    one, two, three = np.log1p([_matches(series.values, r) for r in TOLERANCES]).T
    return np.column_stack([two - three, one - 2 * two + three])


@family.operation(
    each(WORDS, word_entropy="entropy of {} steps in a row, as above or below median")
)
def word_entropy(series: Series) -> ArrayLike:
    above, words, found = series.octiles >> 2, series.octiles >> 2, []
    for length in range(2, WORDS[-1] + 1):
        words = 2 * words[:-1] + above[length - 1 :]
        if length in WORDS:
            found.append(_entropy(np.bincount(words)) / length)
    return found


@kernel
def _phrases(bits: Array) -> int:
    """The number of phrases in the Lempel-Ziv (1978) parsing."""
    children, node, count = np.zeros((len(bits) + 1, 2), np.int32), 0, 0
    for bit in bits:
        if children[node, bit]:
            node = children[node, bit]
        else:
            count += 1
            children[node, bit], node = count, 0
    return count


@family.operation(
    {
        "lempel_ziv": "Lempel-Ziv complexity of being above or below the median",
        "lempel_ziv_turns": "Lempel-Ziv complexity of rising or falling",
    }
)
def lempel_ziv(series: Series) -> ArrayLike:
    rises = (series.values[1:] > series.values[:-1]).view(np.uint8)
    counts = [_phrases(series.octiles >> 2), _phrases(rises)]
    return [count * math.log2(count) / len(series) for count in counts]


@family.operation(
    each(
        LEVELS,
        run_length="log mean length of the runs above {} eighths of the values",
        run_spread="variation of the lengths of the runs above {} eighths of the values",
        pause_spread="variation of the lengths of the runs below {} eighths of the values",
    )
)
def runs(series: Series) -> ArrayLike:
    found = []
    for level in LEVELS:
        above = series.octiles >= level
        lengths = np.diff(
            np.flatnonzero(above[1:] != above[:-1]), prepend=-1, append=len(above) - 1
        )
        high, low = lengths[1 - above[0] :: 2], lengths[int(above[0]) :: 2]
        spreads = [np.sqrt(max(len(r) * (r @ r) / r.sum() ** 2 - 1, 0)) for r in (high, low)]
        found.append([np.log10(high.sum() / len(high)), *spreads])
    return found
