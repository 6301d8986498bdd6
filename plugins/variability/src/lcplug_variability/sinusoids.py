"""Least-squares sinusoids at the true times."""

import math

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel

# Taylor series of the half angle, highest power first; they are good to 1e-9.
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(7)))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(8)))


@kernel
def phasors(time: Array, frequency: float) -> tuple[Array, Array]:
    """Cosine and sine of the phase. Polynomials vectorise, which the C library does not."""
    cosine, sine = np.empty(len(time)), np.empty(len(time))
    s0, s1, s2, s3, s4, s5, s6 = _SINE
    c0, c1, c2, c3, c4, c5, c6, c7 = _COSINE
    for point in range(len(time)):
        cycles = time[point] * frequency
        half = math.pi * (cycles - np.floor(cycles + 0.5))
        x = half * half
        s = half * ((((((s0 * x + s1) * x + s2) * x + s3) * x + s4) * x + s5) * x + s6)
        c = ((((((c0 * x + c1) * x + c2) * x + c3) * x + c4) * x + c5) * x + c6) * x + c7
        cosine[point], sine[point] = c * c - s * s, 2 * s * c
    return cosine, sine


@kernel
def _coefficients(cosine: Array, sine: Array, values: Array) -> tuple[float, float]:
    cc = ss = cs = vc = vs = 0.0
    for point in range(len(values)):
        cc += cosine[point] * cosine[point]
        ss += sine[point] * sine[point]
        cs += cosine[point] * sine[point]
        vc += values[point] * cosine[point]
        vs += values[point] * sine[point]
    # At zero and at the Nyquist frequency one of the two terms vanishes.
    cc, ss = max(cc, 0.1 * len(values)), max(ss, 0.1 * len(values))
    determinant = max(cc * ss - cs * cs, 0.05 * len(values) ** 2)
    return (vc * ss - vs * cs) / determinant, (vs * cc - vc * cs) / determinant


@kernel
def remove_sinusoids(time: Array, values: Array, frequencies: Array, leeway: float) -> Array:
    """Subtract, in turn, the best sinusoid within `leeway` of each frequency.

    Returns rows of their frequencies and amplitudes, and the root mean square left by each.
    """
    found = np.empty((3, len(frequencies)))
    for number, frequency in enumerate(frequencies):
        if leeway > 0:
            frequency += max(-leeway, min(leeway, _newton_step(time, values, frequency)))
        cosine, sine = phasors(time, frequency)
        a, b = _coefficients(cosine, sine, values)
        left = 0.0
        for point in range(len(time)):
            values[point] -= a * cosine[point] + b * sine[point]
            left += values[point] * values[point]
        found[0, number], found[1, number] = frequency, math.sqrt(a * a + b * b)
        found[2, number] = math.sqrt(left / len(time))
    return found


@kernel
def _newton_step(time: Array, values: Array, frequency: float) -> float:
    cosine, sine = phasors(time, frequency)
    a, b = _coefficients(cosine, sine, values)
    centre = pull = stiffness = 0.0
    for point in range(len(time)):
        centre += time[point] / len(time)
    for point in range(len(time)):
        slope = 2 * math.pi * (time[point] - centre) * (b * cosine[point] - a * sine[point])
        pull += slope * (values[point] - a * cosine[point] - b * sine[point])
        stiffness += slope * slope
    return pull / stiffness if stiffness > 0 else 0.0


@kernel
def fit_harmonics(time: Array, values: Array, frequency: float, count: int) -> tuple[Array, float]:
    """Fit a Fourier series. Returns complex amplitudes from the first harmonic, and the variance
    explained; harmonic k is the real part of `amplitude * exp(2j * pi * k * frequency * time)`.
    """
    window, seen = _fourier_sums(time, values, frequency, 2 * count)
    # The normal equations for orders -count to count, with their right-hand side as a column.
    size = 2 * count + 1
    system = np.empty((size, size + 1), np.complex128)
    for row in range(size):
        for column in range(row, size):
            system[row, column] = window[column - row].conjugate()
        # A slight ridge, which grows with the order, tames phases that were never observed.
        system[row, row] += len(time) * 2e-5 * (1 + (row - count) ** 2)
        system[row, size] = seen[row - count] if row >= count else seen[count - row].conjugate()
    # They are Hermitian and positive definite, so elimination needs no pivoting.
    explained = 0.0
    for pivot in range(size):
        explained += abs(system[pivot, size]) ** 2 / system[pivot, pivot].real
        for row in range(pivot + 1, size):
            factor = system[pivot, row].conjugate() * (1 / system[pivot, pivot].real)
            for column in range(row, size + 1):
                system[row, column] -= factor * system[pivot, column]
    amplitudes = np.empty(count, np.complex128)
    for row in range(size - 1, count, -1):
        twice = 2 * system[row, size]
        for column in range(row + 1, size):
            twice -= system[row, column] * amplitudes[column - count - 1]
        amplitudes[row - count - 1] = twice * (1 / system[row, row].real)
    return amplitudes, explained / len(time)


@kernel
def _fourier_sums(time: Array, values: Array, frequency: float, count: int) -> tuple[Array, Array]:
    """The transforms of the sampling and of the values, at harmonics 0 to `count`."""
    cosine, sine = phasors(time, frequency)
    real, imaginary = np.ones(len(time)), np.zeros(len(time))
    window, seen = np.empty(count + 1, np.complex128), np.empty(count + 1, np.complex128)
    for harmonic in range(count + 1):
        c = s = vc = vs = 0.0
        for point in range(len(time)):
            x, y = real[point], imaginary[point]
            c += x
            s += y
            vc += values[point] * x
            vs += values[point] * y
            real[point] = x * cosine[point] - y * sine[point]
            imaginary[point] = x * sine[point] + y * cosine[point]
        window[harmonic], seen[harmonic] = complex(c, -s), complex(vc, -vs)
    return window, seen
