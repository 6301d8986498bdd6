"""The half-hourly magnitudes that everything here is measured on, and groups of points in them."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve, magnitudes, once_per_curve
from lcplug_core.numerics.grid import EvenGrid, even_grid
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.robust import robust_sigma
from lcplug_dippers.mixture import Mixture, fit_mixture

CELL_DAYS = 30 / 1440
# The paper's three points at K2's cadence. Missing data that could hide as much is a gap.
GROUP_DAYS = 90 / 1440
LEAST_CELLS = 50
LEAST_CHANGED = 10
# Far below any real photometry; it gives a noiseless model a scale.
NOISELESS = 1e-7


@dataclass(frozen=True, eq=False)
class Series:
    """Magnitudes in the filled cells of a grid, where a dip is positive."""

    grid: EvenGrid
    mag: Array
    white_noise: float

    @property
    def time(self) -> Array:
        return self.grid.time

    def after_gap(self, gap_days: float) -> Array:
        """Whether each cell is the first, or follows so long a time with no data."""
        return np.diff(self.grid.cell, prepend=-np.inf) > self.grid.cells(gap_days)

    def groups(
        self, excess: Array, least_days: float = GROUP_DAYS, gap_days: float = GROUP_DAYS
    ) -> tuple[Array, Array]:
        """The starts and stops of the runs of positive values that last so long, between gaps."""
        return runs(excess, self.after_gap(gap_days), self.grid.cells(least_days))


@once_per_curve
def half_hourly(curve: LightCurve) -> Series:
    grid = even_grid(curve, CELL_DAYS)
    if len(grid.cell) < LEAST_CELLS:
        raise SkipCurve(f"too short: the points cover {len(grid.cell) * grid.step_days:.2g} d")
    if np.count_nonzero(curve.relative_flux) < LEAST_CHANGED:
        raise SkipCurve("constant: nearly every value is the same")
    mag = magnitudes(grid.flux)
    return Series(grid, mag, white_noise(mag))


def white_noise(values: Array) -> float:
    """From second differences, which leave out the star's own slopes."""
    return robust_sigma(np.diff(values, 2)) / 6**0.5 + NOISELESS


@once_per_curve
def mixture_of(curve: LightCurve) -> Mixture:
    return fit_mixture(half_hourly(curve).mag)


@kernel
def runs(excess: Array, after_gap: Array, least: int) -> tuple[Array, Array]:
    starts, stops = np.empty(len(excess), np.int64), np.empty(len(excess), np.int64)
    count = start = 0
    while start < len(excess):
        stop = start + 1
        if excess[start] > 0:
            while stop < len(excess) and excess[stop] > 0 and not after_gap[stop]:
                stop += 1
            if stop - start >= least:
                starts[count], stops[count] = start, stop
                count += 1
        start = stop
    return starts[:count], stops[:count]


def highest_in(values: Array, starts: Array, stops: Array) -> Array:
    """The maximum of each run."""
    edges = np.column_stack([starts, stops]).ravel()
    return np.maximum.reduceat(np.append(values, 0), edges)[::2]
