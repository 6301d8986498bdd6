"""The five features that Barbara et al. 2022 selected, under their names in hctsa."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_comparative.autoregression import coefficients, forecast_errors, residual_variances
from lcplug_comparative.peaks import half_prominence_width, highest_peaks
from lcplug_comparative.periods import WithPeriods
from lcplug_comparative.regrid import KEPLER_STEP_DAYS, magnitude_grid
from lcplug_core import Array, LightCurve, require_positive
from lcplug_core.numerics.robust import median

HIGHEST_ORDER = 10
AHEAD = 5


def _cubic_autocorrelation(y: Array) -> float:
    return float((y[1:] * y[1:]) @ (y[1:] * y[:-1])) / (len(y) - 1)


def _forecast_error(y: Array) -> float:
    fitted, orders = len(y) - HIGHEST_ORDER, np.arange(1, HIGHEST_ORDER + 1)
    schwarz = np.log(residual_variances(y, HIGHEST_ORDER)) + orders * math.log(fitted) / fitted
    weights = coefficients(y, int(orders[schwarz.argmin()]))
    # The first forecasts take the mean for the values that they lack.
    errors = forecast_errors(np.r_[np.zeros(len(weights) - 1), y], weights, AHEAD)
    smoothed = (21 * y[1:-AHEAD] + 11 * y[: -AHEAD - 1]) / 32
    naive = min(np.abs(e).mean() for e in (y, y[AHEAD:] - y[:-AHEAD], y[AHEAD + 1 :] - smoothed))
    return float(np.abs(errors).mean() / naive) if naive else math.nan


def _time_reversal(y: Array) -> float:
    changes = y[3:] - y[:-3]
    return float((changes * changes) @ changes) / len(changes)


def _median_maximum(y: Array) -> float:
    width = len(y) // 100
    return median(y[: len(y) // width * width].reshape(-1, width).max(axis=1))


def _peak_power(y: Array) -> float:
    transform = np.fft.rfft(y, 1 << (len(y) - 1).bit_length())
    density = (transform.real**2 + transform.imag**2) / (math.pi * len(y))
    peaks = highest_peaks(density, 5, math.ceil(0.02 * len(density) / math.pi) + 1)
    areas = [density[peak] * half_prominence_width(density, peak) for peak in peaks]
    return float(sum(areas)) * math.pi / len(density)


MEASURES = (_cubic_autocorrelation, _forecast_error, _time_reversal, _median_maximum, _peak_power)


@dataclass(frozen=True)
class Five(WithPeriods):
    """Measured on magnitudes, with zero mean and unit variance. Any gaps left count as the mean."""

    step_days: float = KEPLER_STEP_DAYS

    meanings: ClassVar = {
        "AC_nl_001": "mean of a value cubed times the one before: high for smooth, deep eclipses",
        "MF_steps_ahead_ar_best_6_mabserr_5": (
            "error of an autoregressive forecast five steps ahead, over that of a naive one"
        ),
        "CO_trev_3_num": "mean cubed change over three steps: negative for a fast rise, slow fall",
        "ST_LocalExtrema_n100_medianmax": "median of the faintest points of 100 windows",
        "SP_Summaries_welch_rect_peakPower_5": "power in the spectrum's five highest peaks",
    }

    def __post_init__(self) -> None:
        require_positive(self, "step_days")

    def extract(self, curve: LightCurve) -> Mapping[str, float]:
        return self.extract_only(curve, tuple(self.meanings))

    def extract_only(self, curve: LightCurve, names: tuple[str, ...]) -> Mapping[str, float]:
        grid = magnitude_grid(curve, self.step_days)
        y = grid.spread(grid.flux - grid.flux.mean())
        y /= y.std(ddof=1)
        measures = zip(self.meanings, MEASURES, strict=True)
        return {name: measure(y) for name, measure in measures if name in names}
