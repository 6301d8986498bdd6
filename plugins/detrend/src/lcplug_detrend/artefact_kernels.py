"""The loops of `set_aside`. They mark the points of one visit at a time."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_detrend.segments import pieces_between_gaps

WILD, SCATTERED, RAMP = 1, 2, 3
# The mean size of white noise's second difference, in sigmas.
BEND_PER_SIGMA = 1.954
# White noise turns back by this many sigmas at one point in a hundred.
ZIGZAG_SIGMAS = 2.8
ZIGZAG_SHARE = 0.2
# No star is eclipsed, and back, in so short a time.
BRIEFEST_DIP_DAYS = 0.008
RAMP_BLOCKS = 6
# A larger change at a gap is more likely the star's.
LARGEST_RAMP_SIGMAS = 20
GAP_DAYS = 0.4
# Sectors differ in cadence and noise, so each visit of at least this long is judged by itself.
VISIT_DAYS = 8.0
BLOCK_DAYS = 0.5
FEWEST_POINTS = 50
# A visit whose blocks are all calmer than this, against its noise, has no noisy stretch.
CALM = 1.7
JOINED_BLOCKS = 3


def marks_of(
    time: Array, flux: Array, error: Array | None, wild_sigmas: float, error_ratio: float
) -> tuple[Array, float]:
    """Each point's mark, and the sigmas of the wildest.

    As one kernel, this would take twice as long to compile, with parts that few curves need.
    """
    marks, worst = np.zeros(len(time), np.int8), 0.0
    for visit, bounds in _visits(time):
        days, values, own = time[visit], flux[visit], marks[visit]
        if len(days) < FEWEST_POINTS:
            continue
        cadence = _ranked(_sampled(days, True), 0.5) or BLOCK_DAYS
        block = min(max(int(BLOCK_DAYS / cadence), 16), len(days) // 3)
        noise, roughest, step, level, spread = _scales(values, block)
        if not noise > 0:
            continue
        worst = max(worst, _mark_wild(values, own, wild_sigmas * noise, step, cadence) / noise)
        if roughest > CALM * noise:
            if error is not None:
                limit = error_ratio * _ranked(_sampled(error[visit], False), 0.25)
                _mark_large_errors(values, error[visit], own, limit, noise, block)
            _mark_noisy(values, own, noise, level, spread, block)
            _join_stretches(values, own, noise, JOINED_BLOCKS * block)
        half = block // 2
        edges = np.array(
            [edge for a, b in pairwise(bounds) if b > a + 1 for edge in (a, b - 1)], int
        )
        _mark_edge_glints(edges, values, own, noise, level, spread, half)
        if len(values) // half >= 4 * RAMP_BLOCKS:
            usual = _ranked(_slow_changes(values, half), 0.6) + noise / half**0.5
            _mark_ramps(edges, days, values, own, noise, usual, half)
    return marks, worst


def _visits(time: Array) -> Iterator[tuple[slice, list[int]]]:
    """Each visit, and where within it each stretch without a gap starts, and the last ends."""
    start, bounds = 0, [0]
    for stop in (piece.stop for piece in pieces_between_gaps(time, GAP_DAYS)):
        bounds.append(stop - start)
        if stop == len(time) or (
            time.item(stop) >= time.item(start) + VISIT_DAYS
            and time.item(-1) - time.item(stop) > VISIT_DAYS / 3
        ):
            yield slice(start, stop), bounds
            start, bounds = stop, [0]


@kernel
def _sampled(values: Array, of_steps: bool) -> Array:
    """Some of the values, or of the steps between them."""
    sample = np.empty(FEWEST_POINTS - 1)
    for number in range(len(sample)):
        point = number * (len(values) - 1) // len(sample)
        sample[number] = values[point + 1] - (values[point] if of_steps else 0.0)
    return sample


def _ranked(values: Array, share: float) -> float:
    """The value nearest to a quantile of a few, which are reordered."""
    values.partition(rank := int(share * (len(values) - 1) + 0.5))
    return values.item(rank)


def _scales(flux: Array, block: int) -> tuple[float, float, float, float, float]:
    """The noise of the calmer blocks and of the roughest, the largest usual step, the level, and
    how far the star strays from that.
    """
    bends, steps, means, squares = _by_block(flux, block)
    level = _ranked(means.copy(), 0.5)
    spread = math.sqrt(max(_ranked(squares - 2 * level * means, 0.5) + level**2, 0))
    # The calmest third understates white noise by a tenth.
    return 1.1 * _ranked(bends, 0.33), _ranked(bends, 1.0), _ranked(steps, 0.4), level, spread


@kernel
def _by_block(flux: Array, block: int) -> Array:
    """Rows: each block's noise, its largest step, its mean and its mean square."""
    table = np.empty((4, (len(flux) - 2) // block))
    for number in range(table.shape[1]):
        bend = total = square = step = 0.0
        for point in range(number * block, (number + 1) * block):
            here, after = flux[np.uint64(point)], flux[np.uint64(point + 1)]
            bend += abs(here - 2 * after + flux[np.uint64(point + 2)])
            total, square = total + here, square + here * here
            step = max(step, abs(after - here))
        table[0, number], table[1, number] = bend / block / BEND_PER_SIGMA, step
        table[2, number], table[3, number] = total / block, square / block
    return table


@kernel
def _mark_wild(flux: Array, marks: Array, least: float, step: float, cadence: float) -> float:
    """Returns the largest leap that was marked."""
    last, worst, least = len(flux) - 1, 0.0, max(least, 1.2 * step)
    for point in range(last + 1):
        before = point - 1 if point else 1
        if abs(flux[np.uint64(point)] - flux[np.uint64(before)]) < least:
            continue
        sign = 1.0 if flux[point] > flux[before] else -1.0
        for length in range(1, 2 + (sign < 0) * int(BRIEFEST_DIP_DAYS / cadence)):
            after = point + length if point + length <= last else before
            leap = np.inf
            for inner in range(point, min(point + length, last + 1)):
                leap = min(leap, sign * flux[inner] - max(sign * flux[before], sign * flux[after]))
            if leap < least:
                continue
            early = sign * (flux[before] - flux[max(before - 1, 0)])
            late = sign * (flux[after] - flux[min(after + 1, last)])
            # A flare fades, and an eclipse has flanks. The star's own steps are neither.
            lean = max(late, early / 3) if sign > 0 else max(late, early)
            if lean < max((0.04 if sign > 0 else 0.12) * leap, 0.7 * step):
                marks[point : point + length] = WILD
                worst = max(worst, leap)
            break
    return worst


@kernel
def _mark_large_errors(
    flux: Array, error: Array, marks: Array, limit: float, noise: float, block: int
) -> None:
    """Scattered light adds to the errors. So does a star's own light, when it brightens."""
    point = 1
    while point < len(flux) - 1:
        start, bend = point, 0.0
        while point < len(flux) - 1 and error[point] > limit * (1 + max(flux[point], 0.0) / 2):
            bend += abs(flux[point - 1] - 2 * flux[point] + flux[point + 1])
            point += 1
        length = point - start
        if length >= 3 and bend > 1.5 * BEND_PER_SIGMA * noise * length:
            margin = min(length // 2, block // 6)
            marks[max(start - margin, 0) : point + margin] = SCATTERED
        point += 1


@kernel
def _mark_noisy(
    flux: Array, marks: Array, noise: float, level: float, spread: float, block: int
) -> None:
    """Windows of a block that zigzag, or that hold leaps far both above and below the level."""
    far, half, size = 6 * spread + 6 * noise, block // 2, len(flux)
    table = np.zeros((3, size // half + 2), np.int32)
    for number in range((size - 1) // half + 1):
        zigzags = highs = lows = np.int32(0)
        for point in range(max(number * half, 1), min((number + 1) * half, size - 1)):
            here = flux[np.uint64(point)]
            rise, fall = here - flux[np.uint64(point - 1)], here - flux[np.uint64(point + 1)]
            # A star in outburst, or deep in dust, flickers in proportion.
            least = ZIGZAG_SIGMAS * noise + 0.06 * abs(here - level)
            is_sound = marks[np.uint64(point)] != WILD
            zigzags += (rise * fall > 0) & (min(abs(rise), abs(fall)) > least)
            highs += is_sound & (here - level > far)
            lows += is_sound & (level - here > far)
        table[0, number], table[1, number], table[2, number] = zigzags, highs, lows
    for number in range(table.shape[1] - 1):
        zigzags = table[0, number] + table[0, number + 1]
        both = min(table[1, number] + table[1, number + 1], table[2, number] + table[2, number + 1])
        start, stop = number * half, min((number + 2) * half, size)
        touches = marks[min(max(start - 1, 0), size - 1)] == SCATTERED
        share = ZIGZAG_SHARE * (0.6 if touches else 1.0)
        if zigzags >= max(share * 2 * half, 3) or (both >= 2 and zigzags >= 2):
            marks[start:stop] = SCATTERED
    # The smooth flanks of a glint belong to it.
    near = 3 * spread + 2 * noise
    for direction in (1, -1):
        reach = left = 0
        for count in range(size):
            point = count if direction > 0 else size - 1 - count
            if marks[point] == SCATTERED:
                reach, left = 3, block // 3
            elif reach and left:
                reach, left = reach - 1, left - 1
                if abs(flux[point] - level) > near:
                    marks[point], reach = SCATTERED, 3


@kernel
def _join_stretches(flux: Array, marks: Array, noise: float, longest: int) -> None:
    """What lies between two noisy stretches, and is rough itself, is part of them."""
    end, bend = -1, 0.0
    for point in range(1, len(flux) - 1):
        if marks[point] != SCATTERED:
            bend += abs(flux[point - 1] - 2 * flux[point] + flux[point + 1])
            continue
        if 0 < end < point <= end + longest and bend > 1.5 * BEND_PER_SIGMA * noise * (point - end):
            marks[end:point] = SCATTERED
        end, bend = point + 1, 0.0


@kernel
def _mark_edge_glints(
    edges: Array, flux: Array, marks: Array, noise: float, level: float, spread: float, reach: int
) -> None:
    """Exposures beside a gap that are far too bright, where the star is at its level just after.

    An orbit begins and ends near the Earth. Faint ones may be an eclipse, unless they leap about.
    """
    far, near = 4 * spread + 3 * noise, 2 * spread + noise
    for number in range(len(edges)):
        edge, direction = edges[number], _inwards(number)
        if not 0 <= edge + 2 * direction * reach < len(flux):
            continue
        length, first_run, is_glint = 0, 0, False
        for count in range(2 * reach):
            point = edge + direction * count
            offset = flux[point] - level
            length = count + 1 if abs(offset) > near and count < length + 4 else length
            leap = abs(flux[point] - flux[point + direction])
            if count < length and (offset > far or (count < 2 and leap > far)):
                is_glint, first_run = True, first_run + (first_run == count)
        # The star's own slow changes may carry on from the glint.
        length = length if length <= 1.5 * reach else first_run * (first_run < reach // 2)
        for count in range(length if is_glint else 0):
            marks[edge + direction * count] = marks[edge + direction * count] or SCATTERED


@subroutine
def _inwards(number: int) -> int:
    """Edges come in pairs: the first point after a gap, then the last before the next."""
    return 1 - 2 * (number & 1)


@kernel
def _slow_changes(flux: Array, block: int) -> Array:
    """How far the mean of each block is from that of the one a ramp's length later."""
    means = np.empty(len(flux) // block)
    for number in range(len(means)):
        means[number] = _mean(flux, number * block, 1, block)
        if number >= RAMP_BLOCKS:
            means[number - RAMP_BLOCKS] = abs(means[number - RAMP_BLOCKS] - means[number])
    return means[:-RAMP_BLOCKS]


@kernel
def _mark_ramps(
    edges: Array, time: Array, flux: Array, marks: Array, noise: float, usual: float, block: int
) -> None:
    """Edges that settle, within a day or so, from much further off than the star ever moves."""
    for number in range(len(edges)):
        edge, direction = edges[number], _inwards(number)
        inner = edge + direction * RAMP_BLOCKS * block
        if not 2 * block <= inner < len(flux) - 2 * block or abs(time[inner] - time[edge]) > 2.5:
            continue
        settled = _mean(flux, inner, direction, block)
        beyond = _mean(flux, inner + direction * block, direction, block)
        offset = _mean(flux, edge, direction, block // 2) - settled
        if not 4 * usual < abs(offset) < LARGEST_RAMP_SIGMAS * noise:
            continue
        if abs(beyond - settled) > 0.15 * abs(offset):
            continue
        point = edge
        while point != inner and abs(_mean(flux, point, direction, block) - settled) > 1.5 * usual:
            marks[point] = marks[point] or RAMP
            point += direction


@subroutine
def _mean(flux: Array, first: int, direction: int, count: int) -> float:
    start, total = first if direction > 0 else first - count + 1, 0.0
    for point in range(count):
        total += flux[np.uint64(start + point)]
    return total / count
