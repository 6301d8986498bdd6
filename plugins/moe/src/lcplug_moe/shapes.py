"""Experts on shapes that ten days may not hold: the whole curve's fold, and its rare events."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, Batch, LightCurve, UsageError, unknown_name
from lcplug_core.numerics.fold import fold
from lcplug_core.numerics.robust import median, robust_sigma
from lcplug_core.numerics.smooth import gaussian_smooth
from lcplug_moe.physics import for_each_uncut, uncut_features

PHASE_BINS = 48
TINY = 1e-12
TREND_DAYS = (0.3, 3.0)
TAILS = np.array([0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.25])
# An event's profile is read this many days before and after its extreme.
REACH_DAYS = np.geomspace(0.02, 6, 10)


@dataclass(frozen=True)
class Fold:
    """The uncut curve's mean shape over two cycles, at each period that the named features give.

    Those hold log10 of a frequency in cycles a day, or of a period in days.
    """

    log_frequencies: tuple[str, ...] = ("mode_frequency",)
    log_periods: tuple[str, ...] = ("dip_period",)

    def embed(self, batch: Batch) -> Array:
        known, named = batch.pipeline.feature_names, (*self.log_frequencies, *self.log_periods)
        for name in set(named).difference(known):
            raise UsageError(f"in the expert fold: {unknown_name('feature', name, known)}")
        logs = uncut_features(batch)[:, [known.index(name) for name in named]]
        periods = 10 ** np.where(np.isin(named, self.log_periods), logs, -logs)
        return for_each_uncut(
            batch, lambda whole, row: np.concatenate([_folded(whole, p) for p in periods[row]])
        )


def _folded(curve: LightCurve, period_days: float) -> Array:
    """From the faintest phase and scaled to one; then the period, the range, and the scatter."""
    if not 0 < period_days < curve.span_days:
        return np.full(PHASE_BINS + 3, np.nan)
    time, flux = curve.time - curve.time[0], curve.relative_flux
    flux = flux - gaussian_smooth(time, flux, max(2 * period_days, 0.5))
    sums, counts = fold(time, flux, 2 * period_days, PHASE_BINS)
    bins, seen = np.arange(PHASE_BINS), counts > 0
    shape = np.interp(bins, bins[seen], sums[seen] / counts[seen], period=PHASE_BINS)
    places = (time / (2 * period_days) % 1 * PHASE_BINS).astype(int)
    height, scatter = np.ptp(shape) + TINY, np.std(flux - shape[places]) + TINY
    scaled = np.roll(shape - median(shape), -shape.argmin()) / height
    return np.append(scaled, np.log10([period_days, height, scatter / height]))


@dataclass(frozen=True)
class Events:
    """The uncut curve's tails about two trends, and the shapes of its deepest dip and top burst."""

    def embed(self, batch: Batch) -> Array:
        return for_each_uncut(batch, lambda whole, _: _events(whole))


def _events(curve: LightCurve) -> Array:
    time, flux, parts = curve.time, curve.relative_flux, []
    for days in TREND_DAYS:
        heights = flux - gaussian_smooth(time, flux, days)
        heights -= median(heights)
        sigma = robust_sigma(heights) + TINY
        tails = np.quantile(heights, np.concatenate([TAILS, 1 - TAILS])) / sigma
        parts += [np.arcsinh(tails), np.log10([sigma])]
    # Two points must agree, so that a lone wild one is no event.
    for pairs in (np.maximum(heights[1:], heights[:-1]), -np.minimum(heights[1:], heights[:-1])):
        near = slice(first := int(pairs.argmin()), first + 2)
        extreme = first + int(np.abs(heights[near]).argmax())
        times = time[extreme] + np.concatenate([-REACH_DAYS, REACH_DAYS])
        parts.append(np.interp(times, time, heights, 0, 0) / (abs(heights[extreme]) + sigma))
    return np.concatenate(parts)
