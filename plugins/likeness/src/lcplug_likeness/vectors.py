"""Places each star in a space in which near means alike: its features, and its classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lcplug_core import Array, Model, Prepared

# Vectors are whole numbers, of which this many make a distance of one.
STEPS = 1024
# Two stars of different classes lie this much further apart than their features alone put them,
# where two of a model's training stars typically lie one apart.
CLASS_DISTANCE = 2.0
# A star that shows nothing of its own has the instrument's features, which count only this much.
SILENT, SILENT_WEIGHT = ("non_variable", "instrumental"), 0.2


def vectors_of(
    answers: Sequence[tuple[Model | None, Prepared, dict[str, Any]]],
) -> list[Array | None]:
    """For what `Router.answers` gave. A curve with no class has no vector."""
    found: list[Array | None] = [None] * len(answers)
    for model in {model for model, _, row in answers if model and row.get("label")}:
        own = [n for n, (by, _, row) in enumerate(answers) if by is model and row.get("label")]
        shares = np.array([[answers[n][2][f"p_{label}"] for label in model.classes] for n in own])
        for number, vector in zip(
            own, placed(model, [answers[n][1] for n in own], shares), strict=True
        ):
            found[number] = vector
    return found


def placed(model: Model, curves: Sequence[Prepared], probabilities: Array) -> Array:
    features = model.coordinates(curves).astype(float)
    if len(reference := model.novelty_state.get("reference", np.empty(0))):
        features = (features - reference.mean(axis=0)) / np.sqrt(2 * reference.var(axis=0).sum())
    is_silent = np.isin(model.classes, SILENT)
    silent = probabilities[:, is_silent].sum(axis=1, keepdims=True)
    classes = np.sqrt(np.hstack([probabilities[:, ~is_silent], silent]) / 2) * CLASS_DISTANCE
    vectors = np.hstack([features * (1 - (1 - SILENT_WEIGHT) * silent), classes])
    return np.rint(np.clip(np.nan_to_num(vectors) * STEPS, -30_000, 30_000)).astype(np.int16)
