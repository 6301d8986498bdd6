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
def remove_sinusoid(
    time: Array, values: Array, frequency: float, leeway: float
) -> tuple[float, float]:
    """Subtract the best sinusoid within `leeway` of a frequency. Returns frequency, amplitude."""
    cosine, sine = phasors(time, frequency)
    a, b = _coefficients(cosine, sine, values)
    if leeway > 0:
        centre = 0.0
        for point in range(len(time)):
            centre += time[point]
        centre /= len(time)
        pull = stiffness = 0.0
        for point in range(len(time)):
            slope = 2 * math.pi * (time[point] - centre) * (b * cosine[point] - a * sine[point])
            pull += slope * (values[point] - a * cosine[point] - b * sine[point])
            stiffness += slope * slope
        if stiffness > 0:
            frequency += max(-leeway, min(leeway, pull / stiffness))
        cosine, sine = phasors(time, frequency)
        a, b = _coefficients(cosine, sine, values)
    for point in range(len(time)):
        values[point] -= a * cosine[point] + b * sine[point]
    return frequency, math.sqrt(a * a + b * b)


@kernel
def _harmonic_sums(time: Array, values: Array, frequency: float, count: int) -> Array:
    """Rows: the sums of cos, sin, value * cos and value * sin, for harmonics 0 to `count`."""
    cosine, sine = phasors(time, frequency)
    real, imaginary = phasors(time, 0.0)
    sums = np.empty((4, count + 1))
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
        sums[0, harmonic], sums[1, harmonic], sums[2, harmonic], sums[3, harmonic] = c, s, vc, vs
    return sums


def fit_harmonics(time: Array, values: Array, frequency: float, count: int) -> tuple[Array, float]:
    """Fit a Fourier series. Returns complex amplitudes from the first harmonic, and the variance
    explained; harmonic k is the real part of `amplitude * exp(2j * pi * k * frequency * time)`.
    """
    sums = _harmonic_sums(time, values, frequency, 2 * count)
    window, seen = sums[0] - 1j * sums[1], (sums[2] - 1j * sums[3])[: count + 1]
    orders = np.arange(2 * count + 1)
    normal = np.concatenate([window[:0:-1].conj(), window])[orders[:, None] - orders + 2 * count]
    # A slight ridge, which grows with the order, tames phases that were never observed.
    normal[orders, orders] += len(time) * 2e-5 * (1 + (orders - count) ** 2)
    seen = np.concatenate([seen[:0:-1].conj(), seen])
    solution = np.linalg.solve(normal, seen)
    return 2 * solution[count + 1 :], float(np.vdot(solution, seen).real) / len(time)
