"""A curve after its detrenders: its segments, or the reason that it has none."""

import logging
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lcplug_core.errors import SkipCurve, UsageError, is_full_disk
from lcplug_core.lightcurve import LightCurve, Origin
from lcplug_core.numerics import Array
from lcplug_core.pipeline import Pipeline, Step
from lcplug_core.roles import Unread
from lcplug_core.trust.conditions import Conditions, conditions_of

MIN_POINTS = 10


@dataclass(frozen=True)
class Problem:
    """Why a curve has no answer: `status` is `skipped` or `error`."""

    status: str
    reason: str

    @classmethod
    def of(cls, error: Exception, step: Step) -> Problem:
        if isinstance(error, UsageError) or is_full_disk(error):
            raise error
        if isinstance(error, SkipCurve):
            return cls("skipped", str(error))
        logging.getLogger("lcplug").debug("%s failed", step.name, exc_info=error)
        return cls("error", step.failure(error))


@dataclass(eq=False)
class Segment:
    """A detrended stretch of a curve, and everything that has been computed from it."""

    curve: LightCurve | None
    weight: float
    results: dict[Hashable, Array] = field(default_factory=dict)
    problem: Problem | None = None
    dropped: Mapping[str, int] = field(default_factory=dict)  # It outlasts `curve` in training.


@dataclass(eq=False)
class Prepared:
    """One input curve after detrending."""

    id: str
    source: str
    notes: tuple[str, ...] = ()
    segments: list[Segment] = field(default_factory=list)
    refusal: Problem | None = None
    conditions: Conditions = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    catalogue: Mapping[str, str] = field(default_factory=dict)
    digest: bytes = b""  # Of its values, in training, so that copies are known.
    given: LightCurve | None = None  # The curve as it was read, which only a panel gets.

    @property
    def usable(self) -> list[Segment]:
        return [segment for segment in self.segments if segment.problem is None]

    @property
    def curves(self) -> list[LightCurve]:
        return [segment.curve for segment in self.usable if segment.curve is not None]

    @property
    def problem(self) -> Problem | None:
        """An error in any segment fails the curve; it is skipped only if all of them are."""
        problems = [segment.problem for segment in self.segments if segment.problem]
        if self.refusal or not problems:
            return self.refusal
        errors = (problem for problem in problems if problem.status == "error")
        return next(errors, None if self.usable else problems[0])

    def combine(self, per_segment: Callable[[Segment], Array]) -> Array:
        """Average over the segments by the time that each covers, leaving out NaN."""
        if len(usable := self.usable) == 1:
            return np.array(per_segment(usable[0]))
        values = np.array([per_segment(segment) for segment in usable])
        weights = np.array([[segment.weight] for segment in usable]) * np.isfinite(values)
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(values * weights, axis=0) / weights.sum(axis=0))


def prepare(pipeline: Pipeline, curve: LightCurve | Unread) -> Prepared:
    """Run the detrenders. A failure is recorded, never raised."""
    if isinstance(curve, Unread):
        return Prepared(curve.id, curve.source, refusal=Problem("error", curve.reason))
    prepared = Prepared(curve.id, curve.source, curve.notes, origin=curve.origin)
    prepared.catalogue = curve.catalogue
    pieces = [curve]
    if len(curve) < MIN_POINTS:
        prepared.refusal = Problem("skipped", f"too short: {len(curve)} usable points")
    elif not (curve.relative_flux[0] or curve.relative_flux.any()):
        prepared.refusal = Problem("skipped", "constant: every value is the same")
    for step in pipeline.steps["detrenders"] if prepared.refusal is None else ():
        try:
            pieces = [new for piece in pieces for new in as_segments(step.component.detrend(piece))]
            pieces = [piece for piece in pieces if len(piece) >= MIN_POINTS]
            if not pieces:
                raise SkipCurve(f"too short: {step.name} left too few points")
        except Exception as error:
            prepared.refusal = Problem.of(error, step)
            break
    if prepared.refusal is None:
        prepared.segments = [Segment(p, p.span_days or 1.0, dropped=p.dropped) for p in pieces]
        prepared.conditions = conditions_of(curve)
        prepared.notes = tuple(dict.fromkeys(note for piece in pieces for note in piece.notes))
    return prepared


def as_segments(output: Any) -> list[LightCurve]:
    """What a detrender returned, as a list."""
    pieces = list(output) if isinstance(output, list | tuple | Iterator) else [output]
    for wrong in (piece for piece in pieces if not isinstance(piece, LightCurve)):
        raise TypeError(f"it gave a {type(wrong).__name__}, not a LightCurve")
    return pieces
