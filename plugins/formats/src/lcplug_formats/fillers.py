"""Finds the numbers that stand for no measurement, and the limits that only lack an error."""

import numpy as np

from lcplug_core import Array, ValueKind
from lcplug_core.numerics.robust import median, quantiles

# Archives write 99.99, -99 and the like for a magnitude that was not measured.
NO_MAGNITUDE_BEYOND = 90
# These could be real, so they must also lie clear of the star's other magnitudes.
NO_MAGNITUDE = np.array([-9.9999, -9.999, -9.99, -9.9, -9, -1, 0, 29.999, 30, 40, 50])
CLEAR_MAG = 0.5
FEWEST_REPEATS = 3
NO_FLUX = np.array(
    [-1, *(-(10**digits - last) for digits in range(1, 7) for last in (1, 0.1, 0.01, 0.001))]
)
# Programs fill with the largest number that they can write.
ABSURD_FLUX_RATIO = 1e12
NO_ERROR_FROM_MAG = 9.0
NO_TIME = np.array([0, -1, -9, -99, -999, -9999, -99999])
CLEAR_DAYS = 100.0
LARGEST_FLOAT = 1e20


def filled_values(value: Array, kind: ValueKind) -> list[Array]:
    if kind == "mag":
        return _filled_magnitudes(value) + _repeated_extremes(value)
    found = []
    if np.count_nonzero(value > LARGEST_FLOAT):
        found.append(value > ABSURD_FLUX_RATIO * abs(_quantile(value, 0.1)))
    if kind == "flux" and np.count_nonzero(value <= 0):
        marked = _is_among(value, NO_FLUX)
        if np.array_equal(marked, value < 0) and _is_clear_of_zero(value[value > 0]):
            found.append(marked)
        else:
            marked = np.zeros(len(value), bool)
        if _is_clear_of_zero(value[np.isfinite(value) & (value != 0) & ~marked]):
            found.append(value == 0)
    return found


def _filled_magnitudes(mag: Array) -> list[Array]:
    beyond = np.abs(mag) >= NO_MAGNITUDE_BEYOND
    if not np.count_nonzero((mag <= 0) | (mag > 29)):
        return [beyond]
    marked = _is_among(mag, NO_MAGNITUDE)
    if not len(others := mag[np.isfinite(mag) & ~marked & ~beyond]):
        return [beyond]
    low, high = quantiles(others, (0.01, 0.99))
    return [beyond, marked & ((mag < low - CLEAR_MAG) | (mag > high + CLEAR_MAG))]


def _repeated_extremes(mag: Array) -> list[Array]:
    """Any other filler shows as one value, again and again, far beyond all that were measured."""
    found = []
    for extreme in (np.fmin.reduce(mag), np.fmax.reduce(mag)) if len(mag) else ():
        if np.count_nonzero(marked := mag == extreme) >= FEWEST_REPEATS:
            others = mag[np.isfinite(mag) & ~marked]
            # Estimates by eye repeat by themselves.
            is_fine = len(np.unique(others)) > max(len(others) / 4, 20)
            if is_fine and np.abs(others - extreme).min() > 2 * CLEAR_MAG:
                found.append(marked)
    return found


def _is_among(value: Array, marks: Array) -> Array:
    return np.isin(value.astype(np.float32), marks.astype(np.float32))


def _is_clear_of_zero(flux: Array) -> bool:
    """A few photons may well be none, and a difference from a template may be nothing."""
    if not len(flux):
        return False
    are_few_counts = flux.min() <= 3 and (flux == np.round(flux)).all()
    return _quantile(flux, 0.05) > 0 and not are_few_counts


def _quantile(value: Array, level: float) -> float:
    return quantiles(value.astype(np.float64), [level])[0]


def filled_times(time: Array) -> Array | None:
    """Padding, as in arrays of one length for every star."""
    if not np.count_nonzero(time <= 0):
        return None
    marked = np.isin(time, NO_TIME)
    others = np.sort(time[np.isfinite(time) & ~marked])
    if len(others) < 2:
        return None
    is_clear = others[0] > max(CLEAR_DAYS, 30 * median(np.diff(others).astype(np.float64)))
    return marked if is_clear else None


def limits_by_error(value: Array, error: Array, kind: ValueKind, usable: Array) -> Array | None:
    """The `usable` points with no error, if they lie apart from those that have one."""
    has_error = (error > 0) & (error < (NO_ERROR_FROM_MAG if kind == "mag" else np.inf))
    measured, bare = value[usable & has_error], value[usable & ~has_error]
    if not len(bare) or len(measured) < 3:
        return None
    # One or two may lie at an end of the star's range by chance.
    share = 0.1 if len(bare) > 4 else 0.0
    low, high = quantiles(measured.astype(np.float64), (share, 1 - share))
    beyond = 0 if share else 0.1 * (high - low)
    is_apart = not low - beyond <= median(bare.astype(np.float64)) <= high + beyond
    return usable & ~has_error if is_apart else None
