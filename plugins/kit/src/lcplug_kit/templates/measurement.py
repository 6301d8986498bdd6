"""Measures how far apart a star's points lie from one cycle to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lcplug_core import LightCurve, SkipCurve, require_positive


@dataclass(frozen=True)
class Template:
    """Its fields are its parameters in the registry."""

    least_cycles: float = 3.0

    meanings: ClassVar = {"template_mag": "scatter of the fold from point to point"}
    units: ClassVar = {"template_mag": "mag"}

    def __post_init__(self) -> None:
        require_positive(self, "least_cycles")

    def measure(self, curve: LightCurve, row: Mapping[str, Any]) -> dict[str, float]:
        """`row` has the star's class, and what the measurements before this one gave."""
        if not curve.span_days > self.least_cycles * row["period_days"]:
            raise SkipCurve("it takes a period, and several cycles")
        folded = curve.relative_flux[np.argsort(curve.time % row["period_days"])]
        return {"template_mag": float(1.086 * np.diff(folded).std() / np.sqrt(2))}
