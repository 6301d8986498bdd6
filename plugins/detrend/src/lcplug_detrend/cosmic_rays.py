"""The cosmic-ray rule of the LightCurve MoE paper."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import LightCurve, require_positive

GAP_CADENCES = 2.5


@dataclass(frozen=True)
class CosmicRays:
    """Drops points whose second difference exceeds `sigmas` times the whole curve's scatter.

    It also takes the bottoms of brief eclipses and the peaks of fast pulsations, which
    `drop_spikes` keeps.
    """

    sigmas: float = 2.0

    def __post_init__(self) -> None:
        require_positive(self, "sigmas")

    def detrend(self, curve: LightCurve) -> LightCurve:
        flux = curve.relative_flux
        adjacent = np.diff(curve.time) < GAP_CADENCES * curve.cadence_days
        bend = np.zeros(len(flux))
        bend[1:-1] = np.abs(np.diff(flux, 2)) * (adjacent[1:] & adjacent[:-1])
        # A spike bends the curve at its neighbours too, but half as much.
        sharpest = (bend >= np.roll(bend, 1)) & (bend >= np.roll(bend, -1))
        return curve.select(~(sharpest & (bend > self.sigmas * flux.std())))
