"""A one-dimensional Gaussian mixture, fitted on a histogram and sized by the BIC.

The bins keep their own mean and variance, so that the moments of each component are exact. They
are narrow both in value and in count, which resolves the quiet level however deep the dips are.
"""

import math
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel

BINS_BY_COUNT = 60
BINS_BY_WIDTH = 40
# No component is narrower than this share of the interquartile range.
NARROWEST = 0.01
# Expectation-maximisation goes in rounds, until one adds less than this to the log-likelihood.
ROUND_STEPS = 4
SETTLED = 0.2
MOST_ROUNDS = 25


@dataclass(frozen=True, eq=False)
class Mixture:
    """Components in order of weight, the heaviest first."""

    weights: Array
    means: Array
    sigmas: Array

    @property
    def deviation(self) -> float:
        """The standard deviation of the whole mixture."""
        spread = self.sigmas**2 + (self.means - self.weights @ self.means) ** 2
        return math.sqrt(self.weights @ spread)


def fit_mixture(values: Array, most_components: int = 6) -> Mixture:
    """The mixture with the lowest BIC. It draws no random numbers."""
    ordered = np.sort(np.asarray(values, float))
    if not len(ordered) or not math.isfinite(ordered[-1] - ordered[0]):
        raise ValueError("a mixture needs values, and all of them finite")
    centre, quarter = ordered[len(ordered) // 2], len(ordered) // 4
    unit = (ordered[-1 - quarter] - ordered[quarter]) or (ordered[-1] - ordered[0]) or 1.0
    weights, means, variances = _best_mixture(_histogram(ordered, centre, unit), most_components)
    order = np.argsort(-weights, kind="stable")
    return Mixture(weights[order], centre + unit * means[order], unit * np.sqrt(variances[order]))


@kernel
def _histogram(ordered: Array, centre: float, unit: float) -> Array:
    """Three rows: each bin's count, mean and variance."""
    most, widest = len(ordered) // BINS_BY_COUNT + 1, (ordered[-1] - ordered[0]) / BINS_BY_WIDTH
    room = BINS_BY_COUNT + BINS_BY_WIDTH + int(4 * math.log(most)) + 8
    found, count, start = np.empty((3, room)), 0, 0
    while start < len(ordered):
        # Bins thin out toward each end, where a few points can be worth a component.
        limit = min(most, 1 + min(start, (len(ordered) - start) // 2))
        stop, total, square = start, 0.0, 0.0
        while stop < start + limit and ordered[stop] - ordered[start] <= widest:
            offset = (ordered[stop] - ordered[start]) / unit
            total, square, stop = total + offset, square + offset * offset, stop + 1
        size = stop - start
        found[0, count], found[1, count] = size, (ordered[start] - centre) / unit + total / size
        found[2, count] = max(square / size - (total / size) ** 2, 0.0)
        count, start = count + 1, stop
    return found[:, :count].copy()


@kernel
def _best_mixture(bins: Array, most_components: int) -> Array:
    """Three rows: weights, means and variances. Each size starts from the better of two guesses."""
    points, work = bins[0].sum(), np.empty((most_components + 2, bins.shape[1]))
    best = last = _slices(bins, 1)
    lowest = 2 * math.log(points) - 2 * _improve(bins, best, 1, work)
    for size in range(2, min(most_components, bins.shape[1]) + 1):
        grown, sliced = _grown(bins, last), _slices(bins, size)
        fit = _improve(bins, grown, 2 * ROUND_STEPS, work)
        rival = _improve(bins, sliced, 2 * ROUND_STEPS, work)
        last, fit = (grown, fit) if fit > rival else (sliced, rival)
        for _ in range(MOST_ROUNDS):
            earlier, fit = fit, _improve(bins, last, ROUND_STEPS, work)
            if fit - earlier < SETTLED:
                break
        criterion = (3 * size - 1) * math.log(points) - 2 * fit
        if criterion < lowest:
            best, lowest = last, criterion
    return best


@kernel
def _slices(bins: Array, size: int) -> Array:
    """Components from the k-means clusters of the bins, started at even quantiles."""
    counts, places = bins[0], bins[1]
    mixture, seen, points = np.zeros((3, size)), 0.0, counts.sum()
    for index in range(len(counts)):
        for part in range(size):
            if seen <= (part + 0.5) / size * points:
                mixture[1, part] = places[index]
        seen += counts[index]
    for _ in range(12):
        index = 0
        for part in range(size):
            edge = (mixture[1, part] + mixture[1, part + 1]) / 2 if part + 1 < size else np.inf
            count = total = square = 0.0
            while index < len(counts) and places[index] <= edge:
                count += counts[index]
                total += counts[index] * places[index]
                square += counts[index] * (places[index] ** 2 + bins[2, index])
                index += 1
            _set(mixture, part, count, total, square, points)
    return mixture


@kernel
def _grown(bins: Array, smaller: Array) -> Array:
    """The smaller mixture, and a component over the run of bins that it most underfills."""
    counts, places, size = bins[0], bins[1], smaller.shape[1]
    points = counts.sum()
    expected = np.zeros(len(counts) + 1)
    for index in range(len(counts)):
        edge = (places[index] + places[index + 1]) / 2 if index + 1 < len(counts) else np.inf
        for part in range(size):
            distance = (smaller[1, part] - edge) / math.sqrt(2 * smaller[2, part])
            expected[index + 1] += points * smaller[0, part] * math.erfc(distance) / 2
    gain, first, stop, excess = -1.0, 0, len(counts), 1.0
    for width in (1, 2, 4, 8, 16):
        for start in range(len(counts) - width + 1):
            seen = counts[start : start + width].sum()
            due = max(expected[start + width] - expected[start], 1e-6)
            found = seen * math.log(seen / due) - seen + due if seen > due else -1.0
            if found > gain:
                gain, first, stop, excess = found, start, start + width, seen - due
    mixture, count, total, square = np.zeros((3, size + 1)), 0.0, 0.0, 0.0
    for index in range(first, stop):
        count += counts[index]
        total += counts[index] * places[index]
        square += counts[index] * (places[index] ** 2 + bins[2, index])
    _set(mixture, size, count, total, square, points)
    mixture[0, size] = excess / points
    for part in range(size):
        mixture[0, part] = smaller[0, part] * (1 - excess / points)
        mixture[1, part], mixture[2, part] = smaller[1, part], smaller[2, part]
    return mixture


@kernel
def _set(
    mixture: Array, part: int, count: float, total: float, square: float, points: float
) -> None:
    """Give a component the moments of its points. With none, it stays put and weighs nothing."""
    mixture[0, part] = max(count / points, 1e-12)
    if count > 1e-9:
        mixture[1, part] = total / count
        mixture[2, part] = square / count - (total / count) ** 2
    mixture[2, part] = max(mixture[2, part], NARROWEST**2)


@kernel
def _improve(bins: Array, mixture: Array, steps: int, work: Array) -> float:
    """Step in place, and return the log-likelihood from before the last step, less a constant."""
    counts, places, spreads, size = bins[0], bins[1], bins[2], mixture.shape[1]
    highest, shares, points = work[-1], work[-2], counts.sum()
    for _ in range(steps):
        for index in range(len(counts)):
            highest[index], shares[index] = -1e300, 0.0
        for part in range(size):
            density, mean, bend = work[part], mixture[1, part], -0.5 / mixture[2, part]
            height = math.log(mixture[0, part] / math.sqrt(mixture[2, part]))
            for index in range(len(counts)):
                found = height + bend * ((places[index] - mean) ** 2 + spreads[index])
                density[index] = found
                highest[index] = found if found > highest[index] else highest[index]
        for part in range(size):
            density = work[part]
            for index in range(len(counts)):
                density[index] = _decay(highest[index] - density[index])
                shares[index] += density[index]
        for index in range(len(counts)):
            shares[index] = counts[index] / shares[index]
        for part in range(size):
            density, count, total, square = work[part], 0.0, 0.0, 0.0
            for index in range(len(counts)):
                owned = density[index] * shares[index]
                count += owned
                total += owned * places[index]
                square += owned * (places[index] ** 2 + spreads[index])
            _set(mixture, part, count, total, square, points)
    fit = 0.0
    for index in range(len(counts)):
        fit += counts[index] * (highest[index] + math.log(counts[index] / shares[index]))
    return fit


@kernel
def _decay(exponent: float) -> float:
    """exp(-exponent) to within 1e-7, in arithmetic that the compiler can vectorise."""
    step = (exponent if exponent < 48.0 else 48.0) / 64
    value = 1 - step * (1 - step * (1 / 2 - step * (1 / 6 - step / 24)))
    value *= value
    value *= value
    value *= value
    value *= value
    value *= value
    return value * value
