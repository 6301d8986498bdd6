"""A search for eclipses too narrow for a Fourier series: do the faint points share a phase?

Only whether a point is faint counts, never how faint, so no outlier can fake a period.
"""

import math

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel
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


def faint_points(points: Points) -> Array | None:
    """The points far below the rest, if they fall on several nights and outnumber those above."""
    sigmas = (points.mag - median(points.mag)) * np.sqrt(points.quality)
    limit = FAINT_SIGMAS * robust_sigma(sigmas)
    faint = sigmas > limit
    nights = 1 + np.count_nonzero(np.diff(points.time[faint]) > NIGHT_DAYS)
    lopsided = np.count_nonzero(faint) > 2 * np.count_nonzero(sigmas < -limit)
    return faint if nights >= LEAST_NIGHTS and lopsided else None


def narrow_search(points: Points, faint: Array) -> Candidates:
    """`order` is the number of harmonics that would resolve each candidate's box."""
    spectrum = Spectrum.of(points, 1.0 * faint, HARMONIC_REACH_PER_DAY[0])
    peaks = np.concatenate(spectrum.harmonic_peaks(HARMONIC_REACH_PER_DAY, PEAKS))
    frequency = np.concatenate([peaks, 2 * peaks, peaks / 2, [3 / points.span_days]])
    # Clouds dim a whole visit, so it counts once.
    weight = 1 / points.company
    for reach in (0.04, 0.012):
        trials = frequency[:, None] + np.arange(-2, 3) * reach / 2 / points.span_days
        odds, widths = _boxes(points.time, faint * weight, weight, trials.ravel())
        best = odds.reshape(-1, 5).argmax(axis=1) + 5 * np.arange(len(trials))
        best = best[np.argsort(-odds[best], kind="stable")[:PEAKS]]
        frequency, odds, widths = trials.ravel()[best], odds[best], widths[best]
    # The narrower the box, the more frequencies there were to try.
    odds += prior(points, frequency) + np.log(widths / BINS * 10) - BOX_COST
    ranks = np.argsort(-odds, kind="stable")
    return Candidates(frequency[ranks], BINS // widths[ranks], odds[ranks])


@kernel
def _log_beta(faint: float, total: float) -> float:
    return math.lgamma(faint + 1) + math.lgamma(total - faint + 1) - math.lgamma(total + 2)


@kernel
def _boxes(time: Array, faint: Array, weight: Array, frequencies: Array) -> tuple[Array, Array]:
    """The log odds that faint points are commoner in a box of phase than outside, and its width."""
    odds, widths = np.zeros(len(frequencies)), np.ones(len(frequencies), np.int64)
    for trial in range(len(frequencies)):
        faints, totals = np.zeros(2 * BINS + 1), np.zeros(2 * BINS + 1)
        for point in range(len(time)):
            cycles = time[point] * frequencies[trial]
            place = 1 + int((cycles - np.floor(cycles)) * BINS) % BINS
            faints[place] += faint[point]
            totals[place] += weight[point]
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
                for width in WIDTHS:
                    found = faints[start + width] - faints[start]
                    inside = totals[start + width] - totals[start]
                    if 4 * found > all_faint and 3 * found > inside:
                        rest = _log_beta(all_faint - found, total - inside)
                        here = _log_beta(found, inside) + rest - plain
                        if here > odds[trial]:
                            odds[trial], widths[trial] = here, width
    return odds, widths
