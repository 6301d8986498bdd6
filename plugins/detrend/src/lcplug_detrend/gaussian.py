"""The Gaussian high-pass filter."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import MAG_PER_FRACTION, LightCurve, magnitudes, require_positive
from lcplug_core.numerics.smooth import gaussian_smooth
from lcplug_detrend.filters import without_trend


@dataclass(frozen=True)
class GaussianHighpass:
    """Subtracts the magnitudes' Gaussian smooth. `width_days` is the kernel's deviation."""

    width_days: float = 30.0

    def __post_init__(self) -> None:
        require_positive(self, "width_days")

    def detrend(self, curve: LightCurve) -> LightCurve:
        trend = gaussian_smooth(curve.time, magnitudes(curve.relative_flux), self.width_days)
        return without_trend(curve, np.expm1(-trend / MAG_PER_FRACTION))
