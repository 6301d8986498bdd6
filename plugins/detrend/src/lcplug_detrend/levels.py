"""Removes the steps in level between quarters or sectors."""

import math
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from lcplug_core import Array, LightCurve, require_positive
from lcplug_core.numerics.robust import median, window_medians
from lcplug_detrend.segments import pieces_between_gaps

LEAST_POINTS = 5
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
        time, flux = curve.time, curve.relative_flux
        pieces = pieces_between_gaps(time, self.gap_days)
        pieces = [piece for piece in pieces if piece.stop - piece.start >= LEAST_POINTS]
        levels = [self._window_levels(time[piece], flux[piece]) for piece in pieces]
        cuts = self._jumps_at_gaps(time, pieces, levels, self.window_days)
        # A large, fast cycle unsettles the level of a day, but not of a week.
        weekly = [_block_means(window, WINDOWS_PER_WEEK) for window in levels]
        cuts += self._jumps_at_gaps(time, pieces, weekly, WINDOWS_PER_WEEK * self.window_days)
        changes = [_changes(window) for window in levels]
        least = 2 * self.threshold * _usual(changes)
        for piece, window, change in zip(pieces, levels, changes, strict=True):
            width = (piece.stop - piece.start) / len(window)
            for number in [n for n, size in enumerate(change) if size > least]:
                near = slice(*(piece.start + int(width * (number + n)) for n in (0, 2)))
                cuts += _lasting_step(time, flux, near, window[number], window[number + 1])
        if not cuts:
            return curve
        levelled = flux.copy()
        for start, stop in pairwise(sorted({0, *cuts, len(curve)})):
            level = median(flux[start:stop])
            levelled[start:stop] -= level
            if curve.kind != "difference" and level > -1:
                levelled[start:stop] /= 1 + level
        return curve.with_relative_flux(levelled)

    def _jumps_at_gaps(
        self, time: Array, pieces: list[slice], levels: list[list[float]], window_days: float
    ) -> list[int]:
        usual = _usual([_changes(window) for window in levels])
        wander = max([usual, *(max(window) - min(window) for window in levels)])
        cuts = []
        for (before, after), (early, late) in zip(pairwise(pieces), pairwise(levels), strict=True):
            gap = time.item(after.start) - time.item(before.stop - 1)
            ordinary = min(usual * (1 + gap / window_days), wander)
            if abs(late[0] - early[-1]) > self.threshold * ordinary:
                cuts += [before.stop, after.start]
        return cuts

    def _window_levels(self, time: Array, flux: Array) -> list[float]:
        """Medians of windows that tile a piece, the first and last touching its ends."""
        windows = min(max(1, round((time[-1] - time[0]) / self.window_days)), len(time) // 3)
        width = len(time) // windows
        starts = np.arange(windows) * (len(time) - width) // max(windows - 1, 1)
        return window_medians(flux, starts, width, 1 + width // 100).tolist()


def _block_means(levels: list[float], size: int) -> list[float]:
    blocks = max(round(len(levels) / size), 1)
    edges = [len(levels) * block // blocks for block in range(blocks + 1)]
    return [sum(levels[start:stop]) / (stop - start) for start, stop in pairwise(edges)]


def _changes(levels: list[float]) -> list[float]:
    return [abs(later - earlier) for earlier, later in pairwise(levels)]


def _usual(changes: list[list[float]]) -> float:
    """The change that one window in five exceeds; infinite if there are too few to say."""
    ordered = sorted(chain.from_iterable(changes))
    return ordered[int(0.8 * len(ordered))] if len(ordered) >= 3 else math.inf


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
