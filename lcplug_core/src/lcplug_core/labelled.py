"""The Python API for labelled stars. Its functions take the same inputs and keywords."""

import logging
from collections.abc import Collection, Sequence
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from lcplug_core.adaptation import repeated
from lcplug_core.api import Curves, Reading, map_curves, pipeline_named
from lcplug_core.cache import FeatureCache
from lcplug_core.catalogue import TableSource
from lcplug_core.comparison import Trial, compared, try_pipeline
from lcplug_core.errors import UsageError
from lcplug_core.evaluation import FOLDS, answers_of, score
from lcplug_core.example import Example, match_labels, prepare_for_training
from lcplug_core.inputs import list_sources
from lcplug_core.labels import Labels
from lcplug_core.lightcurve import LightCurve
from lcplug_core.model import Model
from lcplug_core.pipeline import Pipeline
from lcplug_core.routing import ModelSource, opened
from lcplug_core.training import adapt_to, fit
from lcplug_core.views import Evaluation, view

TIMED_CURVES = 30
SHOWN_MISTAKES = 24


def examples(
    inputs: Any,
    labels: TableSource,
    pipeline: Pipeline,
    *,
    group: str | None = None,
    **reading: Unpack[Reading],
) -> list[Example]:
    """Prepare labelled curves once, for `fit` and `cross_validate` to use many times."""
    rows, cache = Labels(labels, group), FeatureCache.of(pipeline, reading.get("cache"))
    job = partial(prepare_for_training, pipeline, labels=rows, cache=cache)
    return match_labels(list(map_curves(inputs, job, **reading)), rows)


def train(inputs: Any, labels: TableSource, pipeline: str, **reading: Unpack[Reading]) -> Model:
    """Train a pipeline on labelled curves. `save_model` stores the result."""
    built = _trainable(pipeline, reading)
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
    write_page = None if report is None else view("evaluation_page")
    sources, comparing = list_sources(inputs), not isinstance(pipeline, str | None)

    def labelled(built: Pipeline) -> list[Example]:
        found = examples(sources, labels, built, group=group, **reading)
        if all(example.train_only for example in found):
            raise UsageError("every label is train_only, so there is nothing to score")
        return found

    if model is not None:
        trained = opened(model)
        scored = [e for e in labelled(trained.pipeline) if not e.train_only]
        answers = answers_of(trained, scored)
        _warn_if_adapted_to(trained, scored)
        trials = {trained.name: Trial(score(scored, answers), scored, answers)}
    else:
        names = [pipeline] if isinstance(pipeline, str) else pipeline or ()
        rivals = {name: _trainable(name, reading) for name in names}
        sample = _sample(sources, reading) if comparing or write_page else None
        trials = {
            name: try_pipeline(built, labelled(built), folds, repeats, sample, bool(write_page))
            for name, built in rivals.items()
        }
    if write_page and report is not None:
        write_page(
            Path(report), [_evaluation(*named, sources, reading) for named in trials.items()]
        )
    return compared(trials) if comparing else next(iter(trials.values())).scores


def _warn_if_adapted_to(model: Model, scored: Sequence[Example]) -> None:
    sound, shares = model.unadapted([e.curve for e in scored if model.adaptation])
    if sound and (seen := repeated(model.adaptation, shares, model.places(sound)).sum()):
        logging.getLogger("lcplug").warning(
            "the model was adapted to %d of these curves, so its score is too high", seen
        )


def _trainable(name: str, reading: Reading) -> Pipeline:
    pipeline = pipeline_named(name, **reading)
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
    curves = {(c.id, c.source): c for c in map_curves(sources, partial(_among, worst), **reading)}
    mistakes = [(number, curves[key]) for key, number in worst.items()]
    return Evaluation(name, trial.scores, trial.examples, trial.answers, mistakes)


def _among(wanted: Collection[tuple[str, str]], curves: Curves) -> list[LightCurve]:
    return [c for c in curves if isinstance(c, LightCurve) and (c.id, c.source) in wanted]
