"""A search for eclipses too narrow for a Fourier series: do the faint points share a phase?

Only whether a point is faint counts, never how faint, so no outlier can fake a period.
"""

import math

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_core.numerics.robust import median, robust_sigma
from lcplug_ground.points import NIGHT_DAYS, Points
from lcplug_ground.search import Candidates, Spectrum, prior

FAINT_SIGMAS = 3.5
LEAST_NIGHTS = 4
# For sums of 2, 4, 8, 16 and 32 harmonics: how far the highest may reach, in cycles a day.
HARMONIC_REACH_PER_DAY = (48.0, 48.0, 48.0, 24.0, 12.0)
PEAKS = 12
BINS = 256
WIDTHS = (1, 2, 3, 5, 8, 12, 18, 27, 40)
# Log odds against any one phase and width of the box.
BOX_COST = 7.0
SECOND_BOX_COST = 8.0
# The two eclipses of an eccentric orbit line up at one of its multiples.
ORBIT_RATIOS = np.array([1, 2, 1 / 2, 1 / 3, 2 / 3, 1 / 4, 1 / 5])
ORBITS = 10


def faint_points(points: Points, enough: float = math.inf) -> Array | None:
    """The points far below the rest, if they fall on several nights and outnumber those above.

    Among `enough` of them, eclipses may hide though as many wild points lie above.
    """
    sigmas = (points.mag - median(points.mag)) * np.sqrt(points.quality)
    limit = FAINT_SIGMAS * robust_sigma(sigmas)
    times = points.time[faint := sigmas > limit]
    nights = 1 + np.count_nonzero(times[1:] - times[:-1] > NIGHT_DAYS)
    lopsided = np.count_nonzero(faint) > 2 * np.count_nonzero(sigmas < -limit)
    return faint if nights >= LEAST_NIGHTS and (lopsided or nights >= enough) else None


def narrow_search(points: Points, faint: Array, fastest_per_day: float) -> Candidates:
    """`order` is the number of harmonics that would resolve each candidate's box."""
    spectrum = Spectrum.of(points, 1.0 * faint, min(fastest_per_day, HARMONIC_REACH_PER_DAY[0]))
    peaks = np.concatenate(spectrum.harmonic_peaks(HARMONIC_REACH_PER_DAY, PEAKS))
    frequency = np.concatenate([peaks, 2 * peaks, peaks / 2, [3 / points.span_days]])
    for reach in (0.04, 0.012):
        frequency, odds, widths, _ = _sharpened(points, faint, frequency, reach, PEAKS)
    return _ranked(points, frequency, odds, widths)


def orbit_search(points: Points, faint: Array, frequency: Array) -> tuple[Candidates, bool]:
    """The same for multiples of some frequencies, and whether the best has a second eclipse."""
    frequency = np.outer(frequency, ORBIT_RATIOS).ravel()
    for reach in (0.03, 0.008):
        frequency, odds, widths, starts = _sharpened(points, faint, frequency, reach, ORBITS)
    seconds = np.zeros(len(frequency))
    for trial, (width, start) in enumerate(zip(widths, starts, strict=True)):
        # The edges of the first eclipse must not pass for a second.
        beyond = (points.time * frequency[trial] * BINS - start + width) % BINS > 3 * width
        weight = beyond / points.company
        second = _boxes(points.time, faint * weight, weight, frequency[trial : trial + 1])[0][0]
        seconds[trial] = max(second - SECOND_BOX_COST, 0)
    found = _ranked(points, frequency, odds + seconds, widths)
    return found, bool(seconds[frequency == found.frequency[0]].any())


def _sharpened(
    points: Points, faint: Array, frequency: Array, reach_cycles: float, count: int
) -> tuple[Array, ...]:
    """The best few frequencies, each moved to where its box fits best, and those boxes."""
    # Clouds dim a whole visit, so it counts once.
    weight = 1 / points.company
    trials = (frequency[:, None] + np.arange(-2, 3) * reach_cycles / 2 / points.span_days).ravel()
    odds, widths, starts = _boxes(points.time, faint * weight, weight, trials)
    best = odds.reshape(-1, 5).argmax(axis=1) + 5 * np.arange(len(frequency))
    best = best[np.argsort(-odds[best], kind="stable")[:count]]
    return trials[best], odds[best], widths[best], starts[best]


def _ranked(points: Points, frequency: Array, odds: Array, widths: Array) -> Candidates:
    # The narrower the box, the more frequencies there were to try.
    odds = odds + (prior(points, frequency) + np.log(widths / BINS * 10) - BOX_COST)
    ranks = np.argsort(-odds, kind="stable")
    return Candidates(frequency[ranks], BINS // widths[ranks], odds[ranks])


@subroutine
def _log_beta(faint: float, total: float) -> float:
    return math.lgamma(faint + 1) + math.lgamma(total - faint + 1) - math.lgamma(total + 2)


@kernel
def _boxes(
    time: Array, faint: Array, weight: Array, frequencies: Array
) -> tuple[Array, Array, Array]:
    """The log odds that faint points are commoner in a box of phase, its width and its start."""
    odds, widths = np.zeros(len(frequencies)), np.ones(len(frequencies), np.int64)
    starts = np.zeros(len(frequencies), np.int64)
    places, faint_ones, count = np.empty(len(time), np.uint32), np.empty(len(time), np.uint64), 0
    for point in range(len(time)):
        faint_ones[count] = point
        count += faint[point] != 0
    quarter = len(time) // 4
    for trial in range(len(frequencies)):
        faints, totals = np.zeros(2 * BINS + 1), np.zeros(2 * BINS + 1)
        for point in range(len(time)):
            cycles = time[point] * frequencies[trial]
            places[point] = 1 + (np.int32((cycles - np.floor(cycles)) * BINS) & (BINS - 1))
        for number in range(count):
            faints[places[faint_ones[number]]] += faint[faint_ones[number]]
        # Neighbours share a bin, where each addition would wait for the last.
        for first in range(quarter):
            for part in range(4):
                at = np.uint64(first + part * quarter)
                totals[places[at]] += weight[at]
        for point in range(4 * quarter, len(time)):
            totals[places[point]] += weight[point]
        for place in range(1, BINS + 1):
            faints[place] += faints[place - 1]
            totals[place] += totals[place - 1]
        all_faint, total = faints[BINS], totals[BINS]
        for place in range(1, BINS + 1):
            faints[BINS + place] = faints[place] + all_faint
            totals[BINS + place] = totals[place] + total
        plain = _log_beta(all_faint, total)
        for start in range(BINS):
            if faints[start + 1] > faints[start]:
                narrower = 0.0
                for width in WIDTHS:
                    found = faints[start + width] - faints[start]
                    inside = totals[start + width] - totals[start]
                    # A wider box that gains no faint point can only fit worse.
                    gains, narrower = found > narrower, found
                    if gains and 4 * found > all_faint and 3 * found > inside:
                        rest = _log_beta(all_faint - found, total - inside)
                        here = _log_beta(found, inside) + rest - plain
                        if here > odds[trial]:
                            odds[trial], widths[trial], starts[trial] = here, width, start
    return odds, widths, starts
