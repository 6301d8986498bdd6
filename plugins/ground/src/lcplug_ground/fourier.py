"""Exact fits of a Fourier series, and the evidence for each trial frequency.

Harmonic `h` has a Gaussian prior whose variance is `freedom / h` times that of the noise. That
keeps a series tame across gaps in phase, and makes each further harmonic pay for itself.
"""

import math

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel, subroutine

# Log odds against each further harmonic, since simple shapes are the commoner.
TOLL = 0.7


@subroutine
def _turn(time: Array, frequency: float, cosine: Array, sine: Array) -> None:
    """Cosines and sines to 1e-9, from series that vectorise where the library's calls do not."""
    for point in range(len(time)):
        cycles = time[point] * frequency
        quarter = (cycles - np.floor(cycles + 0.5)) * (math.pi / 2)
        square, real, imaginary = quarter * quarter, 1.0, 1.0
        for term in range(10, 0, -2):
            real = 1 - real * square * (1 / (term * (term - 1)))
            imaginary = 1 - imaginary * square * (1 / (term * (term + 1)))
        imaginary *= quarter
        real, imaginary = real * real - imaginary * imaginary, 2 * real * imaginary
        cosine[point], sine[point] = real * real - imaginary * imaginary, 2 * real * imaginary


@subroutine
def _sums(time: Array, mag: Array, weight: Array, frequency: float, order: int) -> Array:
    """Rows: weighted sums of cosine, sine, and each times `mag`, for harmonics to `2 * order`."""
    sums, work = np.zeros((4, 2 * order + 1)), np.empty((4, 512))
    cosine, sine, real, imaginary = work[0], work[1], work[2], work[3]
    for start in range(0, len(time), 512):
        values, weights = mag[start : start + 512], weight[start : start + 512]
        _turn(time[start : start + 512], frequency, cosine, sine)
        for point in range(len(values)):
            real[point], imaginary[point] = weights[point], 0.0
        for harmonic in range(2 * order + 1):
            cosines = sines = mag_cosines = mag_sines = 0.0
            for point in range(len(values)):
                x, y = real[point], imaginary[point]
                cosines += x
                sines += y
                mag_cosines += x * values[point]
                mag_sines += y * values[point]
                real[point] = x * cosine[point] - y * sine[point]
                imaginary[point] = x * sine[point] + y * cosine[point]
            sums[0, harmonic] += cosines
            sums[1, harmonic] += sines
            sums[2, harmonic] += mag_cosines
            sums[3, harmonic] += mag_sines
    return sums


@subroutine
def _factor(sums: Array, freedom: float) -> Array:
    """The normal equations' upper Cholesky factor, with the reduced data as a last column.

    Terms run: constant, cosine 1, sine 1, cosine 2..., so every lower order is solved as well.
    """
    size = sums.shape[1]
    factor = np.empty((size, size + 1))
    for row in range(size):
        low, low_is_sine = (row + 1) // 2, row > 0 and row % 2 == 0
        for column in range(row, size):
            high, high_is_sine = (column + 1) // 2, column > 0 and column % 2 == 0
            mixed = int(low_is_sine != high_is_sine)
            both, apart = sums[mixed, high + low], sums[mixed, high - low]
            if low_is_sine:
                both, apart = (-both, apart) if high_is_sine else (both, -apart)
            factor[row, column] = (both + apart) / 2
        factor[row, row] += low / freedom
        factor[row, size] = sums[2 + int(low_is_sine), low]
    for row in range(size):
        scale = 1 / math.sqrt(factor[row, row])
        for column in range(row, size + 1):
            factor[row, column] *= scale
        for below in range(row + 1, size):
            source, target, share = factor[row, below:], factor[below, below:], factor[row, below]
            for column in range(len(target)):
                target[column] -= share * source[column]
    return factor


@kernel
def evidence(
    time: Array, mag: Array, weight: Array, frequencies: Array, orders: Array, freedom: float
) -> tuple[Array, Array]:
    """For each frequency, the log odds of its best series against a constant, and that order."""
    odds, best = np.full(len(frequencies), -np.inf), np.ones(len(frequencies), np.int64)
    squares = 0.0
    for point in range(len(time)):
        squares += weight[point] * mag[point] ** 2
    for trial in range(len(frequencies)):
        sums = _sums(time, mag, weight, frequencies[trial], orders[trial])
        factor = _factor(sums, freedom)
        total = left = squares - factor[0, -1] ** 2
        cost = 0.0
        for order in range(1, orders[trial] + 1):
            cosine, sine = 2 * order - 1, 2 * order
            left -= factor[cosine, -1] ** 2 + factor[sine, -1] ** 2
            cost += math.log(factor[cosine, cosine] * factor[sine, sine] * freedom / order) + TOLL
            here = (sums[0, 0] - 1) / 2 * math.log(total / left) - cost
            if here > odds[trial]:
                odds[trial], best[trial] = here, order
    return odds, best


@kernel
def series(
    time: Array, mag: Array, weight: Array, frequency: float, order: int, freedom: float
) -> Array:
    """Complex terms from the constant up: `mag` is the real part of `sum(c[h] * exp(ihx))`."""
    factor = _factor(_sums(time, mag, weight, frequency, order), freedom)
    solution, terms = np.zeros(len(factor)), np.zeros(order + 1, np.complex128)
    for row in range(len(factor) - 1, -1, -1):
        rest = factor[row, -1]
        for column in range(row + 1, len(factor)):
            rest -= factor[row, column] * solution[column]
        solution[row] = rest / factor[row, row]
        is_sine = row > 0 and row % 2 == 0
        terms[(row + 1) // 2] += complex(0, -solution[row]) if is_sine else complex(solution[row])
    return terms


@kernel
def evaluate(terms: Array, cycles: Array) -> Array:
    """A series at phases given in cycles."""
    cosine, sine = np.empty(len(cycles)), np.empty(len(cycles))
    _turn(cycles, 1.0, cosine, sine)
    real, imaginary = np.zeros(len(cycles)), np.zeros(len(cycles))
    for harmonic in range(len(terms) - 1, -1, -1):
        term = terms[harmonic]
        for point in range(len(cycles)):
            x, y = real[point], imaginary[point]
            real[point] = x * cosine[point] - y * sine[point] + term.real
            imaginary[point] = x * sine[point] + y * cosine[point] + term.imag
    return real


@kernel
def window(time: Array, weight: Array, frequencies: Array) -> Array:
    """The sampling's own amplitude, from 0 to 1: at 1, every point has the same phase."""
    heights, cosine, sine = np.empty(len(frequencies)), np.empty(len(time)), np.empty(len(time))
    for trial in range(len(frequencies)):
        first = 0
        while first < trial and frequencies[first] != frequencies[trial]:
            first += 1
        if first < trial:  # Whole cycles a day are asked for many times over.
            heights[trial] = heights[first]
            continue
        _turn(time, frequencies[trial], cosine, sine)
        real = imaginary = mass = 0.0
        for point in range(len(time)):
            real += weight[point] * cosine[point]
            imaginary += weight[point] * sine[point]
            mass += weight[point]
        heights[trial] = math.sqrt(real * real + imaginary * imaginary) / mass
    return heights
