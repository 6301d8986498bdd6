"""The lazy batch: nothing is computed until a classifier asks, and nothing twice."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from lcplug_core.errors import LcplugError, UsageError, unknown_name
from lcplug_core.lightcurve import LightCurve
from lcplug_core.numerics import Array
from lcplug_core.pipeline import Pipeline, Step
from lcplug_core.roles import PartialExtractor
from lcplug_core.segments import Prepared, Problem, Segment


class SegmentsFailed(LcplugError):
    """Some segments of a batch now have a problem, so the work must begin again without them."""


def retry_without_failed[Outcome](
    curves: Sequence[Prepared], work: Callable[[], Outcome]
) -> Outcome:
    """Call `work`, which makes a batch of these curves, until no more of their segments fail."""
    while True:
        usable = sum(len(curve.usable) for curve in curves)
        try:
            return work()
        except SegmentsFailed:
            if sum(len(curve.usable) for curve in curves) == usable:
                raise


class Batch:
    """Segments of curves, with one row for each. `stars` numbers the star of each row.

    Results stay with the segments, so batches that share segments share the work. `asked`
    gathers the names of the features that were pulled from it, or from its parts.
    """

    def __init__(self, pipeline: Pipeline, segments: Sequence[Segment], stars: Array) -> None:
        self.pipeline = pipeline
        self.segments = segments
        self.stars = stars
        self.asked: set[str] = set()

    @classmethod
    def of(
        cls, pipeline: Pipeline, curves: Sequence[Prepared], stars: Iterable[int] | None = None
    ) -> Batch:
        owners = zip(curves, range(len(curves)) if stars is None else stars, strict=True)
        rows = [(segment, star) for curve, star in owners for segment in curve.usable]
        return cls(pipeline, [row[0] for row in rows], np.array([row[1] for row in rows], int))

    def __len__(self) -> int:
        return len(self.segments)

    def take(self, rows: Any) -> Batch:
        """The batch at a mask or at row numbers."""
        chosen = np.arange(len(self))[rows]
        part = Batch(self.pipeline, [self.segments[row] for row in chosen], self.stars[chosen])
        part.asked = self.asked
        return part

    @property
    def curves(self) -> list[LightCurve]:
        curves = [segment.curve for segment in self.segments if segment.curve is not None]
        if len(curves) < len(self):
            raise UsageError("the classifier declares features_only, but asked for curves")
        return curves

    def features(self, names: Sequence[str] | None = None) -> Array:
        """The feature table, with all columns or those named. Other extractors do not run."""
        known = self.pipeline.feature_names
        names = known if names is None else names
        wanted = set(names)
        for name in wanted.difference(known):
            raise UsageError(unknown_name("feature", name, known))
        self.asked |= wanted
        found: list[str] = []
        blocks = [np.empty((len(self), 0))]
        # One extractor at a time keeps its code in the processor's cache.
        for step in self.pipeline.steps["features"]:
            if some := tuple(filter(wanted.__contains__, step.component.meanings)):
                found += some
                blocks.append(_extract(step, some, self.segments))
        table = np.concatenate(blocks, axis=1)
        if found != list(names):
            table = table.take(_columns(names, found), axis=1)
        table[np.isinf(table)] = np.nan
        return table

    def images(self, imager: str) -> Array:
        """One image for each row, from the pipeline's imager of that name."""
        step = self.pipeline.step("imagers", imager)
        return self._of_step(
            step, lambda rest: _rows(step.component.images(rest.curves), 3), "imagers"
        )

    def embeddings(self, expert: str) -> Array:
        """One embedding for each row. `take` the rows first, and the others cost nothing."""
        step = self.pipeline.step("experts", expert)
        return self._of_step(step, lambda rest: _rows(step.component.embed(rest), 2), "experts")

    def _of_step(self, step: Step, compute: Callable[[Batch], Array], role: str) -> Array:
        return self.kept((role, step.name), lambda rest: rest.guarded(step, compute))

    def kept(self, key: Hashable, compute: Callable[[Batch], Array]) -> Array:
        """A row for each segment, which stays with it under `key` for later calls and folds."""
        rest = self.take(np.array([key not in segment.results for segment in self.segments], bool))
        if len(rest):
            for segment, computed in zip(rest.segments, compute(rest), strict=True):
                segment.results[key] = computed
        return np.array([segment.results[key] for segment in self.segments])

    def guarded(self, step: Step, compute: Callable[[Batch], Array]) -> Array:
        """A step's row for each segment. If it fails, find the segments at fault, one by one."""
        try:
            if len(found := compute(self)) != len(self):
                raise ValueError(f"it gave {len(found)} rows for {len(self)} segments")
            return found
        except SegmentsFailed, UsageError:
            raise
        except Exception as error:
            if len(self) == 1:
                self.segments[0].problem = Problem.of(error, step)
                raise SegmentsFailed(step.failure(error)) from error
            failure = step.failure(error)
        rows = {}
        for row, segment in enumerate(self.segments):
            with suppress(SegmentsFailed):
                [rows[segment]] = self.take([row]).guarded(step, compute)
        shapes = Counter(row.shape for row in rows.values())
        usual = max(shapes, key=shapes.__getitem__, default=None)
        for segment in (segment for segment in rows if rows[segment].shape != usual):
            fault = ValueError(f"it gave shape {rows[segment].shape}, but for others {usual}")
            segment.problem = Problem.of(fault, step)
        if shapes[usual] < len(self):
            raise SegmentsFailed(failure)
        return np.array([*rows.values()])


def _rows(computed: Any, dimensions: int) -> Array:
    rows = np.asarray(computed)
    if rows.dtype.kind not in "biuf" or not dimensions <= rows.ndim <= 2 * dimensions - 2:
        raise ValueError(
            f"it gave {rows.dtype} of shape {rows.shape}, not {dimensions} dimensions of numbers"
        )
    return rows


def _extract(step: Step, some: tuple[str, ...], segments: Sequence[Segment]) -> Array:
    """Some of an extractor's features, from all of them if those are known or cost no more."""
    every, whole = tuple(step.component.meanings), ("features", step.name)
    if len(some) == len(every):
        return _measured(step, segments, whole, every, step.component.extract)
    can_part = isinstance(step.component, PartialExtractor)
    in_part = np.array([can_part and whole not in segment.results for segment in segments], bool)
    table = np.empty((len(segments), len(some)))
    if in_part.any():
        measure = partial(step.component.extract_only, names=some)
        table[in_part] = _measured(
            step, [*compress(segments, in_part)], (whole, some), some, measure
        )
    if not in_part.all():
        complete = _extract(step, every, [*compress(segments, ~in_part)])
        table[~in_part] = complete[:, _columns(some, every)]
    return table


def _columns(names: Sequence[str], among: Sequence[str]) -> list[int]:
    column_of = {name: column for column, name in enumerate(among)}
    return [column_of[name] for name in names]


def _measured(
    step: Step,
    segments: Sequence[Segment],
    key: Hashable,
    names: Sequence[str],
    measure: Callable[..., Any],
) -> Array:
    for segment in (segment for segment in segments if key not in segment.results):
        try:
            if segment.problem is None:
                segment.results[key] = in_order(measure(segment.curve), names)
        except Exception as error:
            segment.problem = Problem.of(error, step)
        if segment.problem is not None:
            segment.results[key] = np.full(len(names), np.nan)
    return np.array([segment.results[key] for segment in segments]).reshape(-1, len(names))


def in_order(found: Any, names: Sequence[str]) -> Array:
    try:
        return np.fromiter(map(found.__getitem__, names), float, len(names))
    except KeyError as error:
        raise ValueError(f"it gave no {error}") from error
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise TypeError("it must give a dict with one number for each feature") from error
