"""The power spectrum of unevenly spaced points, by a non-uniform FFT.

The frequencies are cut into blocks that fit the processor's cache. Each is shifted to zero in
double precision, after which a short single-precision transform is exact enough, whatever the span.
Eight blocks are transformed at once, one in each lane of a vector.
"""

import math
from functools import cache

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_core.numerics.lanes import LANES, load, store

# Each point is spread over this many cells, by the kernel of Barnett et al. 2019.
WIDTH = 5
SHARPNESS = 9.6
# The middle of each transform is free of wrapped power, to a few parts in a thousand.
USABLE_SHARE = 0.75
# Later passes of a transform are made on so many cells at a time, which stay in the cache.
CACHED_CELLS = 256
ODD_POWERS = 0x2AAAAAAA
DOUBLINGS = LANES.bit_length() - 1


def power_spectrum(time: Array, strengths: Array, step: float, count: int) -> Array:
    """`abs(sum(strengths * exp(2j * pi * f * time))) ** 2` at `f = step * arange(count)`."""
    wanted = min(max(2 * len(time), 2048), 2**18, max(2 * count, 64))
    cells = 2 ** math.ceil(math.log2(wanted))
    gains, rows, twiddles = _plan(cells)
    usable, blocks = len(gains), -(-count // len(gains))
    first_cell, weights = _places(time, float(step), cells)
    shifted, turn = _shifts(time, strengths.astype(float), usable * step)
    power = np.empty((-(-blocks // LANES), LANES, usable), np.float32)
    grid = _aligned(2 * LANES * cells)
    for some in power:
        _spread(shifted, turn, first_cell, weights, grid)
        _transform(grid, twiddles)
        _square(grid, rows, gains, some)
    return power.ravel()[:count]


def _aligned(size: int) -> Array:
    """A vector that straddles two lines of the cache takes twice as long to store."""
    room = np.empty(size + 2 * LANES, np.float32)
    start = -room.__array_interface__["data"][0] // room.itemsize % (2 * LANES)
    return room[start : start + size]


@subroutine
def _bell(cells: float) -> float:
    return math.exp(SHARPNESS * (math.sqrt(max(1 - (2 * cells / WIDTH) ** 2, 0.0)) - 1))


@cache
def _plan(cells: int) -> tuple[Array, Array, Array]:
    """For each usable frequency, the factor that undoes the spreading, in power, and the cell in
    which the transform leaves it. Then the twiddle factors of each part that a pass divides.
    """
    usable = int(USABLE_SHARE * cells)
    nodes, weights = np.polynomial.legendre.leggauss(6 * WIDTH)
    angles = (np.arange(usable) - usable // 2) * (math.pi * WIDTH / cells)
    heights = weights * [_bell(node * WIDTH / 2) for node in nodes] * WIDTH / 2
    response = sum(h * np.cos(node * angles) for node, h in zip(nodes, heights, strict=True))
    reversed_bits = np.arange(cells).reshape([2] * (cells.bit_length() - 1)).T.ravel()
    rows = reversed_bits[np.arange(usable) - usable // 2]
    roots = np.exp(2j * np.pi / cells * reversed_bits[: cells // 2 : 2] / 2)
    twiddles = (roots[:, None] ** np.arange(1, 4)).astype(np.complex64).view(np.float32)
    return np.asarray(response**-2, np.float32), rows, twiddles


@kernel
def _places(time: Array, step: float, cells: int) -> tuple[Array, Array]:
    """The first cell that each point is spread over, and its weight in each."""
    first_cell, weights = np.empty(len(time), np.int64), np.empty((len(time), WIDTH), np.float32)
    for point in range(len(time)):
        place = (time[point] * step - np.floor(time[point] * step)) * cells
        first_cell[point] = first = int(np.ceil(place - WIDTH / 2))
        for offset in range(WIDTH):
            weights[point, offset] = _bell(first + offset - place)
    return first_cell, weights


@kernel
def _shifts(time: Array, strengths: Array, block_width: float) -> tuple[Array, Array]:
    """The real and imaginary parts that shift each of the first blocks to zero, then of the factor
    that moves them on to the next blocks.
    """
    shifted, turn = np.empty((len(time), 2, LANES)), np.empty((len(time), 2))
    for point in range(len(time)):
        half_cycles = time[point] * block_width / 2
        angle = math.tau * (half_cycles - np.floor(half_cycles + 0.5))
        x, y = math.cos(angle), math.sin(angle)
        real, imaginary = strengths[point] * x, strengths[point] * y
        x, y = x * x - y * y, 2 * x * y
        for lane in range(LANES):
            shifted[point, 0, lane], shifted[point, 1, lane] = real, imaginary
            real, imaginary = real * x - imaginary * y, real * y + imaginary * x
        for _ in range(DOUBLINGS):
            x, y = x * x - y * y, 2 * x * y
        turn[point, 0], turn[point, 1] = x, y
    return shifted, turn


@kernel
def _spread(shifted: Array, turn: Array, first_cell: Array, weights: Array, grid: Array) -> None:
    """Fill each cell's real and imaginary lanes, and move `shifted` on."""
    last, single = len(grid) // (2 * LANES) - 1, np.empty(2 * LANES, np.float32)
    for at in range(len(grid)):
        grid[at] = 0
    for point in range(len(shifted)):
        x, y = turn[point, 0], turn[point, 1]
        for lane in range(LANES):
            u, v = shifted[point, 0, lane], shifted[point, 1, lane]
            single[lane], single[LANES + lane] = u, v
            shifted[point, 0, lane], shifted[point, 1, lane] = u * x - v * y, u * y + v * x
        real, imaginary = load(single, 0), load(single, 1)
        for offset in range(WIDTH):
            row, weight = 2 * ((first_cell[point] + offset) & last), weights[point, offset]
            store(grid, row, load(grid, row) + real * weight)
            store(grid, row + 1, load(grid, row + 1) + imaginary * weight)


@kernel
def _transform(grid: Array, twiddles: Array) -> None:
    """The inverse FFT of each lane, in place. Its frequencies come with their bits reversed."""
    cells = top = len(grid) // (2 * LANES)
    if cells & ODD_POWERS:
        top //= 2
        for row in range(2 * top):
            early, late = load(grid, row), load(grid, row + 2 * top)
            store(grid, row, early + late)
            store(grid, row + 2 * top, early - late)
    cached = min(CACHED_CELLS, top)
    for start in range(0, cells, cached):
        size = top
        while size > 1:
            # A part that is larger than this stretch is divided when its first stretch comes.
            if start % size == 0:
                for part in range(start // size, (start + max(size, cached)) // size):
                    _divide(grid, 2 * part * size, size // 2, twiddles, part)
            size //= 4


@subroutine
def _divide(grid: Array, first_row: int, apart: int, twiddles: Array, part: int) -> None:
    """One pass of radix four over a part, whose quarters are `apart` rows long."""
    x1, y1, x2 = twiddles[part, 0], twiddles[part, 1], twiddles[part, 2]
    y2, x3, y3 = twiddles[part, 3], twiddles[part, 4], twiddles[part, 5]
    for a in range(first_row, first_row + apart, 2):
        b, c, d = a + apart, a + 2 * apart, a + 3 * apart
        ax, ay, u, v = load(grid, a), load(grid, a + 1), load(grid, b), load(grid, b + 1)
        bx, by, u, v = u * x1 - v * y1, u * y1 + v * x1, load(grid, c), load(grid, c + 1)
        cx, cy, u, v = u * x2 - v * y2, u * y2 + v * x2, load(grid, d), load(grid, d + 1)
        dx, dy = u * x3 - v * y3, u * y3 + v * x3
        ax, ay, cx, cy = ax + cx, ay + cy, ax - cx, ay - cy
        bx, by, dx, dy = bx + dx, by + dy, bx - dx, by - dy
        store(grid, a, ax + bx)
        store(grid, a + 1, ay + by)
        store(grid, b, ax - bx)
        store(grid, b + 1, ay - by)
        store(grid, c, cx - dy)
        store(grid, c + 1, cy + dx)
        store(grid, d, cx + dy)
        store(grid, d + 1, cy - dx)


@kernel
def _square(grid: Array, rows: Array, gains: Array, power: Array) -> None:
    """Each lane's power, as a row of `power`."""
    squares = np.empty(16 * LANES, np.float32)
    for start in range(0, len(rows), 16):
        for step in range(16):
            cell = np.uint64(start + step)
            real, imaginary = load(grid, 2 * rows[cell]), load(grid, 2 * rows[cell] + 1)
            store(squares, step, (real * real + imaginary * imaginary) * gains[cell])
        for lane in range(LANES):
            for step in range(16):
                power[lane, np.uint64(start + step)] = squares[step * LANES + lane]
