"""What a component is checked on: made-up stars, and plain stand-ins for the rest of a pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, Batch, LightCurve, Pipeline, UsageError
from lcplug_core.pipeline import Step
from lcplug_core.recipes.assembly import ROLE_OF_KEY, build_step
from lcplug_core.segments import Segment
from lcplug_kit.templates import classifier, expert, imager

STARS = 16
TIME = np.arange(1000) / 48


def ordinary_curves() -> list[LightCurve]:
    """Binaries and pulsators in turn, evenly sampled."""
    return [_star(TIME, number) for number in range(STARS)]


def awkward_curves() -> dict[str, LightCurve]:
    nights = np.sort(np.random.default_rng(0).uniform(0, 2000, 150))
    level = _star(TIME)
    return {
        "short": _star(TIME[:10]),
        "gapped": _star(np.r_[TIME[:400], 12.0, TIME[700:]]),
        "years apart": _star(np.r_[TIME, TIME + 900]),
        "sparse": _star(nights),
        "constant": LightCurve(TIME, np.ones(len(TIME)), kind="flux"),
        "no errors": LightCurve(TIME, level.value, kind="flux"),
        "no level": LightCurve(TIME, level.value - 1, kind="difference"),
        "magnitudes in two bands": LightCurve(
            TIME, 12 - level.value, kind="mag", band=np.resize(["g", "r"], len(TIME))
        ),
    }


def _star(time: Array, number: int = 0) -> LightCurve:
    phase = time / (0.6 + number / 9) % 1
    change = 0.3 * phase if number % 2 else -0.2 * np.exp(-(((phase - 0.5) / 0.05) ** 2))
    flux = 1 + change + np.random.default_rng(number).normal(0, 2e-3, len(time))
    return LightCurve(time, flux, np.full(len(time), 2e-3), kind="flux", id=f"star_{number}")


@dataclass(frozen=True)
class Moments:
    meanings: ClassVar = dict.fromkeys(("lowest", "highest", "scatter", "known_at_times"), "")

    def extract(self, curve: LightCurve) -> dict[str, float]:
        flux = curve.relative_flux
        sometimes = flux[0] if flux[1] > flux[0] else np.nan
        return dict(
            zip(self.meanings, (flux.min(), flux.max(), flux.std(), sometimes), strict=True)
        )


class StandInPipeline(Pipeline):
    """A pipeline round one step. It has whatever imager is asked for, if only a stand-in."""

    def __init__(self, kind: str, tried: Step) -> None:
        steps: dict[str, list[Step]] = {
            "detrenders": [],
            "features": [Step("moments", Moments(), 1)],
            "imagers": [Step("picture", imager.Template(), 1)],
            "experts": [Step(f"quantiles_{n}", expert.Template(n), 1) for n in (4, 8, 16)],
            "classifier": [Step("nearest", classifier.Template(), 1)],
        }
        super().__init__(
            "check", steps | {key: [tried] for key, role in ROLE_OF_KEY.items() if role == kind}
        )

    def step(self, key: str, name: str) -> Step:
        if key == "imagers" and all(step.name != name for step in self.steps[key]):
            try:
                self.steps[key].append(build_step(key, name, None))
            except UsageError:
                self.steps[key].append(Step(name, imager.Template(), 1))
        return super().step(key, name)

    def batch(self, curves: Sequence[LightCurve]) -> Batch:
        return Batch(self, [Segment(curve, 1.0) for curve in curves], np.arange(len(curves)))
