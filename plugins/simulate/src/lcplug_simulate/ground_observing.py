"""Observes a simulated star from the ground, or a real one again as another survey would have."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lcplug_core import MAG_PER_FRACTION, Array, LightCurve, UsageError, magnitudes, unknown_name
from lcplug_core.numerics.robust import median, robust_sigma
from lcplug_simulate.ground_stars import CLASSES, PLACEMENT_TRIES
from lcplug_simulate.ground_surveys import (
    SURVEYS,
    Survey,
    band_amplitudes,
    error_bars,
    photometry,
    schedule,
    sparse_sky,
)
from lcplug_simulate.sky import SparseSky

Seed = int | Sequence[int]
# The least chi-squared by which a star's changes stand out, so that its class can still show.
LEAST_SIGNAL = 32.0
LEAST_POINTS = 40
TEMPLATE_ORDER = 20
# A fold that leaves more of the variance than this is no template of its star.
TEMPLATE_MISFIT = 0.3
LEVEL_MAG = 15.0


def simulate(label: str, survey: str = "ztf", seed: Seed = 0) -> LightCurve:
    """One star of a class. Its `meta` holds `label` and `period_days`."""
    if label not in CLASSES:
        raise UsageError(unknown_name("class", label, CLASSES))
    (star, colour), telescope = CLASSES[label], _survey(survey)
    sky, band = schedule(np.random.default_rng(seed), telescope)
    # A short look may hold too few cycles.
    for _ in range(PLACEMENT_TRIES):
        mag, period = star(sky)
        if not 2.5 * period > sky.span_days:
            break
    curve = _observed(sky, band, mag * band_amplitudes(band, colour), telescope, 0.0)
    return replace(curve, id=f"simulated_{label}", meta={"label": label, "period_days": period})


def refold(
    curve: LightCurve, label: str, period_days: float, survey: str, seed: Seed = 0
) -> LightCurve | None:
    """A strictly periodic star's mean fold, at another survey's times, bands and noise.

    The period is stretched by up to 5%, and `meta` holds it. A star that folds badly gives None.
    """
    colour, telescope = CLASSES[label][1], _survey(survey)
    own = 1.0 if curve.band is None else band_amplitudes(curve.band, colour)
    terms, doubt, misfit = _template(curve.time / period_days, _magnitudes(curve) / own)
    sky, band = schedule(np.random.default_rng(seed), telescope)
    period = period_days * sky.log_between(0.95, 1.05)
    if misfit > TEMPLATE_MISFIT or 2.5 * period > sky.span_days:
        return None
    mag = _harmonics(sky.time / period + sky.between(0, 1), len(terms) // 2) @ terms
    mag *= band_amplitudes(band, colour) * sky.log_between(0.8, 1.15)
    # The copy's noise must hide the wiggles that the original's left in the template.
    copy = _observed(sky, band, mag, telescope, 1.5 * doubt)
    return replace(copy, id=curve.id, meta={"period_days": period})


def degrade(curve: LightCurve, seed: Seed = 0) -> LightCurve:
    """Some of any real curve's points, with more noise, outliers and wrong error bars."""
    random = np.random.default_rng(seed)
    length = max(int(len(curve) * random.uniform(0.5, 1)), min(LEAST_POINTS, len(curve)))
    count = int(np.exp(random.uniform(math.log(min(LEAST_POINTS, length)), math.log(length))))
    chosen = random.integers(len(curve) - length + 1) + random.permutation(length)[:count]
    part = curve.select(np.sort(chosen))
    sky, mag = sparse_sky(random, part.time), _magnitudes(part)
    band = np.full(len(part), "V") if part.band is None else part.band
    noise = min(sky.log_between(0.01, 0.25), _noise_ceiling(sky, mag) / 1.3)
    added, sigma = photometry(sky, mag, band, noise)
    own = 0.0 if part.relative_error is None else part.relative_error / (1 + part.relative_flux)
    error = error_bars(sky, np.hypot(sigma, MAG_PER_FRACTION * own))
    return replace(part, value=LEVEL_MAG + mag + added, error=error, kind="mag")


def _observed(
    sky: SparseSky, band: Array, mag: Array, survey: Survey, least_noise: float
) -> LightCurve:
    mag = mag - median(mag)
    quietest, noisiest = survey.noise_mag
    noisiest = min(noisiest, _noise_ceiling(sky, mag))
    # Most of a survey's stars are faint, so the noisier of two draws is taken.
    draws = [sky.log_between(min(quietest, noisiest / 2), noisiest) for _ in range(2)]
    noise = max(*draws, least_noise)
    added, sigma = photometry(sky, mag, band, noise)
    level = LEVEL_MAG + 2 * np.log(band_amplitudes(band, 1))
    return LightCurve(sky.time, level + mag + added, error_bars(sky, sigma), kind="mag", band=band)


def _noise_ceiling(sky: SparseSky, mag: Array) -> float:
    """Points of one night share some of their noise, so they count for less."""
    nights = 1 + np.count_nonzero(np.diff(sky.time) > 0.3)
    return float(mag.std()) * math.sqrt(math.sqrt(nights * sky.size) / LEAST_SIGNAL) or math.inf


def _magnitudes(curve: LightCurve) -> Array:
    if curve.kind == "difference":
        raise UsageError("a curve of unknown amplitude cannot be observed again")
    return magnitudes(np.maximum(curve.relative_flux, -0.999))


def _harmonics(cycles: Array, order: int) -> Array:
    """Columns of a constant, then the cosine and sine of each harmonic."""
    waves = np.cumprod(np.repeat(np.exp(1j * math.tau * cycles)[:, None], order, axis=1), axis=1)
    return np.column_stack([np.ones(len(cycles)), waves.view(float)])


def _template(cycles: Array, mag: Array) -> tuple[Array, float, float]:
    """A Fourier series, its error in magnitudes, and the share of the variance that it leaves.

    Each round shrinks the harmonics that were weak in the last, and plays down the outliers.
    """
    design, weights = _harmonics(cycles, TEMPLATE_ORDER), np.ones(len(mag))
    orders = (np.arange(design.shape[1]) + 1) // 2
    expected, noise = mag.var() / (1 + orders**2), mag.var() / 10
    for _ in range(3):
        normal = (design.T * weights) @ design
        inverse = np.linalg.inv(normal + np.diag(noise / expected))
        terms = inverse @ (design.T @ (weights * mag))
        residuals = mag - design @ terms
        noise = robust_sigma(residuals) ** 2 + 1e-8
        weights = 1 / np.maximum(residuals**2 / (9 * noise), 1)
        expected = np.bincount(orders, terms**2)[orders] / 2 + 1e-12
    freedoms = np.vdot(inverse, normal)
    return terms, math.sqrt(noise * freedoms / len(mag)), noise / mag.var()


def _survey(name: str) -> Survey:
    if name not in SURVEYS:
        raise UsageError(unknown_name("survey", name, SURVEYS))
    return SURVEYS[name]
