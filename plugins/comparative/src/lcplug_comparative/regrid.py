"""Brings any dense cadence to one grid, since the features count their lags in its steps."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np

from lcplug_core import (
    MAG_PER_FRACTION,
    LightCurve,
    SkipCurve,
    magnitudes,
    once_per_curve,
    require_positive,
)
from lcplug_core.numerics.grid import LEAST_FILLED, EvenGrid, even_grid

KEPLER_STEP_DAYS = 0.0204336
# Interpolating would correlate the noise, which does more harm than lags that are this far out.
STEP_TOLERANCE = 0.05
LEAST_STEPS = 128


def grid_at(curve: LightCurve, step_days: float) -> EvenGrid:
    """Means of a whole number of cadences, interpolated only if none comes near the step."""
    grid = even_grid(curve, step_days)
    if abs(grid.step_days / step_days - 1) <= STEP_TOLERANCE:
        return grid
    time = grid.time - grid.time[0]
    wanted = step_days * np.arange(int(time[-1] / step_days) + 1)
    nearest = np.rint(np.interp(wanted, time, np.arange(len(time)))).astype(int)
    [cell] = (np.abs(time[nearest] - wanted) < 0.75 * grid.step_days).nonzero()
    return EvenGrid(wanted[cell], np.interp(wanted[cell], time, grid.flux), cell, step_days)


@once_per_curve
def magnitude_grid(curve: LightCurve, step_days: float) -> EvenGrid:
    """The grid, with magnitudes for its flux. Flux of unknown level is only turned over."""
    steps = curve.time[1:] - curve.time[:-1]
    is_ready = (
        curve.kind == "mag"
        and curve.band is None
        and np.ptp(steps) < 1e-6
        and abs(steps[0] / step_days - 1) <= STEP_TOLERANCE
    )
    if is_ready:
        cell, step = np.arange(len(curve)), curve.span_days / len(steps)
        grid = EvenGrid(cell * step, curve.value, cell, step)
    else:
        grid = grid_at(curve, step_days)
        known = curve.kind != "difference"
        grid = replace(grid, flux=magnitudes(grid.flux) if known else -MAG_PER_FRACTION * grid.flux)
    if len(grid.cell) < LEAST_STEPS:
        raise SkipCurve(_too_short(step_days))
    if not np.ptp(grid.flux) > 1e-12:
        raise SkipCurve("constant: nothing is left once it is detrended and binned")
    return grid


def _too_short(step_days: float) -> str:
    return f"too short: {LEAST_STEPS * step_days:.2g} d of points are needed"


@dataclass(frozen=True)
class Regrid:
    """Averages to one point every `step_days`, and cuts equal segments of `longest_days` or less.

    Gaps stay empty. The defaults make any dense curve into Kepler quarters.
    """

    step_days: float = KEPLER_STEP_DAYS
    longest_days: float = 100.0

    # Periods are measured on `whole`, where no later filter has taken the slow ones out.
    keep_whole: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require_positive(self, "step_days", "longest_days")

    def detrend(self, curve: LightCurve) -> list[LightCurve]:
        grid = grid_at(curve, self.step_days)
        count = math.ceil(grid.span_days / self.longest_days)
        edges = grid.cell.searchsorted(np.arange(count + 1) * grid.size // count).tolist()
        kept = [
            slice(start, stop)
            for start, stop in pairwise(edges)
            if stop - start >= LEAST_STEPS
            and stop - start > LEAST_FILLED * (grid.cell[stop - 1] - grid.cell[start] + 1)
        ]
        if not kept:
            raise SkipCurve(_too_short(self.step_days))
        notes = curve.notes
        if len(kept) < count:
            notes += (f"left out {count - len(kept)} of {count} segments, for their gaps",)
        if (cadence := even_grid(curve, self.step_days).step_days) > 1.5 * self.step_days:
            notes += (f"interpolated from a coarser cadence, of {cadence * 1440:.0f} min",)
        return [
            replace(
                curve,
                time=curve.time[0] + grid.step_days * grid.cell[piece],
                value=grid.flux[piece],
                error=None,
                band=None,
                kind="difference" if curve.kind == "difference" else "relative",
                notes=notes,
                whole=curve.uncut if self.keep_whole else curve.whole,
            )
            for piece in kept
        ]
