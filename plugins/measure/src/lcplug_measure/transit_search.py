"""Searches for periodic dips: a matched filter in the star's own noise, folded at every period.

The filter is that of a box, so this is box least squares with spots and granulation whitened away.
The folding is Staelin's fast algorithm, which shares its sums between neighbouring periods.
"""

import math
from math import inf
from typing import NamedTuple

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_core.numerics.robust import median, robust_sigma
from lcplug_measure.masks import plain_dips
from lcplug_measure.noise import WithFreeTerms
from lcplug_measure.series import Series

CELL_DAYS = 30 / 1440
SHORTEST_PERIOD_DAYS = 0.35
# For each box: its cells, its stride, and the least and greatest periods in days that suit it.
# At its greatest, a box is shorter than a transit of a Sun-like star, and the next will do. Brief
# boxes at every period would make the search's time grow as the square of the span.
BOXES = ((2, 1, 0, 5), (4, 2, 0.7, 65), (8, 3, 2, 130), (16, 6, 7, 400), (32, 12, 20, inf))
# Beyond this many sigmas a dip counts only by its logarithm, so that one glitch cannot rule.
PLAIN_SIGMAS = 4.0
# A few glitches line up more easily than many, so a signal loses this over their number.
FEW_EVENTS_SNR = 5.0
FINALISTS = 5
UNITS_PER_SIGMA = 256


class Signal(NamedTuple):
    """`snr` is held down to what most of the `events` bear out. `bump` is the fold's highest."""

    period_days: float
    epoch: float
    width_days: float
    snr: float
    events: int
    bump: float = 0.0


class Search(NamedTuple):
    """The best periodic signal, if there is room for one, and the strongest single dip."""

    periodic: Signal | None
    single: Signal


def search(series: Series) -> Search:
    assert series.cell is not None
    cell, step = series.cell - series.cell[0], series.step_days
    noise = series.noise_between(plain_dips(series), series.value)
    pulls = WithFreeTerms(noise, series.levels).weigh(series.value)
    totals, counts = np.zeros((2, cell[-1] + 2))
    totals[cell + 1], counts[cell + 1] = -pulls, 1
    totals, counts, periodic, single = np.cumsum(totals), np.cumsum(counts), [], []

    def time_of(box: float, width: int) -> float:
        return float(np.interp(box + (width - 1) / 2, cell, series.time))

    for width, stride, least, most in BOXES:
        seen = counts[width:] - counts[:-width] > width / 2
        if seen.sum() < 2 * width:
            break
        sigmas = (totals[width:] - totals[:-width]) * seen
        sigmas -= median(sigmas[seen]) * seen
        sigmas /= robust_sigma(sigmas[seen]) or 1.0
        deepest = int(sigmas.argmax())
        single.append(Signal(math.nan, time_of(deepest, width), width * step, sigmas[deepest], 1))
        size = np.abs(sigmas[::stride]) / PLAIN_SIGMAS
        tamed = np.copysign(np.minimum(size, 1) + np.log(np.maximum(size, 1)), sigmas[::stride])
        shortest = max(int(max(least, SHORTEST_PERIOD_DAYS) / step / stride), 4 * width // stride)
        longest = int(min(most / step, len(sigmas) * 0.7) / stride)
        if longest <= shortest:
            continue
        units = (tamed * PLAIN_SIGMAS * UNITS_PER_SIGMA).astype(np.int32)
        scores, periods, starts = fold_at_every_period(units, shortest, longest)
        for trial in np.argsort(-scores, kind="stable")[:FINALISTS]:
            snr, period, start, events = _sharpened(
                sigmas, periods[trial] * stride, starts[trial] * stride, stride / 2
            )
            periodic.append((snr, period, start, int(events), width, sigmas))
    if not single:
        return Search(None, Signal(math.nan, math.nan, math.nan, 0.0, 0))
    strongest = max(single, key=lambda signal: signal.snr)
    if not periodic:
        return Search(None, strongest)
    snr, period, start, events, width, sigmas = max(
        periodic, key=lambda found: found[0] - FEW_EVENTS_SNR / max(found[3], 1)
    )
    middle = start + round((len(sigmas) / 2 - start) / period) * period
    best = Signal(period * step, time_of(middle, width), width * step, snr, events)
    return Search(best._replace(bump=_highest_bump(sigmas, period, start, width)), strongest)


def _highest_bump(sigmas: Array, period: float, start: float, width: int) -> float:
    """The fold's highest brightening, away from the dip, beside which whitening leaves one."""
    phase = ((np.arange(len(sigmas)) - start) % period).astype(int)
    fold = np.bincount(phase, sigmas) / np.sqrt(np.bincount(phase, sigmas != 0) + 1e-9)
    return float(-fold[2 * width : len(fold) - 2 * width].min(initial=0))


@kernel
def fold_at_every_period(signal: Array, shortest: int, longest: int) -> tuple[Array, Array, Array]:
    """For each whole period, the best fold from it to the next: its score, period and start.

    The score leaves out the strongest of the fold's events.
    """
    size, found = len(signal), np.zeros((3, longest - shortest))
    source, target = (
        np.empty(2 * size + 2 * longest, np.int32),
        np.empty(2 * size + 2 * longest, np.int32),
    )
    for whole in range(shortest, longest):
        used, rows = (size - 1) // whole + 1, 2
        while rows < used:
            rows *= 2
        source[:size], source[size : rows * whole] = signal, 0
        half = 1
        while half < rows:
            _add_pairs(source, target, whole, half, rows, used)
            source, target, half = target, source, 2 * half
        best, place = np.int32(0), 0
        for index in range(rows * whole):
            best = max(best, source[np.uint64(index)])
        while place < rows * whole - 1 and source[place] != best:
            place += 1
        period, start = whole + place // whole / (rows - 1), float(place % whole)
        total = top = count = 0.0
        at = start
        while at < size - 0.5:
            value = signal[np.uint64(at + 0.5)]
            total, top, count, at = (
                total + value,
                max(top, value),
                count + (value != 0),
                at + period,
            )
        found[0, whole - shortest] = (total - top) / max(count - 1, 1) * math.sqrt(count)
        found[1, whole - shortest], found[2, whole - shortest] = period, start
    return found[0], found[1], found[2]


@subroutine
def _add_pairs(source: Array, target: Array, width: int, half: int, rows: int, used: int) -> None:
    """Join each two groups of `half` rows into one, with a row for each drift between them."""
    for group in range(0, rows, 2 * half):
        if group >= used:
            target[group * width : rows * width] = 0
            break
        for drift in range(2 * half):
            out, early = (group + drift) * width, (group + drift // 2) * width
            late, turn = early + half * width, (drift + 1) // 2 % width
            for n in range(width - turn):
                later = source[np.uint64(late + turn + n)]
                target[np.uint64(out + n)] = source[np.uint64(early + n)] + later
            out, early = out + width - turn, early + width - turn
            for n in range(turn):
                later = source[np.uint64(late + n)]
                target[np.uint64(out + n)] = source[np.uint64(early + n)] + later


@kernel
def _sharpened(
    sigmas: Array, period: float, start: float, step: float
) -> tuple[float, float, float, float]:
    """The best fold near this one: its signal to noise, period, start and number of events."""
    turns, events = max(len(sigmas) / period, 1.0), np.empty(int(len(sigmas) / period * 1.2) + 4)
    best, own_period, own_start = -np.inf, period, start
    for first in range(-2, 3):
        for last in range(-2, 3):
            trial, begin = period + (last - first) * step / turns, start + first * step
            count = _gathered(sigmas, trial, begin, events)
            score = events[:count].sum() / math.sqrt(max(count, 1))
            if score > best:
                best, own_period, own_start = score, trial, begin
    count = _gathered(sigmas, own_period, own_start, events)
    if count < 2:
        return 0.0, period, start, 0.0
    # The lower median, found by counting, since sorting is slow to compile.
    middle = 0.0
    for one in events[:count]:
        below = 0
        for other in events[:count]:
            below += 1 if other < one else 0
        middle = max(middle, one) if below <= (count - 1) // 2 else middle
    return min(best, (middle + 1.3) * math.sqrt(count)), own_period, own_start, float(count)


@subroutine
def _gathered(sigmas: Array, period: float, start: float, events: Array) -> int:
    count, at = 0, start % period
    while at < len(sigmas) - 0.5 and count < len(events):
        events[count] = sigmas[np.uint64(at + 0.5)]
        count, at = count + (events[count] != 0), at + period
    return count
