"""Answers for stars that a model has not seen, and their scores."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lcplug_core import Array, LightCurve, Model, Pipeline
from lcplug_training.example import Example
from lcplug_training.training import fitted_folds

FOLDS = 5
NO_ANSWER = "(none)"
BOOTSTRAP_DRAWS = 1000
Answer = dict[str, float]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One pipeline's or model's scores, and its answers for labelled stars that it had not seen.

    For a page, `mistakes` are the most confident wrong answers: their numbers, and their curves.
    `periods` has, by number, the period in days that the pipeline gives each, and for which class.
    """

    name: str
    scores: dict[str, Any]
    examples: Sequence[Example]
    answers: Sequence[Answer]
    mistakes: Sequence[tuple[int, LightCurve]] = ()
    periods: Mapping[int, tuple[float, str]] = field(default_factory=dict)


def answers_of(model: Model, examples: Sequence[Example]) -> list[Answer]:
    """Probabilities by class for each example; empty where it gets no answer."""
    return [
        {} if found is None else dict(zip(model.classes, found.tolist(), strict=True))
        for found in model.probabilities([example.curve for example in examples])
    ]


def cross_validate(
    pipeline: Pipeline, examples: Sequence[Example], folds: int, seed: int
) -> list[Answer]:
    """Out-of-fold answers for the examples that are not `train_only`, in their order."""
    answers: dict[Example, Answer] = {}
    for model, held_out in fitted_folds(pipeline, examples, folds, seed):
        answers.update(zip(held_out, answers_of(model, held_out), strict=True))
    return [answers[example] for example in examples if not example.train_only]


def resampled_accuracies(examples: Sequence[Example], answers: Sequence[Answer]) -> Array:
    """Balanced accuracies with the stars reweighted at random, the same way for the same stars."""
    truth = np.array([example.label for example in examples])
    right, class_of = truth == _given(answers), np.unique(truth, return_inverse=True)[1]
    stars, star_of = np.unique([example.star for example in examples], return_inverse=True)
    random = np.random.default_rng(0)
    draws = (random.exponential(size=len(stars))[star_of] for _ in range(BOOTSTRAP_DRAWS))
    return np.array(
        [np.mean(np.bincount(class_of, w * right) / np.bincount(class_of, w)) for w in draws]
    )


def likeliest(answer: Answer) -> str:
    """The class of highest probability; empty if there is no answer."""
    return max(answer, key=answer.__getitem__, default="")


def _given(answers: Sequence[Answer]) -> Array:
    return np.array([likeliest(answer) or NO_ANSWER for answer in answers])


def score(examples: Sequence[Example], answers: Sequence[Answer]) -> dict[str, Any]:
    """Score one answer for each example. No answer counts as a wrong one.

    The 95% interval resamples whole stars, so repeats of a star do not narrow it.
    """
    truth = np.array([example.label for example in examples])
    given = _given(answers)
    right = truth == given
    classes, class_of = np.unique(truth, return_inverse=True)
    support, hits = np.bincount(class_of), np.bincount(class_of, right)
    claimed = np.array([np.sum(given == label) for label in classes])
    draws = resampled_accuracies(examples, answers)
    names = classes.tolist()
    pairs = Counter(zip(truth.tolist(), given.tolist(), strict=True))
    columns = names + sorted(set(given.tolist()) - set(names))
    return {
        "balanced_accuracy": float(np.mean(hits / support)),
        "balanced_accuracy_interval": np.percentile(draws, [2.5, 97.5]).tolist(),
        "accuracy": float(right.mean()),
        "macro_f1": float(np.mean(2 * hits / (support + claimed))),
        "coverage": float(np.mean(given != NO_ANSWER)),
        "stars": len({example.star for example in examples}),
        "recall": dict(zip(names, (hits / support).tolist(), strict=True)),
        "confusion": {row: {column: pairs[row, column] for column in columns} for row in names},
    }
