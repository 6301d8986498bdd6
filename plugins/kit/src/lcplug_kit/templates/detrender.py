"""Drops the first hours after each gap, while the instrument settles."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import LightCurve, require_positive


@dataclass(frozen=True)
class Template:
    """Its fields are its parameters in the registry."""

    gap_days: float = 0.5
    settle_days: float = 0.25

    def __post_init__(self) -> None:
        require_positive(self, "gap_days", "settle_days")

    def detrend(self, curve: LightCurve) -> LightCurve:
        after_gap = np.diff(curve.time, prepend=-np.inf) > self.gap_days
        resumed = curve.time[after_gap][after_gap.cumsum() - 1]
        return curve.select(curve.time - resumed >= self.settle_days)
