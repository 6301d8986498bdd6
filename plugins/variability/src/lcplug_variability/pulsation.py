"""The period of a pulsator's strongest mode, checked against its mirror in the sampling."""

import math

import numpy as np

from lcplug_core import LightCurve
from lcplug_core.numerics.grid import slowest_cadence
from lcplug_core.numerics.sinusoids import remove_sinusoids
from lcplug_variability.prewhitening import SIGNIFICANT_CONTRAST, decompose
from lcplug_variability.series import centred

# Delta Scuti stars, the fastest that we classify, reach about this frequency.
FASTEST_PER_DAY = 100.0
# A slower mode's mirror would lie so near the sampling rate that exposures would smear it away.
MIRRORED_ABOVE = 0.08
# Unresolved modes can favour either of the two by a little.
DECISIVE_POWER_RATIO = 1.05


def pulsation_period(curve: LightCurve, slowest_per_day: float = 0.0) -> tuple[float, str]:
    """The period, and a note if the sampling leaves it in doubt."""
    parts = decompose(curve)
    eligible = parts.frequency > max(slowest_per_day, 1.5 / parts.grid.span_days)
    # Crowded modes raise the noise around each other, so the strongest need not stand clearest.
    mode = int(np.argmax(parts.amplitude * eligible * np.minimum(parts.contrast / 3, 1) ** 2))
    if (parts.contrast * eligible).max() < SIGNIFICANT_CONTRAST or parts.is_overtone_of_drift(mode):
        return math.nan, "no period stands out"
    frequency, rate = float(parts.frequency[mode]), 1 / parts.grid.step_days
    binned = parts.grid.step_days > 1.5 * slowest_cadence(curve)
    if frequency < MIRRORED_ABOVE * rate or not (binned or rate - frequency < FASTEST_PER_DAY):
        return 1 / frequency, ""
    # The unbinned points, or a year of barycentric corrections, can tell a mode from its mirror.
    time, fits = curve.time - curve.time[0], []
    flux, scatter = centred(curve.relative_flux)
    for trial in (frequency, rate - frequency, rate + frequency):
        found = remove_sinusoids(time, flux.copy(), np.array([trial]), 0.25 / curve.span_days)
        fits.append((scatter**2 - found.item(2) ** 2, found.item(0)))
    (own, _), (rival, mirror) = fits[0], max(fits[1:])
    if rival > DECISIVE_POWER_RATIO * own:
        return 1 / mirror, ""
    if own > DECISIVE_POWER_RATIO * rival:
        return 1 / frequency, ""
    return 1 / frequency, f"the period may be a Nyquist alias of {1 / fits[1][1]:.6g} d"
