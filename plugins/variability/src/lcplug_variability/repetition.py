"""Finds the lag at which a series repeats, from its autocorrelation."""

import math

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.grid import EvenGrid
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.spectrum import Spectrum, lagged_products
from lcplug_variability.series import TINY

WINDOW_BLOCKS = 120


def autocorrelation(grid: EvenGrid, spectrum: Spectrum) -> tuple[Array, Array]:
    """By lag in cells: the summed products over the variance, and about how many pairs they sum."""
    products = lagged_products(grid, spectrum)
    products *= len(grid.cell) / (products.item(0) + TINY**2)
    return products, count_pairs(grid.filled_before)


@kernel
def count_pairs(filled_before: Array) -> Array:
    """The number of pairs changes slowly with the lag, so it is counted on wide blocks."""
    size = len(filled_before) - 1
    block = size // WINDOW_BLOCKS + 1
    filled = np.empty((size - 1) // block + 1)
    for number in range(len(filled)):
        filled[number] = (
            filled_before[min((number + 1) * block, size)] - filled_before[number * block]
        )
    pairs = np.empty(len(filled) * block)
    for lag in range(len(filled)):
        total = 0.0
        for number in range(len(filled) - lag):
            total += filled[number] * filled[np.uint64(number + lag)]
        for offset in range(block):
            pairs[np.uint64(lag * block + offset)] = total / block
    return pairs


@kernel
def comb(products: Array, pairs: Array, lag: float) -> tuple[float, float, float]:
    """Sharpen a lag on its multiples. Returns it, its significance and the mean correlation."""
    multiple = 1
    while multiple * lag < len(products):
        index = int(multiple * lag + 0.5)
        if not 1 < index < len(products) - 2:
            break
        reach = int(min(0.2 * lag, 2 + 0.004 * lag))
        best = index
        for trial in range(max(index - reach, 1), min(index + reach + 1, len(products) - 1)):
            if products[trial] > products[best]:
                best = trial
        before, peak, after = products[best - 1], products[best], products[best + 1]
        # A multiple that falls in a gap, or on no peak, says nothing.
        if peak >= max(before, after, 0.0):
            bend = before - 2 * peak + after
            if bend < 0 and pairs[best] > 0.1 * pairs[0]:
                lag = (best + 0.5 * (before - after) / bend) / multiple
        multiple *= 2
    total = count = 0.0
    for multiple in range(1, int((len(products) - 1.001) / lag) + 1):
        index = int(multiple * lag)
        share = multiple * lag - index
        total += products[index] + share * (products[index + 1] - products[index])
        count += pairs[index]
    return lag, total / math.sqrt(count + 0.1 * pairs[0]), total / (count + 0.1 * pairs[0])
