"""The functions that work on labelled stars."""

import logging
from collections.abc import Sequence
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from lcplug_core import (
    LightCurve,
    Model,
    Pipeline,
    Reading,
    Registry,
    UsageError,
    check_destination,
    map_curves,
    opened,
    takes_reading,
)
from lcplug_core.discovery import provided
from lcplug_core.inputs import list_sources
from lcplug_core.routing import ModelSource
from lcplug_running.cache import FeatureCache
from lcplug_tables import TableSource
from lcplug_training.adapting import adapt_to, repeated
from lcplug_training.comparison import compared, try_pipeline
from lcplug_training.evaluation import FOLDS, Evaluation, answers_of, score
from lcplug_training.example import Example, match_labels, prepare_for_training
from lcplug_training.identities import marks_of, unpacked_marks
from lcplug_training.labels import Labels
from lcplug_training.mistakes import with_mistakes
from lcplug_training.training import fit

Folder = str | PathLike[str] | None

TIMED_CURVES = 30
log = logging.getLogger("lcplug")


def examples(
    inputs: Any,
    labels: TableSource | Labels,
    pipeline: Pipeline,
    *,
    group: str | None = None,
    cache: Folder = None,
    **reading: Unpack[Reading],
) -> list[Example]:
    """Prepare labelled curves once, for `fit` and `cross_validate` to use many times."""
    rows = labels if isinstance(labels, Labels) else Labels(labels, group)
    job = partial(
        prepare_for_training, pipeline, labels=rows, cache=FeatureCache.of(pipeline, cache)
    )
    return match_labels(list(map_curves(inputs, job, **reading)), rows)


@takes_reading
def train(
    inputs: Any,
    labels: TableSource,
    pipeline: str,
    *,
    cache: Folder = None,
    **reading: Unpack[Reading],
) -> Model:
    """Train a pipeline on labelled curves.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    labels : path, table or dict
        Each star's class: a table with `label` and `id` or `file`, or a dict from id to label.
    pipeline : str
        The name of a pipeline; `lcplug pipelines` lists them.
    cache : path or 'off', optional
        The folder in which features are kept between runs.

    Returns
    -------
    Model
        Give it to `classify`, or store it with `save_model`.
    """
    reading["registry"] = registry = Registry.of(reading.get("registry"))
    built = _trainable(registry, pipeline)
    return fit(built, examples(inputs, labels, built, cache=cache, **reading))


@takes_reading
def adapt(
    inputs: Any,
    labels: TableSource,
    model: ModelSource,
    *,
    cache: Folder = None,
    **reading: Unpack[Reading],
) -> Model:
    """Correct a trained model with a few labelled curves of your own field.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    labels : path, table or dict
        Each star's class: a table with `label` and `id` or `file`, or a dict from id to label.
    model : str, path or Model
        The model to correct.
    cache : path or 'off', optional
        The folder in which features are kept between runs.

    Returns
    -------
    Model
    """
    trained = opened(model)
    return adapt_to(trained, examples(inputs, labels, trained.pipeline, cache=cache, **reading))


@takes_reading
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
    cache: Folder = None,
    **reading: Unpack[Reading],
) -> dict[str, Any]:
    """Score a pipeline in folds that are split by star, or a trained model as it is.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    labels : path, table or dict
        Each star's class: a table with `label` and `id` or `file`, or a dict from id to label.
    pipeline : str or list of str, optional
        The pipeline to train and test. Those of a list are compared on the same folds.
    model : str, path or Model, optional
        A trained model to test, in place of a pipeline.
    folds : int, optional
        The number of folds; by default, five.
    repeats : int, optional
        How many times to deal the stars into folds; by default, once.
    group : str, optional
        The column of the labels whose curves stay in one fold; by default `star`, else `id`.
    report : path, optional
        A web page to write the results to.
    cache : path or 'off', optional
        The folder in which features are kept between runs.

    Returns
    -------
    dict
        `balanced_accuracy` and its interval, `accuracy`, `macro_f1`, `coverage`, `recall` and
        `confusion`. For a list, those are under `pipelines`, beside their `differences`.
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
        write_page = provided("views", "evaluation_page")
    reading["registry"] = registry = Registry.of(reading.get("registry"))
    sources, rows = list_sources(inputs), Labels(labels, group)
    if all(row.train_only for row in rows):
        raise UsageError("every label is train_only, so there is nothing to score")
    labelled = partial(examples, sources, rows, cache=cache, **reading)
    comparing, paged = not isinstance(pipeline, str | None), report is not None
    if model is not None:
        _check_classes(trained := opened(model), rows)
        scored = [e for e in labelled(trained.pipeline) if not e.train_only]
        answers = answers_of(trained, scored)
        _warn_if_trained_on(trained, scored)
        _warn_if_adapted_to(trained, scored)
        found = [Evaluation(trained.name, score(scored, answers), scored, answers)]
        built = [trained.pipeline]
    else:
        names = [pipeline] if isinstance(pipeline, str) else pipeline or ()
        built = [_trainable(registry, name) for name in dict.fromkeys(names)]
        sample = _sample(sources, reading) if comparing or paged else None
        found = [try_pipeline(p, labelled(p), folds, repeats, sample, paged) for p in built]
    if report is not None:
        pairs = zip(found, built, strict=True)
        write_page(Path(report), [with_mistakes(*pair, sources, reading) for pair in pairs])
    return compared(found) if comparing else found[0].scores


def _check_classes(model: Model, rows: Labels) -> None:
    labels = {row.label for row in rows if not row.train_only}
    if foreign := sorted(labels.difference(model.classes)):
        problem = (
            f"the labels {', '.join(foreign)} are not classes of the model {model.name}, "
            f"which has {', '.join(model.classes)}"
        )
        if len(foreign) == len(labels):
            raise UsageError(problem)
        log.warning("%s; their curves all count as wrong", problem)


def _warn_if_trained_on(model: Model, scored: Sequence[Example]) -> None:
    if "marks" not in model.training:
        log.warning("the model keeps no record of its training stars; be sure these are others")
        return
    marks = unpacked_marks(model.training["marks"])
    if seen := sum(not marks.isdisjoint(marks_of(example.curve)) for example in scored):
        log.warning(
            "%d of these %d curves are of the model's own training stars, so its score is too high",
            seen,
            len(scored),
        )


def _warn_if_adapted_to(model: Model, scored: Sequence[Example]) -> None:
    curves, given = model.unadapted([e.curve for e in scored if model.adaptation])
    if curves and (seen := repeated(model.adaptation, given, model.coordinates(curves)).sum()):
        log.warning("the model was adapted to %d of these curves, so its score is too high", seen)


def _trainable(registry: Registry, name: str) -> Pipeline:
    pipeline = registry.pipeline(name)
    pipeline.classifier  # noqa: B018  A pipeline without one is refused before any reading.
    return pipeline


def _sample(sources: list[Any], reading: Reading) -> list[LightCurve]:
    """A few curves from across the files."""
    curves = map_curves(sources[:: len(sources) // TIMED_CURVES + 1], list, **reading | {"jobs": 1})
    return list(islice((c for c in curves if isinstance(c, LightCurve)), TIMED_CURVES))
