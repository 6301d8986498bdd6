"""A model: a trained pipeline, and the rows that it gives."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lcplug_core.batch import Batch, Prepared, Problem
from lcplug_core.errors import UsageError
from lcplug_core.novelty import novelty
from lcplug_core.output import LEADING_COLUMNS
from lcplug_core.pipeline import Pipeline
from lcplug_core.roles import Array, State, Summary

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


@dataclass(frozen=True, eq=False)
class Model:
    """`state` and `novelty_state` are plain named arrays; `training` is a JSON summary."""

    name: str
    pipeline: Pipeline = field(repr=False)
    classes: tuple[str, ...]
    state: State = field(repr=False)
    novelty_state: State = field(repr=False)
    training: dict[str, Any] = field(repr=False)

    def probabilities(self, curves: Sequence[Prepared]) -> list[Array | None]:
        """Each curve's class probabilities, or `None` where it has a problem."""
        return self._probabilities(curves, Batch.of(self.pipeline, curves))

    def _probabilities(self, curves: Sequence[Prepared], batch: Batch) -> list[Array | None]:
        if not len(batch):
            return [None] * len(curves)
        predicted = self.pipeline.classifier.predict(self.state, batch)
        if predicted.shape != (len(batch), len(self.classes)):
            raise UsageError(f"model {self.name}: its classifier gave shape {predicted.shape}")
        of_segment = dict(zip(batch.segments, predicted, strict=True))
        return [None if c.problem else c.combine(of_segment.__getitem__) for c in curves]

    def rows(self, curves: Sequence[Prepared]) -> list[dict[str, Any]]:
        """The output of `classify`, with a row for each curve."""
        batch = Batch.of(self.pipeline, curves)
        probabilities = self._probabilities(curves, batch)
        scores = np.full(len(batch), np.nan)
        if self.novelty_state:
            names = self.novelty_state["features"].tolist()
            scores = novelty(self.novelty_state, batch.features(names))
        numbers = {"novelty": scores}
        if len(batch) and hasattr(self.pipeline.classifier, "columns"):
            numbers |= self.pipeline.classifier.columns(self.state, batch)
        numbers_of = dict(zip(batch.segments, np.column_stack([*numbers.values()]), strict=True))
        rows = []
        for curve, shares in zip(curves, probabilities, strict=True):
            label = "" if shares is None else self.classes[shares.argmax()]
            summary = self._summarise(curve, label) if label else Summary()
            row = status_row(curve, summary.note)
            if shares is not None and not curve.problem:
                row |= {
                    "label": label,
                    "probability": float(shares.max()),
                    "period_days": summary.period_days,
                    "amplitude_mag": summary.amplitude_mag,
                }
                row |= {f"p_{c}": p for c, p in zip(self.classes, shares.tolist(), strict=True)}
                row.update(
                    zip(numbers, curve.combine(numbers_of.__getitem__).tolist(), strict=True)
                )
            rows.append(row if row["status"] == "error" else row | {"model": self.name})
        return rows

    def _summarise(self, curve: Prepared, label: str) -> Summary:
        """Measure on the longest segment that shows a period, else on the longest."""
        segments = sorted(curve.usable, key=lambda segment: -segment.weight)
        for step in self.pipeline.steps["features"]:
            if hasattr(step.component, "summarise"):
                try:
                    found = [step.component.summarise(s.curve, label) for s in segments]
                except Exception as error:
                    curve.refusal = Problem.of(error, step)
                    break
                return next((s for s in found if not math.isnan(s.period_days)), found[0])
        return Summary()


def status_row(curve: Prepared, remark: str = "") -> dict[str, Any]:
    problem = curve.problem
    notes = [problem.reason] if problem else [remark, *curve.notes]
    return {
        "id": curve.id,
        "source": curve.source,
        "status": problem.status if problem else "ok",
        "note": "; ".join(filter(None, notes)),
    }
