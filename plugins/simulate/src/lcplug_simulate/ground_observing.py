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
    band_levels,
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
COURSE_POINTS = 150
# A star that changes by more than this is sometimes lost when it is faint.
LARGE_CHANGE_MAG, DETECTIONS_SHARE, LEAST_DETECTIONS = 1.8, 0.45, 16


def simulate(label: str, survey: str | LightCurve = "ztf", seed: Seed = 0) -> LightCurve:
    """One star of a class. Its `meta` holds `label` and `period_days`.

    In place of a survey, a constant star's curve may give its times, bands, noise and errors.
    """
    if label not in CLASSES:
        raise UsageError(unknown_name("class", label, CLASSES))
    star, colour = CLASSES[label]
    sky, band = _scheduled(survey, seed)
    # A short look may hold too few cycles.
    for _ in range(PLACEMENT_TRIES):
        mag, period = star(sky)
        if not 2.5 * period > sky.span_days:
            break
    curve = _observed(sky, band, _coloured(sky, mag, band, colour), survey, 0.0)
    return replace(curve, id=f"simulated_{label}", meta={"label": label, "period_days": period})


def refold(
    curve: LightCurve, label: str, period_days: float, survey: str | LightCurve, seed: Seed = 0
) -> LightCurve | None:
    """A strictly periodic star's mean fold, at another survey's times, bands and noise.

    The period is stretched by up to 5%, and `meta` holds it. A star that folds badly gives None.
    """
    colour = CLASSES[label][1]
    terms, doubt, misfit = _template(curve.time / period_days, _in_v(curve, colour))
    sky, band = _scheduled(survey, seed)
    period = period_days * sky.log_between(0.95, 1.05)
    if misfit > TEMPLATE_MISFIT or 2.5 * period > sky.span_days:
        return None
    mag = _harmonics(sky.time / period + sky.between(0, 1), len(terms) // 2) @ terms
    mag = _coloured(sky, mag, band, colour) * sky.log_between(0.8, 1.15)
    # The copy's noise must hide the wiggles that the original's left in the template.
    copy = _observed(sky, band, mag, survey, 1.5 * doubt)
    return replace(copy, id=curve.id, meta={"period_days": period})


def retrace(
    curve: LightCurve, label: str, survey: str | LightCurve, seed: Seed = 0
) -> LightCurve | None:
    """A slowly changing star's own course, at another survey's times, bands and noise.

    Only the times that it covers are kept, and too few of those give None.
    """
    colour = CLASSES[label][1]
    sky, band = _scheduled(survey, seed)
    mag, own = _in_v(curve, colour), curve.time - curve.time[0]
    spare = sky.span_days - curve.span_days
    time = sky.time - sky.between(min(spare, 0), max(spare, 0))
    covered = (time >= 0) & (time <= own[-1])
    if np.count_nonzero(covered) < LEAST_POINTS:
        return None
    # Means of a few neighbours stand for the star, and the copy's noise hides what they keep.
    run = max(len(own) // COURSE_POINTS, 3)
    knots, course = (x[: len(x) // run * run].reshape(-1, run) for x in (own, mag))
    traced = np.interp(time, knots.mean(axis=1), np.median(course, axis=1))
    doubt = 1.5 * robust_sigma(np.diff(mag)) / math.sqrt(2 * run)
    copy = _observed(sky, band, _coloured(sky, traced, band, colour), survey, doubt, covered)
    return replace(copy, id=curve.id)


def blank(curve: LightCurve, seed: Seed = 0) -> LightCurve:
    """A constant star, observed when, and as well as, this real one was."""
    sky, band = _scheduled(curve, seed)
    error = curve.relative_error
    if error is None:
        sigma = np.full(len(curve), sky.log_between(0.01, 0.1))
    else:
        sigma = MAG_PER_FRACTION * error / np.maximum(1 + curve.relative_flux, 1e-3)
    # The errors grow as the star fades, which must not tell of it.
    for name in np.unique(band):
        sigma[band == name] = sky.random.permutation(sigma[band == name])
    sigma = np.minimum(sigma, 4 * median(sigma))
    added, true = photometry(sky, np.zeros(len(curve)), band, median(sigma))
    added *= sigma / true * sky.log_between(0.6, 1.4)
    return LightCurve(curve.time, LEVEL_MAG + added, sigma, kind="mag", band=band)


def degrade(curve: LightCurve, seed: Seed = 0) -> LightCurve:
    """Some of any real curve's points, with more noise, outliers and wrong error bars."""
    random = np.random.default_rng(seed)
    length = max(int(len(curve) * random.uniform(0.5, 1)), min(LEAST_POINTS, len(curve)))
    count = int(np.exp(random.uniform(math.log(min(LEAST_POINTS, length)), math.log(length))))
    chosen = random.integers(len(curve) - length + 1) + random.permutation(length)[:count]
    part = curve.select(np.sort(chosen))
    band, mag = _bands(part), _magnitudes(part)
    sky = sparse_sky(random, part.time, band)
    noise = min(sky.log_between(0.01, 0.25), _noise_ceiling(sky, mag) / 1.3)
    added, sigma = photometry(sky, mag, band, noise)
    own = 0.0 if part.relative_error is None else part.relative_error / (1 + part.relative_flux)
    error = error_bars(sky, np.hypot(sigma, MAG_PER_FRACTION * own))
    return replace(part, value=LEVEL_MAG + mag + added, error=error, kind="mag")


def _scheduled(survey: str | LightCurve, seed: Seed) -> tuple[SparseSky, Array]:
    random = np.random.default_rng(seed)
    if isinstance(survey, str):
        return schedule(random, _survey(survey))
    return sparse_sky(random, survey.time, _bands(survey)), _bands(survey)


def _bands(curve: LightCurve) -> Array:
    return np.full(len(curve), "V") if curve.band is None else curve.band


def _in_v(curve: LightCurve, colour: float) -> Array:
    return _magnitudes(curve) / band_amplitudes(_bands(curve), colour)


def _coloured(sky: SparseSky, mag: Array, band: Array, colour: float) -> Array:
    return (mag - mag.mean()) * band_amplitudes(band, colour * sky.log_between(0.6, 1.5))


def _observed(
    sky: SparseSky,
    band: Array,
    mag: Array,
    survey: str | LightCurve,
    least_noise: float,
    kept: Array | None = None,
) -> LightCurve:
    mag, kept = mag - median(mag), np.ones(len(mag), bool) if kept is None else kept
    ceiling = _noise_ceiling(sky, mag)
    if isinstance(survey, str):
        quietest, noisiest = _survey(survey).noise_mag
        noisiest = min(noisiest, ceiling)
        # Most of a survey's stars are faint, so the noisier of two draws is taken.
        draws = [sky.log_between(min(quietest, noisiest / 2), noisiest) for _ in range(2)]
        added, sigma = photometry(sky, mag, band, max(*draws, least_noise))
        error, depth = error_bars(sky, sigma), sky.between(*_survey(survey).depth_mag)
        missed = sky.between(*_survey(survey).missed) * np.exp(np.minimum(2.5 * mag, 0))
        found = kept & (sky.random.random(len(mag)) >= missed)
        kept = found if np.count_nonzero(found) >= LEAST_DETECTIONS else kept
    else:
        added = _magnitudes(survey)
        noise = robust_sigma(added) + 1e-4
        # A star that brightens is measured better, and one too faint for its class is brightened.
        gain = max(min(1, sky.between(0.4, 1) * ceiling / noise), least_noise / noise)
        gains = gain * np.exp(np.clip(sky.between(0.2, 0.7) * mag, -1.5, 1))
        added, error = added * gains, None if survey.error is None else survey.error * gains
        depth = math.inf
    if np.ptp(mag) > LARGE_CHANGE_MAG and sky.chance(DETECTIONS_SHARE):
        depth = np.ptp(mag) * sky.between(0.5, 1)
    detected = kept & (mag + added < mag.min() + depth)
    kept = detected if np.count_nonzero(detected) >= LEAST_DETECTIONS else kept
    level = LEVEL_MAG + band_levels(sky, band)
    curve = LightCurve(sky.time, level + mag + added, error, kind="mag", band=band)
    return curve.select(kept) if len(curve) == len(kept) else curve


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
        noise = np.float64(robust_sigma(residuals) ** 2 + 1e-8)
        weights = 1 / np.maximum(residuals**2 / (9 * noise), 1)
        expected = np.bincount(orders, terms**2)[orders] / 2 + 1e-12
    freedoms = np.vdot(inverse, normal)
    return terms, math.sqrt(noise * freedoms / len(mag)), noise / mag.var()


def _survey(name: str) -> Survey:
    if name not in SURVEYS:
        raise UsageError(unknown_name("survey", name, SURVEYS))
    return SURVEYS[name]
