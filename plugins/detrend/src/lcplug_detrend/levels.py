"""Removes the steps in level between quarters or sectors."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lcplug_core import Array, LightCurve, require_positive
from lcplug_core.numerics.robust import median, quantiles
from lcplug_detrend.segments import pieces_between_gaps

LEAST_POINTS = 5


@dataclass(frozen=True)
class LevelJumps:
    """Levels the curve piece by piece, but only at gaps where the level jumps.

    A jump is `threshold` times what the star itself does in as long a time. Levelling at
    every gap would erase slow variability.
    """

    gap_days: float = 0.3
    window_days: float = 1.0
    threshold: float = 3.0

    def __post_init__(self) -> None:
        require_positive(self, "gap_days", "window_days", "threshold")

    def detrend(self, curve: LightCurve) -> LightCurve:
        pieces = pieces_between_gaps(curve.time, self.gap_days)
        pieces = [piece for piece in pieces if piece.stop - piece.start >= LEAST_POINTS]
        if len(pieces) < 2:
            return curve
        flux = curve.relative_flux
        levels = [self._window_levels(curve.time[piece], flux[piece]) for piece in pieces]
        changes = np.concatenate([np.abs(window[1:] - window[:-1]) for window in levels])
        if len(changes) < 3:
            return curve
        daily = quantiles(changes, [0.8])[0]
        wander = max(float(window.max() - window.min()) for window in levels)
        cuts = []
        for (before, after), (early, late) in zip(pairwise(pieces), pairwise(levels), strict=True):
            gap = curve.time[after.start] - curve.time[before.stop - 1]
            ordinary = min(daily * (1 + gap / self.window_days), max(wander, daily))
            if abs(late[0] - early[-1]) > self.threshold * ordinary:
                cuts += [before.stop, after.start]
        if not cuts:
            return curve
        levelled = flux.copy()
        for start, stop in pairwise(sorted({0, *cuts, len(curve)})):
            level = median(flux[start:stop])
            levelled[start:stop] -= level
            if curve.kind != "difference" and level > -1:
                levelled[start:stop] /= 1 + level
        return curve.with_relative_flux(levelled)

    def _window_levels(self, time: Array, flux: Array) -> Array:
        """Medians of windows that tile a piece, the first and last touching its ends."""
        windows = min(max(1, round((time[-1] - time[0]) / self.window_days)), len(time) // 3)
        width = len(time) // windows
        starts = np.arange(windows) * (len(time) - width) // max(windows - 1, 1)
        return np.sort(flux[starts[:, None] + np.arange(width)], axis=1)[:, width // 2]
