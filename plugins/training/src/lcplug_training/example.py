"""Labelled curves, prepared once and shared by every fit and fold."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from lcplug_core import Array, Batch, LightCurve, Pipeline, Prepared, Unread, UsageError, prepare
from lcplug_core.batch import retry_without_failed
from lcplug_core.segments import Problem
from lcplug_running.cache import FeatureCache
from lcplug_tables import TableSource
from lcplug_training.identities import digest_of, groups
from lcplug_training.labels import Label, Labels

NO_CURVE = Problem("skipped", "no curve was found")
log = logging.getLogger("lcplug")


@dataclass(frozen=True, eq=False)
class Example:
    """A labelled curve. With no `weight`, every class counts equally, however few its curves."""

    curve: Prepared
    label: str
    star: str
    weight: float | None
    train_only: bool

    @classmethod
    def of(cls, curve: Prepared, row: Label) -> Example:
        return cls(curve, row.label, row.star or curve.id, row.weight, row.train_only)


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """The examples that have no problem, as a classifier gets them: a row for each segment."""

    examples: list[Example]
    classes: tuple[str, ...]
    batch: Batch
    targets: Array
    weights: Array

    @classmethod
    def of(cls, pipeline: Pipeline, examples: Sequence[Example]) -> TrainingRows:
        """A curve's weight is shared by its segments."""
        usable = [example for example in examples if not example.curve.problem]
        counts = Counter(example.label for example in usable)
        classes = tuple(sorted(counts))
        if len(classes) < 2:
            reasons = [f"; e.g. {e.curve.problem.reason}" for e in examples if e.curve.problem]
            raise UsageError(f"training needs usable curves of two classes{''.join(reasons[:1])}")
        stars = np.unique([example.star for example in usable], return_inverse=True)[1]
        batch = Batch.of(pipeline, [example.curve for example in usable], stars)
        pieces = np.array([len(example.curve.usable) for example in usable])
        targets = np.repeat([classes.index(example.label) for example in usable], pieces)
        weights = np.repeat([e.weight or 1 / counts[e.label] for e in usable] / pieces, pieces)
        return cls(usable, classes, batch, targets, weights / weights.mean())


def prepare_for_training(
    pipeline: Pipeline,
    curves: Sequence[LightCurve | Unread],
    labels: Labels | None = None,
    cache: FeatureCache | None = None,
) -> list[Prepared]:
    """Detrend the curves, or only those that have a label, and find their features."""
    prepared = [
        prepare(pipeline, curve)
        if labels is None or isinstance(curve, Unread) or labels.find(curve.id, curve.source)
        else Prepared(curve.id, curve.source, refusal=Problem("skipped", "no label"))
        for curve in curves
    ]
    for curve, own in zip(curves, prepared, strict=True):
        if isinstance(curve, LightCurve) and not own.problem:
            own.digest = digest_of(curve)
    batch = Batch.of(pipeline, prepared)
    features_only = all(step.traits.features_only for step in pipeline.steps["classifier"])
    # A classifier that routes among experts may never ask for a segment's features.
    if features_only or not pipeline.steps["experts"]:
        if cache is not None:
            cache.compute(batch)
        batch.features()
    if features_only:
        for expert in pipeline.steps["experts"]:
            retry_without_failed(prepared, partial(_embed, pipeline, prepared, expert.name))
        for segment in batch.segments:
            segment.curve = None
    return prepared


def _embed(pipeline: Pipeline, curves: Sequence[Prepared], expert: str) -> None:
    Batch.of(pipeline, curves).embeddings(expert)


def match_labels(curves: Sequence[Prepared], labels: Labels | TableSource) -> list[Example]:
    """Pair curves with labels. A label whose curve is absent becomes an example with no answer."""
    labels = labels if isinstance(labels, Labels) else Labels(labels)
    matches = [(curve, labels.find(curve.id, curve.source)) for curve in curves]
    paired = [(curve, rows[0]) for curve, rows in matches if rows]
    stars = groups([curve for curve, _ in paired], [row.star for _, row in paired])
    examples = [
        replace(Example.of(*pair), star=star) for pair, star in zip(paired, stars, strict=True)
    ]
    for curve, rows in matches:
        if len({row.label for row in rows}) > 1:
            raise UsageError(f"the stitched files of {curve.id} have different labels")
        if curve.problem and curve.problem.status == "error":
            log.warning("%s: %s", curve.source or curve.id, curve.problem.reason)
    if not examples:
        rows_begin = ", ".join(row.key for row in islice(labels, 2))
        curves_begin = ", ".join(
            f"{curve.id} in {curve.source or 'memory'}" for curve in curves[:2]
        )
        raise UsageError(f"no label ({rows_begin}, ...) matches a curve ({curves_begin}, ...)")
    if len(examples) < len(curves):
        log.warning("%d curves have no label", len(curves) - len(examples))
    found = {row for _, rows in matches for row in rows}
    if absent := [row for row in labels if row not in found]:
        log.warning("%d labels have no curve, such as %s", len(absent), absent[0].key)
    return examples + [Example.of(Prepared(row.key, "", refusal=NO_CURVE), row) for row in absent]


def assign_folds(examples: Sequence[Example], folds: int, seed: int) -> Array:
    """A fold for each example, the same for all of a star; -1 if the star is never scored.

    Stars go, largest first and otherwise at random, to the fold with least of their classes.
    """
    members: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        if not example.train_only:
            members[example.star][example.label] += 1
    if not 2 <= folds <= len(members):
        raise UsageError(
            f"cannot make {folds} folds of {len(members)} stars or groups; curves are grouped by "
            "the --group column, else by 'star', else by id"
        )
    stars_of_class = Counter(label for labels in members.values() for label in labels)
    if sum(count > 1 for count in stars_of_class.values()) < 2:
        raise UsageError(f"folds need two classes of two stars or more, not {dict(stars_of_class)}")
    names = sorted(members)
    shuffled = [names[index] for index in np.random.default_rng(seed).permutation(len(names))]
    held: list[Counter[str]] = [Counter() for _ in range(folds)]
    fold_of = {}
    for star in sorted(shuffled, key=lambda star: -members[star].total()):
        loads = [(sum(fold[label] for label in members[star]), fold.total()) for fold in held]
        fold_of[star] = loads.index(min(loads))
        held[fold_of[star]] += members[star]
    return np.array([fold_of.get(example.star, -1) for example in examples])
