"""A model: a trained pipeline, and the rows that it gives."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lcplug_core.batch import Batch, despite_faults
from lcplug_core.pipeline import Pipeline
from lcplug_core.roles import Array, State, Summary
from lcplug_core.segments import Prepared, Problem, Segment
from lcplug_core.tables.output import LEADING_COLUMNS
from lcplug_core.trust.adaptation import adapted
from lcplug_core.trust.calibration import Calibration, prior_odds
from lcplug_core.trust.conditions import Conditions, complaint
from lcplug_core.trust.novelty import novelty, placed
from lcplug_core.trust.reasons import Reason, reasons_for

RESULT_COLUMNS = {
    **dict.fromkeys(LEADING_COLUMNS, str),
    "label": str,
    "probability": float,
    "novelty": float,
    "period_days": float,
    "amplitude_mag": float,
    "model": str,
    "note": str,
}
# The weight of an answer for a curve unlike the training curves; the rest is spread evenly.
TRUST_OUTSIDE = 1 / 3
NEVER_CERTAIN = 1e-300


@dataclass(frozen=True, eq=False)
class Model:
    """The states and `adaptation` are plain named arrays; `training` is a JSON summary.

    `extremes` are the worst conditions that it learnt from, and `odds` are set by `expecting`.
    """

    name: str
    pipeline: Pipeline = field(repr=False)
    classes: tuple[str, ...]
    state: State = field(repr=False)
    training: dict[str, Any] = field(repr=False)
    calibration: Calibration = field(default=Calibration(), repr=False)
    extremes: Conditions = field(default_factory=dict, repr=False)
    novelty_state: State = field(default_factory=dict, repr=False)
    adaptation: State = field(default_factory=dict, repr=False)
    odds: Array | float = field(default=1.0, repr=False)

    def expecting(self, priors: Mapping[str, float]) -> Model:
        """The model for a field that has these shares of its classes."""
        return replace(self, odds=prior_odds(self.training["class_mix"], priors))

    def probabilities(self, curves: Sequence[Prepared]) -> list[Array | None]:
        """Each curve's class probabilities, or `None` where it has a problem."""
        sound, shares = self.unadapted(curves)
        if self.adaptation and sound:
            shares = adapted(self.adaptation, shares, self.places(sound))
        of_curve = dict(zip(sound, shares, strict=True))
        return [self._trusted(c, of_curve[c]) if c in of_curve else None for c in curves]

    def unadapted(self, curves: Sequence[Prepared]) -> tuple[list[Prepared], Array]:
        """The curves that get an answer, and the classifier's calibrated probabilities for them."""

        def predicted() -> dict[Segment, Array]:
            batch, [step] = Batch.of(self.pipeline, curves), self.pipeline.steps["classifier"]
            rows = batch.guarded(step, self._predict) if len(batch) else ()
            return dict(zip(batch.segments, rows, strict=True))

        of_segment = despite_faults(curves, predicted)
        sound = [curve for curve in curves if not curve.problem]
        shares = np.array([curve.combine(of_segment.__getitem__) for curve in sound])
        return sound, self.calibration(shares) if sound else shares

    def places(self, curves: Sequence[Prepared]) -> Array:
        """Where each curve lies in the space in which novelty is judged."""
        if not self.novelty_state:
            return np.zeros((len(curves), 1))
        batch = Batch.of(self.pipeline, curves)
        rows = dict(
            zip(batch.segments, placed(self.novelty_state, self._coordinates(batch)), strict=True)
        )
        return np.array([curve.combine(rows.__getitem__) for curve in curves])

    def reasons(self, curve: Prepared, label: str, count: int = 5) -> list[Reason]:
        """The features that most decide for a class; none if the classifier has no features."""
        if "features" not in self.novelty_state or curve.problem:
            return []
        own = self.classes.index(label)
        return reasons_for(self.pipeline, self.state, self.novelty_state, curve, own)[:count]

    def _predict(self, batch: Batch) -> Array:
        shares = np.asarray(self.pipeline.classifier.predict(self.state, batch), float)
        if shares.shape != (len(batch), learnt := len(self.training["curves_by_class"])):
            raise ValueError(f"it gave shape {shares.shape} for {learnt} classes")
        sound = shares[[segment.problem is None for segment in batch.segments]]
        if not ((sound >= 0).all() and np.isfinite(sound).all() and sound.any(axis=1).all()):
            raise ValueError("it gave probabilities that are negative, all zero or not numbers")
        return shares

    def _trusted(self, curve: Prepared, shares: Array) -> Array:
        shares = (shares + NEVER_CERTAIN) * self.odds
        shares /= shares.sum()
        if complaint(curve.conditions, self.extremes):
            possible = np.sign(shares)
            return TRUST_OUTSIDE * shares + (1 - TRUST_OUTSIDE) * possible / possible.sum()
        return shares

    def _coordinates(self, batch: Batch) -> Array:
        if hasattr(classifier := self.pipeline.classifier, "coordinates"):
            return classifier.coordinates(self.state, batch)
        return batch.features(self.novelty_state["features"].tolist())

    def _novelty(self, batch: Batch) -> Array:
        if not self.novelty_state or not len(batch):
            return np.full(len(batch), np.nan)
        return novelty(self.novelty_state, self._coordinates(batch))

    def rows(self, curves: Sequence[Prepared]) -> list[dict[str, Any]]:
        """The output of `classify`, with a row for each curve."""
        probabilities = self.probabilities(curves)
        batch = Batch.of(self.pipeline, curves)
        numbers = {"novelty": self._novelty(batch)}
        class_columns = [f"p_{label}" for label in self.classes]
        if len(batch) and hasattr(self.pipeline.classifier, "columns"):
            numbers |= self.pipeline.classifier.columns(self.state, batch)
        numbers_of = dict(zip(batch.segments, np.column_stack([*numbers.values()]), strict=True))
        rows = []
        for curve, shares in zip(curves, probabilities, strict=True):
            label = "" if shares is None else self.classes[shares.argmax()]
            summary = self._summarise(curve, label) if label else Summary()
            outside = complaint(curve.conditions, self.extremes) if label else ""
            row = status_row(curve, outside, summary.note) | dict.fromkeys(class_columns, math.nan)
            if shares is not None and not curve.problem:
                row |= {
                    "label": label,
                    "probability": float(shares.max()),
                    "period_days": summary.period_days,
                    "amplitude_mag": summary.amplitude_mag,
                }
                row.update(zip(class_columns, shares.tolist(), strict=True))
                row.update(
                    zip(numbers, curve.combine(numbers_of.__getitem__).tolist(), strict=True)
                )
            rows.append(row if row["status"] == "error" else row | {"model": self.name})
        return rows

    def _summarise(self, curve: Prepared, label: str) -> Summary:
        """Measure on the longest segment that shows a period, else on the longest."""
        segments = sorted(curve.curves, key=lambda segment: -segment.span_days)
        wholes = list(dict.fromkeys(segment.meta.get("whole", segment) for segment in segments))
        for step in self.pipeline.steps["features"]:
            if hasattr(step.component, "summarise"):
                try:
                    found = [step.component.summarise(whole, label) for whole in wholes]
                except Exception as error:
                    curve.refusal = Problem.of(error, step)
                    break
                return next((s for s in found if not math.isnan(s.period_days)), found[0])
        return Summary()


def status_row(curve: Prepared, *remarks: str) -> dict[str, Any]:
    problem = curve.problem
    notes = [problem.reason] if problem else [*remarks, *curve.notes]
    return {
        "id": curve.id,
        "source": curve.source,
        "status": problem.status if problem else "ok",
        "note": "; ".join(filter(None, notes)),
    }
