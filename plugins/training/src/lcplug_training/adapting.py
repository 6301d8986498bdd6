"""Corrects a trained model with a few labelled stars, and none of those that it learnt from."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lcplug_core import Array, Model, State, UsageError
from lcplug_core.numerics.distances import squared_distances
from lcplug_core.numerics.odds import softmax
from lcplug_core.trust.adaptation import covariance, logits
from lcplug_training.example import Example
from lcplug_training.training import warn_of_left_out
from lcplug_training.trust import extremes, widened

MOST_CURVES = 3000
# A model's "never" must be open to evidence, as must a class that it lacks.
FLOOR = 0.01
# Prior variances, in log odds: of shifting a class, trading two, and a change near one star.
VARIANCES = (1.0, 4.0, 9.0)
ROUNDS = 300
log = logging.getLogger("lcplug")


def adapt_to(model: Model, examples: Sequence[Example]) -> Model:
    """The model, corrected by these stars and by any others that it was adapted to before."""
    answered, probabilities = model.unadapted([example.curve for example in examples])
    if not answered:
        raise UsageError("none of the labelled curves gets an answer from the model")
    warn_of_left_out(examples)
    label_of = {example.curve: example.label for example in examples}
    classes = _with_new_classes(model.classes, {label_of[curve] for curve in answered})
    known = {
        "shares": probabilities,
        "places": model.coordinates(answered),
        "targets": np.array([classes.index(label_of[curve]) for curve in answered]),
    }
    if before := model.adaptation:
        # A curve that is labelled again keeps only its newer label.
        older = ~repeated(before, probabilities, known["places"])
        known = {name: np.concatenate([before[name][older], known[name]]) for name in known}
    if len(known["targets"]) > MOST_CURVES:
        raise UsageError(
            f"adapting takes up to {MOST_CURVES:,} curves; with more, train a pipeline"
        )
    # The mix moves toward that of the labels, with the model's own counting as a star a class.
    own_mix = model.training.get("trained_mix", model.training["class_mix"])
    mix = np.bincount(known["targets"], minlength=len(classes)) + len(classes) * np.array(
        [own_mix.get(label, 0) for label in classes]
    )
    return replace(
        model,
        classes=classes,
        training=model.training
        | {
            "adapted_to": len(known["targets"]),
            "trained_mix": own_mix,
            "class_mix": dict(zip(classes, (mix / mix.sum()).tolist(), strict=True)),
        },
        extremes=widened(model.extremes, extremes([curve.conditions for curve in answered])),
        adaptation=fit_adaptation(known, len(classes)),
    )


def fit_adaptation(known: State, classes: int) -> dict[str, Array]:
    """`known` has the stars' probabilities as `shares`, coordinates as `places`, and `targets`."""
    probabilities, coordinates = known["shares"], known["places"]
    squares = squared_distances(coordinates, coordinates)
    state = {**known, "floor": np.array(FLOOR), "variances": np.array(VARIANCES)}
    state["reach"] = np.array(np.median(squares[squares > 0]) if squares.any() else 1.0)
    kernel, truth = covariance(state, probabilities, coordinates), np.eye(classes)[known["targets"]]
    # Half bounds the softmax's curvature, so each of these steps is sure to improve the fit.
    step = np.linalg.inv(np.eye(len(kernel)) + kernel / 2)
    pulls, start = np.zeros_like(truth), logits(state, probabilities, classes)
    for _ in range(ROUNDS):
        pulls += step @ (truth - softmax(start + kernel @ pulls) - pulls)
    return state | {"pulls": pulls}


def repeated(state: State, probabilities: Array, coordinates: Array) -> Array:
    """Which of the labelled curves are among these: a curve is known by what the model sees."""
    return np.array(
        [
            np.isclose(probabilities[(coordinates == point).all(axis=1)], own).all(axis=1).any()
            for own, point in zip(state["shares"], state["places"], strict=True)
        ]
    )


def _with_new_classes(classes: tuple[str, ...], labels: set[str]) -> tuple[str, ...]:
    """A class in another spelling would split its stars in two, so it is refused."""
    spelling_of = {re.sub(r"[\s_-]", "", name.casefold()): name for name in classes}
    for label in (new := sorted(labels - set(classes))):
        if known := spelling_of.get(re.sub(r"[\s_-]", "", label.casefold())):
            raise UsageError(f"the labels say '{label}', which the model spells '{known}'")
    if new:
        log.warning("the model has %s; adding what it lacks: %s", *map(", ".join, (classes, new)))
    return (*classes, *new)
