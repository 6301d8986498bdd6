"""Labelled curves, prepared once and shared by every fit and fold."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from lcplug_core.batch import Batch, Prepared, Problem, prepare
from lcplug_core.errors import UsageError
from lcplug_core.labels import Label, Labels
from lcplug_core.lightcurve import LightCurve
from lcplug_core.model import Model
from lcplug_core.novelty import fit_novelty
from lcplug_core.pipeline import Pipeline
from lcplug_core.roles import Unread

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
    def of(cls, curve: Prepared, row: Label) -> "Example":
        return cls(curve, row.label, row.star or curve.id, row.weight, row.train_only)


def prepare_labelled(
    pipeline: Pipeline, labels: Labels, curves: Sequence[LightCurve | Unread]
) -> list[Prepared]:
    """The job for workers: detrend the curves that have a label, and find their features."""
    prepared = [
        prepare(pipeline, curve)
        if isinstance(curve, Unread) or labels.find(curve.id, curve.source)
        else Prepared(curve.id, curve.source, refusal=Problem("skipped", "no label"))
        for curve in curves
    ]
    batch = Batch.of(pipeline, prepared)
    batch.features()
    if getattr(pipeline.classifier, "features_only", False):
        for segment in batch.segments:
            segment.curve = None
    return prepared


def match_labels(curves: Sequence[Prepared], labels: Labels) -> list[Example]:
    """Pair curves with labels. A label whose curve is absent becomes an example with no answer."""
    matches = [(curve, labels.find(curve.id, curve.source)) for curve in curves]
    examples = [Example.of(curve, rows[0]) for curve, rows in matches if rows]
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
        log.warning("left out %d curves that have no label", len(curves) - len(examples))
    found = {row for _, rows in matches for row in rows}
    if absent := [row for row in labels if row not in found]:
        log.warning("%d labels have no curve, such as %s", len(absent), absent[0].key)
    no_curve = Problem("skipped", "no curve was found")
    return examples + [Example.of(Prepared(row.key, "", refusal=no_curve), row) for row in absent]


def fit(pipeline: Pipeline, examples: Sequence[Example], *, with_novelty: bool = True) -> Model:
    """Train on the examples that have no problem. A curve's weight is shared by its segments."""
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
    weights /= weights.mean()
    state = pipeline.classifier.fit(batch, targets, weights)
    novelty_state = {}
    if with_novelty:
        # Novelty may use only what the classifier needs anyway, or nothing would stay lazy.
        probe = Batch.of(pipeline, [usable[0].curve])
        pipeline.classifier.predict(state, probe)
        if names := sorted(probe.asked):
            novelty_state = fit_novelty(batch.features(names), weights, batch.stars)
            novelty_state["features"] = np.array(names)
    training = {
        "curves": len(usable),
        "stars": int(stars.max()) + 1,
        "left_out": len(examples) - len(usable),
        "curves_by_class": dict(sorted(counts.items())),
    }
    return Model(pipeline.name, pipeline, classes, state, novelty_state, training)
