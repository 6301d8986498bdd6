"""Conversions between flux, magnitudes and relative flux."""

from typing import Any

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.robust import median, quantiles

MAG_PER_FRACTION = 2.5 / np.log(10)
# The scatter given to flux with no known level, so that it is still a small number about zero.
NOMINAL_SCATTER = 0.01


def magnitudes(relative_flux: Array) -> Array:
    """Relative flux in magnitudes: zero is usual, and up is fainter.

    If any flux is not positive, none is taken to be under a hundredth of the usual.
    """
    positive = (relative_flux > -1).all()
    return -MAG_PER_FRACTION * np.log1p(np.maximum(relative_flux, -1 if positive else -0.99))


def has_level(flux: Array) -> bool:
    """Whether flux is the star's own, and not a difference about zero."""
    if np.count_nonzero(flux > 0) == len(flux):
        return True
    faintest, faint, level = quantiles(flux, (0.002, 0.1, 0.5))
    # Glints and wild points may lie far below zero, but they are few.
    return bool(level > 0 and (faintest > -level or faint > level / 2))


def about_zero(value: Array, kind: str) -> tuple[Array, Any]:
    """Relative flux, and the factor that brings errors to the same scale."""
    if kind == "mag":
        flux = np.exp((median(value) - value) / MAG_PER_FRACTION)
        flux /= median(flux)
        return flux - 1, flux / MAG_PER_FRACTION
    level = unit = median(value)
    if kind == "difference" or level <= 0:
        unit = (float(value.std()) or 1.0) / NOMINAL_SCATTER if len(value) else 1.0
    flux = value - level
    flux /= unit
    return flux, 1 / unit
