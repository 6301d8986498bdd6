"""The dominant cycle: its Fourier series, its mean shape, and its changes from turn to turn."""

import math
from typing import NamedTuple

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.sinusoids import fit_harmonics
from lcplug_variability.highpass import gather, highpass
from lcplug_variability.prewhitening import decompose
from lcplug_variability.series import TINY

# Harmonics of half the dominant frequency, since that is a binary's orbital frequency.
HALF_HARMONICS = 12
# The bins of a profile that fall to one dominant period, which is half of it.
CYCLE_BINS = 48
_ANGLES = np.pi * np.outer(np.arange(1, HALF_HARMONICS + 1), np.arange(2 * CYCLE_BINS) / CYCLE_BINS)
_COSINES, _SINES = np.cos(_ANGLES), np.sin(_ANGLES)
# The rows of `cycle_sums`.
REAL, IMAGINARY, COUNT, TOP, BOTTOM = range(5)


class Cycle(NamedTuple):
    """A Fourier series over two dominant periods, fitted once slower changes are removed.

    `series` is the whole grid without those changes, and `flux` is its filled cells.
    """

    frequency: float
    series: Array
    flux: Array
    amplitudes: Array
    explained: float


@once_per_curve
def dominant_cycle(curve: LightCurve) -> Cycle:
    parts = decompose(curve)
    grid, frequency = parts.grid, parts.frequency.item(parts.dominant)
    # A mean over an even number of whole cycles holds none of the cycle itself.
    pairs = max(1, round(0.5 * frequency))
    series = highpass(grid, grid.series, grid.cells(pairs / frequency))
    flux = gather(series, grid.cell)
    fit = fit_harmonics(grid.time, flux, frequency / 2, HALF_HARMONICS)
    return Cycle(frequency, series, flux, *fit)


@kernel
def cycle_shape(amplitudes: Array) -> tuple[Array, float, float, float, float]:
    """Of a series' two cycles: their sum, the share of it spent rising, their range, and how far
    their minima and their maxima differ.
    """
    bins = 2 * CYCLE_BINS
    profile, both, deepest = np.zeros(bins), np.empty(CYCLE_BINS), 0
    for order in range(HALF_HARMONICS):
        real, imaginary = amplitudes[order].real, amplitudes[order].imag
        for index in range(bins):
            profile[index] += real * _COSINES[order, index] - imaginary * _SINES[order, index]
    for index in range(bins):
        deepest = index if profile[index] < profile[deepest] else deepest
    first_top = second_top = -math.inf
    second_bottom, highest, lowest = math.inf, 0, 0
    for index in range(CYCLE_BINS):
        first_top = max(first_top, profile[(deepest + index) % bins])
        second_top = max(second_top, profile[(deepest + CYCLE_BINS + index) % bins])
        between_tops = deepest + CYCLE_BINS // 2 + index
        second_bottom = min(second_bottom, profile[between_tops % bins])
        both[index] = profile[between_tops % bins] + profile[(between_tops + CYCLE_BINS) % bins]
        highest = index if both[index] > both[highest] else highest
        lowest = index if both[index] < both[lowest] else lowest
    rising = (highest - lowest) % CYCLE_BINS / CYCLE_BINS
    extent = max(first_top, second_top) - profile[deepest]
    return both, rising, extent, second_bottom - profile[deepest], abs(first_top - second_top)


@kernel
def cycle_sums(time: Array, flux: Array, cosine: Array, sine: Array, unit: float) -> Array:
    """Rows for blocks `unit` days long: the two Fourier sums, the count, the top and the bottom."""
    sums, point = np.empty((5, int(time[-1] / unit) + 1)), np.uint64(0)
    for block in range(sums.shape[1]):
        real = imaginary = top = bottom = np.float32(0)
        start, end = point, (block + 1) * unit
        while point < len(time) and time[point] < end:
            real += flux[point] * cosine[point]
            imaginary += flux[point] * sine[point]
            top, bottom = max(top, flux[point]), min(bottom, flux[point])
            point += np.uint64(1)
        sums[REAL, block], sums[IMAGINARY, block] = real, imaginary
        sums[COUNT, block], sums[TOP, block], sums[BOTTOM, block] = point - start, top, bottom
    return sums


@kernel
def envelope(sums: Array, least: float) -> tuple[int, float, float, float]:
    """Of the blocks with over `least` points: their number, the scatter of their tops and that of
    their bottoms, and the correlation of the two.
    """
    count, top, bottom = 0, 0.0, 0.0
    for block in range(sums.shape[1]):
        if sums[COUNT, block] > least:
            count, top, bottom = count + 1, top + sums[TOP, block], bottom + sums[BOTTOM, block]
    tops = bottoms = covariance = 0.0
    for block in range(sums.shape[1]):
        if sums[COUNT, block] > least:
            high, low = sums[TOP, block] - top / count, sums[BOTTOM, block] - bottom / count
            tops, bottoms = tops + high * high / count, bottoms + low * low / count
            covariance += high * low / count
    tops, bottoms = math.sqrt(tops), math.sqrt(bottoms)
    return count, tops, bottoms, covariance / (tops * bottoms + TINY**2)


@kernel
def steadiness(sums: Array, join: int, least: float) -> tuple[float, float]:
    """How the sinusoid differs among runs of `join` blocks that hold `least` points or more."""
    runs = pairs = total = square = change = last_x = last_y = 0.0
    follows = False
    for start in range(0, sums.shape[1] - join + 1, join):
        x = y = points = 0.0
        for block in range(start, start + join):
            x += sums[REAL, block]
            y += sums[IMAGINARY, block]
            points += sums[COUNT, block]
        if points >= least:
            x, y = x / points, y / points
            runs += 1
            total += math.sqrt(x * x + y * y)
            square += x * x + y * y
            if follows:
                pairs += 1
                change += (x - last_x) ** 2 + (y - last_y) ** 2
            last_x, last_y = x, y
        follows = points >= least
    if pairs == 0 or total == 0:
        return math.nan, math.nan
    swing = math.sqrt(max(square * runs / total**2 - 1, 0.0))
    return math.log10(swing + 1e-3), math.log10(math.sqrt(change / pairs * runs / square) + 1e-3)
