"""A real FFT in single precision.

With NumPy's or SciPy's in its place, `classify` takes a tenth longer (benchmark `handwritten`).

Pairs of values are taken as complex numbers, held as a row of real and a row of imaginary parts.
Each pass reads neighbours and writes a fixed distance apart (Pease's constant geometry), so it is
one long loop.
"""

import cmath
import math
from functools import lru_cache

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.jit import kernel, subroutine

_HALF = np.float32(0.5)
# Steps round the unit circle.
_THIRD, _FIFTH, _TWO_FIFTHS = (
    np.complex64(cmath.rect(1, math.tau * share)) for share in (1 / 3, 1 / 5, 2 / 5)
)


def real_transform(places: Array, values: Array, length: int) -> Array:
    """The real and imaginary rows of `rfft`, for a series that is zero but at ascending places.

    Values in double precision keep it, and go to NumPy. For the others `length` must be even,
    with no prime factor above five.
    """
    if len(places) != len(values) or not 0 <= places.item(0) <= places.item(-1) < length:
        raise ValueError(f"each value needs a place within the length of {length}")
    if values.dtype == np.float32:
        return _transform(places, values, *_plan(length))
    series = np.zeros(length)
    series[places] = values
    found = np.fft.rfft(series)
    return np.array([found.real, found.imag])


@lru_cache(maxsize=32)
def _plan(length: int) -> tuple[Array, Array, Array, Array]:
    """The order to take pairs in, each pass's radix, their twiddle factors, and half a circle."""
    size = rest = length // 2
    circle = np.exp(-1j * np.pi / size * np.arange(size))
    radices, twiddles = [], [circle[:0]]
    for radix in (4, 2, 3, 5):
        while rest % radix == 0:
            rest //= radix
            radices.append(radix)
            twiddles.append(np.repeat(circle[: 2 * size // radix : 2 * rest], rest))
    if rest > 1 or length % 2:
        raise ValueError(f"a length of {length} is odd, or has a prime factor above five")
    # Decimation in time takes its input with the digits of each index reversed.
    order = np.arange(0, length, 2, dtype=np.uint32).reshape(radices).T.ravel()
    return order, np.array(radices, np.int64), _as_rows(np.concatenate(twiddles)), _as_rows(circle)


def _as_rows(numbers: Array) -> Array:
    return np.array([numbers.real, numbers.imag], np.float32)


@kernel
def _transform(
    places: Array, values: Array, order: Array, radices: Array, twiddles: Array, circle: Array
) -> Array:
    size, start = circle.shape[1], 0
    series = np.zeros(2 * size, np.float32)
    for point in range(len(places)):
        series[np.uint64(places[point])] = values[point]
    source, target = np.empty((2, size), np.float32), np.empty((2, size), np.float32)
    # Scattered reading misses the cache at a fraction of the cost of scattered writing.
    for index in range(size):
        pair = order[index]
        source[0, index], source[1, index] = series[pair], series[np.uint64(pair + 1)]
    for radix in radices:
        if radix == 4:
            _by_four(source, target, twiddles, start)
        elif radix == 2:
            _by_two(source, target, twiddles, start)
        elif radix == 3:
            _by_three(source, target, twiddles, start)
        else:
            _by_five(source, target, twiddles, start)
        source, target, start = target, source, start + size // radix
    # The even and the odd values' transforms are told apart by their symmetry, and joined.
    found = np.empty((2, size + 1), np.float32)
    for index in range(1, size):
        own, mirror = _get(source, index), _get(source, size - index).conjugate()
        twice = own + mirror - _turned(_times(own - mirror, _get(circle, index)))
        _put(found, index, _scaled(twice, _HALF))
    found[0, 0], found[0, size] = source[0, 0] + source[1, 0], source[0, 0] - source[1, 0]
    found[1, 0] = found[1, size] = 0
    return found


@subroutine
def _by_two(source: Array, target: Array, twiddles: Array, start: int) -> None:
    apart = source.shape[1] // 2
    for n in range(apart):
        a, b = _get(source, 2 * n), _times(_get(source, 2 * n + 1), _get(twiddles, start + n))
        _put(target, n, a + b)
        _put(target, n + apart, a - b)


@subroutine
def _by_three(source: Array, target: Array, twiddles: Array, start: int) -> None:
    apart = source.shape[1] // 3
    for n in range(apart):
        w, a = _get(twiddles, start + n), _get(source, 3 * n)
        b, c = _times(_get(source, 3 * n + 1), w), _times(_get(source, 3 * n + 2), _times(w, w))
        along, across = a + _scaled(b + c, _THIRD.real), _turned(_scaled(b - c, _THIRD.imag))
        _put(target, n, a + b + c)
        _put(target, n + apart, along - across)
        _put(target, n + 2 * apart, along + across)


@subroutine
def _by_four(source: Array, target: Array, twiddles: Array, start: int) -> None:
    apart = source.shape[1] // 4
    for n in range(apart):
        w = _get(twiddles, start + n)
        ww = _times(w, w)
        a, b = _get(source, 4 * n), _times(_get(source, 4 * n + 1), w)
        c, d = _times(_get(source, 4 * n + 2), ww), _times(_get(source, 4 * n + 3), _times(ww, w))
        _put(target, n, (a + c) + (b + d))
        _put(target, n + apart, (a - c) - _turned(b - d))
        _put(target, n + 2 * apart, (a + c) - (b + d))
        _put(target, n + 3 * apart, (a - c) + _turned(b - d))


@subroutine
def _by_five(source: Array, target: Array, twiddles: Array, start: int) -> None:
    apart = source.shape[1] // 5
    # A loop that writes all five has too many possible overlaps for the compiler to rule out.
    for step, near, far in ((1, _FIFTH, _TWO_FIFTHS), (2, _TWO_FIFTHS, _FIFTH.conjugate())):
        for n in range(apart):
            w, a = _get(twiddles, start + n), _get(source, 5 * n)
            ww = _times(w, w)
            b, c = _times(_get(source, 5 * n + 1), w), _times(_get(source, 5 * n + 2), ww)
            d, e = (
                _times(_get(source, 5 * n + 3), _times(ww, w)),
                _times(_get(source, 5 * n + 4), _times(ww, ww)),
            )
            along = a + _scaled(b + e, near.real) + _scaled(c + d, far.real)
            across = _turned(_scaled(b - e, near.imag) + _scaled(c - d, far.imag))
            _put(target, n, a + (b + e) + (c + d))
            _put(target, n + step * apart, along - across)
            _put(target, n + (5 - step) * apart, along + across)


@subroutine
def _get(rows: Array, index: int) -> complex:
    return complex(rows[0, np.uint64(index)], rows[1, np.uint64(index)])


@subroutine
def _put(rows: Array, index: int, number: complex) -> None:
    rows[0, np.uint64(index)], rows[1, np.uint64(index)] = number.real, number.imag


@subroutine
def _times(a: complex, b: complex) -> complex:
    """Python's own product takes care of infinities, which keeps a loop from vectorising."""
    return complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


@subroutine
def _turned(number: complex) -> complex:
    """Times i."""
    return complex(-number.imag, number.real)


@subroutine
def _scaled(number: complex, factor: np.float32) -> complex:
    """Numba would make the factor complex, and multiply by its zero."""
    return complex(number.real * factor, number.imag * factor)
