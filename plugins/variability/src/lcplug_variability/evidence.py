"""Weighs a star's visits against each other, where only some may show its events."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, Batch, LightCurve, Prepared

# A visit that is sure of an event outweighs this many that saw none.
EVENT_WEIGHT = 60.0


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
