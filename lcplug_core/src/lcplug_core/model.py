"""A model: a trained pipeline, and the rows that it gives."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lcplug_core.batch import Batch, retry_without_failed
from lcplug_core.batch_roles import WithColumns, WithCoordinates
from lcplug_core.numerics import Array
from lcplug_core.numerics.novelty import novelty, projected
from lcplug_core.pipeline import Pipeline
from lcplug_core.roles import State, Summary
from lcplug_core.segments import Prepared, Problem, Segment
from lcplug_core.trust.adaptation import adapted
from lcplug_core.trust.calibration import Calibration, prior_odds
from lcplug_core.trust.conditions import Conditions, outside_note
from lcplug_core.trust.families import likeliest_family

# Every table of results starts with these, and is known by them.
LEADING_COLUMNS = ("id", "source", "status")
# A column holds `str`, `float`, or numbers in the unit that is named.
RESULT_COLUMNS: dict[str, type | str] = {
    **dict.fromkeys(LEADING_COLUMNS, str),
    "label": str,
    "probability": float,
    "novelty": float,
    "period_days": "d",
    "amplitude_mag": "mag",
    "model": str,
    **dict.fromkeys(("note", "also", "family"), str),
    "family_probability": float,
}
NEVER_CERTAIN = 1e-300


@dataclass(frozen=True, eq=False)
class Model:
    """The states and `adaptation` are plain named arrays; `training` is a JSON summary.

    `extremes` are the worst conditions that it learnt from, and `margins` the factors by which a
    curve may pass them. Beyond, its answer has the weight `margins["trust"]`, and the rest is
    spread evenly. `odds` are set by `expecting`.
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
    margins: Conditions = field(default_factory=dict, repr=False)
    odds: Array | float = field(default=1.0, repr=False)

    def expecting(self, priors: Mapping[str, float]) -> Model:
        """The model for a field that has this mix of its classes."""
        return replace(self, odds=prior_odds(self.training["class_mix"], priors))

    def probabilities(self, curves: Sequence[Prepared]) -> list[Array | None]:
        """Each curve's class probabilities, or `None` where it has a problem."""
        answered, probabilities = self.unadapted(curves)
        if self.adaptation and answered:
            probabilities = adapted(self.adaptation, probabilities, self.coordinates(answered))
        of_curve = dict(zip(answered, probabilities, strict=True))
        return [self._trusted(c, of_curve[c]) if c in of_curve else None for c in curves]

    def unadapted(self, curves: Sequence[Prepared]) -> tuple[list[Prepared], Array]:
        """The curves that get an answer, and the classifier's calibrated probabilities for them."""

        def predicted() -> dict[Segment, Array]:
            batch, [step] = Batch.of(self.pipeline, curves), self.pipeline.steps["classifier"]
            rows = batch.guarded(step, self._predict) if len(batch) else ()
            return dict(zip(batch.segments, rows, strict=True))

        of_segment = retry_without_failed(curves, predicted)
        answered = [curve for curve in curves if not curve.problem]
        return answered, np.array([self._of_star(curve, of_segment) for curve in answered])

    def _of_star(self, curve: Prepared, of_segment: Mapping[Segment, Array]) -> Array:
        if not self.pipeline.revisers:
            return self.calibration(curve.combine(of_segment.__getitem__))
        rows = self.calibration(np.array([of_segment[segment] for segment in curve.usable]))
        batch, classes = Batch.of(self.pipeline, [curve]), list(self.training["curves_by_class"])
        for reviser in self.pipeline.revisers:
            rows = reviser.revise(curve, batch, rows, classes)
        total = np.array([segment.weight for segment in curve.usable]) @ rows
        return total / total.sum()

    def coordinates(self, curves: Sequence[Prepared]) -> Array:
        """Where each curve lies in the space in which novelty is judged."""
        if not self.novelty_state:
            return np.zeros((len(curves), 1))
        batch = Batch.of(self.pipeline, curves)
        points = projected(self.novelty_state, self._vectors(batch))
        rows = dict(zip(batch.segments, points, strict=True))
        return np.array([curve.combine(rows.__getitem__) for curve in curves])

    def _predict(self, batch: Batch) -> Array:
        probabilities = np.asarray(self.pipeline.classifier.predict(self.state, batch), float)
        if probabilities.shape != (len(batch), learnt := len(self.training["curves_by_class"])):
            raise ValueError(f"it gave shape {probabilities.shape} for {learnt} classes")
        usable = probabilities[[segment.problem is None for segment in batch.segments]]
        if not ((usable >= 0).all() and np.isfinite(usable).all() and usable.any(axis=1).all()):
            raise ValueError("it gave probabilities that are negative, all zero or not numbers")
        return probabilities

    def _trusted(self, curve: Prepared, probabilities: Array) -> Array:
        probabilities = (probabilities + NEVER_CERTAIN) * self.odds
        probabilities /= probabilities.sum()
        if outside_note(curve.conditions, self.extremes, self.margins):
            possible, trust = np.sign(probabilities), self.margins["trust"]
            return trust * probabilities + (1 - trust) * possible / possible.sum()
        return probabilities

    def _vectors(self, batch: Batch) -> Array:
        if isinstance(classifier := self.pipeline.classifier, WithCoordinates):
            return classifier.coordinates(self.state, batch)
        return batch.features(self.novelty_state["features"].tolist())

    def rows(self, curves: Sequence[Prepared]) -> list[dict[str, Any]]:
        """The output of `classify`, with a row for each curve."""
        answers = self.probabilities(curves)
        batch = Batch.of(self.pipeline, curves)
        numbers = {"novelty": np.full(len(batch), np.nan)}
        if len(batch) and self.novelty_state:
            numbers["novelty"] = novelty(self.novelty_state, self._vectors(batch))
        class_columns = [f"p_{label}" for label in self.classes]
        if len(batch) and isinstance(self.pipeline.classifier, WithColumns):
            numbers |= self.pipeline.classifier.columns(self.state, batch)
        numbers_of = dict(zip(batch.segments, np.column_stack([*numbers.values()]), strict=True))
        rows = []
        for curve, probabilities in zip(curves, answers, strict=True):
            label = "" if probabilities is None else self.classes[probabilities.argmax()]
            summary = summary_of(self.pipeline, curve, label) if label else Summary()
            outside = outside_note(curve.conditions, self.extremes, self.margins) if label else ""
            row = status_row(curve, outside, summary.note) | dict.fromkeys(class_columns, math.nan)
            if probabilities is not None and not curve.problem:
                row |= {
                    "label": label,
                    "probability": float(probabilities.max()),
                    "period_days": summary.period_days,
                    "amplitude_mag": summary.amplitude_mag,
                    "also": " ".join(c for c in summary.also if c in self.classes and c != label),
                } | likeliest_family(dict(zip(self.classes, probabilities.tolist(), strict=True)))
                row.update(zip(class_columns, probabilities.tolist(), strict=True))
                own = curve.combine(numbers_of.__getitem__).tolist()
                row.update(zip(numbers, own, strict=True))
            rows.append(row if row["status"] == "error" else row | {"model": self.name})
        return rows


def summary_of(pipeline: Pipeline, curve: Prepared, label: str) -> Summary:
    """Measure on the longest segment that shows a period, else on the most changeable."""
    if (step := pipeline.summariser) is None:
        return Summary()
    segments = sorted(curve.curves, key=lambda segment: -segment.span_days)
    wholes = dict.fromkeys(segment.uncut for segment in segments)
    try:
        found = [step.component.summarise(whole, label) for whole in wholes]
    except Exception as error:
        curve.refusal = Problem.of(error, step)
        return Summary()
    periodic = (summary for summary in found if not math.isnan(summary.period_days))
    best = next(periodic, None) or max(found, key=lambda summary: summary.amplitude_mag)
    return replace(best, also=tuple(dict.fromkeys(c for one in found for c in one.also)))


def status_row(curve: Prepared, *remarks: str) -> dict[str, Any]:
    """The `id`, `source`, `status` and `note` of a curve's row."""
    problem = curve.problem
    notes = [problem.reason, *curve.notes] if problem else [*remarks, *curve.notes]
    return {
        "id": curve.id,
        "source": curve.source,
        "status": problem.status if problem else "ok",
        "note": "; ".join(filter(None, notes)),
    }
