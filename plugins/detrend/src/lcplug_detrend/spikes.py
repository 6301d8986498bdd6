"""Drops single points that no star could have made."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, require_positive
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.robust import quantiles

# The 90th percentile of a normal variable's size, in standard deviations.
SIGMAS_AT_90 = 1.645
# Lone faint points as common as this are eclipses briefer than two cadences.
ECLIPSE_SHARE = 0.004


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
        size = excess_sizes(flux)
        sigma = quantiles(size, [0.9])[0] / SIGMAS_AT_90
        [suspects] = (size > self.sigmas * sigma).nonzero()
        if not sigma or not len(spikes := lone_points(flux, size, suspects, sigma)):
            return curve
        kept = np.ones(len(flux), bool)
        kept[spikes] = False
        return curve.select(kept)


@kernel
def excess_sizes(flux: Array) -> Array:
    """How far each point, but the first and last two, lies from the mean of its neighbours."""
    size = np.empty(len(flux) - 4, np.float32)
    for index in range(len(size)):
        size[index] = abs(flux[index + 2] - (flux[index + 1] + flux[index + 3]) / 2)
    return size


@kernel
def lone_points(flux: Array, size: Array, suspects: Array, sigma: float) -> Array:
    """The points, among the suspect indices of `size`, whose neighbours agree with each other."""
    lone, bright = np.empty(len(suspects), np.int64), np.empty(len(suspects), np.int64)
    lones = brights = 0
    for index in suspects:
        around = flux[index], flux[index + 1], flux[index + 3], flux[index + 4]
        if max(around) - min(around) < min(0.6 * size[index], 5 * sigma):
            lone[lones] = bright[brights] = index + 2
            lones += 1
            brights += 2 * flux[index + 2] >= around[1] + around[2]
    eclipses = lones - brights > max(3, ECLIPSE_SHARE * len(flux))
    return bright[:brights] if eclipses else lone[:lones]
