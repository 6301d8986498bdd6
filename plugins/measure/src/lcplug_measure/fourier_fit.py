"""A Fourier series with a free period, fitted to all of a star's bands and visits."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.sinusoids import phasors
from lcplug_measure.cycle_count import IN_DOUBT, count_cycles
from lcplug_measure.fitting import Prior, Shifts, Solution, least_squares
from lcplug_measure.noise import Noise, WhiteNoise, WithFreeTerms
from lcplug_measure.series import Series

PARTS = 12
MORE_HARMONICS = 4
GAIN_SPREAD = 0.6
PHASES = np.arange(1024) / 1024
# Sparse curves are scanned as far as the aliases of their seasons.
SEASONAL_PER_DAY = 2.5 / 365.25
# A star whose phase strays by more than this many cycles has no ephemeris worth the name.
WANDERING_CYCLES = 0.08
NO_CLOCK = "the star does not keep phase, so its period and epoch are of its longest visit"


@dataclass(frozen=True, eq=False)
class Cycle:
    """The parameters are the frequency, each harmonic's two terms, and the other bands' gains.

    Phase zero is at `start`. `spread_days` is the period's uncertainty from the cycle count.
    """

    series: Series
    start: float
    order: int
    solution: Solution
    noise: WithFreeTerms
    spread_days: float = 0.0
    note: str = ""

    @property
    def period_days(self) -> float:
        return 1 / float(self.solution.values[0])

    @property
    def terms(self) -> Array:
        """Harmonic k is the real part of `term * exp(2j * pi * k * phase)`."""
        return np.ascontiguousarray(self.solution.values[1 : 1 + 2 * self.order]).view(complex)

    def waves(self, phase: Array | float, derivative: int = 0) -> Array:
        """The gradient of the shape, or of a derivative, by its terms: a row for each phase."""
        turns = 2j * np.pi * np.arange(1, self.order + 1)
        return (turns**derivative * np.exp(np.multiply.outer(phase, turns))).conj().view(float)

    def shape(self, phase: Array | float, derivative: int = 0) -> Array:
        return self.waves(phase, derivative) @ self.terms.view(float)

    def error(self, by_terms: Array, by_frequency: float = 0.0) -> float:
        gradient = np.zeros(len(self.solution.values))
        gradient[0], gradient[1 : 1 + len(by_terms)] = by_frequency, by_terms
        return self.solution.error(gradient)

    def extreme(self, sign: int, allowed: Array | bool = True) -> float:
        """The phase of the shape's greatest value, or for a `sign` of -1, its least."""
        phase = float(PHASES[np.where(allowed, sign * self.shape(PHASES), -np.inf).argmax()])
        step = float(self.shape(phase, 1) / (self.shape(phase, 2) or math.inf))
        return phase - step * (abs(step) < PHASES[1])

    def time_of(self, phase: float) -> tuple[float, float]:
        """The time of the extreme at this phase that is best known, and its uncertainty."""
        by_terms = -self.waves(phase, 1) / (self.shape(phase, 2) or 1e-30)
        covariance, period = self.solution.covariance, self.period_days
        best = covariance[0, 1 : 1 + len(by_terms)] @ by_terms / covariance[0, 0] / period
        days = (round(best - phase) + phase) * period
        days = days if abs(days) < self.series.span_days / 2 else phase * period
        return self.start + days, self.error(by_terms, -days) * period * self.timing.excess(2)

    def shifts(self, column: Array, group: Array) -> Shifts:
        own = self.solution._replace(jacobian=column[None], weighed=self.noise.weigh(column)[None])
        return Shifts.of(own, 0, group)

    @cached_property
    def parts(self) -> Array:
        """Stretches of time with like numbers of points, each of whole cycles."""
        cycles = np.floor((self.series.time - self.series.time[0]) / self.period_days)
        return np.searchsorted(cycles, cycles) * PARTS // len(cycles)

    @cached_property
    def slope(self) -> Array:
        """The change of the model with its phase."""
        days = self.series.time - self.start
        return np.divide(self.solution.jacobian[0], days, out=np.zeros(len(days)), where=days != 0)

    @cached_property
    def timing(self) -> Shifts:
        return self.shifts(self.slope, self.parts)

    @cached_property
    def unsteadiness(self) -> float:
        """The factor by which the amplitude changes more than the noise explains."""
        return self.shifts(self.solution.model, self.parts).excess()

    @property
    def period_error_days(self) -> float:
        formal = self.solution.errors[0] * self.period_days**2 * self.timing.excess(2)
        return math.hypot(formal, self.spread_days)

    @property
    def wanders(self) -> bool:
        weights = self.timing.error**-2
        straying = math.sqrt(weights @ self.timing.shift**2 / weights.sum()) if len(weights) else 0
        return self.timing.excess(2) > 1.5 and straying > WANDERING_CYCLES


def fit_cycle(series: Series, period_days: float, most_order: int) -> Cycle:
    """From a period that was found in the longest visit, or in all of a sparse curve."""
    visit = series.fullest(1.0)
    cycle = _fitted(visit, float(visit.time.mean()), period_days, most_order)
    if series.cell is not None and len(visit) == len(series):
        return cycle
    reach = SEASONAL_PER_DAY * cycle.period_days**2 if series.cell is None else 0.0
    noise = cycle.noise
    days = series.time - cycle.start
    if series.cell is not None:
        if cycle.wanders:
            return replace(cycle, note=NO_CLOCK)
        # The other visits may be out of phase as yet, so the noise is that of this one.
        noise = WithFreeTerms(series.noise_like(noise.noise), series.levels)
    count = count_cycles(
        *(days, series.value, noise, cycle.shape, cycle.period_days),
        *(max(reach, 5 * cycle.period_error_days), 0.25, cycle.timing.excess(2)),
    )
    moved = abs(1 / count.period_days - 1 / cycle.period_days) * series.span_days > 0.5
    if series.cell is not None or (moved and not count.spread_days):
        whole = _fitted(series, float(series.time.mean()), count.period_days, most_order)
        if series.cell is not None and whole.wanders:
            return replace(cycle, note=NO_CLOCK)
        cycle = whole if series.cell is not None or _fits_better(whole, cycle) else cycle
    return replace(cycle, spread_days=count.spread_days, note=IN_DOUBT * bool(count.spread_days))


def _fits_better(one: Cycle, other: Cycle) -> bool:
    left = one.series.value - one.solution.model
    return bool(left @ other.noise.weigh(left) < other.solution.misfit)


def _harmonics(days: Array, frequency: float, order: int, exposure: float) -> Array:
    """Rows of each harmonic's cosine, and of minus its sine, as an exposure smears them."""
    cosine, sine = phasors(days, frequency)
    rows, turn = np.empty((order, 2, len(days))), cosine.astype(float) - 1j * sine
    wave = turn
    for row, kept in zip(
        rows, np.sinc(np.arange(1, order + 1) * frequency * exposure), strict=True
    ):
        row[0], row[1], wave = kept * wave.real, kept * wave.imag, wave * turn
    return rows.reshape(2 * order, -1)


def _first_terms(series: Series, days: Array, frequency: float, most: int, weights: Array) -> Array:
    """The terms of a plain fit, to the harmonic that the Bayesian criterion asks for."""
    levels = series.levels
    most = max(min(most, (len(series) - len(levels)) // 7), 1)
    rows = np.vstack([levels, _harmonics(days, frequency, most, series.step_days)]) * np.sqrt(
        weights
    )
    normal, data = rows @ rows.T, series.value * np.sqrt(weights)
    orders = np.append(np.zeros(len(levels)), np.repeat(np.arange(1, most + 1), 2))
    normal += np.diag(weights.sum() * (1e-9 + 1e-5 * orders**2))
    lower = np.linalg.cholesky(normal)
    gains = np.linalg.solve(lower, rows @ data)
    left = np.maximum(data @ data - np.cumsum(gains**2), 1e-12 * data @ data)[len(levels) + 1 :: 2]
    criterion = len(data) * np.log(left) + 2 * math.log(len(data)) * np.arange(most)
    size = len(levels) + 2 * min(int(criterion.argmin()) + 1, most)
    return np.linalg.solve(lower[:size, :size].T, gains[:size])[len(levels) :]


def _expected_sizes(terms: Array, scatter: float, most: int) -> Array:
    """A prior for each harmonic, and for a few more that fall off as these do.

    Those are too weak to measure, but leaving them out would make the extremes seem too sure.
    """
    sizes, known = np.abs(terms.view(complex)), len(terms) // 2
    steps = known - 1 - int(sizes.argmax())
    decay = min((sizes[-1] / (sizes.max() + 1e-30)) ** (1 / steps), 0.8) if steps else 0.0
    more = np.arange(1, min(MORE_HARMONICS, most - known) + 1) if decay > 0.01 else np.empty(0)
    return np.append(4 * scatter / np.arange(1, known + 1), sizes[-1] * decay**more) + 1e-12


def _fitted(series: Series, start: float, period_days: float, most_order: int) -> Cycle:
    frequency = 1 / period_days
    weights = np.ones(len(series))
    if series.cell is None:
        weights = np.abs(series.noise(series.value).weigh(weights))
    values = np.array([frequency, *np.ones(int(series.band.max()))])
    for last in (False, True):
        days, gains = series.time - start, values[len(values) - int(series.band.max()) :]
        gain = np.append(1, gains)[series.band]
        even = replace(series, value=series.value / gain)
        terms = _first_terms(even, days, values[0], most_order, weights * gain**2)
        sizes = _expected_sizes(terms, series.value.std(), most_order if last else 0)
        terms = np.pad(terms, (0, 2 * len(sizes) - len(terms)))
        values, order = np.concatenate([values[:1], terms, gains]), len(terms) // 2
        residuals = series.value - gain * (
            terms @ _harmonics(days, values[0], order, series.step_days)
        )
        residuals -= np.linalg.lstsq(series.levels.T, residuals)[0] @ series.levels
        if last:
            tame = series.tame(residuals)
            series, residuals = series.select(tame), residuals[tame]
        is_rough = series.cell is not None and not last
        noise = (
            WhiteNoise(1 / (residuals.var() + 1e-18))
            if is_rough
            else series.noise(residuals, len(values) + 1)
        )
        free = WithFreeTerms(noise, series.levels)
        solution = _solved(series, start, values, sizes, free)
        values = solution.values
        if series.cell is None:
            weights = np.abs(free.noise.weigh(np.ones(len(series))))
    return Cycle(series, start, order, solution, free)


def _solved(series: Series, start: float, first: Array, sizes: Array, noise: Noise) -> Solution:
    order = len(sizes)
    days, turns = series.time - start, 2j * np.pi * np.arange(1, order + 1)
    others = series.band == np.arange(1, len(first) - 2 * order)[:, None]

    def parts(values: Array) -> tuple[Array, Array, Array]:
        gain = np.append(1, values[1 + 2 * order :])[series.band]
        return (
            values[1 : 1 + 2 * order].copy(),
            _harmonics(days, values[0], order, series.step_days),
            gain,
        )

    def model(values: Array) -> Array:
        terms, waves, gain = parts(values)
        return gain * (terms @ waves)

    def jacobian(values: Array) -> Array:
        terms, waves, gain = parts(values)
        slope = (terms.view(complex) * turns).view(float) @ waves
        return np.vstack([days * gain * slope, gain * waves, others * (terms @ waves)])

    sigma = np.r_[1 / series.span_days, np.repeat(sizes, 2), np.full(len(others), GAIN_SPREAD)]
    centre = np.concatenate([first[:1], np.zeros(2 * order), np.ones(len(others))])
    return least_squares(model, jacobian, first, series.value, noise, Prior(centre, sigma), 5)
