"""Cuts a curve into segments of one length, on one even grid, for imagers and networks."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve, ValueKind, require_positive
from lcplug_core.numerics.grid import slowest_cadence
from lcplug_core.numerics.sampling import CONTINUOUS_STEP_DAYS
from lcplug_detrend.filters import Bin
from lcplug_detrend.segments import pieces_between_gaps

FEWEST_CELLS, MOST_CELLS = 16, 100_000
# As shares of a segment: the gap that none spans, and the remainder that earns none of its own.
LONG_GAP, SPARE = 0.25, 0.2
# Keeps round cadences off the thresholds, where the last bit of a time offset would decide.
OFF_ROUND = 1 + 1.3e-5


@dataclass(frozen=True)
class EvenSegments:
    """Averages or interpolates on to the grid, across gaps of up to `gap_days`.

    With `gaps: reject` no segment holds a longer gap. With `gaps: mask` segments are spread
    between the long gaps, overlapping if they must, and lack the cells in any gap that remains;
    `least_filled` of a segment's cells must be there.
    """

    length_days: float = 10.0
    step_days: float = 0.02
    gap_days: float = 0.25
    gaps: Literal["mask", "reject"] = "mask"
    least_filled: float = 0.55

    def __post_init__(self) -> None:
        require_positive(self, "length_days", "step_days", "gap_days", "least_filled")
        if not FEWEST_CELLS <= self.length_days / self.step_days <= MOST_CELLS:
            raise ValueError(f"length_days must be {FEWEST_CELLS} to {MOST_CELLS:,} steps")
        if self.least_filled > 1:
            raise ValueError(f"least_filled must be at most 1, not {self.least_filled}")
        if self.gap_days < 2 * self.step_days:
            raise ValueError("gap_days must be at least two steps")

    @property
    def cells(self) -> int:
        return round(self.length_days / self.step_days)

    def detrend(self, curve: LightCurve) -> list[LightCurve]:
        if (cadence := slowest_cadence(curve)) > max(CONTINUOUS_STEP_DAYS, self.step_days):
            raise SkipCurve(f"too sparse for even segments: points are {cadence:.2g} d apart")
        binned = Bin(self.step_days).detrend(curve)
        time, flux = binned.time, binned.relative_flux
        kind: ValueKind = "difference" if curve.kind == "difference" else "relative"
        spanned_days = max(self.gap_days, LONG_GAP * self.length_days * (self.gaps == "mask"))
        segments = []
        for piece in pieces_between_gaps(time, spanned_days * OFF_ROUND):
            grid, values, filled = self._on_grid(time[piece], flux[piece])
            # Making a curve costs several times what cutting one with a mask does.
            gridded = replace(
                binned, time=grid, value=values, error=None, kind=kind,
                whole=curve, grid=(self.step_days, self.cells),
            )  # fmt: skip
            for start in self._starts(len(grid)):
                kept, cells = np.zeros(len(grid), bool), slice(start, start + self.cells)
                kept[cells] = filled[cells]
                own = (segment := gridded.select(kept)).value
                if len(own) >= self.least_filled * self.cells and own.min() < own.max():
                    segments.append(segment)
        if not segments:
            need = f"is {self.least_filled:.0%} covered"
            if self.gaps == "reject":
                need = f"is free of gaps over {self.gap_days:g} d"
            raise SkipCurve(f"too short or gapped: no stretch of {self.length_days:g} d {need}")
        return segments

    def _on_grid(self, time: Array, flux: Array) -> tuple[Array, Array, Array]:
        """The grid's times, its fluxes, and a mask of the cells that lie in no gap."""
        elapsed = time - time[0]
        grid = np.arange(int(elapsed[-1] * OFF_ROUND / self.step_days) + 1) * self.step_days
        filled = np.ones(len(grid), bool)
        slack = self.step_days * (OFF_ROUND - 1) * 100
        for gap in np.flatnonzero(np.diff(elapsed) > self.gap_days * OFF_ROUND):
            first, stop = np.searchsorted(grid, [elapsed[gap] + slack, elapsed[gap + 1] - slack])
            filled[first:stop] = False
        return time[0] + grid, np.interp(grid, elapsed, flux), filled

    def _starts(self, size: int) -> list[int]:
        if self.gaps == "reject":
            return list(range(0, size - self.cells + 1, self.cells))
        count = max(math.ceil(size / self.cells - SPARE), 1)
        return np.linspace(0, max(size - self.cells, 0), count).astype(int).tolist()
