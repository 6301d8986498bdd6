"""Fits a classifier, then learns how far to trust it."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lcplug_core.batch import Batch, Spoilt, despite_faults
from lcplug_core.errors import LcplugError, UsageError
from lcplug_core.learning.example import NO_CURVE, Example, TrainingRows, assign_folds
from lcplug_core.model import Model
from lcplug_core.pipeline import Pipeline
from lcplug_core.roles import Array, State
from lcplug_core.running.bars import progress
from lcplug_core.trust.adaptation import MOST_CURVES, fit_adaptation, repeated
from lcplug_core.trust.calibration import Calibration
from lcplug_core.trust.conditions import extremes, widened
from lcplug_core.trust.novelty import fit_novelty

CALIBRATION_FOLDS = 3
log = logging.getLogger("lcplug")


def fit(pipeline: Pipeline, examples: Sequence[Example], *, final: bool = True) -> Model:
    """Train on the examples that have no problem.

    A model that is not `final` gives the same labels, but has no calibration, novelty or limits.
    """
    rows, state = despite_faults([e.curve for e in examples], lambda: _fitted(pipeline, examples))
    held_out = state.pop("held_out", None)
    if final:
        _warn_of_left_out(examples)
    shares = np.bincount(rows.targets, rows.weights) / len(rows.weights)
    training = {
        "curves": len(rows.examples),
        "stars": int(rows.batch.stars.max()) + 1,
        "left_out": len(examples) - len(rows.examples),
        "curves_by_class": dict(sorted(Counter(e.label for e in rows.examples).items())),
        "class_mix": dict(zip(rows.classes, shares.tolist(), strict=True)),
    }
    model = Model(pipeline.name, pipeline, rows.classes, state, training)
    if not final:
        return model
    if held_out is None:
        unseen = _out_of_fold(model, rows.examples)
    else:
        of_segment = dict(zip(rows.batch.segments, held_out, strict=True))
        unseen = np.array([e.curve.combine(of_segment.__getitem__) for e in rows.examples])
    return replace(
        model,
        calibration=_calibration(unseen, rows),
        extremes=extremes([example.curve.conditions for example in rows.examples]),
        novelty_state=_novelty_state(model, rows),
    )


def fitted_folds(
    pipeline: Pipeline, examples: Sequence[Example], folds: int, seed: int, *, final: bool = False
) -> Iterator[tuple[Model, list[Example]]]:
    """For each fold, the model trained without it and the examples to score in it.

    `final` is as for `fit`. It changes no label, so accuracy can be measured without it.
    """
    fold_of = assign_folds(examples, folds, seed)
    for fold in progress(range(folds), unit="folds"):
        pairs = list(zip(examples, fold_of == fold, strict=True))
        held_out = [example for example, inside in pairs if inside and not example.train_only]
        yield fit(pipeline, [e for e, inside in pairs if not inside], final=final), held_out


def adapt_to(model: Model, examples: Sequence[Example]) -> Model:
    """The model, corrected by these stars and by any others that it was adapted to before."""
    sound, shares = model.unadapted([example.curve for example in examples])
    if not sound:
        raise UsageError("none of the labelled curves gets an answer from the model")
    _warn_of_left_out(examples)
    label_of = {example.curve: example.label for example in examples}
    classes = _with_new_classes(model.classes, {label_of[curve] for curve in sound})
    known = {
        "shares": shares,
        "places": model.places(sound),
        "targets": np.array([classes.index(label_of[curve]) for curve in sound]),
    }
    if before := model.adaptation:
        # A curve that is labelled again keeps only its newer label.
        older = ~repeated(before, shares, known["places"])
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
        extremes=widened(model.extremes, extremes([curve.conditions for curve in sound])),
        adaptation=fit_adaptation(**known, classes=len(classes)),
    )


def features_used(model: Model, batch: Batch) -> list[str]:
    """The features that the classifier asks for, found by trying it on one segment."""
    probe = Batch(model.pipeline, batch.segments[:1], batch.stars[:1])
    model.pipeline.classifier.predict(model.state, probe)
    return sorted(probe.asked)


def _with_new_classes(classes: tuple[str, ...], labels: set[str]) -> tuple[str, ...]:
    """A class in another spelling would split its stars in two, so it is refused."""
    spelling_of = {re.sub(r"[\s_-]", "", name.casefold()): name for name in classes}
    for label in (new := sorted(labels - set(classes))):
        if known := spelling_of.get(re.sub(r"[\s_-]", "", label.casefold())):
            raise UsageError(f"the labels say '{label}', which the model spells '{known}'")
    if new:
        log.warning("the model has %s; adding what it lacks: %s", *map(", ".join, (classes, new)))
    return (*classes, *new)


def _warn_of_left_out(examples: Sequence[Example]) -> None:
    """Unreadable and absent curves were reported when their labels were matched."""
    skipped = [
        f"{curve.id}: {curve.problem.reason}"
        for curve in (example.curve for example in examples)
        if curve.problem and curve.problem.status == "skipped" and curve.problem != NO_CURVE
    ]
    if skipped:
        log.warning("%d labelled curves are left out, such as %s", len(skipped), skipped[0])


def _fitted(
    pipeline: Pipeline, examples: Sequence[Example]
) -> tuple[TrainingRows, dict[str, Array]]:
    rows = TrainingRows.of(pipeline, examples)
    try:
        state = dict(pipeline.classifier.fit(rows.batch, rows.targets, rows.weights))
    except (LcplugError, OSError):
        raise
    except Exception as error:
        raise LcplugError(pipeline.steps["classifier"][0].failure(error)) from error
    if any(segment.problem for segment in rows.batch.segments):
        raise Spoilt("a feature failed during training")
    return rows, state


def _novelty_state(model: Model, rows: TrainingRows) -> State:
    classifier, batch = model.pipeline.classifier, rows.batch
    known = (rows.targets, rows.weights, batch.stars)
    if hasattr(classifier, "coordinates"):
        return fit_novelty(classifier.coordinates(model.state, batch), *known)
    # Novelty may use only what the classifier needs anyway, or nothing would stay lazy.
    if not (names := features_used(model, batch)):
        return {}
    return fit_novelty(batch.features(names), *known) | {"features": np.array(names)}


def _out_of_fold(model: Model, examples: Sequence[Example]) -> Array:
    """Probabilities from models that never saw the star; NaN where there is no such model."""
    unseen = np.full((len(examples), len(model.classes)), np.nan)
    row_of = {example: row for row, example in enumerate(examples)}
    try:
        for part, held_out in fitted_folds(model.pipeline, examples, CALIBRATION_FOLDS, 0):
            known = [example for example in held_out if example.label in part.classes]
            answers = part.probabilities([example.curve for example in known])
            for example, shares in zip(known, answers, strict=True):
                if shares is not None:
                    unseen[row_of[example]] = 0
                    unseen[row_of[example], np.isin(model.classes, part.classes)] = shares
    except LcplugError as error:
        log.debug("calibration stopped: %s", error)
    return unseen


def _calibration(unseen: Array, rows: TrainingRows) -> Calibration:
    """Copies and simulated stars are easier or harder than real ones, so they have no say."""
    known = np.array([not example.train_only for example in rows.examples])
    known &= np.isfinite(unseen).all(axis=1)
    if not known.any():
        log.warning("too few stars to hold out: the model is uncalibrated")
        return Calibration()
    firsts = np.cumsum([0, *(len(example.curve.usable) for example in rows.examples[:-1])])
    weights = np.add.reduceat(rows.weights, firsts)
    return Calibration.fit(unseen[known], rows.targets[firsts][known], weights[known])
