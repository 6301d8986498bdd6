"""Fits one or two eclipses, and their ephemeris, over all of a star's visits."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.fold import fold
from lcplug_core.numerics.robust import median, robust_sigma
from lcplug_measure import eclipse_model as shape
from lcplug_measure.cycle_count import count_cycles
from lcplug_measure.eclipse_model import DEPTH, EPOCH, LOG_DAYS, PERIOD, PHASE
from lcplug_measure.fitting import Prior, Shifts, Solution, least_squares
from lcplug_measure.masks import plain_dips
from lcplug_measure.noise import Noise, WithFreeTerms
from lcplug_measure.series import Series, series_of

CELLS_PER_BOX = 10
# A fit starts from the best of these: durations in widths of the box, and ratios of the radii.
FIRST_SHAPES = ((0.9, -2), (1.2, -2), (1.6, -2), (1.4, 0.5), (1.9, 0.5), (2.6, 0.5))
# The centres and sigmas of the ratio of the radii, the impact parameter and the limb darkening.
BINARY_SHAPE = Prior(np.array([0.3, -0.7, 0.3]), np.array([1.5, 1.5, 0.4]))
PLANET_SHAPE = Prior(np.array([-2.5, -0.3, 0.35]), np.array([0.8, 1.1, 0.3]))
# The sigmas that a second eclipse needs, half an orbit away and anywhere else.
OPPOSITE_SIGMAS, ECCENTRIC_SIGMAS = 4.0, 6.5
# The stretches whose medians are the baseline: in orbits, and at most in days.
TRENDS = ((1.0, 4.0), (0.4, 0.7))
ECLIPSED_SHARE = 0.2
MOST_BINS = 20_000
# The period that stands in for none, in spans of the curve.
NEVER = 1e3


class Start(NamedTuple):
    """A box-shaped dip, from which a fit sets out. A single one has no period."""

    period_days: float
    epoch: float
    width_days: float


@dataclass(frozen=True, eq=False)
class Orbit:
    """`spread_days` is the period's uncertainty from the cycle count."""

    series: Series
    solution: Solution
    noise: WithFreeTerms
    is_binary: bool
    spread_days: float = 0.0

    @property
    def values(self) -> Array:
        return self.solution.values

    @property
    def duration_days(self) -> float:
        return shape.duration_of(self.values[LOG_DAYS])

    @property
    def has_secondary(self) -> bool:
        return len(self.values) > PHASE

    def turns(self, phase: float = 0.0) -> Array:
        """For each point, the number of the nearest eclipse at this phase."""
        return np.rint((self.series.time - self.values[EPOCH]) / self.values[PERIOD] - phase)

    @cached_property
    def depths(self) -> Shifts:
        return Shifts.of(self.solution, DEPTH, self.turns())

    @cached_property
    def timing_excess(self) -> float:
        return Shifts.of(self.solution, EPOCH, self.turns()).excess(2)

    @property
    def period_error_days(self) -> float:
        return math.hypot(self.solution.errors[PERIOD] * self.timing_excess, self.spread_days)

    def odd_even(self, parameter: int = DEPTH) -> tuple[float, float]:
        """How far alternate eclipses differ in a parameter: in sigmas, and in itself."""
        shifts = Shifts.of(self.solution, parameter, self.turns())
        odd, weights = shifts.group % 2 == 1, shifts.error**-2
        if odd.all() or not odd.any():
            return math.nan, math.nan
        sides = odd.astype(int)
        sureness = np.bincount(sides, weights)
        means = np.bincount(sides, weights * shifts.shift) / sureness
        excess = shifts._replace(shift=shifts.shift - means[sides]).excess(2)
        apart = abs(means[0] - means[1])
        return apart / math.sqrt((1 / sureness).sum()) / excess, apart

    @property
    def flatness(self) -> float:
        """The eclipse's mean depth over its greatest: a half for a V, and one for a box."""
        times = self.values[EPOCH] + np.linspace(-0.5, 0.5, 41) * self.duration_days
        return float(-shape.flux_of(self.values[:PHASE], times, 0.0).mean() / self.values[DEPTH])

    def level_at(self, phase: float) -> float:
        """The flux that the star would have at this phase, were there no eclipse."""
        amounts = self.noise.amounts(self.series.value - self.solution.model)
        tides = amounts[len(self.series.levels) :]
        return float(
            1 + amounts[0] + (tides @ _tides(np.array([phase]))[:, 0] if len(tides) else 0)
        )

    def copy_at(self, phase: float) -> tuple[float, float]:
        """The depth and uncertainty of a dip with the first eclipse's shape, at another phase."""
        time = self.series.time - phase * self.values[PERIOD]
        dip = shape.flux_of(self.values[:PHASE], time, self.series.step_days) / self.values[DEPTH]
        if not (sureness := dip @ self.noise.weigh(dip)) > 0:
            return math.nan, math.nan
        return float(dip @ self.solution.pulls / sureness), float(sureness**-0.5)


def deepest_in_fold(series: Series, period_days: float) -> Start:
    """The box that holds most of the light lost at a known period."""
    middle = float(series.time.mean())
    bins = int(min(max(period_days / (series.step_days or period_days / 400), 60), MOST_BINS))
    trends: list[Array | float] = [median(series.value)]
    if series.cell is not None:
        # The longer spares a long eclipse, and the shorter follows spots that turn with the orbit.
        trends = [series.trend(min(share * period_days, days)) for share, days in TRENDS]
        if period_days < series.span_days / 3:
            trends.append(trends[0] + _smooth_wave(series, series.value - trends[0], period_days))
    found = []
    for losses in (trend - series.value for trend in trends):
        losses /= robust_sigma(losses) or 1.0
        folded = fold(series.time - middle, losses, period_days, bins)
        sums, counts = (np.cumsum(np.r_[0, values, values]) for values in folded)
        for width in np.unique(np.geomspace(1, bins / 6, 12).astype(int)).tolist():
            lost, inside = ((a[width:] - a[:-width])[:bins] for a in (sums, counts))
            scores = lost / np.sqrt(inside + 1)
            found.append((scores.max(), int(scores.argmax()) + width / 2, width))
    _, centre, width = max(found)
    return Start(period_days, middle + centre / bins * period_days, width / bins * period_days)


def _smooth_wave(series: Series, values: Array, period_days: float) -> Array:
    """What tides and spots that turn with the orbit give, fitted without the deepest points."""
    terms = np.vstack([np.ones(len(series)), _tides((series.time - series.time[0]) / period_days)])
    kept = np.ones(len(series), bool)
    for _ in range(3):
        wave = np.linalg.lstsq(terms[:, kept].T, values[kept])[0] @ terms
        kept = values - wave >= np.quantile(values - wave, ECLIPSED_SHARE)
    return wave


def fit_orbit(curve: LightCurve, start: Start, is_binary: bool, least_filled: float) -> Orbit:
    """`start` holds for `Series.fullest(least_filled)`, and is carried from there to the rest."""
    series = series_of(curve, start.width_days / CELLS_PER_BOX)
    is_single = math.isnan(start.period_days)
    near = series.fullest(least_filled)
    period = NEVER * series.span_days if is_single else start.period_days
    belief = BINARY_SHAPE if is_binary else PLANET_SHAPE
    since = (near.time - start.epoch + period / 2) % period - period / 2
    inside = (np.abs(since) < 1.2 * start.width_days + near.step_days) | plain_dips(near)
    noise = near.noise_between(inside, near.value)
    trials = [
        np.array([start.epoch, period, 1.0, math.log(days * start.width_days), ratio, -0.5, 0.3])
        for days, ratio in FIRST_SHAPES
    ]
    dips = np.array([shape.flux_of(trial, near.time, near.step_days) for trial in trials])
    weighed = WithFreeTerms(noise, near.levels).weigh(dips)
    matches, powers = weighed @ near.value, np.abs((weighed * dips).sum(axis=1)) + 1e-300
    values = trials[best := int((matches / np.sqrt(powers)).argmax())]
    values[DEPTH] = max(matches[best] / powers[best], 1e-6)
    tidal = is_binary and not is_single and period < near.span_days / 3
    fit = partial(_fitted, belief=belief, tidal=tidal, is_single=is_single)
    orbit = fit(near, values, rounds=8, noise=noise if near.cell is not None else None)
    if not is_single and len(near) < len(series):
        orbit = _over_all_visits(fit(near, orbit.values), series)
        spread = orbit.spread_days
        orbit = replace(fit(series, orbit.values, rounds=4), spread_days=spread)
    if not is_single and (second := _second_eclipse(orbit)) is not None:
        values = np.append(orbit.values, second)
        orbit = replace(fit(orbit.series, values, rounds=6), spread_days=orbit.spread_days)
    final = fit(orbit.series, _centred(orbit), is_last=True)
    return replace(final, spread_days=orbit.spread_days)


def _tides(phase: Array) -> Array:
    wave = np.exp(2j * np.pi * phase)
    return np.array([wave.real, wave.imag, (wave * wave).real, (wave * wave).imag])


def _fitted(
    series: Series,
    values: Array,
    belief: Prior,
    tidal: bool,
    is_single: bool,
    rounds: int = 12,
    is_last: bool = False,
    noise: Noise | None = None,
) -> Orbit:
    terms = series.levels
    if tidal:
        terms = np.vstack([terms, _tides((series.time - values[EPOCH]) / values[PERIOD])])
    residuals = series.value - shape.flux_of(values, series.time, series.step_days)
    residuals -= np.linalg.lstsq(terms @ terms.T, terms @ residuals)[0] @ terms
    if is_last:
        tame = series.tame(residuals)
        series, residuals, terms = series.select(tame), residuals[tame], terms[:, tame]
    free = WithFreeTerms(noise or series.noise(residuals, len(values) + len(terms)), terms)
    days = shape.duration_of(values[LOG_DAYS])
    leeway = 1e-9 if is_single else days * values[PERIOD] / series.span_days
    centre = np.concatenate([values[: LOG_DAYS + 1], belief.centre])
    sigma = np.concatenate([[days, leeway, np.inf, 1.0], belief.sigma])
    if len(values) > PHASE:
        centre = np.append(centre, [values[PHASE], 0, values[LOG_DAYS], 0.2])
        sigma = np.append(sigma, [days / values[PERIOD], np.inf, 0.4, 0.4])
    model, slopes = (
        partial(function, time=series.time, exposure=series.step_days)
        for function in (shape.flux_of, shape.slopes_of)
    )
    solution = least_squares(
        model, slopes, values, series.value, free, Prior(centre, sigma), rounds
    )
    return Orbit(series, solution, free, belief is BINARY_SHAPE)


def _centred(orbit: Orbit) -> Array:
    """The parameters, with the epoch moved to the eclipse where it is best known."""
    values, covariance = orbit.values.copy(), orbit.solution.covariance
    turns = orbit.turns()[[0, -1]]
    best = np.clip(round(-covariance[EPOCH, PERIOD] / covariance[PERIOD, PERIOD]), *turns)
    values[EPOCH] += best * values[PERIOD]
    return values


def _over_all_visits(orbit: Orbit, series: Series) -> Orbit:
    values = _centred(orbit)
    noise: Noise = WithFreeTerms(series.noise_like(orbit.noise.noise), series.levels)

    def profile(phase: Array) -> Array:
        return shape.flux_of(values, values[EPOCH] + phase * values[PERIOD], series.step_days)

    # A faint signal may have settled a whole duration from its true course.
    slip = orbit.duration_days * values[PERIOD] / orbit.series.span_days
    count = count_cycles(
        *(series.time - values[EPOCH], series.value, noise, profile, values[PERIOD]),
        *(
            5 * orbit.period_error_days + slip,
            orbit.duration_days / values[PERIOD],
            orbit.timing_excess,
        ),
    )
    values[PERIOD] = count.period_days
    solution = orbit.solution._replace(values=values)
    return replace(orbit, solution=solution, spread_days=count.spread_days)


def _second_eclipse(orbit: Orbit) -> Array | None:
    """The parameters to start a second eclipse from, if the residuals show one."""
    values, series = orbit.values, orbit.series
    width = orbit.duration_days / values[PERIOD]
    bins = int(min(max(8 / width, 32), MOST_BINS))
    sums, counts = fold(series.time - values[EPOCH], -orbit.solution.pulls, values[PERIOD], bins)
    box = np.ones(5)
    scores = np.convolve(sums, box, "same") / np.sqrt(np.convolve(counts, box, "same") + 1)
    phases = (np.arange(bins) + 0.5) / bins
    scores[np.abs(phases - 0.5) > max(0.5 - 1.2 * width, 0.1)] = -np.inf
    found = []
    for phase, needed in ((0.5, OPPOSITE_SIGMAS), (phases[scores.argmax()], ECCENTRIC_SIGMAS)):
        depth, error = orbit.copy_at(phase)
        if depth > needed * error and _recurs(orbit, phase):
            found.append((depth / error - needed, phase, depth))
    if not found:
        return None
    _, phase, depth = max(found)
    return np.array([phase, depth, values[LOG_DAYS], 0.2])


def _recurs(orbit: Orbit, phase: float) -> bool:
    """Whether the orbits agree on a dip at this phase, as they would not on a spot or a glitch."""
    time = orbit.series.time - phase * orbit.values[PERIOD]
    dip = shape.flux_of(orbit.values[:PHASE], time, orbit.series.step_days)
    own = orbit.solution._replace(jacobian=dip[None], weighed=orbit.noise.weigh(dip)[None])
    shifts = Shifts.of(own, 0, orbit.turns(phase))
    weights = shifts.error**-2
    mean = weights @ shifts.shift / weights.sum()
    excess = shifts._replace(shift=shifts.shift - mean).excess()
    return bool(mean * math.sqrt(weights.sum()) > 3 * excess)
