"""Periods of RR Lyrae stars with too few points for a free fit, from the shapes of real ones.

A template has a shape in each Sloan band, and the periods and colours of the stars behind it. The
fit allows a size, a distance, dust, and a little freedom in each band's level.
"""

import json
import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.lanes import LANES, load, store
from lcplug_core.numerics.nonuniform import power_spectrum
from lcplug_core.numerics.robust import median
from lcplug_ground.bands import SLOAN, WAVELENGTH_NM, standard_name, wavelength_nm
from lcplug_ground.fourier import evaluate
from lcplug_ground.points import VISIT_DAYS, busiest_stretch, magnitudes_of
from lcplug_ground.spectrum import highest_peaks

FILE = "rr_lyrae_templates.json"
BANDS = SLOAN[:5]
BINS = 128
SLOWEST_PER_DAY, FASTEST_PER_DAY = 1.05, 4.3
OVERSAMPLING = 6
PEAKS, FINALISTS = 450, 16
# The share of periodic stars that are taken to be RR Lyrae stars.
SHARE = 0.15
SIZE_SPREAD = 0.2
# How far a star strays from its template: in the rough pass, and in the fine one.
ROUGH_MAG, FINE_MAG = 0.08, 0.035
# That scatter is believed as if it were measured on this many points.
SURENESS = 8.0
# The spread of a band's level about the template's, in Sloan bands; and in others, or other stars.
COLOUR_MAG, FREE_MAG = np.array([0.09, 0.025, 0.02, 0.02, 0.025, 0.04]), 0.5
# Extinction in each band for E(B-V) of one, after Schlafly and Finkbeiner 2011, and its spread.
EXTINCTION, DUST_MAG = np.array([4.24, 3.30, 2.29, 1.70, 1.26, 1.09]), 0.1
DISTANCE_MAG = 3.0
MOST_BANDS, MOST_POINTS, LEAST_VISITS = 12, 50, 3


@dataclass(frozen=True, eq=False)
class Templates:
    """`shapes` are by template, band and phase. `periods` hold a share, a mean log and a spread."""

    shapes: Array
    colours: Array
    periods: Array


@cache
def templates() -> Templates:
    stored = json.loads(files(__package__).joinpath(FILE).read_text("utf-8"))
    terms = np.array([one["harmonics"] for one in stored]).view(complex)
    phases = np.arange(2 * BINS) / BINS
    shapes = [[evaluate(np.append(0, band), phases) for band in one] for one in terms]
    periods = [[one["share"], one["log_period"], one["log_period_spread"]] for one in stored]
    colours = np.average([one["colours"] for one in stored], 0, [one["share"] for one in stored])
    return Templates(np.array(shapes), colours, np.array(periods))


@cache
def _shifted_shapes(stride: int) -> Array:
    """By template, band and phase: the heights at each shift, padded to whole vectors."""
    shifts = np.minimum(np.arange(-(-BINS // stride // LANES) * LANES) * stride, BINS)
    return np.ascontiguousarray(templates().shapes[..., np.arange(BINS)[:, None] + shifts], "f4")


def template_search(curve: LightCurve) -> tuple[Array, Array] | None:
    """The best frequencies, best first, and their log odds against a star with no period."""
    kept, known = busiest_stretch(curve.time), templates()
    time = curve.time[kept] - curve.time[kept].mean()
    names, band = np.unique(
        np.full(len(time), "") if curve.band is None else curve.band[kept], return_inverse=True
    )
    if len(names) > MOST_BANDS:
        return None
    mag, error = magnitudes_of(curve, kept)
    variance = np.zeros(len(mag)) if error is None else error**2
    colours, spread = _levels(curve, names)
    mag = mag + colours[band]
    mag -= median(mag)
    # A visit's points stray from the template together. If many, each band's become one.
    visit = np.cumsum(np.diff(time, prepend=0) > VISIT_DAYS)
    keys = visit * len(names) + band if len(time) > MOST_POINTS else np.arange(len(time))
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    counts, band = np.bincount(group), band[first]
    time, mag, variance = (np.bincount(group, x) / counts for x in (time, mag, variance))
    if len(time) < LEAST_VISITS:
        return None
    company = np.bincount(visit)[visit[first]] / counts
    sloan_nm = np.array([WAVELENGTH_NM[name] for name in BANDS])
    nearest = [np.abs(np.nan_to_num(wavelength_nm(n), nan=620) - sloan_nm).argmin() for n in names]
    row = np.array(nearest)[band]

    def fitted(frequency: Array, stray_mag: float, stride: int) -> Array:
        weight = 1 / (variance + stray_mag**2 * company)
        pooling, log_size = _pooling(weight, band, spread)
        whitened = weight * (mag - (pooling @ np.bincount(band, weight * mag, len(names)))[band])
        single = [np.asarray(x, np.float32) for x in (weight, whitened, pooling)]
        shapes = _shifted_shapes(stride), BINS // stride, known.periods
        given: tuple[Any, ...] = (time, band, row, *single, whitened @ mag, *shapes, frequency)
        return _evidence(*given) - log_size / 2

    span = max(float(np.ptp(time)), VISIT_DAYS)
    step, plain = 1 / (OVERSAMPLING * span), 1 / (variance + mag.var())
    sums = np.bincount(band, plain * mag)
    strengths = plain * (mag - (_pooling(plain, band, spread)[0] @ sums)[band])
    strengths *= known.shapes.std(axis=2).mean(axis=0)[row]
    power = power_spectrum(time, strengths, step, int(FASTEST_PER_DAY / step) + 3)
    frequency = highest_peaks(power, int(SLOWEST_PER_DAY / step), PEAKS) * step
    if not len(frequency):
        return None
    trials = frequency[:, None] + np.array([-0.1, 0, 0.1]) / span
    rough = fitted(trials.ravel(), ROUGH_MAG, 6).reshape(trials.shape)
    best = np.argsort(-rough.max(axis=1), kind="stable")[:FINALISTS]
    trials = trials[best, rough[best].argmax(axis=1), None] + np.arange(-3, 4) * 0.03 / span
    fine = fitted(trials.ravel(), FINE_MAG, 2).reshape(trials.shape)
    odds = np.logaddexp.reduce(fine, axis=1) + math.log(SHARE * 0.03 / span)
    odds -= _unshaped(mag, band, variance, company, spread)
    ranks = np.argsort(-odds, kind="stable")
    return trials[ranks, fine[ranks].argmax(axis=1)], odds[ranks]


def _levels(curve: LightCurve, names: Array) -> tuple[Array, Array]:
    """Each band's median less the templates' mean there, and the covariance expected of those."""
    place = np.array([SLOAN.find(standard_name(n)) if n else -1 for n in names])
    sloan = np.array([standard_name(name) in tuple(SLOAN) for name in names])
    colours = np.zeros(len(names))
    if curve.band is not None:
        levels = np.array([median(curve.value[curve.band == name]) for name in names])
        if curve.kind != "mag":
            levels = -2.5 * np.log10(np.maximum(levels, 1e-300))
        if sloan.any():
            expected = templates().colours[np.minimum(place, len(BANDS) - 1)]
            colours[sloan] = (levels - expected)[sloan] - median((levels - expected)[sloan])
    dust = DUST_MAG * EXTINCTION[place] * sloan
    # Each band may have its own zero point, or have been normalised: then colours say nothing.
    usual = np.ptp(colours) < 1.0
    own = np.where(sloan & usual, COLOUR_MAG[place], FREE_MAG)
    return colours * usual, DISTANCE_MAG**2 + np.outer(dust, dust) + np.diag(own**2)


def _pooling(weight: Array, band: Array, spread: Array) -> tuple[Array, float]:
    """The matrix that gives the bands' levels from their weighted sums, and a log determinant."""
    inner = np.eye(len(spread)) + spread * np.bincount(band, weight)
    return np.linalg.solve(inner, spread), np.linalg.slogdet(inner)[1] - np.log(weight).sum()


def _unshaped(mag: Array, band: Array, variance: Array, company: Array, spread: Array) -> float:
    """The log likelihood of plain scatter, in a star of any colour."""
    found = []
    for scatter in mag.std() * np.array([0.3, 0.5, 0.7, 1.0]):
        weight = 1 / (variance + scatter**2 * company)
        free = spread + 0.1**2 * np.eye(len(spread))
        pooling, log_size = _pooling(weight, band, free)
        sums = np.bincount(band, weight * mag)
        found.append(-(weight @ mag**2 - sums @ pooling @ sums + log_size) / 2)
    return float(max(found))


@kernel
def _evidence(
    time: Array,
    band: Array,
    row: Array,
    weight: Array,
    whitened: Array,
    pooling: Array,
    squares: float,
    shapes: Array,
    shifts: int,
    periods: Array,
    frequencies: Array,
) -> Array:
    """The log likelihood for each unit of frequency, summed over the templates and phases."""
    count, bands, vectors = len(time), len(pooling), shapes.shape[3] // LANES
    found, starts, doubt = np.empty(len(frequencies)), np.empty(count, np.int64), SIZE_SPREAD**-2
    sums, zero = np.empty(bands * LANES, np.float32), load(np.zeros(LANES, np.float32), 0)
    products, norms = np.empty(vectors * LANES, np.float32), np.empty(vectors * LANES, np.float32)
    for trial in range(len(frequencies)):
        for point in range(count):
            cycles = time[point] * frequencies[trial]
            phase = int((cycles - np.floor(cycles)) * BINS) % BINS
            starts[point] = (row[point] * BINS + phase) * vectors
        top, total = -1e300, 0.0
        for template in range(len(shapes)):
            share, centre, width = periods[template, 0], periods[template, 1], periods[template, 2]
            sigmas = (math.log(frequencies[trial]) + centre) / width
            if abs(sigmas) > 3.5:
                continue
            prior = math.log(share / (2.507 * width * frequencies[trial] * shifts)) - sigmas**2 / 2
            for vector in range(vectors):
                first, product, norm = (
                    template * shapes.shape[1] * BINS * vectors + vector,
                    zero,
                    zero,
                )
                for one in range(bands):
                    store(sums, one, zero)
                for point in range(count):
                    heights = load(shapes, first + starts[point])
                    weighted = heights * weight[point]
                    store(sums, band[point], load(sums, band[point]) + weighted)
                    product, norm = product + heights * whitened[point], norm + heights * weighted
                for one in range(bands):
                    level = zero
                    for other in range(bands):
                        level = level + load(sums, other) * pooling[one, other]
                    norm = norm - level * load(sums, one)
                store(products, vector, product)
                store(norms, vector, norm)
            least, best = np.inf, 0
            for shift in range(shifts):
                pull = max(products[shift] + doubt, 0.0)
                misfit = squares + doubt - pull**2 / (norms[shift] + doubt)
                if misfit < least:
                    least, best = misfit, shift
            here = prior - math.log(1 + norms[best] / doubt) / 2
            here -= (count + SURENESS) / 2 * math.log((least + SURENESS) / (count + SURENESS))
            here -= count / 2
            higher = max(top, here)
            top, total = higher, total * math.exp(top - higher) + math.exp(here - higher)
        found[trial] = top + math.log(total) if total else -1e300
    return found
