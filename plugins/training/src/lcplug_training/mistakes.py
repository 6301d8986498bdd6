"""Gathers an evaluation's most confident mistakes, for its page."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

from lcplug_core import LightCurve, Pipeline, Reading, map_curves, prepare
from lcplug_core.model import summary_of
from lcplug_core.run import Curves
from lcplug_training.evaluation import Evaluation, likeliest

SHOWN_MISTAKES = 24


def with_mistakes(
    scored: Evaluation, pipeline: Pipeline, sources: list[Any], reading: Reading
) -> Evaluation:
    """The curves were let go once their features were known, so the worst are read again."""
    wrong = [
        (max(answer.values()), number)
        for number, (example, answer) in enumerate(
            zip(scored.examples, scored.answers, strict=True)
        )
        if answer and answer.get(example.label, 0) < max(answer.values())
    ]
    worst: dict[tuple[str, str], int] = {}
    for _, number in sorted(wrong, reverse=True):
        if len(worst) < SHOWN_MISTAKES:
            known = scored.examples[number].curve
            worst.setdefault((known.id, known.source), number)
    again = map_curves(sources, partial(_among, worst), **reading) if worst else ()
    curves = {(curve.id, curve.source): curve for curve in again}
    mistakes = [(number, curves[key]) for key, number in worst.items()]
    periods = {}
    for number, curve in mistakes:
        prepared = prepare(pipeline, curve)
        for label in (likeliest(scored.answers[number]), scored.examples[number].label):
            if (period := summary_of(pipeline, prepared, label).period_days) > 0:
                periods[number] = period, label
                break
    return replace(scored, mistakes=mistakes, periods=periods)


def _among(wanted: Collection[tuple[str, str]], curves: Curves) -> list[LightCurve]:
    return [c for c in curves if isinstance(c, LightCurve) and (c.id, c.source) in wanted]
