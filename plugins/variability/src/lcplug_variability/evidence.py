"""Weighs what a star's visits show: rare events, and changes that scattered light could make."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, Batch, LightCurve, Prepared

# A visit that is sure of an event outweighs this many that saw none.
EVENT_WEIGHT = 60.0
# As the share of points in noisy stretches grows from the one to the other, the odds fall tenfold.
SPOILT_SHARES, SPOILT_ODDS = (0.02, 0.08), (1.0, 0.1)


@dataclass(frozen=True)
class RareEvents:
    """Lets one visit speak for a star if it shows one of the `events`, which others may miss."""

    events: tuple[str, ...] = ("eb_detached", "planet", "cv", "transient")
    silent: tuple[str, ...] = ("non_variable", "instrumental")

    meanings: ClassVar[dict[str, str]] = {}

    def extract(self, curve: LightCurve) -> dict[str, float]:
        return {}

    def revise(self, curve: Prepared, batch: Batch, rows: Array, classes: Sequence[str]) -> Array:
        if len(rows) == 1:
            return rows
        event, silent = (rows @ np.isin(classes, own) for own in (self.events, self.silent))
        weights = 1 - 0.7 * silent + EVENT_WEIGHT * np.maximum(2 * event - 1, 0) ** 2
        return rows * weights[:, None]


@dataclass(frozen=True)
class ScatteredLight:
    """Disfavours the `mimicked` classes in a visit that lost much to `set_aside`.

    The flanks of what was set aside remain, and look like a young star's dips or bursts.
    """

    mimicked: tuple[str, ...] = ("dipper", "burster")

    meanings: ClassVar[dict[str, str]] = {}

    def extract(self, curve: LightCurve) -> dict[str, float]:
        return {}

    def revise(self, curve: Prepared, batch: Batch, rows: Array, classes: Sequence[str]) -> Array:
        lost = [segment.dropped.get("scattered_light", 0) for segment in batch.segments]
        if not any(lost):
            return rows
        odds = np.interp(np.array(lost) / curve.conditions["points"], SPOILT_SHARES, SPOILT_ODDS)
        return np.where(np.isin(classes, self.mimicked), odds[:, None] * rows, rows)
