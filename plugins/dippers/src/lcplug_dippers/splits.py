"""Trains on 80% of the labelled stars again and again, and averages the answers for a field."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any

import numpy as np

from lcplug_core import Batch, Pipeline, Prepared, UsageError, progress
from lcplug_training import answers_of, fitted_folds, match_labels, score

SPLITS = 200
FOLDS = 5


@dataclass(frozen=True)
class Outcome:
    """Each curve's label and mean probabilities, if it has them; and the held-out scores."""

    labels: list[str]
    probabilities: list[dict[str, float]]
    scores: dict[str, Any]


def repeated_splits(
    pipeline: Pipeline, field: Sequence[Prepared], labels: Any, splits: int = SPLITS
) -> Outcome:
    """A labelled star is judged only by the models that were trained without it.

    The splits are the folds of repeated deals, so every star is held out equally often.
    """
    if splits < FOLDS:
        raise UsageError(f"it takes {FOLDS} splits or more to hold out every star")
    examples = match_labels(field, labels)
    classes = sorted({example.label for example in examples if not example.curve.problem})
    batch = Batch.of(pipeline, field)
    place = {curve: number for number, curve in enumerate(field)}
    # Copies of a star that only train share its label, and are never judged.
    unlabelled = np.ones(len(field), bool)
    unlabelled[[place[example.curve] for example in examples if example.curve in place]] = False
    sums, votes = np.zeros((len(batch), len(classes))), np.zeros(len(batch))
    scored, answers = [], []
    deals = chain.from_iterable(fitted_folds(pipeline, examples, FOLDS, n) for n in count())
    for model, held_out in progress(islice(deals, splits), unit="splits", total=splits):
        unseen = unlabelled.copy()
        unseen[[place[example.curve] for example in held_out if example.curve in place]] = True
        rows = np.flatnonzero(unseen[batch.stars])
        cells = np.ix_(rows, np.searchsorted(classes, model.classes))
        sums[cells] += pipeline.classifier.predict(model.state, batch.take(rows))
        votes[rows] += 1
        scored += held_out
        answers += answers_of(model, held_out)
    judged = zip(batch.segments, sums, votes, strict=True)
    means = {segment: total / voters for segment, total, voters in judged if voters}

    def probabilities(curve: Prepared) -> dict[str, float]:
        if curve.problem or curve.usable[0] not in means:
            return {}
        return dict(zip(classes, curve.combine(means.__getitem__), strict=True))

    known = {example.curve: example.label for example in examples}
    given = [known.get(curve, "") for curve in field]
    return Outcome(given, [probabilities(curve) for curve in field], score(scored, answers))
