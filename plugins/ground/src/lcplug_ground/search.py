"""The period search: peaks of a coarse spectrum, then exact fits to choose among them."""

import math
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.nonuniform import power_spectrum
from lcplug_ground.fits import HIGHEST_ORDER, Fit, climb, log_odds
from lcplug_ground.fourier import window
from lcplug_ground.points import Points
from lcplug_ground.spectrum import add_harmonics, highest_peaks

FASTEST_PER_DAY = 72.0
OVERSAMPLING = 3
# For sums of 2, 4, 8 and 16 harmonics: how far the highest may reach, in cycles a day.
HARMONIC_REACH_PER_DAY = (48.0, 48.0, 30.0, 16.0)
PEAKS = 16
HARMONIC_PEAKS = 10
FINALISTS = 8
# A long series would trace any curve that holds only a few of its cycles.
ORDERS_PER_CYCLE = 0.3
MULTIPLES = np.array([1, 2, 3, 1 / 2, 1 / 3])
YEAR_DAYS = 365.25
SIDEREAL_PER_DAY = 1 + 1 / YEAR_DAYS
# Slow changes of any kind, the star's or the telescope's, echo this near to whole cycles a day.
ECHO_PER_DAY = 0.012
# Log odds against such an echo, and against a frequency at which every point has one phase.
ECHO_COST = 4.0
WINDOW_COST = 5.0


@dataclass(frozen=True, eq=False)
class Candidates:
    """Trial frequencies, best first. `odds` are log odds against a constant star."""

    frequency: Array
    order: Array
    odds: Array

    def fit(self, points: Points, rank: int = 0) -> Fit:
        return Fit.of(points, points.tamed_mag, self.frequency[rank], self.order[rank])


@dataclass(frozen=True, eq=False)
class Spectrum:
    """`power[n]` is about the share of the variance that a sinusoid at `n * step` explains."""

    power: Array
    step: float

    @classmethod
    def of(cls, points: Points, values: Array, fastest_per_day: float) -> Spectrum:
        step, values = 1 / (OVERSAMPLING * points.span_days), points.centred(values)
        scale = math.sqrt(2 / (points.mean(values**2) or 1)) / points.independent
        count = int(fastest_per_day / step) + 3 * OVERSAMPLING
        return cls(power_spectrum(points.time, points.weight * values * scale, step, count), step)

    def between(self, low: float, high: float) -> Array:
        """The power in a range of frequencies: at least one value, the nearest."""
        first = min(max(round(low / self.step), 0), len(self.power) - 1)
        return self.power[first : max(round(high / self.step), first) + 1]

    def peaks(self, count: int) -> Array:
        """Frequencies of the highest peaks, then one cycle in the span: a drift has no peak."""
        return np.append(highest_peaks(self.power, 2, count), OVERSAMPLING) * self.step

    def harmonic_peaks(self, reaches_per_day: tuple[float, ...], count: int) -> list[Array]:
        """The same for sums of 2, 4, 8... harmonics, whose highest stays within each reach."""
        summed, found = self.between(0, reaches_per_day[0]).copy(), []
        for doublings, reach in enumerate(reaches_per_day, 1):
            summed, harmonics = summed[: int(reach / self.step)], 2**doublings
            add_harmonics(self.power, summed, doublings)
            tops = highest_peaks(summed, harmonics * OVERSAMPLING, count)
            found.append(tops * self.step / harmonics)
        return found


def search(points: Points, spectrum: Spectrum, sums: bool) -> tuple[Points, Candidates]:
    """The best frequencies, and the points as weighted for the final choice among them."""
    mag = points.offsets
    first = _refined(points, mag, *_promising(spectrum, sums))
    # A first fit shows the outliers, the bands' true levels and how much a visit's points share.
    leader = first.fit(points)
    points = points.judged_by(leader.model)
    frequency, order = _relatives(
        leader.frequency * leader.repeats, -(-first.order[0] // leader.repeats)
    )
    covered = frequency < len(spectrum.power) * spectrum.step
    frequency = np.append(first.frequency, frequency[covered])
    order = np.append(first.order, order[covered])
    return points, _refined(points, points.tamed_mag, frequency, order + 2)


def ranked(points: Points, mag: Array, frequency: Array, order: Array) -> Candidates:
    frequency = np.minimum(np.maximum(frequency, 0.5 / points.span_days), FASTEST_PER_DAY)
    allowed = np.minimum(1 + ORDERS_PER_CYCLE * frequency * points.span_days, HIGHEST_ORDER)
    odds, order = log_odds(points, mag, frequency, np.minimum(order, allowed.astype(int)))
    odds += prior(points, frequency)
    ranks = (-odds).argsort(kind="stable")
    return Candidates(frequency[ranks], order[ranks], odds[ranks])


def sampling_peaks(points: Points, frequency: Array) -> tuple[Array, Array]:
    """From 0 to 1: the window's own power at each frequency, and how like a nightly echo it is."""
    nearness, nightly = _near_whole(frequency)
    own, height = (window(points.time, points.weight, at) for at in (frequency, nightly))
    return own * own, np.minimum(3 * height, 1) * nearness


@kernel
def _near_whole(frequency: Array) -> tuple[Array, Array]:
    """How near each is to whole cycles a day, from 0 to 1, and those cycles in sidereal time."""
    nearness, nightly = np.empty(len(frequency)), np.empty(len(frequency))
    for trial in range(len(frequency)):
        whole = max(np.rint(frequency[trial]), 1.0)
        beyond = (frequency[trial] - whole * (1 + SIDEREAL_PER_DAY) / 2) / ECHO_PER_DAY
        nearness[trial], nightly[trial] = 1 / (1 + beyond**4), whole * SIDEREAL_PER_DAY
    return nearness, nightly


def _promising(spectrum: Spectrum, sums: bool) -> tuple[Array, Array]:
    """Frequencies, with the order to try at each. Eclipses show best in sums of harmonics."""
    single = spectrum.peaks(PEAKS)
    summed = spectrum.harmonic_peaks(HARMONIC_REACH_PER_DAY, HARMONIC_PEAKS) if sums else []
    frequencies, orders = [single, single / 2, *summed], [4, 8, 4, 8, 16, 16][: 2 + len(summed)]
    return np.concatenate(frequencies), np.repeat(orders, [len(some) for some in frequencies])


def _relatives(frequency: float, order: int) -> tuple[Array, Array]:
    """Multiples of a frequency, and its aliases by a year and by a day."""
    shifts = np.array([1 / YEAR_DAYS, 1, SIDEREAL_PER_DAY])
    aliases = np.abs(frequency + np.concatenate([shifts, -shifts]))
    orders = np.append(np.ceil(order / MULTIPLES), np.full(len(aliases), order))
    return np.append(frequency * MULTIPLES, aliases), orders.astype(int)


def prior(points: Points, frequency: Array) -> Array:
    """Log odds before the fit. Most stars are slower than six cycles a day, and many are slow."""
    return _prior(frequency, *sampling_peaks(points, frequency), 0.1 / points.span_days)


@kernel
def _prior(frequency: Array, own: Array, echo: Array, peak_width: float) -> Array:
    odds = np.empty(len(frequency))
    for trial, per_day in enumerate(frequency):
        per_unit_frequency = 0.02 / per_day + 0.12 / (1 + (per_day / 6) ** 2)
        suspicion = ECHO_COST * echo[trial] + WINDOW_COST * own[trial] * (per_day > 0.5)
        odds[trial] = math.log(per_unit_frequency * peak_width) - suspicion
    return odds


def _refined(points: Points, mag: Array, frequency: Array, order: Array) -> Candidates:
    """The best few distinct candidates, each moved to the top of its peak."""
    rough = ranked(points, mag, frequency, order)
    cycles = rough.frequency * points.span_days
    first_alike = (np.abs(cycles[:, None] - cycles) < 0.25).argmax(axis=1)
    finalists = (first_alike == np.arange(len(cycles))).nonzero()[0][:FINALISTS]
    frequency, order = rough.frequency[finalists], rough.order[finalists]
    return ranked(points, mag, climb(points, mag, frequency, order), order + 3)
