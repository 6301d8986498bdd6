"""Drops single points that no star could have made."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import LightCurve, require_positive
from lcplug_core.numerics.robust import quantiles

# The 90th percentile of a normal variable's size, in standard deviations.
SIGMAS_AT_90 = 1.645
# Lone faint points as common as this are eclipses briefer than two cadences.
ECLIPSE_SHARE = 0.004


@dataclass(frozen=True)
class DropSpikes:
    """Drops points that stand `sigmas` clear of two neighbours which look ordinary.

    An eclipse, dip or flare moves its neighbours too, so it stays.
    """

    sigmas: float = 5.0

    def __post_init__(self) -> None:
        require_positive(self, "sigmas")

    def detrend(self, curve: LightCurve) -> LightCurve:
        flux = curve.relative_flux
        if len(flux) < 5:
            return curve
        padded = np.concatenate([flux[2:0:-1], flux, flux[-2:-4:-1]])
        excess = flux - (padded[1:-3] + padded[3:-1]) / 2
        size = np.abs(excess)
        sigma = quantiles(size, [0.9])[0] / SIGMAS_AT_90
        suspects = np.flatnonzero(size > self.sigmas * sigma)
        if not len(suspects) or not sigma:
            return curve
        around = padded[suspects[:, None] + np.array([0, 1, 3, 4])]
        lone = np.ptp(around, axis=1) < np.minimum(0.6 * size[suspects], 4 * sigma)
        faint = excess[suspects] < 0
        if np.count_nonzero(lone & faint) > max(3, ECLIPSE_SHARE * len(flux)):
            lone &= ~faint
        if not lone.any():
            return curve
        kept = np.ones(len(flux), bool)
        kept[suspects[lone]] = False
        return curve.select(kept)
