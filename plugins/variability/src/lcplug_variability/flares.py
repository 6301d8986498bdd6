"""Finds flares: brief brightenings that rise at once and fade."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.jit import kernel
from lcplug_variability.dips import find_dips
from lcplug_variability.series import TINY, fine_grid, log_ratio, log_size

PEAK_SIGMAS = 4.5
EDGE_SIGMAS = 1.0
LONGEST_DAYS = 0.6


class Brightenings(NamedTuple):
    """`fading` counts those that have a flare's shape, and `sigmas` is the strongest of them.

    `lean` is the share of the light that comes after the peaks less that before them.
    """

    bright: float
    fading: float
    sigmas: float
    height: float
    duration_days: float
    lean: float
    faint: float

    @property
    def are_flares(self) -> bool:
        is_plain = self.sigmas > 14 or (self.fading >= 3 and self.sigmas > 7)
        # One slow hump is as likely the crest of a star's other changes.
        is_plain &= self.fading >= 3 or self.duration_days < 0.3
        return is_plain and self.lean > 0.1 and 3 * self.fading > self.bright


@once_per_curve
def find_flares(curve: LightCurve) -> Brightenings:
    dips = find_dips(curve)
    return Brightenings(*measure_flares(fine_grid(curve).time, dips.flux, dips.sigma))


@dataclass(frozen=True)
class Flares:
    meanings: ClassVar = {
        "flare_rate": "log10 of the number of flares a month, plus one",
        "flare_share": "share of the brief brightenings that have a flare's shape",
        "flare_sigmas": "log10 of the sigmas of the strongest flare",
        "flare_height": "log10 of its height",
        "flare_duration": "log10 of its duration in days",
        "flare_lean": "light after the peaks of brightenings less that before, as a share",
        "flare_over_dip": "log10 of the number of brief brightenings over that of brief fadings",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        found, grid = find_flares(curve), fine_grid(curve)
        months = len(grid.cell) * grid.step_days / 30
        values = (
            math.log10(found.fading / months + 1),
            found.fading / max(found.bright, 1),
            log_ratio(max(found.sigmas, 1), 1),
            log_size(curve, found.height) if found.fading else math.nan,
            log_ratio(found.duration_days, 1) if found.fading else math.nan,
            found.lean,
            log_ratio(found.bright + 1, found.faint + 1),
        )
        return dict(zip(self.meanings, values, strict=True))


@kernel
def measure_flares(
    time: Array, flux: Array, sigma: float
) -> tuple[float, float, float, float, float, float, float]:
    """The fields of `Brightenings`."""
    bright = fading = faint = sigmas = height = duration = leaning = light = 0.0
    point, last = 0, len(flux) - 1
    while point <= last:
        if abs(flux[np.uint64(point)]) < PEAK_SIGMAS * sigma:
            point += 1
            continue
        sign, start, stop, peak = 1.0 if flux[point] > 0 else -1.0, point, point, point
        while start > 0 and sign * flux[start - 1] > EDGE_SIGMAS * sigma:
            start -= 1
        while stop < last and sign * flux[stop + 1] > EDGE_SIGMAS * sigma:
            stop += 1
            peak = stop if sign * flux[stop] > sign * flux[peak] else peak
        point = stop + 1
        if sign < 0 or stop == start:
            faint += sign < 0
            continue
        before = after = square = 0.0
        for inner in range(start, stop + 1):
            before += flux[inner] * (inner < peak)
            after += flux[inner] * (inner > peak)
            square += flux[inner] ** 2
        bright, leaning, light = bright + 1, leaning + after - before, light + after + before
        days = time[min(stop + 1, last)] - time[max(start - 1, 0)]
        if after > 1.3 * before + 2 * sigma and days < LONGEST_DAYS and stop - peak > peak - start:
            fading += 1
            if math.sqrt(square) / sigma > sigmas:
                sigmas, height, duration = math.sqrt(square) / sigma, flux[peak], days
    return bright, fading, sigmas, height, duration, leaning / (light + TINY), faint
