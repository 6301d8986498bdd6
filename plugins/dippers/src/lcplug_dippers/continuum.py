"""The level that a star keeps between its events, and its scatter about that."""

import numpy as np

from lcplug_core import MAG_PER_FRACTION, Array
from lcplug_core.numerics.robust import median, robust_sigma
from lcplug_core.numerics.smooth import gaussian_smooth
from lcplug_dippers.indices import asymmetry
from lcplug_dippers.mixture import fit_mixture
from lcplug_dippers.series import Series

# With M nearer to zero than this, neither side of the curve is the quiet one.
SYMMETRIC_M = 0.15
ENVELOPE_ROUNDS = 8
ENVELOPE_QUANTILE = 0.15
QUIET_ROUNDS = 3
# A component with this share of the heaviest one's weight may be the quiet level.
RIVAL_WEIGHT = 0.5


def find_continuum(series: Series, width_days: float) -> tuple[Array, float]:
    """Smooth the quiet points, and bring the result to their level."""
    time, mag = series.time, series.mag
    continuum = gaussian_smooth(time, mag, width_days)
    # In flux, since magnitudes would make dips of the lulls between huge bursts.
    lean = asymmetry(np.sort(-np.exp((continuum - mag) / MAG_PER_FRACTION)))
    side = np.sign(lean) if abs(lean) > SYMMETRIC_M else 0.0
    # Events drag a plain smooth their way, so start from a quantile on the other side.
    for _ in range(ENVELOPE_ROUNDS if side else 0):
        away = side * (mag - continuum)
        weights = np.where(away > 0, ENVELOPE_QUANTILE, 1 - ENVELOPE_QUANTILE)
        continuum = gaussian_smooth(
            time, mag, width_days, weights / (np.abs(away) + series.white_noise)
        )
    for remaining in reversed(range(QUIET_ROUNDS - bool(side))):
        level, sigma = _quiet_level(mag - continuum, side)
        continuum, sigma = continuum + level, max(sigma, series.white_noise)
        if remaining:
            quiet = 1 / (1 + ((mag - continuum) / (2 * sigma)) ** 4)
            continuum = gaussian_smooth(time, mag, width_days, quiet)
    return continuum, sigma


def _quiet_level(residuals: Array, side: float) -> tuple[float, float]:
    """Of the mixture's heavy components, the one furthest from the events."""
    if not side:
        # A sine's heaviest component is its crest or its trough, and the rest would be events.
        return (middle := median(residuals)), robust_sigma(residuals - middle)
    mixture = fit_mixture(residuals)
    heavy = mixture.weights >= RIVAL_WEIGHT * mixture.weights[0]
    quietest = (side * mixture.means[heavy]).argmin()
    return float(mixture.means[quietest]), float(mixture.sigmas[quietest])
