"""Whether a curve's period stands out, and the rule that a periodic class needs one that does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, Batch, LightCurve, Prepared
from lcplug_ground import doubts
from lcplug_ground.finding import cycle_of
from lcplug_ground.nights import nights_of
from lcplug_ground.points import TINY, amplitude_unit
from lcplug_ground.walks import walks_of

LEFT_ODDS = 1e-6


@dataclass(frozen=True)
class Periodicity:
    """A star with no period gets none of the `periodic` classes, if the model has a `fallback`."""

    periodic: tuple[str, ...] = (
        *("rrab", "rrc", "rrd", "delta_scuti", "cepheid", "type2_cepheid", "anomalous_cepheid"),
        *("eb_contact", "eb_detached", "rotational"),
    )
    fallback: str = "irregular"

    meanings: ClassVar = {
        "has_period": "1 if a period stands out and is no artefact of the observing, else 0",
        "period_gain": "the cycle's log odds for each independent point",
        "cycle_over_walk": "log likelihood, by asinh, of the cycle over a random wandering",
        "log_cycle_count": "log10 of the number of cycles in the span, up to a hundred",
        "template_odds": "log odds, by asinh, of an RR Lyrae template, for very few points",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        if (cycle := cycle_of(curve)) is None:
            return dict.fromkeys(self.meanings, math.nan) | {"has_period": 0.0}
        points, nights = cycle.points, nights_of(curve)
        model = np.bincount(points.night, cycle.single.model) / np.bincount(points.night)
        residuals = nights.mag - model
        fitted = nights.odds_of(residuals - residuals.mean()) - 3 * cycle.order
        values = (
            float(not doubts.refusal(cycle, cycle.amplitude * amplitude_unit(curve))),
            doubts.strength(cycle) / points.independent,
            math.asinh(fitted - max(walk.odds for walk in walks_of(curve))),
            min(math.log10(cycle.frequency * points.span_days + TINY), 2),
            math.asinh(cycle.template_odds),
        )
        return dict(zip(self.meanings, values, strict=True))

    def revise(self, curve: Prepared, batch: Batch, rows: Array, classes: Sequence[str]) -> Array:
        if self.fallback not in classes or "has_period" not in batch.pipeline.feature_names:
            return rows
        if not (has_none := batch.features(["has_period"]) == 0).any():
            return rows
        periodic = np.array([label in self.periodic for label in classes])
        revised = np.where(periodic * has_none, LEFT_ODDS * rows, rows)
        # The star may well vary, so what the periodic classes lose does not make it a constant.
        revised[:, classes.index(self.fallback)] += (rows - revised).sum(axis=1)
        return revised
