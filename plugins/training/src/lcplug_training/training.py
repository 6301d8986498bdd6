"""Fits a classifier, then learns how far to trust it."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lcplug_core import Array, Batch, LcplugError, Model, Pipeline, State, progress
from lcplug_core.batch import SegmentsFailed, retry_without_failed
from lcplug_core.batch_roles import WithCoordinates
from lcplug_core.trust.calibration import Calibration
from lcplug_training.example import NO_CURVE, Example, TrainingRows, assign_folds
from lcplug_training.identities import packed_marks
from lcplug_training.trust import MARGINS, TRUST_OUTSIDE, extremes, fit_calibration, fit_novelty

CALIBRATION_FOLDS = 3
log = logging.getLogger("lcplug")


def fit(pipeline: Pipeline, examples: Sequence[Example], *, final: bool = True) -> Model:
    """Train on the examples that have no problem.

    A model that is not `final` gives the same labels, but has no calibration, novelty or limits.
    """
    rows, state = retry_without_failed(
        [e.curve for e in examples], lambda: _fitted(pipeline, examples)
    )
    held_out = state.pop("held_out", None)
    if final:
        warn_of_left_out(examples)
    mix = np.bincount(rows.targets, rows.weights) / len(rows.weights)
    training = {
        "curves": len(rows.examples),
        "stars": int(rows.batch.stars.max()) + 1,
        "left_out": len(examples) - len(rows.examples),
        "curves_by_class": dict(sorted(Counter(e.label for e in rows.examples).items())),
        "class_mix": dict(zip(rows.classes, mix.tolist(), strict=True)),
    }
    model = Model(pipeline.name, pipeline, rows.classes, state, training)
    if not final:
        return model
    if held_out is None:
        unseen = _out_of_fold(model, rows.examples)
    else:
        of_segment = dict(zip(rows.batch.segments, held_out, strict=True))
        unseen = np.array([e.curve.combine(of_segment.__getitem__) for e in rows.examples])
    # Copies and simulated stars are many, and no one will meet their values again.
    remembered = (replace(e.curve, digest=b"") if e.train_only else e.curve for e in rows.examples)
    return replace(
        model,
        training=training | {"marks": packed_marks(remembered)},
        calibration=_calibration(unseen, rows),
        extremes=extremes([example.curve.conditions for example in rows.examples]),
        margins=MARGINS | {"trust": TRUST_OUTSIDE},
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


def features_used(model: Model, batch: Batch) -> list[str]:
    """The features that the classifier asks for, found by trying it on one segment."""
    probe = Batch(model.pipeline, batch.segments[:1], batch.stars[:1])
    model.pipeline.classifier.predict(model.state, probe)
    return sorted(probe.asked)


def warn_of_left_out(examples: Sequence[Example]) -> None:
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
    except LcplugError, OSError:
        raise
    except Exception as error:
        raise LcplugError(pipeline.steps["classifier"][0].failure(error)) from error
    if any(segment.problem for segment in rows.batch.segments):
        raise SegmentsFailed("a feature failed during training")
    return rows, state


def _novelty_state(model: Model, rows: TrainingRows) -> State:
    classifier, batch = model.pipeline.classifier, rows.batch
    known = (rows.targets, rows.weights, batch.stars)
    if isinstance(classifier, WithCoordinates):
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
            for example, probabilities in zip(known, answers, strict=True):
                if probabilities is not None:
                    unseen[row_of[example]] = 0
                    unseen[row_of[example], np.isin(model.classes, part.classes)] = probabilities
    except LcplugError as error:
        log.debug("calibration stopped: %s", error)
    return unseen


def _calibration(unseen: Array, rows: TrainingRows) -> Calibration:
    """Copies and simulated stars are easier or harder than real ones, so they are left out."""
    known = np.array([not example.train_only for example in rows.examples])
    known &= np.isfinite(unseen).all(axis=1)
    if not known.any():
        log.warning("too few stars to hold out: the model is uncalibrated")
        return Calibration()
    firsts = np.cumsum([0, *(len(example.curve.usable) for example in rows.examples[:-1])])
    weights = np.add.reduceat(rows.weights, firsts)
    return fit_calibration(unseen[known], rows.targets[firsts][known], weights[known])
