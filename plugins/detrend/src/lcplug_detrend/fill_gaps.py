"""The two rules for gaps of Barbara et al. 2022."""

from dataclasses import dataclass, replace

import numpy as np

from lcplug_core import LightCurve, ValueKind, magnitudes, require_positive
from lcplug_core.numerics.grid import even_grid


@dataclass(frozen=True)
class FillGaps:
    """Gives a value to every cell of the curve's own cadence. Errors and bands are dropped.

    A gap that lacks `long_gap_days` or more gets the curve's mean, and a shorter one the mean of
    the points on either side. With `magnitudes`, a curve whose level is known is converted first.
    """

    long_gap_days: float = 0.08
    magnitudes: bool = False

    def __post_init__(self) -> None:
        require_positive(self, "long_gap_days")

    def detrend(self, curve: LightCurve) -> LightCurve:
        kind: ValueKind = "mag" if self.magnitudes else "relative"
        kind = "difference" if curve.kind == "difference" else kind
        if kind == "mag" and curve.relative_flux.min() <= -1:
            note = "points of no flux have no magnitude, and were filled as gaps"
            curve = replace(curve.select(curve.relative_flux > -1), notes=(*curve.notes, note))
        grid = even_grid(curve, 0.0)
        values = magnitudes(grid.flux) if kind == "mag" else grid.flux
        series = grid.spread(values, np.nan)
        [empty] = np.isnan(series).nonzero()
        after = grid.cell.searchsorted(empty)
        short = (grid.cell[after] - grid.cell[after - 1] - 1) * grid.step_days < self.long_gap_days
        bridges = (values[after[short] - 1] + values[after[short]]) / 2
        series[empty[short]] = bridges
        series[empty[~short]] = (values.sum() + bridges.sum()) / (len(values) + len(bridges))
        time = curve.time[0] + grid.step_days * np.arange(grid.size)
        return replace(curve, time=time, value=series, error=None, band=None, kind=kind)
