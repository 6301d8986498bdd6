"""Drops single points that no star could have made."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import LightCurve, require_positive
from lcplug_core.numerics.robust import quantiles

# The 90th percentile of a normal variable's size, in standard deviations.
SIGMAS_AT_90 = 1.645
# Lone faint points as common as this are eclipses briefer than two cadences.
ECLIPSE_SHARE = 0.004
NEIGHBOURS = np.array([0, 1, 3, 4])


@dataclass(frozen=True)
class DropSpikes:
    """Drops points that stand `sigmas` clear of four neighbours which look ordinary.

    An eclipse, dip or flare moves its neighbours too, so it stays.
    """

    sigmas: float = 5.0

    def __post_init__(self) -> None:
        require_positive(self, "sigmas")

    def detrend(self, curve: LightCurve) -> LightCurve:
        flux = curve.relative_flux
        if len(flux) < 5:
            return curve
        excess = flux[2:-2] - (flux[1:-3] + flux[3:-1]) / 2
        size = np.abs(excess)
        sigma = quantiles(size.astype(np.float32), [0.9])[0] / SIGMAS_AT_90
        [suspects] = (size > self.sigmas * sigma).nonzero()
        if not len(suspects) or not sigma:
            return curve
        around = flux[suspects[:, None] + NEIGHBOURS]
        lone = around.max(axis=1) - around.min(axis=1) < np.minimum(0.6 * size[suspects], 5 * sigma)
        faint = excess[suspects] < 0
        if np.count_nonzero(lone & faint) > max(3, ECLIPSE_SHARE * len(flux)):
            lone &= ~faint
        if not lone.any():
            return curve
        kept = np.ones(len(flux), bool)
        kept[suspects[lone] + 2] = False
        return curve.select(kept)
