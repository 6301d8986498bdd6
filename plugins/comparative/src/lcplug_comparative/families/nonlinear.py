"""Dependence between points that the autocorrelation cannot show."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from lcplug_comparative.families import Family, each
from lcplug_comparative.series import OCTILES, Series
from lcplug_core import Array
from lcplug_core.numerics.jit import kernel

family = Family("nonlinear correlation")

LAGS = np.array([1, 2, 4, 7, 12, 20, 35, 60])
TRIPLES = list(combinations([1, 2, 3, 5, 9, 16, 28], 2))
CYCLES = (0.06, 0.12, 0.25, 0.5, 1, 2)


@kernel
def _pair_means(padded: Array, filled: Array, lags: Array) -> Array:
    """For each lag, means over the pairs (a, b) with both ends filled, of: the change squared,
    cubed and to the fourth power, then ab(a + b), (ab)² and ab(a² - b²).
    """
    means = np.empty((6, len(lags)))
    for column in range(len(lags)):
        later, later_filled = padded[lags[column] :], filled[lags[column] :]
        count = second = third = fourth = cubic = squares = skewed = 0.0
        for index in range(len(later)):
            a, b, both = padded[index], later[index], filled[index] * later_filled[index]
            change, product = (b - a) * both, a * b
            count += both
            second += change * change
            third += change * change * change
            fourth += change * change * change * change
            cubic += product * (a + b)
            squares += product * product
            skewed += product * (a * a - b * b)
        for row, total in enumerate((second, third, fourth, cubic, squares, skewed)):
            means[row, column] = total / count
    return means


def _increments(series: Series, lags: Array) -> Array:
    second, third, fourth, *_ = _pair_means(series.padded, series.grid.filled, lags)
    return np.column_stack([np.arcsinh(third / second**1.5), np.log10(fourth / second**2)])


@family.operation(
    each(
        LAGS,
        reversal="skewness of the changes over {} steps, through asinh: asymmetry in time",
        leaps="log kurtosis of the changes over {} steps",
    )
)
def increments(series: Series) -> ArrayLike:
    return _increments(series, LAGS)


@family.operation(
    each(
        CYCLES,
        reversal_cycles="skewness of the changes over {:g} of the main period, through asinh",
        leaps_cycles="log kurtosis of the changes over {:g} of the main period",
    )
)
def cycle_increments(series: Series) -> ArrayLike:
    lags = np.array([series.grid.cells(share * series.period_days) for share in CYCLES])
    return _increments(series, np.minimum(lags, len(series) // 2))


@family.operation(
    each(
        LAGS,
        cubic_acf="mean of ab(a + b) for values {} steps apart, through asinh",
        squares_acf="log mean product of squares {} steps apart",
        quartic_reversal="mean of ab(a^2 - b^2) for values {} steps apart, through asinh",
    )
)
def products(series: Series) -> ArrayLike:
    *_, cubic, squares, skewed = _pair_means(series.padded, series.grid.filled, LAGS)
    return np.column_stack([np.arcsinh(cubic), np.log10(squares), np.arcsinh(skewed)])


@family.operation(each(TRIPLES, triple="mean product of a value and those {} and {} steps later"))
def triples(series: Series) -> ArrayLike:
    padded = np.concatenate([series.padded, np.zeros(TRIPLES[-1][1])])
    size = series.grid.size
    pairs = {near: series.padded * padded[near : near + size] for near in dict(TRIPLES)}
    return [pairs[near] @ padded[far : far + size] / len(series) for near, far in TRIPLES]


@kernel
def joint_counts(symbols: Array, lags: Array) -> Array:
    """For each lag, how often each octile is followed by each."""
    counts = np.zeros((len(lags), OCTILES, OCTILES), np.int32)
    for row in range(len(lags)):
        later = symbols[lags[row] :]
        for index in range(len(later)):
            counts[row, symbols[index], later[index]] += 1
    return counts


@family.operation(
    each(
        LAGS,
        information="log mutual information of the octiles of values {} steps apart",
        tail_memory="how much likelier the top octile is than the bottom to recur after {} steps",
    )
)
def information(series: Series) -> ArrayLike:
    counts = joint_counts(series.octiles, LAGS)
    joint = counts / counts.sum(axis=(1, 2), keepdims=True)
    chance = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    shared = (joint * np.log(np.where(joint > 0, joint / chance, 1))).sum(axis=(1, 2))
    return np.column_stack([np.log10(shared), OCTILES * (joint[:, -1, -1] - joint[:, 0, 0])])
