"""The power spectrum of unevenly spaced points, by a non-uniform FFT.

The frequencies are cut into blocks that fit the processor's cache. Each is shifted to zero in
double precision, after which a short single-precision transform is exact enough, whatever the span.
"""

import math
from functools import cache

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.jit import kernel

# Each point is spread over this many cells, by the kernel of Barnett et al. 2019.
WIDTH = 5
SHARPNESS = 9.6
# The middle of each transform is free of wrapped power, to a few parts in a thousand.
USABLE_SHARE = 0.75
CELLS_AT_ONCE = 2**15


def power_spectrum(time: Array, strengths: Array, step: float, count: int) -> Array:
    """`abs(sum(strengths * exp(2j * pi * f * time))) ** 2` at `f = step * arange(count)`."""
    wanted = min(max(2 * len(time), 2048), 2**18, max(2 * count, 64))
    cells = 2 ** math.ceil(math.log2(wanted))
    gains = _gains(cells)
    usable, blocks = len(gains), -(-count // len(gains))
    place = (time * step) % 1 * cells
    first = np.ceil(place - WIDTH / 2)
    weights = _bell((first - place)[:, None] + np.arange(WIDTH)).astype(np.float32)
    first_cell = (first % cells).astype(np.uint32)
    half_turn = np.exp(1j * math.pi * usable * step * time)
    shifted, turn = strengths * half_turn, half_turn**2
    power = np.empty((blocks, usable), np.float32)
    grid = np.empty((max(CELLS_AT_ONCE // cells, 1), cells), np.complex64)
    for start in range(0, blocks, len(grid)):
        rows = grid[: blocks - start]
        _spread(shifted, turn, first_cell, weights, rows.view(np.float32))
        # NumPy keeps to single precision only where it has to normalise, as the inverse does.
        np.fft.ifft(rows, out=rows)
        _square(rows.view(np.float32), gains, power[start : start + len(rows)])
    return power.ravel()[:count]


def _bell(cells: Array) -> Array:
    return np.exp(SHARPNESS * (np.sqrt(np.maximum(1 - (2 * cells / WIDTH) ** 2, 0)) - 1))


@cache
def _gains(cells: int) -> Array:
    """The factors that undo the spreading and the transform's normalisation, in power."""
    usable = int(USABLE_SHARE * cells)
    nodes, weights = np.polynomial.legendre.leggauss(6 * WIDTH)
    angles = (np.arange(usable) - usable // 2) * (math.pi * WIDTH / cells)
    heights = weights * _bell(nodes * WIDTH / 2) * WIDTH / 2
    response = sum(h * np.cos(node * angles) for node, h in zip(nodes, heights, strict=True))
    return np.asarray((cells / response) ** 2, np.float32)


@kernel
def _spread(shifted: Array, turn: Array, first_cell: Array, weights: Array, grid: Array) -> None:
    """Fill a row of (real, imaginary) pairs for each block, moving `shifted` on as it goes."""
    last = np.uint32(grid.shape[1] // 2 - 1)
    for block in range(len(grid)):
        row = grid[block]
        for cell in range(len(row)):
            row[cell] = 0
        for point in range(len(shifted)):
            real, imaginary = np.float32(shifted[point].real), np.float32(shifted[point].imag)
            shifted[point] *= turn[point]
            for offset in range(WIDTH):
                at = 2 * ((first_cell[point] + offset) & last)
                row[at] += real * weights[point, offset]
                row[at + 1] += imaginary * weights[point, offset]


@kernel
def _square(grid: Array, gains: Array, power: Array) -> None:
    half = len(gains) // 2
    for block in range(len(grid)):
        for side in range(2):
            pairs = grid[block, :] if side else grid[block, grid.shape[1] - 2 * half :]
            gain, out = gains[side * half :], power[block, side * half :]
            for cell in range(half):
                out[cell] = (pairs[2 * cell] ** 2 + pairs[2 * cell + 1] ** 2) * gain[cell]
