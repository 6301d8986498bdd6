"""The points that a fit sees: a continuous curve in even cells, or a sparse one as it is."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lcplug_core import MAG_PER_FRACTION, Array, LightCurve, SkipCurve, magnitudes, once_per_curve
from lcplug_core.numerics.grid import even_grid
from lcplug_core.numerics.sampling import is_continuous
from lcplug_measure.noise import NightlyNoise, Noise, RedNoise, places_of

LEAST_POINTS = 15
# Visits further apart than this are searched alone, unless they fill enough of their span.
VISIT_GAP_DAYS = 35.0
LEAST_FILLED, LONGEST_SEARCH_DAYS = 0.4, 1500.0
WILD_SIGMAS = 6.0
MOST_BANDS = 24


@dataclass(frozen=True, eq=False)
class Series:
    """`time` is the curve's own. `cell` is None, and `step_days` zero, for a sparse curve."""

    time: Array
    value: Array
    error: Array | None
    band: Array
    cell: Array | None
    step_days: float

    def __len__(self) -> int:
        return len(self.time)

    @property
    def span_days(self) -> float:
        return float(self.time[-1] - self.time[0])

    @property
    def levels(self) -> Array:
        """A row for each band, with ones at its points."""
        return 1.0 * (self.band == np.flatnonzero(np.bincount(self.band))[:, None])

    def select(self, chosen: Any) -> Series:
        own = {n: a[chosen] for n, a in vars(self).items() if isinstance(a, np.ndarray)}
        return replace(self, **own)

    def in_magnitudes(self) -> Series:
        ratio = MAG_PER_FRACTION / np.maximum(1 + self.value, 0.01)
        error = None if self.error is None else self.error * ratio
        return replace(self, value=magnitudes(self.value), error=error)

    def noise(self, residuals: Array, fitted: int = 0) -> Noise:
        """The noise that leaves these residuals, after a fit of so many parameters."""
        if self.cell is None:
            return NightlyNoise.of(self.time, self.band, self.error, residuals, fitted)
        return RedNoise.of(self.cell, residuals)

    def noise_like(self, noise: Noise) -> Noise:
        """The noise that was found in a part of this series."""
        if self.cell is None or not isinstance(noise, RedNoise):
            return noise
        return RedNoise(places_of(self.cell), noise.products)

    def noise_between(self, dips: Array, residuals: Array) -> Noise:
        """The noise away from some dips, which would otherwise pass for a part of it."""
        if self.cell is None or not dips.any() or dips.mean() > 0.55:
            return self.noise(residuals)
        return self.noise_like(self.select(~dips).noise(residuals[~dips]))

    def trend(self, days: float) -> Array:
        """The medians of stretches of so many days, joined by straight lines."""
        block = max(int(days / self.step_days), 5)
        if (whole := len(self) // block * block) < 2 * block:
            return np.full(len(self), np.median(self.value))
        time, flux = (a[:whole].reshape(-1, block) for a in (self.time, self.value))
        return np.interp(self.time, time[:, block // 2], np.sort(flux)[:, block // 2])

    def tame(self, residuals: Array) -> Array:
        """A mask of the points that are not wild. Sparse ones get small weights instead."""
        if self.cell is None:
            return np.ones(len(self), bool)
        return np.abs(RedNoise.of(self.cell, residuals).surprises(residuals)) < WILD_SIGMAS

    def visits(self, gap_days: float = VISIT_GAP_DAYS) -> tuple[Array, Array]:
        """The first point of each run, and the one after its last."""
        breaks = np.flatnonzero(np.diff(self.time) > gap_days) + 1
        return np.append(0, breaks), np.append(breaks, len(self))

    def fullest(self, least_filled: float = LEAST_FILLED) -> Series:
        """The run of visits with most points that is filled enough, and not too long, to search."""
        starts, stops = self.visits()
        if self.cell is None or len(starts) == 1:
            return self
        firsts, lasts = self.time[starts], self.time[stops - 1]
        seen = np.cumsum(lasts - firsts)
        spans = lasts - firsts[:, None]
        filled = seen - (seen - lasts + firsts)[:, None] >= least_filled * spans
        allowed = (filled & (spans < LONGEST_SEARCH_DAYS)) | np.eye(len(starts), dtype=bool)
        counts = np.where(allowed, stops - starts[:, None], 0)
        first, last = np.unravel_index(counts.argmax(), counts.shape)
        return self.select(slice(starts[first], stops[last]))


@once_per_curve
def has_grid(curve: LightCurve) -> bool:
    return is_continuous(curve.time)


def series_of(curve: LightCurve, finest_days: float) -> Series:
    """Relative fluxes. A continuous curve is averaged in cells of about `finest_days` or wider."""
    if len(curve) < LEAST_POINTS or not curve.relative_flux.any():
        raise SkipCurve(f"it takes {LEAST_POINTS} points that differ")
    if has_grid(curve):
        grid = even_grid(curve, min(finest_days, curve.span_days / 50), 0.0)
        if len(grid.cell) >= LEAST_POINTS:
            band = np.zeros(len(grid.cell), np.int64)
            time = grid.time + curve.time[0]
            return Series(time, np.array(grid.flux), None, band, grid.cell, grid.step_days)
    band = np.zeros(len(curve), np.int64)
    if curve.band is not None:
        # The best-observed band comes first, and sets the amplitude.
        _, band, counts = np.unique(curve.band, return_inverse=True, return_counts=True)
        band = np.argsort(np.argsort(-counts, kind="stable"))[band]
    series = Series(curve.time, np.array(curve.relative_flux), curve.relative_error, band, None, 0)
    return series.select(band < MOST_BANDS)
