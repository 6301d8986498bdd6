"""Least-squares sinusoids at the true times."""

import math

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.jit import kernel, subroutine

# Taylor series of the half angle, highest power first; they are good to single precision.
_SINE = tuple(np.float32((-1) ** k / math.factorial(2 * k + 1)) for k in reversed(range(7)))
_COSINE = tuple(np.float32((-1) ** k / math.factorial(2 * k)) for k in reversed(range(7)))
RIDGE = 2e-5
_ZERO = np.float32(0)
# So many points are taken through every harmonic at once, to stay in the fastest cache.
_BLOCK = 512
# Where each quantity starts in a block's working space.
_COS, _SIN, _REAL, _IMAGINARY, _VALUE = range(0, 5 * _BLOCK, _BLOCK)
# The rows that hold the real parts of the two transforms. The imaginary ones follow each.
_WINDOW, _SEEN = 0, 2


@kernel
def phasors(time: Array, frequency: float) -> tuple[Array, Array]:
    """Cosine and sine of the phase, in single precision."""
    cosine, sine = np.empty(len(time), np.float32), _phases(time, frequency)
    for point in range(len(time)):
        cosine[point], sine[point] = _phasor(sine[point])
    return cosine, sine


@subroutine
def _phases(time: Array, frequency: float) -> Array:
    """From -0.5 to 0.5. Apart from this, loops are in single precision and so twice as wide."""
    phases = np.empty(len(time), np.float32)
    for point in range(len(time)):
        cycles = time[point] * frequency
        phases[point] = cycles - np.rint(cycles)
    return phases


@subroutine
def _phasor(phase: np.float32) -> tuple[np.float32, np.float32]:
    """Polynomials vectorise, which the C library does not."""
    s0, s1, s2, s3, s4, s5, s6 = _SINE
    c0, c1, c2, c3, c4, c5, c6 = _COSINE
    half = np.float32(math.pi) * phase
    x = half * half
    s = half * ((((((s0 * x + s1) * x + s2) * x + s3) * x + s4) * x + s5) * x + s6)
    c = (((((c0 * x + c1) * x + c2) * x + c3) * x + c4) * x + c5) * x + c6
    return c * c - s * s, (s + s) * c


@subroutine
def _fit(
    time: Array, values: Array, frequency: float
) -> tuple[Array, Array, np.float32, np.float32]:
    """The phasors, and the coefficients of the cosine and of the sine."""
    points = len(values)
    cosine, sine = np.empty(points, np.float32), _phases(time, frequency)
    squares = cs = vc = vs = _ZERO
    for point in range(points):
        cosine[point], sine[point] = c, s = _phasor(sine[point])
        squares, cs = squares + c * c, cs + c * s
        vc, vs = vc + values[point] * c, vs + values[point] * s
    # At zero and at the Nyquist frequency one of the two terms vanishes.
    cc, ss = max(float(squares), 0.1 * points), max(points - float(squares), 0.1 * points)
    determinant = max(cc * ss - float(cs * cs), 0.05 * points**2)
    a, b = (vc * ss - vs * cs) / determinant, (vs * cc - vc * cs) / determinant
    return cosine, sine, np.float32(a), np.float32(b)


@kernel
def remove_sinusoids(time: Array, values: Array, frequencies: Array, leeway: float) -> Array:
    """Subtract, in turn, the best sinusoid within `leeway` of each frequency, from values in
    single precision.

    Returns rows of their frequencies and amplitudes, and the root mean square left by each.
    """
    found, span, centre = np.empty((3, len(frequencies))), time[-1] - time[0], 0.0
    lever = np.empty(len(time) if leeway > 0 else 0, np.float32)
    for point in range(len(lever)):
        centre += time[point] / len(time)
    for point in range(len(lever)):
        lever[point] = (time[point] - centre) / span
    for number, frequency in enumerate(frequencies):
        is_final = not leeway > 0
        while True:
            cosine, sine, a, b = _fit(time, values, frequency)
            if is_final:
                break
            step = _newton_step(lever, values, cosine, sine, a, b) / span
            frequency, is_final = frequency + max(-leeway, min(leeway, step)), True
        left = _ZERO
        for point in range(len(time)):
            values[point] = rest = values[point] - a * cosine[point] - b * sine[point]
            left += rest * rest
        found[0, number], found[1, number] = frequency, math.sqrt(a * a + b * b)
        found[2, number] = math.sqrt(left / len(time))
    return found


@subroutine
def _newton_step(
    lever: Array, values: Array, cosine: Array, sine: Array, a: np.float32, b: np.float32
) -> float:
    """In cycles for each unit of `lever`, which is the time from its mean."""
    pull = stiffness = _ZERO
    for point in range(len(values)):
        slope = lever[point] * (b * cosine[point] - a * sine[point])
        pull += slope * (values[point] - a * cosine[point] - b * sine[point])
        stiffness += slope * slope
    return float(pull / stiffness / (2 * math.pi)) if stiffness > 0 else 0.0


def fit_harmonics(time: Array, values: Array, frequency: float, count: int) -> tuple[Array, float]:
    """Fit a Fourier series. Returns complex amplitudes from the first harmonic, and the variance
    explained; harmonic k is the real part of `amplitude * exp(2j * pi * k * frequency * time)`.
    """
    parts, explained = _solve(_fourier_sums(*phasors(time, frequency), values, count), count)
    return parts.view(np.complex128), explained


@kernel
def _solve(sums: Array, count: int) -> tuple[Array, float]:
    # The normal equations, with their right-hand side as a column. The unknowns are the level,
    # then each harmonic's cosine and minus sine, which are its amplitude's two parts.
    size = 2 * count + 1
    system = np.empty((size, size + 1))
    system[0, 0] = points = sums[_WINDOW, 0]
    for row in range(size):
        order, is_sine = (row + 1) // 2, int(row > 0 and row % 2 == 0)
        for other in range(max(order, 1), count + 1):
            x, y = sums[_WINDOW, other + order] / 2, sums[_WINDOW + 1, other + order] / 2
            u, v = sums[_WINDOW, other - order] / 2, sums[_WINDOW + 1, other - order] / 2
            system[row, 2 * other - 1] = y - v if is_sine else u + x
            system[row, 2 * other] = u - x if is_sine else v + y
        system[row, size] = sums[_SEEN + is_sine, order]
        # A slight ridge, which grows with the order, tames phases that were never observed.
        system[row, row] += points * RIDGE * ((1 + order * order) / 2 if row else 1.0)
    # They are symmetric and positive definite, so elimination needs no pivoting.
    explained = 0.0
    for pivot in range(size):
        explained += system[pivot, size] ** 2 / system[pivot, pivot]
        for row in range(pivot + 1, size):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(np.uint64(row), np.uint64(size + 1)):
                system[row, column] -= factor * system[pivot, column]
    parts = np.empty(size - 1)
    for row in range(size - 1, 0, -1):
        rest = system[row, size]
        for column in range(row + 1, size):
            rest -= system[row, column] * parts[column - 1]
        parts[row - 1] = rest / system[row, row]
    return parts, explained / points


@kernel
def _fourier_sums(cosines: Array, sines: Array, values: Array, count: int) -> Array:
    """The transforms of the sampling, to harmonic `2 * count`, and of the values, to `count`.

    Few cycles make the fit ill-conditioned, so these are in double precision.
    """
    sums, work = np.zeros((4, 2 * count + 1)), np.empty(5 * _BLOCK)
    sums[_WINDOW, 0] = len(values)
    for start in range(0, len(values), _BLOCK):
        points, total = min(_BLOCK, len(values) - start), 0.0
        for point in range(points):
            at = np.uint64(start + point)
            x, y = np.float64(cosines[at]), np.float64(sines[at])
            to_circle = 1.5 - 0.5 * (x * x + y * y)
            work[_COS + point], work[_SIN + point] = x * to_circle, y * to_circle
            work[_REAL + point], work[_IMAGINARY + point] = 1.0, 0.0
            work[_VALUE + point] = values[at]
            total += values[at]
        sums[_SEEN, 0] += total
        first_x = first_y = 0.0
        for order in range(1, count + 1):
            vx = vy = xx = xy = ux = uy = 0.0
            for point in range(points):
                u, v = work[_REAL + point], work[_IMAGINARY + point]
                cosine, sine, value = work[_COS + point], work[_SIN + point], work[_VALUE + point]
                work[_REAL + point] = x = u * cosine - v * sine
                work[_IMAGINARY + point] = y = u * sine + v * cosine
                vx, vy = vx + value * x, vy + value * y
                xx, xy, ux, uy = xx + x * x, xy + x * y, ux + u * x, uy + u * y
            if order == 1:
                first_x, first_y = ux, uy
            sums[_SEEN, order] += vx
            sums[_SEEN + 1, order] -= vy
            # Products of sines and cosines give the sums at about twice the order.
            sums[_WINDOW, 2 * order - 1] += 2 * ux - first_x
            sums[_WINDOW + 1, 2 * order - 1] -= 2 * uy - first_y
            sums[_WINDOW, 2 * order] += 2 * xx - points
            sums[_WINDOW + 1, 2 * order] -= 2 * xy
    return sums
