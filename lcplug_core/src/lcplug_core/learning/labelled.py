"""The Python API for labelled stars. Its functions take the same inputs and keywords."""

import logging
from collections.abc import Collection, Sequence
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from lcplug_core.errors import UsageError
from lcplug_core.inputs import list_sources
from lcplug_core.learning.cache import FeatureCache
from lcplug_core.learning.comparison import Trial, compared, try_pipeline
from lcplug_core.learning.evaluation import FOLDS, answers_of, score
from lcplug_core.learning.example import Example, match_labels, prepare_for_training
from lcplug_core.learning.labels import Labels
from lcplug_core.learning.training import adapt_to, fit
from lcplug_core.lightcurve import LightCurve
from lcplug_core.model import Model
from lcplug_core.pipeline import Pipeline
from lcplug_core.recipes.registry import Registry
from lcplug_core.routing import ModelSource, opened
from lcplug_core.running.runs import Reading, map_curves
from lcplug_core.running.task import Curves
from lcplug_core.tables.catalogue import TableSource
from lcplug_core.tables.output import check_destination
from lcplug_core.trust.adaptation import repeated
from lcplug_core.views import Evaluation, view

TIMED_CURVES = 30
SHOWN_MISTAKES = 24


def examples(
    inputs: Any,
    labels: TableSource | Labels,
    pipeline: Pipeline,
    *,
    group: str | None = None,
    **reading: Unpack[Reading],
) -> list[Example]:
    """Prepare labelled curves once, for `fit` and `cross_validate` to use many times."""
    rows = labels if isinstance(labels, Labels) else Labels(labels, group)
    cache = FeatureCache.of(pipeline, reading.get("cache"))
    job = partial(prepare_for_training, pipeline, labels=rows, cache=cache)
    return match_labels(list(map_curves(inputs, job, **reading)), rows)


def train(inputs: Any, labels: TableSource, pipeline: str, **reading: Unpack[Reading]) -> Model:
    """Train a pipeline on labelled curves. `save_model` stores the result."""
    reading["registry"] = registry = Registry.of(reading.get("registry"))
    built = _trainable(registry, pipeline)
    return fit(built, examples(inputs, labels, built, **reading))


def adapt(
    inputs: Any, labels: TableSource, model: ModelSource, **reading: Unpack[Reading]
) -> Model:
    """Correct a trained model with a few labelled curves of your own field."""
    trained = opened(model)
    return adapt_to(trained, examples(inputs, labels, trained.pipeline, **reading))


def evaluate(
    inputs: Any,
    labels: TableSource,
    pipeline: str | Sequence[str] | None = None,
    *,
    model: ModelSource | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    group: str | None = None,
    report: str | PathLike[str] | None = None,
    **reading: Unpack[Reading],
) -> dict[str, Any]:
    """Score a `pipeline` in repeated folds grouped by star, or a trained `model` as it is.

    A list of pipelines is compared on the same folds, with costs and the features' importance.
    `report` is a page to write.
    """
    if (pipeline is None) == (model is None) or pipeline in ([], ()):
        raise UsageError("evaluate takes either a pipeline or a model")
    if model is not None and (folds, repeats) != (None, None):
        raise UsageError("folds and repeats apply to a pipeline; a model is scored as it is")
    folds, repeats = FOLDS if folds is None else folds, 1 if repeats is None else repeats
    if folds < 2 or repeats < 1:
        raise UsageError("evaluate needs at least two folds and one repeat")
    if report is not None:
        check_destination(Path(report))
        write_page = view("evaluation_page")
    reading["registry"] = registry = Registry.of(reading.get("registry"))
    sources, rows = list_sources(inputs), Labels(labels, group)
    if all(row.train_only for row in rows):
        raise UsageError("every label is train_only, so there is nothing to score")
    labelled = partial(examples, sources, rows, **reading)
    comparing, paged = not isinstance(pipeline, str | None), report is not None
    if model is not None:
        trained = opened(model)
        scored = [e for e in labelled(trained.pipeline) if not e.train_only]
        answers = answers_of(trained, scored)
        _warn_if_adapted_to(trained, scored)
        trials = {trained.name: Trial(score(scored, answers), scored, answers)}
    else:
        names = [pipeline] if isinstance(pipeline, str) else pipeline or ()
        rivals = {name: _trainable(registry, name) for name in names}
        sample = _sample(sources, reading) if comparing or paged else None
        trials = {
            name: try_pipeline(built, labelled(built), folds, repeats, sample, paged)
            for name, built in rivals.items()
        }
    if report is not None:
        write_page(Path(report), [_evaluation(*pair, sources, reading) for pair in trials.items()])
    return compared(trials) if comparing else next(iter(trials.values())).scores


def _warn_if_adapted_to(model: Model, scored: Sequence[Example]) -> None:
    sound, shares = model.unadapted([e.curve for e in scored if model.adaptation])
    if sound and (seen := repeated(model.adaptation, shares, model.places(sound)).sum()):
        logging.getLogger("lcplug").warning(
            "the model was adapted to %d of these curves, so its score is too high", seen
        )


def _trainable(registry: Registry, name: str) -> Pipeline:
    pipeline = registry.pipeline(name)
    pipeline.classifier  # noqa: B018  A pipeline without one is refused before any reading.
    return pipeline


def _sample(sources: list[Any], reading: Reading) -> list[LightCurve]:
    """A few curves from across the files."""
    curves = map_curves(sources[:: len(sources) // TIMED_CURVES + 1], list, **reading | {"jobs": 1})
    return list(islice((c for c in curves if isinstance(c, LightCurve)), TIMED_CURVES))


def _evaluation(name: str, trial: Trial, sources: list[Any], reading: Reading) -> Evaluation:
    """The curves were let go once their features were known, so the worst are read again."""
    wrong = [
        (max(answer.values()), number)
        for number, (example, answer) in enumerate(zip(trial.examples, trial.answers, strict=True))
        if answer and answer.get(example.label, 0) < max(answer.values())
    ]
    worst: dict[tuple[str, str], int] = {}
    for _, number in sorted(wrong, reverse=True):
        if len(worst) < SHOWN_MISTAKES:
            curve = trial.examples[number].curve
            worst.setdefault((curve.id, curve.source), number)
    again = map_curves(sources, partial(_among, worst), **reading) if worst else ()
    curves = {(curve.id, curve.source): curve for curve in again}
    mistakes = [(number, curves[key]) for key, number in worst.items()]
    return Evaluation(name, trial.scores, trial.examples, trial.answers, mistakes)


def _among(wanted: Collection[tuple[str, str]], curves: Curves) -> list[LightCurve]:
    return [c for c in curves if isinstance(c, LightCurve) and (c.id, c.source) in wanted]
