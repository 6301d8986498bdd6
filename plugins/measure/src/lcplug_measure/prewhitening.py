"""Takes sinusoids out of a curve, strongest first, and refits them all together as it goes."""

import math
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve, once_per_curve
from lcplug_core.numerics.nonuniform import power_spectrum
from lcplug_core.numerics.peaks import separated_peaks
from lcplug_core.numerics.robust import median
from lcplug_core.numerics.sinusoids import phasors
from lcplug_core.numerics.smooth import window_medians
from lcplug_measure.series import Series, series_of

MOST_MODES, MOST_SPARSE_MODES = 60, 12
PEAKS_A_ROUND, PRUNINGS = 16, 5
FINEST_DAYS = 1 / 1440
FASTEST_SPARSE_PER_DAY = 40.0
MOST_FREQUENCIES = 4_000_000
OVERSAMPLING = 4
# The chance that noise alone gives a mode. Crowded peaks are tried from a little lower.
FALSE_ALARM, TRIAL_SHARE = 0.01, 0.85
LEAST_SNR = 4.0
# The mean of a Rayleigh distribution over its median, and over the sigma of one component.
MEAN_PER_MEDIAN, MEAN_PER_SIGMA = 1.0645, math.sqrt(math.pi / 2)
# The noise is measured within this many cycles a day, and over at least so many resolutions.
NOISE_REACH_PER_DAY, NOISE_RESOLUTIONS = 2.5, 25
# Modes closer than this share of the resolution cannot be told apart.
CLOSEST = 0.3
# Across longer gaps the cycle counts of weak modes are unknown, and would give false ones.
LEAST_FILLED = 0.7
# A spacecraft's orbit splits a mirror into peaks this far apart, at most.
MULTIPLET_PER_DAY, SLOW_CADENCE_DAYS = 0.01, 0.015
POINTS_AT_ONCE = 16384
# In a sparse curve, a harmonic wins against an alias that is no higher than by this factor.
ALIAS_LEAD = 1.15


@dataclass(frozen=True, eq=False)
class Modes:
    """Strongest first. Each is `amplitude * sin(2 pi frequency (time - start) + phase)`.

    `errors` has rows for the frequency, the amplitude and the phase.
    """

    series: Series
    start: float
    frequency: Array
    amplitude: Array
    phase: Array
    errors: Array
    snr: Array
    residuals: Array

    def at(self, time: Array, chosen: Array) -> Array:
        """The sum of the chosen modes."""
        total, terms = np.zeros(len(time)), self.amplitude * np.exp(1j * self.phase)
        for frequency, term in zip(self.frequency[chosen], terms[chosen], strict=True):
            cosine, sine = phasors(time - self.start, frequency)
            total += term.real * sine + term.imag * cosine
        return total


def modes_of(curve: LightCurve, period_days: float) -> Modes:
    """A sparse curve's search starts from the period, since the class has settled its alias."""
    kept = _kept(curve)
    if not kept:
        series = series_of(curve, FINEST_DAYS).fullest(LEAST_FILLED)
        kept.append(prewhiten(series, 1 / period_days if series.cell is None else math.nan))
    return kept[0]


@once_per_curve
def _kept(curve: LightCurve) -> list[Modes]:
    """Later measurements ask with a finer period, which would find the same modes."""
    return []


def prewhiten(series: Series, first: float = math.nan) -> Modes:
    """A sparse series gives up one peak a round, from the frequency `first` if that is known."""
    start, span, is_sparse = float(series.time.mean()), series.span_days, series.cell is None
    if not span:
        raise SkipCurve("all its points have one time")
    days, weights, flux = series.time - start, np.ones(len(series)), _on_one_scale(series)
    if series.error is not None:
        weights = 1 / (series.error**2 + median(series.error) ** 2)
        weights /= weights.mean()
    step = 1 / (OVERSAMPLING * span)
    rate = math.inf if is_sparse else 1 / series.step_days
    fastest = FASTEST_SPARSE_PER_DAY if is_sparse else rate * (0.92 if _is_uneven(series) else 0.5)
    count = min(int(fastest / step), MOST_FREQUENCIES)
    needed = max(math.sqrt(4 / math.pi * math.log(count / 2 / FALSE_ALARM)), LEAST_SNR)
    most = min(MOST_SPARSE_MODES if is_sparse else MOST_MODES, len(series) // 8)
    fit = _Fit(days, flux, weights).refitted(np.array([first] if first > 0 else []), 2)
    tried, failures = [0], 0
    for _ in range(2 * most):
        spectrum = _amplitudes(fit, step, count)
        places, noise = _noise_levels(spectrum, step)
        if (room := most - len(fit.frequency)) <= 0:
            break
        levels = np.interp(np.arange(count), places, noise).astype(np.float32)
        clear = np.where(spectrum > TRIAL_SHARE * needed * levels, spectrum, np.float32(0))
        # A mode above the Nyquist frequency must be clearly higher than its mirror.
        above = slice(int(min(rate / 2 / step, count)), None)
        clear[above] = np.maximum(clear[above] - 2 * levels[above], 0)
        # Nothing closer to a known mode, or to zero, than this can be told from it.
        for place in np.append(fit.frequency / step, tried).astype(int):
            clear[max(place - OVERSAMPLING + 1, 0) : place + OVERSAMPLING + 1] = 0
        if not clear.any():
            break
        peaks = separated_peaks(
            clear, 1 if is_sparse else min(PEAKS_A_ROUND, room), 1.0 * OVERSAMPLING
        )
        peaks = peaks[clear[peaks] > 0]
        mirrored = np.abs(np.add.outer(peaks, peaks) * step - rate) < MULTIPLET_PER_DAY
        peaks = peaks[~np.tril(mirrored, -1).any(axis=1)]
        if is_sparse and len(fit.frequency):
            peaks = _rather_a_combination(clear, peaks, fit.frequency / step)
        before = len(fit.frequency)
        fit = fit.refitted(np.append(fit.frequency, peaks * step), 2)
        tried += peaks.tolist()
        if (failures := failures + (len(fit.frequency) <= before)) > 2:
            break
    for attempt in range(PRUNINGS):
        level = np.interp(fit.frequency / step, places, noise)
        errors = fit.unit_errors * level / MEAN_PER_SIGMA * math.sqrt(len(series) / 2)
        kept = fit.amplitude > needed * level
        # Of two modes that are too close to tell apart, the weaker goes.
        unsure = np.flatnonzero(kept & (fit.amplitude < LEAST_SNR * errors[1]))
        apart = np.abs(np.subtract.outer(fit.frequency[unsure], fit.frequency)) * span
        kept[unsure] = ~((apart < 1.2) & (fit.amplitude > fit.amplitude[unsure, None])).any(axis=1)
        if (kept.all() and attempt) or attempt == PRUNINGS - 1:
            break
        fit = fit.refitted(fit.frequency[kept], 2)
        places, noise = _noise_levels(_amplitudes(fit, step, count), step)
    order = np.argsort(-fit.amplitude, kind="stable")
    columns = fit.frequency[order], fit.amplitude[order], np.angle(fit.terms[order]) % math.tau
    snr = (fit.amplitude / level)[order]
    return Modes(series, start, *columns, errors[:, order], snr, fit.residuals)


def without_other_modes(curve: LightCurve, period_days: float) -> LightCurve:
    """The curve less all modes but that of this period and its harmonics."""
    modes = modes_of(curve, period_days)
    cycles, span = modes.frequency * period_days, modes.series.span_days
    if len(cycles) and abs((own := cycles[np.abs(cycles - 1).argmin()]) - 1) < period_days / span:
        cycles = cycles / own
    apart = np.abs(cycles - np.maximum(np.rint(cycles), 1)) * span / period_days > 0.5
    return _less(curve, modes, apart)


def without_modes(curve: LightCurve) -> LightCurve:
    modes = modes_of(curve, math.nan)
    return _less(curve, modes, modes.frequency > 0)


def _less(curve: LightCurve, modes: Modes, chosen: Array) -> LightCurve:
    inside = (curve.time > modes.series.time[0] - 1) & (curve.time < modes.series.time[-1] + 1)
    model = np.zeros(len(curve))
    model[inside] = modes.at(curve.time[inside], chosen)
    return curve.with_relative_flux(curve.relative_flux - model)


def _is_uneven(series: Series) -> bool:
    """Whether barycentric corrections move the times enough to break the mirror (Murphy 2013)."""
    if series.cell is None or series.step_days < SLOW_CADENCE_DAYS:
        return False
    strays = (series.time - series.time[0]) / series.step_days - (series.cell - series.cell[0])
    return bool(0.02 < strays.std() < 0.15)


def _on_one_scale(series: Series) -> Array:
    """Each band about its mean, with the scatter of the best-observed one."""
    flux = series.value.copy()
    for own in series.levels > 0:
        flux[own] -= flux[own].mean()
        if own.sum() > 5 and flux[own].any():
            flux[own] *= series.value[series.band == series.band.min()].std() / flux[own].std()
    return flux


def _amplitudes(fit: _Fit, step: float, count: int) -> Array:
    strengths = fit.residuals * fit.weights * (2 / len(fit.days))
    return np.sqrt(power_spectrum(fit.days, strengths, step, count)) + np.float32(1e-14)


def _noise_levels(spectrum: Array, step: float) -> tuple[Array, Array]:
    """Places in the spectrum, and its mean height near each. Windows narrow where noise is red."""
    least, places = NOISE_RESOLUTIONS * OVERSAMPLING, [0.0]
    widest = max(NOISE_REACH_PER_DAY / step, 2 * least)
    while places[-1] < len(spectrum) - 1:
        places.append(places[-1] + min(max(0.15 * places[-1], least / 8), widest / 2))
    centres = np.minimum(places, len(spectrum) - 1).astype(int)
    reach = np.minimum(np.clip(0.4 * centres, least, widest), centres + least / 4).astype(int)
    starts, stops = np.maximum(centres - reach, 0), np.minimum(centres + reach + 1, len(spectrum))
    return centres, MEAN_PER_MEDIAN * window_medians(spectrum, starts, stops, 300)


def _rather_a_combination(spectrum: Array, peaks: Array, known: Array) -> Array:
    sums = np.add.outer(known[:2], np.append(known, -known)).ravel()
    places = np.rint(np.abs(sums)).astype(int)
    places = places[places < len(spectrum)]
    if len(places) and spectrum[places].max() * ALIAS_LEAD > spectrum[peaks].max():
        return places[[spectrum[places].argmax()]]
    return peaks


class _Fit:
    """A level and some sinusoids. A term's real part goes with the sine."""

    def __init__(self, days: Array, flux: Array, weights: Array) -> None:
        self.days, self.flux, self.weights = days, flux, weights
        self.frequency, self.terms = np.empty(0), np.empty(0, complex)
        self.residuals, self.level, self.unit_errors = flux, 0.0, np.empty((3, 0))

    @property
    def amplitude(self) -> Array:
        return np.abs(self.terms)

    def refitted(self, frequency: Array, steps: int) -> _Fit:
        """Gauss-Newton steps from these frequencies. Of two that merge, the later is dropped."""
        span = self.days[-1] - self.days[0]
        known = dict(zip(self.frequency.tolist(), self.terms.tolist(), strict=True))
        terms = np.array([known.get(f) or self._alone(f) for f in frequency.tolist()], complex)
        for _ in range(steps):
            close = np.abs(np.subtract.outer(frequency, frequency)) * span < CLOSEST
            kept = ~np.tril(close, -1).any(axis=1) & (frequency * span > 0.4)
            frequency, terms, count = frequency[kept], terms[kept], int(kept.sum())
            normal, force = self._equations(frequency, terms)
            inverse = np.linalg.inv(normal + 1e-5 * len(self.days) * np.eye(len(normal)))
            change = inverse @ force
            self.level += change[-1]
            turn = change[2 * count : -1] / (np.abs(terms) + 1e-30) / (2 * np.pi * span)
            frequency = frequency + np.clip(turn, -0.3 / span, 0.3 / span)
            terms = terms + change[:count] + 1j * change[count : 2 * count]
        self.frequency, self.terms = frequency, terms
        self.residuals = self.flux - self.level
        for own, term in zip(frequency.tolist(), terms.tolist(), strict=True):
            cosine, sine = phasors(self.days, own)
            self.residuals -= term.real * sine + term.imag * cosine
        sines, cosines, turns = np.sqrt(np.abs(np.diag(inverse)[:-1])).reshape(3, -1)
        size, amplitude = np.hypot(sines, cosines) / math.sqrt(2), self.amplitude + 1e-30
        self.unit_errors = np.array(
            [turns / amplitude / (2 * np.pi * span), size, size / amplitude]
        )
        return self

    def _alone(self, frequency: float) -> complex:
        cosine, sine = phasors(self.days, frequency)
        pulls = self.residuals * self.weights * (2 / len(self.days))
        return complex(pulls @ sine, pulls @ cosine)

    def _equations(self, frequency: Array, terms: Array) -> tuple[Array, Array]:
        """The normal equations for the changes, from single precision rows."""
        count, span = len(frequency), self.days[-1] - self.days[0]
        normal, force = np.zeros((3 * count + 1,) * 2), np.zeros(3 * count + 1)
        along = (terms / (np.abs(terms) + 1e-30)).astype(np.complex64)[:, None]
        for start in range(0, len(self.days), POINTS_AT_ONCE):
            some = slice(start, start + POINTS_AT_ONCE)
            days = self.days[some]
            rows = np.ones((3 * count + 1, len(days)), np.float32)
            sines, cosines = rows[:count], rows[count : 2 * count]
            for number, own in enumerate(frequency.tolist()):
                cosines[number], sines[number] = phasors(days, own)
            sizes = np.append(terms.real, terms.imag).astype(np.float32)
            left = self.flux[some] - self.level - sizes @ rows[: 2 * count]
            turning = along.real * cosines - along.imag * sines
            np.multiply(turning, (days / span).astype(np.float32), out=rows[2 * count : -1])
            roots = np.sqrt(self.weights[some]).astype(np.float32)
            rows *= roots
            normal += rows @ rows.T
            force += rows @ (left * roots).astype(np.float32)
        return normal, force
