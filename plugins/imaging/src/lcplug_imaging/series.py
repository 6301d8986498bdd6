"""What the imagers start from: a segment's fluxes on its even grid, scaled to [0, 1]."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, UsageError, once_per_curve
from lcplug_core.numerics.robust import median
from lcplug_imaging.arrays import Values, bars, beside, library, windows

MOST_PIXELS = 4096
ADVICE = "imagers need equal segments on an even grid: end the detrenders with even_segments"


@dataclass(frozen=True)
class Series:
    """An image of one row: the scaled fluxes, with the median in any gap.

    Other imagers replace `transform`, which takes a row of float32 for each segment, as a NumPy
    array or a torch tensor, and gives the images as the same kind on the same device.
    """

    def images(self, curves: Sequence[LightCurve]) -> Array:
        return self.transform(self.series(curves))

    def series(self, curves: Sequence[LightCurve]) -> Array:
        rows = [_scaled(curve) for curve in curves]
        if len({len(row) for row in rows}) != 1:
            raise UsageError(ADVICE)
        return np.array(rows)

    def transform(self, series: Values) -> Values:
        return series[:, None, :]


@dataclass(frozen=True)
class Square(Series):
    pixels: int = 224

    def __post_init__(self) -> None:
        if not 2 <= self.pixels <= MOST_PIXELS:
            raise ValueError(f"pixels must be from 2 to {MOST_PIXELS}, not {self.pixels}")


@dataclass(frozen=True)
class Trace(Square):
    """The curve drawn as a line: time runs to the right, and brighter is up."""

    def transform(self, series: Values) -> Values:
        xp = library(series)
        depth = 1 - series[:, beside(series, _points_of_columns, series.shape[1], self.pixels)]
        return bars(xp.amin(depth, axis=2), xp.amax(depth, axis=2), self.pixels).mT


def _points_of_columns(size: int, pixels: int) -> Array:
    """A column reaches the next one's first point, so that the line is unbroken."""
    starts, stops = windows(size, pixels)
    points = starts[:, None] + np.arange((stops - starts).max() + 1)
    return np.minimum(points, np.minimum(stops, size - 1)[:, None])


@once_per_curve
def _scaled(curve: LightCurve) -> Array:
    step, size = curve.grid or (curve.cadence_days, len(curve))
    # Scaling undoes the level, so a plain flux need not be divided by it.
    flux = curve.relative_flux if curve.kind == "mag" or curve.band is not None else curve.value
    if curve.grid is None and not np.allclose(np.diff(curve.time), step, rtol=0.01):
        raise UsageError(ADVICE)
    if len(flux) < size:
        seen, flux = flux, np.full(size, median(flux))
        flux[np.rint((curve.time - curve.time[0]) / step).astype(int)] = seen
    raised = flux - flux.min()
    return (raised / (raised.max() or 1)).astype(np.float32)
