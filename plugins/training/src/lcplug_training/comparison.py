"""Compares pipelines on the same folds: the gain, its cost, and which features earned it."""

import time
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from lcplug_core import Batch, LightCurve, Model, Pipeline, prepare
from lcplug_training.evaluation import Answer, Evaluation, answers_of, resampled_accuracies, score
from lcplug_training.example import Example
from lcplug_training.fixed_features import FixedFeatures
from lcplug_training.training import features_used, fitted_folds

# With more features than this, only whole extractors are shuffled.
MOST_SINGLE_FEATURES = 400
SHUFFLED_SEGMENTS = 500
TIMING_ROUNDS = 3


def try_pipeline(
    pipeline: Pipeline,
    examples: Sequence[Example],
    folds: int,
    repeats: int,
    sample: Sequence[LightCurve] | None = None,
    final: bool = False,
) -> Evaluation:
    """With a `sample` of the curves, also time it and rank its features."""
    scored = [example for example in examples if not example.train_only]
    answers: list[Answer] = []
    losses: dict[tuple[str, str], list[float]] = defaultdict(list)
    for seed in range(repeats):
        of_example: dict[Example, Answer] = {}
        for model, held_out in fitted_folds(pipeline, examples, folds, seed, final=final):
            of_example.update(zip(held_out, answers_of(model, held_out), strict=True))
            if seed == 0 and sample is not None:
                for key, loss in _losses(model, held_out).items():
                    losses[key].append(loss)
        answers += [of_example[example] for example in scored]
    scores = score(scored * repeats, answers)
    if sample is not None:
        importance: dict[str, dict[str, float]] = {"extractors": {}, "features": {}}
        for (level, name), found in sorted(losses.items(), key=lambda pair: -sum(pair[1])):
            importance[level][name] = sum(found) / folds
        scores |= {"ms_per_curve": _milliseconds(model, sample), "importance": importance}
    return Evaluation(pipeline.name, scores, scored * repeats, answers)


def compared(evaluations: Sequence[Evaluation]) -> dict[str, Any]:
    """Each pipeline against the first, with an interval from the same resamplings of both."""
    first, *others = evaluations
    base = resampled_accuracies(first.examples, first.answers)
    differences = {}
    for other in others:
        gain = other.scores["balanced_accuracy"] - first.scores["balanced_accuracy"]
        gains = resampled_accuracies(other.examples, other.answers) - base
        interval = np.percentile(gains, [2.5, 97.5]).tolist()
        differences[other.name] = {"balanced_accuracy": gain, "interval": interval}
    return {"pipelines": {e.name: e.scores for e in evaluations}, "differences": differences}


def _losses(model: Model, held_out: Sequence[Example]) -> dict[tuple[str, str], float]:
    """How far the true class's probability falls, over the classes, when features are shuffled."""
    pipeline, random = model.pipeline, np.random.default_rng(0)
    known = [e for e in held_out if e.label in model.classes and not e.curve.problem]
    whole = Batch.of(pipeline, [example.curve for example in known])
    if not known or not features_used(model, whole):
        return {}
    whole = whole.take(random.permutation(len(whole))[:SHUFFLED_SEGMENTS])
    targets = np.array([model.classes.index(known[star].label) for star in whole.stars])
    table = whole.features()
    batch = FixedFeatures(
        Batch(pipeline, whole.segments, whole.stars), pipeline.feature_names, table
    )

    def right(shuffled: Sequence[str]) -> float:
        columns = [batch.column_of[name] for name in shuffled]
        # The rows are in random order, so each takes another's values by a turn of one place.
        batch.table = table.copy()
        batch.table[:, columns] = np.roll(table[:, columns], 1, axis=0)
        given = pipeline.classifier.predict(model.state, batch)[np.arange(len(batch)), targets]
        return float(np.average(given, weights=1 / np.bincount(targets)[targets]))

    base, used = right([]), set(batch.asked)
    groups = {
        ("extractors", step.name): [name for name in step.component.meanings if name in used]
        for step in pipeline.steps["features"]
    }
    if len(used) <= MOST_SINGLE_FEATURES:
        groups |= {("features", name): [name] for name in sorted(used)}
    return {key: base - right(names) for key, names in groups.items() if names}


def _milliseconds(model: Model, sample: Sequence[LightCurve]) -> float:
    """CPU time from a curve in memory to its row. The copies carry no earlier work."""
    seconds = []
    for _ in range(TIMING_ROUNDS):
        started = time.process_time()
        model.rows([prepare(model.pipeline, copy(curve)) for curve in sample])
        seconds.append(time.process_time() - started)
    return 1e3 * min(seconds) / max(len(sample), 1)
