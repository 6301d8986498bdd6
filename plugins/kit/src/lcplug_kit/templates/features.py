"""Measures how much of its time a star spends in dips."""

from dataclasses import dataclass
from typing import ClassVar

from lcplug_core import LightCurve, require_positive


@dataclass(frozen=True)
class Template:
    """Its fields are its parameters in the registry."""

    depth: float = 0.01

    meanings: ClassVar = {"template_faint": "share of the points that are `depth` below the usual"}

    def __post_init__(self) -> None:
        require_positive(self, "depth")

    def extract(self, curve: LightCurve) -> dict[str, float]:
        return {"template_faint": float((curve.relative_flux < -self.depth).mean())}
