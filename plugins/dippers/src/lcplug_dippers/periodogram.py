"""The Lomb-Scargle periodogram of points on an even grid with gaps, by two transforms."""

import math
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.robust import median
from lcplug_core.numerics.spectrum import fast_length, vertex
from lcplug_dippers.series import half_hourly

OVERSAMPLING = 4
LEAST_CYCLES = 4


@dataclass(frozen=True, eq=False)
class Periodogram:
    """The share of the variance that a sine explains, from one cycle in the span up to Nyquist."""

    per_day: Array
    power: Array
    span_days: float
    points: int

    @property
    def period_days(self) -> float:
        return self._period_at(int(self.power.argmax()))

    @property
    def noise_share(self) -> float:
        """The share of the variance that is white noise, from the floor at high frequencies."""
        floor = median(self.power[len(self.power) // 2 :: OVERSAMPLING])
        return floor * self.points / (2 * math.log(2))

    def recurring_periods(self, count: int) -> list[float]:
        """Those of the highest peaks, leaving out the slowest few cycles in the span."""
        summits = (self.power[1:-1] > self.power[:-2]) & (self.power[1:-1] >= self.power[2:])
        summits &= self.per_day[1:-1] * self.span_days >= LEAST_CYCLES
        peaks = np.flatnonzero(summits) + 1
        return [self._period_at(peak) for peak in peaks[np.argsort(-self.power[peaks])[:count]]]

    def _period_at(self, index: int) -> float:
        step = self.per_day[1] - self.per_day[0]
        return float(1 / (self.per_day[0] + step * vertex(self.power, index)))


@once_per_curve
def periodogram(curve: LightCurve) -> Periodogram:
    series = half_hourly(curve)
    grid, centred = series.grid, series.mag - series.mag.mean()
    half = fast_length(OVERSAMPLING * grid.size / 2)
    inside = slice(-(-2 * half // grid.size), half)
    sums = np.fft.rfft(grid.spread(centred, length=2 * half))[inside]
    # The sampling at twice each frequency says how far the sine and cosine are from orthogonal.
    window = np.fft.rfft(grid.filled, half) / len(centred)
    window = np.concatenate([window, window[-2:0:-1].conj()])[inside]
    explained = (sums * (sums.conj() - window.conj() * sums)).real
    explained /= np.maximum(1 - (window * window.conj()).real, 1e-6)
    power = explained * (2 / (len(centred) * (centred @ centred)))
    return Periodogram(
        np.arange(half)[inside] / (2 * half * grid.step_days), power, grid.span_days, len(centred)
    )
