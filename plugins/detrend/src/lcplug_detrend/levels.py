"""Removes the steps in level between quarters or sectors."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lcplug_core import Array, LightCurve, require_positive
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.robust import median
from lcplug_core.numerics.smooth import window_medians
from lcplug_detrend.segments import pieces_between_gaps

LEAST_POINTS = 5
POINTS_PER_MEDIAN = 100
WINDOWS_PER_WEEK = 7
# No eclipse starts within one exposure and then lasts for half of this.
LASTING_DAYS = 6.0


@dataclass(frozen=True)
class LevelJumps:
    """Levels the curve piece by piece, but only where the level jumps.

    A jump, across a gap or between two points, is `threshold` times what the star itself does in
    as long a time. Levelling at every gap would erase slow variability.
    """

    gap_days: float = 0.3
    window_days: float = 1.0
    threshold: float = 3.0

    def __post_init__(self) -> None:
        require_positive(self, "gap_days", "window_days", "threshold")

    def detrend(self, curve: LightCurve) -> LightCurve:
        flux = curve.relative_flux
        if not (cuts := self._jumps(curve.time, flux)):
            return curve
        levelled = flux.copy()
        for start, stop in pairwise(sorted({0, *cuts, len(curve)})):
            level = median(flux[start:stop])
            levelled[start:stop] -= level
            if curve.kind != "difference" and level > -1:
                levelled[start:stop] /= 1 + level
        return curve.with_relative_flux(levelled)

    def _jumps(self, time: Array, flux: Array) -> list[int]:
        pieces = pieces_between_gaps(time, self.gap_days)
        if not (pieces := [piece for piece in pieces if piece.stop - piece.start >= LEAST_POINTS]):
            return []
        ends = np.array([(piece.start, piece.stop) for piece in pieces])
        starts, stops, firsts = tile(time, ends, float(self.window_days))
        days = Levels.of(window_medians(flux, starts, stops, POINTS_PER_MEDIAN), firsts)
        # A large, fast cycle unsettles the level of a day, but not of a week.
        weeks = Levels.of(*block_means(days.levels, firsts, WINDOWS_PER_WEEK))
        cuts = []
        for number, (before, after) in enumerate(pairwise(pieces), 1):
            gap = (time.item(after.start) - time.item(before.stop - 1)) / self.window_days
            if days.jumps_before(number, gap, self.threshold) or weeks.jumps_before(
                number, gap / WINDOWS_PER_WEEK, self.threshold
            ):
                cuts += [before.stop, after.start]
        for window in (days.changes > 2 * self.threshold * days.usual).nonzero()[0].tolist():
            number = bisect_right(firsts, window) - 1
            piece, (first, last) = pieces[number], firsts[number : number + 2].tolist()
            width = (piece.stop - piece.start) / (last - first)
            near = slice(*(piece.start + int(width * (window - first + n)) for n in (0, 2)))
            cuts += _lasting_step(time, flux, near, *days.levels[window : window + 2].tolist())
        return cuts


class Levels(NamedTuple):
    """The levels of the windows of all pieces, with the index of each piece's first and the end.

    `changes` lead from each level to the next in its piece. One in five exceeds `usual`, which is
    infinite if there are too few to say. `wander` is the widest range within a piece.
    """

    levels: Array
    firsts: Array
    changes: Array
    usual: float
    wander: float

    @classmethod
    def of(cls, levels: Array, firsts: Array) -> Levels:
        changes, wander = changes_within(levels, firsts)
        ordered, pieces = changes.copy(), len(firsts) - 1
        ordered.sort()
        count = len(levels) - pieces
        usual = ordered.item(pieces + int(0.8 * count)) if count >= 3 else math.inf
        return cls(levels, firsts, changes, usual, max(usual, wander))

    def jumps_before(self, piece: int, gap_windows: float, threshold: float) -> bool:
        first = self.firsts.item(piece)
        ordinary = min(self.usual * (1 + gap_windows), self.wander)
        return bool(
            abs(self.levels.item(first) - self.levels.item(first - 1)) > threshold * ordinary
        )


@kernel
def tile(time: Array, ends: Array, window_days: float) -> tuple[Array, Array, Array]:
    """Windows that cover each piece, the first and last touching its ends: their starts and
    stops, and the number of windows before each piece and in all.
    """
    firsts = np.zeros(len(ends) + 1, np.int64)
    for piece in range(len(ends)):
        start, stop = ends[piece, 0], ends[piece, 1]
        windows = np.rint((time[stop - 1] - time[start]) / window_days)
        firsts[piece + 1] = firsts[piece] + int(min(max(windows, 1), (stop - start) // 3))
    starts, stops = np.empty(firsts[-1], np.int64), np.empty(firsts[-1], np.int64)
    for piece in range(len(ends)):
        points, count = ends[piece, 1] - ends[piece, 0], firsts[piece + 1] - firsts[piece]
        width = points // count
        for window in range(count):
            start = ends[piece, 0] + window * (points - width) // max(count - 1, 1)
            starts[firsts[piece] + window], stops[firsts[piece] + window] = start, start + width
    return starts, stops, firsts


@kernel
def block_means(levels: Array, firsts: Array, size: int) -> tuple[Array, Array]:
    """The means of about `size` levels at a time within each piece, and their own `firsts`."""
    means, new_firsts, filled = np.zeros(len(levels)), np.zeros(len(firsts), np.int64), 0
    for piece in range(len(firsts) - 1):
        count = firsts[piece + 1] - firsts[piece]
        blocks = max(int(count / size + 0.5), 1)
        for block in range(blocks):
            start, stop = count * block // blocks, count * (block + 1) // blocks
            for window in range(start, stop):
                means[filled] += levels[firsts[piece] + window] / (stop - start)
            filled += 1
        new_firsts[piece + 1] = filled
    return means[:filled], new_firsts


@kernel
def changes_within(levels: Array, firsts: Array) -> tuple[Array, float]:
    """Each level's distance to the next, or zero at a piece's end; and the widest range."""
    changes, wander = np.zeros(len(levels)), 0.0
    for piece in range(len(firsts) - 1):
        low = high = levels[firsts[piece]]
        for window in range(firsts[piece] + 1, firsts[piece + 1]):
            changes[window - 1] = abs(levels[window] - levels[window - 1])
            low, high = min(low, levels[window]), max(high, levels[window])
        wander = max(wander, high - low)
    return changes, wander


def _lasting_step(time: Array, flux: Array, near: slice, before: float, after: float) -> list[int]:
    """The point, if any, at which the flux leaps from one level to the other and stays there."""
    progress = (flux[near] - before) / (after - before)
    turn = near.start + int(np.cumsum(progress - 0.5).argmin())
    first = max(turn - 4, 0)
    leaps = np.diff(flux[first : turn + 6]) / (after - before)
    index = first + int(leaps.argmax()) + 1
    start, stop = np.searchsorted(time, time[index] + np.array([-LASTING_DAYS, LASTING_DAYS]))
    if min(time[index] - time[start], time[stop - 1] - time[index]) < LASTING_DAYS / 2:
        return []
    lasting = (median(flux[index:stop]) - median(flux[start:index])) / (after - before)
    return [index] if leaps.max() > 0.6 and 0.7 < lasting < 1.4 else []
