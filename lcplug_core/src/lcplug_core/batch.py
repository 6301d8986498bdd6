"""The lazy batch: nothing is computed until a classifier asks, and nothing twice."""

from __future__ import annotations

import logging
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from lcplug_core.conditions import Conditions, conditions_of
from lcplug_core.errors import SkipCurve, UsageError, explain, unknown_name
from lcplug_core.lightcurve import LightCurve
from lcplug_core.pipeline import Pipeline, Step
from lcplug_core.roles import Array, Unread

MIN_POINTS = 10


@dataclass(frozen=True)
class Problem:
    """Why a curve has no answer: `status` is `skipped` or `error`."""

    status: str
    reason: str

    @classmethod
    def of(cls, error: Exception, step: Step) -> Problem:
        if isinstance(error, UsageError):
            raise error
        if isinstance(error, SkipCurve):
            return cls("skipped", str(error))
        logging.getLogger("lcplug").debug("%s failed", step.name, exc_info=error)
        return cls("error", f"{step.name} failed: {explain(error)}")


@dataclass(eq=False)
class Segment:
    """A detrended stretch of a curve, and everything that has been computed from it."""

    curve: LightCurve | None
    weight: float
    results: dict[Hashable, Array] = field(default_factory=dict)
    problem: Problem | None = None


@dataclass(eq=False)
class Prepared:
    """One input curve after detrending."""

    id: str
    source: str
    notes: tuple[str, ...] = ()
    segments: list[Segment] = field(default_factory=list)
    refusal: Problem | None = None
    conditions: Conditions = field(default_factory=dict)

    @property
    def usable(self) -> list[Segment]:
        return [segment for segment in self.segments if segment.problem is None]

    @property
    def curves(self) -> list[LightCurve]:
        return [segment.curve for segment in self.usable if segment.curve is not None]

    @property
    def problem(self) -> Problem | None:
        """An error in any segment spoils the curve; it is skipped only if all of them are."""
        problems = [segment.problem for segment in self.segments if segment.problem]
        errors = [problem for problem in problems if problem.status == "error"]
        if self.refusal or errors:
            return self.refusal or errors[0]
        return None if self.usable else problems[0]

    def combine(self, per_segment: Callable[[Segment], Array]) -> Array:
        """Average over the segments by the time that each covers, leaving out NaN."""
        values = np.array([per_segment(segment) for segment in self.usable])
        if len(values) == 1:
            return np.asarray(values[0])
        weights = np.array([[segment.weight] for segment in self.usable]) * np.isfinite(values)
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(values * weights, axis=0) / weights.sum(axis=0))


def prepare(pipeline: Pipeline, curve: LightCurve | Unread) -> Prepared:
    """Run the detrenders. A failure is recorded, never raised."""
    if isinstance(curve, Unread):
        return Prepared(curve.id, curve.source, refusal=Problem("error", curve.reason))
    prepared = Prepared(curve.id, curve.source, curve.notes)
    pieces = [curve]
    if len(curve) < MIN_POINTS:
        prepared.refusal = Problem("skipped", f"too short: {len(curve)} usable points")
    elif not curve.relative_flux.any():
        prepared.refusal = Problem("skipped", "constant: every value is the same")
    for step in pipeline.steps["detrenders"] if prepared.refusal is None else ():
        try:
            outputs = [step.component.detrend(piece) for piece in pieces]
            pieces = [p for out in outputs for p in ([out] if isinstance(out, LightCurve) else out)]
            pieces = [piece for piece in pieces if len(piece) >= MIN_POINTS]
            if not pieces:
                raise SkipCurve(f"too short: {step.name} left too few points")
        except Exception as error:
            prepared.refusal = Problem.of(error, step)
            break
    if prepared.refusal is None:
        prepared.segments = [Segment(piece, piece.span_days or 1.0) for piece in pieces]
        prepared.conditions = conditions_of(curve)
        prepared.notes = tuple(dict.fromkeys(note for piece in pieces for note in piece.notes))
    return prepared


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
        columns: dict[str, Array] = {}
        # One extractor at a time keeps its code in the processor's cache.
        for step in self.pipeline.steps["features"]:
            if some := tuple(name for name in step.component.meanings if name in wanted):
                columns.update(zip(some, _extract(step, some, self.segments).T, strict=True))
        table = np.array([columns[name] for name in names]).reshape(len(names), len(self)).T.copy()
        table[np.isinf(table)] = np.nan
        return table

    def images(self, imager: str) -> Array:
        """One image for each row, from the pipeline's imager of that name."""
        component = self.pipeline.component("imagers", imager)
        return self._kept(("imagers", imager), lambda rest: component.images(rest.curves))

    def embeddings(self, expert: str) -> Array:
        """One embedding for each row. `take` the rows first, and the others cost nothing."""
        return self._kept(("experts", expert), self.pipeline.component("experts", expert).embed)

    def _kept(self, key: tuple[str, str], compute: Callable[[Batch], Array]) -> Array:
        rest = self.take(np.array([key not in segment.results for segment in self.segments], bool))
        if len(rest):
            for segment, computed in zip(rest.segments, compute(rest), strict=True):
                segment.results[key] = computed
        return np.array([segment.results[key] for segment in self.segments])


def _extract(step: Step, some: tuple[str, ...], segments: Sequence[Segment]) -> Array:
    """Some of an extractor's features, from all of them if those are known or cost no more."""
    every, whole = tuple(step.component.meanings), ("features", step.name)
    in_part = len(some) < len(every) and hasattr(step.component, "extract_only")
    places = np.flatnonzero(np.isin(every, some)) if len(some) < len(every) else slice(None)
    table = np.empty((len(segments), len(some)))
    for row, segment in enumerate(segments):
        if in_part and whole not in segment.results:
            measure = partial(step.component.extract_only, names=some)
            table[row] = _measured(step, segment, (whole, some), some, measure)
        else:
            table[row] = _measured(step, segment, whole, every, step.component.extract)[places]
    return table


def _measured(
    step: Step, segment: Segment, key: Hashable, names: Sequence[str], measure: Callable[..., Any]
) -> Array:
    if key not in segment.results:
        try:
            if segment.problem is None:
                found = measure(segment.curve)
                segment.results[key] = np.fromiter(map(found.__getitem__, names), float)
        except Exception as error:
            segment.problem = Problem.of(error, step)
        if segment.problem is not None:
            segment.results[key] = np.full(len(names), np.nan)
    return segment.results[key]
