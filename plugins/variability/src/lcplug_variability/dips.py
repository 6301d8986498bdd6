"""Separates narrow dips from spots and trends, and finds the period at which they repeat."""

import math
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.fold import fold
from lcplug_core.numerics.grid import EvenGrid
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.peaks import lobes
from lcplug_core.numerics.robust import robust_sigma
from lcplug_core.numerics.smooth import window_medians
from lcplug_core.numerics.spectrum import amplitude_spectrum
from lcplug_variability.highpass import gather, highpass
from lcplug_variability.prewhitening import decompose
from lcplug_variability.repetition import autocorrelation, comb
from lcplug_variability.series import TINY, centred, fine_grid, moments

MEDIAN_WINDOW_DAYS = 2.0
POINTS_PER_MEDIAN = 32
TREND_WINDOW_DAYS = 0.7
DIP_SIGMAS = 3.5
SHORTEST_LAG_CELLS = 2.5
MOST_BINS = 2000
# Boxes that differ only by empty bins tie, and rounding must not choose between them.
CLEARLY = 1 + 1e-6
# Ordinary points are passed over so many at a time.
_STRIDE = 64


@dataclass(frozen=True, eq=False)
class Dips:
    """`flux` has spots and trends removed, and `sigma` is its scatter outside the dips.

    `capped` is the same with flares cut off, since a flare would correlate with anything.
    """

    flux: Array
    sigma: float
    capped: Array
    skewness: float


@dataclass(frozen=True)
class Spacing:
    """The interval at which dips repeat best, which may be half of an orbit."""

    days: float
    significance: float
    correlation: float


@dataclass(frozen=True)
class Eclipse:
    """A dip in a fold. `phase` and `width` are fractions of the period."""

    phase: float
    width: float
    depth: float
    sigmas: float


@once_per_curve
def find_dips(curve: LightCurve) -> Dips:
    grid = fine_grid(curve)
    flux, sigma = _without_trend(grid)
    capped = np.minimum(flux, 3 * sigma)
    return Dips(flux, sigma, capped, moments(capped)[1])


@once_per_curve
def dip_spacing(curve: LightCurve) -> Spacing:
    grid, capped = fine_grid(curve), find_dips(curve).capped
    spectrum = amplitude_spectrum(grid, centred(capped)[0], 1.5)
    products, pairs = autocorrelation(grid, spectrum)
    places = lobes(products)
    heights = products[places]
    tall = places[heights >= 0.3 * heights.max()] if len(places) else places
    lags = {*tall[:4].tolist(), *places[heights.argsort()[-3:]].tolist()}
    strongest = spectrum.peak_frequency(int(spectrum.amplitude[1:].argmax()) + 1)
    parts = decompose(curve)
    for frequency in (strongest, parts.frequency.item(parts.dominant)):
        lags |= {order / (frequency * grid.step_days) for order in (1, 2, 3)}
    trials = [
        comb(products, pairs, float(lag))
        for lag in sorted(lags)
        if SHORTEST_LAG_CELLS < lag < len(products) - 2
    ]
    lag, significance, correlation = max(trials, key=lambda t: t[1], default=(grid.size, 0.0, 0.0))
    return Spacing(lag * grid.step_days, significance, correlation)


def folded_eclipses(curve: LightCurve, period_days: float) -> tuple[Eclipse, Eclipse]:
    """The deepest dip of the fold, and the deepest clear of that one."""
    grid, dips = fine_grid(curve), find_dips(curve)
    bins = int(min(max(period_days / grid.step_days, 48), MOST_BINS))
    sums, counts = fold(grid.time, dips.flux, period_days, bins)
    first = centre, width, *_ = deepest_box(sums, counts)
    inside = np.arange(int(centre - 1.2 * width - 1), int(centre + 1.2 * width + 2)) % bins
    sums[inside] = counts[inside] = 0
    primary, secondary = (
        Eclipse(centre / bins, width / bins, depth, strength / dips.sigma)
        for centre, width, depth, strength in (first, deepest_box(sums, counts))
    )
    return primary, secondary


def _without_trend(grid: EvenGrid) -> tuple[Array, float]:
    """Smooth the curve with its dips bridged, twice, starting from a running median."""
    width = min(grid.cells(MEDIAN_WINDOW_DAYS), len(grid.cell))
    starts = np.arange(0, len(grid.cell) - width + 1, max(width // 2, 1))
    medians = window_medians(grid.flux, starts, starts + width, POINTS_PER_MEDIAN)
    flux = minus_polyline(grid.flux, starts + width // 2, medians)
    half = grid.cells(TREND_WINDOW_DAYS / 2)
    last = b""
    for _ in range(2):
        sigma = robust_sigma(flux[::3]) + TINY
        bridged = bridge_dips(grid.time, grid.cell, grid.series, flux, sigma)
        if (now := bridged.tobytes()) == last:
            break
        # Smoothing what the first pass left restores the curvature that it flattened.
        rest = highpass(grid, highpass(grid, bridged, half), half)
        flux, last = gather(rest + (grid.series - bridged), grid.cell), now
    return flux, robust_sigma(flux) + TINY


@kernel
def minus_polyline(values: Array, knots: Array, heights: Array) -> Array:
    """Subtract straight lines between heights at increasing indices, held level at the ends."""
    rest, start = np.empty(len(values), np.float32), 0
    for number in range(len(knots) + 1):
        stop = knots[number] if number < len(knots) else len(values)
        first, last = heights[max(number - 1, 0)], heights[min(number, len(knots) - 1)]
        source, target, slope = (
            values[start:stop],
            rest[start:stop],
            (last - first) / max(stop - start, 1),
        )
        for offset in range(len(source)):
            target[offset] = source[offset] - first - slope * offset
        start = stop
    return rest


@kernel
def bridge_dips(time: Array, cell: Array, series: Array, residual: Array, sigma: float) -> Array:
    """Replace each run that strays from the trend, with its flanks, by a straight line.

    `series` has every cell of the grid, and `residual` only the filled ones.
    """
    bridged, point, last = series.copy(), 0, len(cell) - 1
    limit = np.float32(DIP_SIGMAS * sigma)
    while point <= last:
        if point % _STRIDE == 0:
            strays = np.int32(0)
            for offset in range(min(_STRIDE, len(cell) - point)):
                strays = np.int32(strays + (abs(residual[np.uint64(point + offset)]) >= limit))
            if not strays:
                point += _STRIDE
                continue
        if abs(residual[np.uint64(point)]) < limit:
            point += 1
            continue
        sign = 1.0 if residual[point] > 0 else -1.0
        start = stop = point
        while start > 0 and sign * residual[start] > sigma:
            start -= 1
        while stop < last and sign * residual[stop] > sigma:
            stop += 1
        left = series[cell[start]] - (residual[start] if start == 0 else 0.0)
        right = series[cell[stop]] - (residual[stop] if stop == last else 0.0)
        for inner in range(start, stop + 1):
            share = (time[inner] - time[start]) / (time[stop] - time[start] + TINY)
            bridged[cell[inner]] = left + share * (right - left)
        point = stop + 1
    return bridged


@kernel
def deepest_box(sums: Array, counts: Array) -> tuple[float, float, float, float]:
    """The box that best fits a dip in a fold: centre and width in bins, depth, and the depth
    times the root of the effective number of points.
    """
    bins = len(sums)
    total, count = np.zeros(2 * bins + 1), np.zeros(2 * bins + 1)
    for index in range(2 * bins):
        source = index if index < bins else index - bins
        total[index + 1] = total[index] + sums[source]
        count[index + 1] = count[index] + counts[source]
    points = count[bins]
    mean = total[bins] / max(points, 1.0)
    centre, best_width, depth, best, width = 0.0, 1, 0.0, 0.0, 1
    while width <= bins // 2:
        for start in range(0, bins, max(width // 6, 1)):
            first, last = np.uint64(start), np.uint64(start + width)
            inside = count[last] - count[first]
            lack = mean * inside - total[last] + total[first]
            spread = inside * (points - inside)
            # The sign is left to the product, since a test of it would often be mispredicted.
            if lack * abs(lack) * points > CLEARLY * best * spread and spread > 0:
                best = lack * lack * points / spread
                centre, best_width, depth = start + width / 2, width, lack * points / spread
        width += max(width // 3, 1)
    return centre % bins, float(best_width), depth, math.sqrt(best)


@kernel
def measure_events(time: Array, flux: Array, period: float, phase: float, reach: float) -> Array:
    """Rows for each predicted eclipse: the light lost within `reach` days of it, the first moment
    of that loss in time, and the number of points.
    """
    events = np.zeros((3, int(time[-1] / period) + 3))
    for point in range(len(time)):
        number = np.floor(time[point] / period - phase + 0.5)
        offset = time[point] - (number + phase) * period
        if abs(offset) < reach:
            events[0, int(number) + 1] -= flux[point]
            events[1, int(number) + 1] -= flux[point] * offset
            events[2, int(number) + 1] += 1
    return events
