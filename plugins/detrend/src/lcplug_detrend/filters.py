"""General-purpose filters, for pipelines of one's own."""

from dataclasses import dataclass, replace

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve, require_positive
from lcplug_core.numerics.robust import median
from lcplug_detrend.segments import pieces_between_gaps

KNOTS_PER_WINDOW = 8


def without_trend(curve: LightCurve, trend: Array) -> LightCurve:
    """Divide by a trend in relative flux; subtract it where the level is unknown."""
    residual = curve.relative_flux - trend
    if curve.kind == "difference":
        return curve.with_relative_flux(residual)
    if trend.min() <= -1:
        raise SkipCurve("the trend falls to zero flux, so the curve cannot be divided by it")
    return curve.with_relative_flux(residual / (1 + trend))


@dataclass(frozen=True)
class Bin:
    """Averages times and relative fluxes in bins. Bands are merged, with their offsets removed."""

    width_days: float = 0.02

    def __post_init__(self) -> None:
        require_positive(self, "width_days")

    def detrend(self, curve: LightCurve) -> LightCurve:
        levelled = curve.with_relative_flux(curve.relative_flux)
        # The offset keeps evenly spaced points off the bins' edges, where rounding would decide.
        bins = np.floor((curve.time - curve.time[0] + curve.cadence_days / 2) / self.width_days)
        starts = np.flatnonzero(np.diff(bins, prepend=-1))
        counts = np.diff(starts, append=len(bins))
        error = levelled.error
        return replace(
            levelled,
            time=np.add.reduceat(levelled.time, starts) / counts,
            value=np.add.reduceat(levelled.value, starts) / counts,
            error=None if error is None else np.sqrt(np.add.reduceat(error**2, starts)) / counts,
            band=None,
        )


@dataclass(frozen=True)
class Polynomial:
    """Divides by the least-squares polynomial in time."""

    degree: int = 2

    def __post_init__(self) -> None:
        require_positive(self, "degree")

    def detrend(self, curve: LightCurve) -> LightCurve:
        if len(curve) <= self.degree + 1:
            raise SkipCurve(f"too short for a polynomial of degree {self.degree}")
        trend = np.polynomial.Chebyshev.fit(curve.time, curve.relative_flux, self.degree)
        return without_trend(curve, np.asarray(trend(curve.time)))


@dataclass(frozen=True)
class MedianHighpass:
    """Divides by a running median, which events under half the window long do not move."""

    window_days: float = 2.0

    def __post_init__(self) -> None:
        require_positive(self, "window_days")

    def detrend(self, curve: LightCurve) -> LightCurve:
        trend, half = np.empty(len(curve)), self.window_days / 2
        for piece in pieces_between_gaps(curve.time, half):
            time, flux = curve.time[piece], curve.relative_flux[piece]
            count = int((time[-1] - time[0]) / self.window_days * KNOTS_PER_WINDOW) + 2
            knots = np.linspace(time[0], time[-1], count)
            windows = zip(*np.searchsorted(time, [knots - half, knots + half]), strict=True)
            trend[piece] = np.interp(time, knots, [median(flux[a:b]) for a, b in windows])
        return without_trend(curve, trend)
