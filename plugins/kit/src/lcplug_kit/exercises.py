"""Runs a component of each role on made-up input, and says what is wrong with its answers."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from lcplug_core import Array, LcplugError, LightCurve, ReadOptions, State
from lcplug_core.batch import SegmentsFailed, in_order
from lcplug_core.errors import explain
from lcplug_core.pipeline import Step
from lcplug_core.roles import Locator, PartialExtractor
from lcplug_core.segments import as_segments
from lcplug_kit.registration import TRIAL_ROW
from lcplug_kit.stand_ins import STARS, StandInPipeline, awkward_curves, ordinary_curves

Checks = dict[str, Callable[[], str | None]]
# Single precision, summed in another order.
TOLERANCE = 1e-3
# Experts and classifiers may run in half precision, whose errors add up over the layers.
HALF_TOLERANCE, IN_HALF = 2e-2, ("experts", "classifiers")
# What a measurement may give beside its own columns.
BESIDE = (
    *("note", "also", "events", "frequencies", "period_days", "period_error_days"),
    *("epoch", "epoch_error_days", "amplitude_mag", "amplitude_error_mag"),
)


class Fault(Exception):
    """A rule that the component breaks."""


class Unchecked(Exception):
    """Why a check cannot be made here."""


def exercise(kind: str, step: Step, samples: Sequence[Path]) -> Checks:
    if kind == "loaders":
        return {
            "bad input": lambda: _bad_input(step, samples),
            "samples": lambda: _reads(step, samples),
        }
    tried = _Exercise(kind, step)
    checks: Checks = {
        "shapes": tried.shapes,
        "determinism": tried.determinism,
        "input unchanged": tried.input_unchanged,
        "awkward curves": tried.awkward,
        "time": tried.speed,
    }
    return checks | ({"saving": tried.saving} if kind == "classifiers" else {})


class _Exercise:
    def __init__(self, kind: str, step: Step) -> None:
        self.kind, self.component, self.pipeline = kind, step.component, StandInPipeline(kind, step)
        self.name, self.traits = step.name, step.traits
        self.same = partial(
            _require_same, tolerance=HALF_TOLERANCE if kind in IN_HALF else TOLERANCE
        )

    def fit(self) -> State:
        batch = self.pipeline.batch(ordinary_curves())
        state = dict(self.component.fit(batch, np.arange(STARS) % 2, np.ones(STARS)))
        return {name: array for name, array in state.items() if name != "held_out"}

    @cached_property
    def state(self) -> State:
        return self.fit()

    @cached_property
    def first(self) -> list[Array]:
        return self.answers(ordinary_curves())

    def answers(self, curves: list[LightCurve]) -> list[Array]:
        """An array for each curve."""
        component = self.component
        if self.kind == "detrenders":
            outputs = [as_segments(component.detrend(curve)) for curve in curves]
            return [np.concatenate([[], *(np.r_[s.time, s.value] for s in out)]) for out in outputs]
        if self.kind == "features":
            found = [component.extract(curve) for curve in curves]
            numbers = [in_order(features, list(component.meanings)) for features in found]
            if extra := {name for features in found for name in features} - set(component.meanings):
                raise Fault(f"it gives {sorted(extra)}, which `meanings` lacks")
            return numbers
        if self.kind == "measurements":
            return [self.measured(curve) for curve in curves]
        if self.kind == "classifiers":
            rows = np.asarray(component.predict(self.state, self.pipeline.batch(curves)))
            if (
                rows.shape != (len(curves), 2)
                or not np.allclose(rows.sum(axis=1), 1)
                or rows.min() < 0
            ):
                raise Fault("it must give each segment a probability for each class, summing to 1")
            return list(rows)
        batch = self.pipeline.batch(curves)
        try:
            rows = (batch.images if self.kind == "imagers" else batch.embeddings)(self.name)
        except SegmentsFailed as error:
            [problem, *_] = (segment.problem for segment in batch.segments if segment.problem)
            raise (Fault if problem.status == "error" else LcplugError)(problem.reason) from error
        if self.kind == "imagers" and not np.isfinite(rows).all():
            raise Fault("an image is not finite")
        return list(rows)

    def measured(self, curve: LightCurve) -> Array:
        row, meanings = self.component.measure(curve, TRIAL_ROW.copy()), self.component.meanings
        if extra := row.keys() - {*meanings, *BESIDE}:
            raise Fault(f"it gives {sorted(extra)}, which `meanings` lacks")
        names = [name for name in meanings if self.traits.units.get(name) is not str]
        return np.array([row.get(name, np.nan) for name in names], float)

    def shapes(self) -> str:
        try:
            shape = self.first[0].shape
        except LcplugError as refusal:
            raise Unchecked(f"it declines the made-up stars: {refusal}") from refusal
        if self.kind in ("features", "measurements") and not all(self.component.meanings.values()):
            raise Fault("every column needs a meaning")
        return "" if self.kind == "detrenders" else " x ".join(map(str, shape))

    def determinism(self) -> None:
        self.same(self.answers(ordinary_curves()), self.first, "a second run")
        self.same(self.answers(ordinary_curves()[3:4]), self.first[3:4], "a curve alone")
        if self.kind == "classifiers":
            self.same([*self.fit().values()], [*self.state.values()], "a second fit")
        if isinstance(self.component, PartialExtractor):
            some = tuple(self.component.meanings)[::7]
            found = in_order(self.component.extract_only(ordinary_curves()[0], some), some)
            _require_same([found], [self.first[0][::7]], "extract_only")

    def input_unchanged(self) -> None:
        def seen(curves: list[LightCurve]) -> list[Any]:
            return [
                (c.time.tolist(), c.value.tolist(), c.relative_flux.tolist(), repr(c), repr(c.meta))
                for c in curves
            ]

        self.answers(curves := ordinary_curves()[:2])
        if seen(curves) != seen(ordinary_curves()[:2]):
            raise Fault("it changed a curve that it was given")

    def awkward(self) -> str:
        declined = []
        for name, curve in awkward_curves().items():
            try:
                [answer] = self.answers([curve])
            except LcplugError:
                declined.append(name)
            except Exception as error:
                raise Fault(f"on a curve that is '{name}': {explain(error)}") from error
            else:
                if self.kind == "experts" and answer.shape != self.first[0].shape:
                    raise Fault(f"a curve that is '{name}' gets another shape, {answer.shape}")
        return f"declines: {', '.join(declined)}" if declined else ""

    def speed(self) -> str:
        curves, started = ordinary_curves(), time.process_time()
        self.answers(curves)
        return f"{1e3 * (time.process_time() - started) / len(curves):.2f} ms a curve"

    def saving(self) -> None:
        if reason := self.traits.unsavable:
            raise Unchecked(reason)
        loaded = {}
        for name, array in self.state.items():
            if np.asarray(array).dtype.hasobject:
                raise Fault(f"'{name}' is not a plain array, so no model could be saved")
            np.save(packed := BytesIO(), array)
            loaded[name] = np.load(BytesIO(packed.getvalue()))
        rows = self.component.predict(loaded, self.pipeline.batch(ordinary_curves()))
        self.same(list(rows), self.first, "its saved arrays")


def _require_same(
    found: Sequence[Array], expected: Sequence[Array], what: str, tolerance: float = TOLERANCE
) -> None:
    for one, other in zip(map(np.asarray, found), map(np.asarray, expected), strict=True):
        if one.shape != other.shape or not _alike(one, other, tolerance):
            raise Fault(f"{what} gives other numbers")


def _alike(one: Array, other: Array, tolerance: float) -> bool:
    if one.dtype.kind != "f":
        return one.dtype.hasobject or np.array_equal(one, other)
    usual = np.nanmedian(np.abs(np.append(other, 0)))
    return np.allclose(one, other, tolerance, tolerance * usual, equal_nan=True)


def _bad_input(step: Step, samples: Sequence[Path]) -> None:
    """A loader may claim a file by its name, but must then say what is wrong with it."""
    if step.component.recognises(object()):
        raise Fault("it claims to read any object at all")
    with TemporaryDirectory() as folder:
        damaged = {
            f"junk{suffix}": b"\xff<html>\0" * 40
            for suffix in (".fits", ".csv", *(s.suffix for s in samples))
        }
        damaged |= {f"cut_{s.name}": s.read_bytes()[: s.stat().st_size // 3] for s in samples}
        for name, content in damaged.items():
            (file := Path(folder, name)).write_bytes(content)
            try:
                if step.component.recognises(file):
                    list(step.component.read(file, ReadOptions()))
            except LcplugError:
                pass
            except Exception as error:
                raise Fault(f"{name} must raise UnreadableError, not {explain(error)}") from error


def _reads(step: Step, samples: Sequence[Path]) -> str:
    if not any(map(step.component.recognises, samples)) and isinstance(step.component, Locator):
        raise Unchecked("it fetches files for other loaders, and the check makes no request")
    if not samples:
        raise Unchecked("give it files to read, with --sample")
    for sample in samples:
        before = sample.read_bytes()
        if not step.component.recognises(sample):
            raise Fault(f"it does not recognise {sample}")
        first = list(step.component.read(sample, ReadOptions()))
        started = time.process_time()
        again = list(step.component.read(sample, ReadOptions()))
        seconds = time.process_time() - started
        if not first or not all(isinstance(curve, LightCurve) for curve in first):
            raise Fault(f"it must give one LightCurve or more for {sample}")
        _require_same([c.value for c in again], [c.value for c in first], "a second reading")
        if sample.read_bytes() != before:
            raise Fault(f"it changed {sample}")
    return f"{1e3 * seconds / len(first):.2f} ms a curve"
