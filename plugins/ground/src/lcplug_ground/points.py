"""A sparse curve as weighted magnitudes, with the differences between its bands removed."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lcplug_core import MAG_PER_FRACTION, Array, LightCurve, SkipCurve, magnitudes, once_per_curve
from lcplug_core.numerics.robust import median, robust_sigma

LEAST_POINTS = 15
LEAST_POINTS_IN_BAND, THIN_BAND_POINTS = 3, 4
LEAST_SPAN_DAYS = 0.1
# The search's memory follows the span, so a stray date must not set it.
LONGEST_SPAN_DAYS = 55_000.0
# Exposures this close share their weather and their phase, so they are not independent.
# The odd digit keeps the edge of a visit off the times of an even cadence.
VISIT_DAYS = 0.0250005
NIGHT_DAYS = 0.4
USUAL_CORRELATION = 0.4
LEAST_CORRELATION = 0.1
POINTS_PER_TAMED = 60
# A band's own amplitude is half believed when it has this many points.
BAND_DOUBT_POINTS = 8
OUTLIER_SIGMAS = 3.0
TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Points:
    """`time` is in days from the middle, `band` numbers the bands, and fainter is positive.

    `company` counts the points of each one's visit, `correlation` is that of their noise, and
    `quality` is each one's relative inverse variance.
    """

    time: Array
    mag: Array
    error: Array | None
    band: Array
    company: Array
    quality: Array
    correlation: float = USUAL_CORRELATION

    @cached_property
    def span_days(self) -> float:
        return float(self.time[-1] - self.time[0])

    @cached_property
    def weight(self) -> Array:
        """Weights that add up to the number of independent points."""
        independence = 1 / (1 + self.correlation * (self.company - 1))
        return independence * self.quality * (independence.sum() / (independence @ self.quality))

    @cached_property
    def independent(self) -> float:
        return float(self.weight.sum())

    @cached_property
    def tamed_mag(self) -> Array:
        return tamed(self.mag)

    @cached_property
    def offsets(self) -> Array:
        """The tamed magnitudes less the mean of their band."""
        return self.centred(self.tamed_mag)

    @cached_property
    def has_bands(self) -> bool:
        return bool(self.band.any())

    @cached_property
    def _visit_pairs(self) -> Array:
        """The points whose next is of the same visit."""
        return (self.time[1:] - self.time[:-1] < VISIT_DAYS).nonzero()[0]

    @cached_property
    def night(self) -> Array:
        """The number of each point's night. Where the points never pause, a night is a day."""
        starts = np.ones(len(self.time), bool)
        starts[1:] = self.time[1:] - self.time[:-1] > NIGHT_DAYS
        days = (self.time - np.maximum.accumulate(np.where(starts, self.time, -np.inf))) // 1
        starts[1:] |= days[1:] > days[:-1]
        return starts.cumsum() - 1

    @cached_property
    def scatter_to_errors(self) -> float:
        """The scatter over the typical error bar; infinite if there are none."""
        if self.error is None:
            return math.inf
        return math.sqrt(self.mean(self.offsets**2) / self.mean(self.error**2))

    def mean(self, values: Array) -> float:
        return float(self.weight.dot(values)) / self.independent

    def centred(self, values: Array) -> Array:
        """Values less the mean of their band."""
        return values - self.band_means(values)

    def band_means(self, values: Array) -> Array | float:
        if not self.has_bands:
            return self.mean(values)
        sums = np.bincount(self.band, self.weight * values)
        return (sums / np.bincount(self.band, self.weight))[self.band]

    def visit_correlation(self, residuals: Array) -> float:
        """How alike successive residuals of one visit are; NaN if too few share a visit."""
        if len(self._visit_pairs) < 8:
            return np.nan
        first, second = residuals[self._visit_pairs], residuals[1:][self._visit_pairs]
        return float(2 * first.dot(second) / (first.dot(first) + second.dot(second) + TINY))

    def judged_by(self, model: Array) -> Points:
        """The points with band levels, bands' amplitudes and weights that suit a fitted model."""
        mag, error, model = self.mag, self.error, model - self.mean(model)
        if self.has_bands:
            shape = self.centred(model)
            doubt = BAND_DOUBT_POINTS / len(mag) * (self.band.max() + 1) * self.mean(shape**2)
            gain = (self.band_means(shape**2) + doubt + TINY) / (
                np.abs(self.band_means(shape * tamed(mag))) + doubt + TINY
            )
            gain = gain / self.mean(gain)
            mag, error = mag * gain, None if error is None else error * gain
        residuals = tamed(mag - model)
        levels = self.band_means(residuals)
        residuals, mag = residuals - levels, mag - levels
        scatter = robust_sigma(residuals) or 1.0
        quality = _quality(error, scatter, len(mag))
        sigmas = np.abs(mag - model) * np.sqrt(quality)
        limit = OUTLIER_SIGMAS * (robust_sigma(sigmas) or 1.0)
        quality = quality * (limit / np.maximum(sigmas, limit)) ** 2
        correlation = np.fmax(self.visit_correlation(residuals), LEAST_CORRELATION)
        return replace(self, mag=mag, error=error, quality=quality, correlation=correlation)


@once_per_curve
def points_of(curve: LightCurve) -> Points:
    band = np.zeros(len(curve), int) if curve.band is None else _numbered(curve.band)
    kept = busiest_stretch(curve.time)
    counts = np.bincount(band, kept)[band] * kept
    # A thin band's level is unsure, so it is used only where the curve cannot spare it.
    can_spare = np.count_nonzero(counts >= THIN_BAND_POINTS) >= LEAST_POINTS
    kept = counts >= (THIN_BAND_POINTS if can_spare else LEAST_POINTS_IN_BAND)
    time, band = curve.time[kept], _numbered(band[kept])
    if len(time) < LEAST_POINTS:
        raise SkipCurve(
            f"too short: a period search needs {LEAST_POINTS} points, "
            f"in bands of {LEAST_POINTS_IN_BAND} or more"
        )
    if time[-1] - time[0] < LEAST_SPAN_DAYS:
        raise SkipCurve(f"too short: a period search needs {24 * LEAST_SPAN_DAYS:.1f} hours")
    mag, error = magnitudes_of(curve, kept)
    if np.ptp(tamed(mag)) == 0:
        raise SkipCurve("constant: nearly every value is the same")
    # Rounding to a tenth of a second removes the noise that a large offset leaves in the times.
    time = np.round(time - time[0], 6)
    time -= time[-1] / 2
    if band.any():
        gain = _gains(tamed(mag), error, band)[band]
        mag, error = mag * gain, None if error is None else error * gain
    company = time.searchsorted(time + VISIT_DAYS) - time.searchsorted(time - VISIT_DAYS)
    return Points(time, mag, error, band, company, _quality(error, robust_sigma(mag), len(mag)))


def amplitude_unit(curve: LightCurve) -> float:
    """One, or NaN where the points' magnitudes are on no known scale."""
    return math.nan if curve.kind == "difference" else 1.0


def tamed(mag: Array) -> Array:
    """Pull in the few most extreme points. The narrowest eclipses have their own search."""
    ordered, count = mag.copy(), 1 + len(mag) // POINTS_PER_TAMED
    ordered.sort()
    middle = ordered.item(len(mag) // 2)
    bright, faint = ordered.item(count) - middle, ordered.item(-1 - count) - middle
    return np.minimum(np.maximum(mag, middle + 1.3 * bright), middle + 1.3 * faint)


def _quality(error: Array | None, scatter: float, count: int) -> Array:
    """Error bars only rank the points: they are often wrong, and no fit is perfect."""
    if error is None:
        return np.ones(count)
    return 1 / (error**2 + max(scatter, median(error) / 2) ** 2)


def magnitudes_of(curve: LightCurve, kept: Array | slice) -> tuple[Array, Array | None]:
    """Magnitudes from each band's median, and their errors."""
    flux = 1 + curve.relative_flux[kept]
    error = curve.relative_error
    if curve.kind == "difference":
        return 1 - flux, None if error is None else error[kept]
    if flux.min() <= 0:
        # Below the noise that made it negative, a flux only says that the star was faint.
        flux = np.maximum(flux, np.clip(-median(flux[flux <= 0]), 1e-3, 0.5))
    return magnitudes(flux - 1), None if error is None else MAG_PER_FRACTION * error[kept] / flux


def _gains(mag: Array, error: Array | None, band: Array) -> Array:
    """Factors that give every band the same amplitude: most stars vary more in the blue."""
    counts = np.bincount(band)
    variance = np.bincount(band, mag**2) / counts - (np.bincount(band, mag) / counts) ** 2
    if error is not None:
        noise = np.array([median(error[band == number]) for number in range(len(counts))])
        variance = np.maximum(variance - noise**2, variance / 2)
    logs = np.log(variance + 1e-3 * mag.var()) / 2
    trust = counts / (counts + BAND_DOUBT_POINTS)
    return np.exp(trust * (np.average(logs, weights=counts) - logs))


def _numbered(names: Array) -> Array:
    if (names == names[:1]).all():
        return np.zeros(len(names), int)
    return np.unique(names, return_inverse=True)[1]


def busiest_stretch(time: Array) -> Array:
    if len(time) and time.item(-1) < time.item(0) + LONGEST_SPAN_DAYS:
        return np.ones(len(time), bool)
    ends = np.searchsorted(time, time + LONGEST_SPAN_DAYS)
    first = np.argmax(ends - np.arange(len(time)))
    return (time >= time[first]) & (time <= time[ends[first] - 1])
