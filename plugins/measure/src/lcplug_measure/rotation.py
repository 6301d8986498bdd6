"""A spotted star's period by two methods, which fail in different ways."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from lcplug_core import LightCurve, SkipCurve
from lcplug_core.numerics.grid import EvenGrid
from lcplug_core.numerics.peaks import lobes
from lcplug_core.numerics.smooth import gaussian_smooth
from lcplug_core.numerics.spectrum import amplitude_spectrum, lagged_products, vertex
from lcplug_measure.ephemeris import cycle_of
from lcplug_measure.masks import without_eclipses, without_flares
from lcplug_measure.series import Series, has_grid, series_of

CELL_DAYS = 20 / 1440
LEAST_CYCLES = 2.0
LEAST_CORRELATION = 0.1
MOST_PEAKS = 6
AGREEMENT = 0.1


@dataclass(frozen=True)
class Rotation:
    """For stars that have one of the `classes` as their label or in `also`, less their eclipses."""

    classes: tuple[str, ...] = ("rotational",)

    meanings: ClassVar = {
        "rotation_spectrum_days": "period of the highest peak in the spectrum",
        "rotation_spectrum_error_days": "uncertainty of rotation_spectrum_days",
        "rotation_acf_days": "spacing of the peaks of the autocorrelation",
        "rotation_acf_error_days": "scatter of that spacing",
        "rotation_agrees": "yes if the two are within 10%, twice if the second is double, else no",
    }
    units: ClassVar = {name: "d" if name.endswith("days") else str for name in meanings}

    def measure(self, curve: LightCurve, row: Mapping[str, Any]) -> dict[str, Any]:
        if not {row["label"], *row["also"].split()} & set(self.classes):
            return {}
        if not has_grid(curve):
            if row["label"] not in self.classes:
                return {}
            own = row["period_days"], row["period_error_days"]
            note = "a sparse curve has no autocorrelation"
            return dict(zip(self.meanings, own, strict=False)) | {"note": note}
        curve = without_eclipses(without_flares(curve, row), row)
        series = series_of(curve, CELL_DAYS).fullest(1.0)
        if series.cell is None or len(series) < 50:
            raise SkipCurve("too few points are left for a period of rotation")
        cell = series.cell - series.cell[0]
        slow = gaussian_smooth(series.time, series.value, series.span_days / 3)
        series = replace(series, value=series.value - slow)
        grid = EvenGrid(series.time, series.value, cell, series.step_days)
        spectrum = amplitude_spectrum(grid, series.value.astype(np.float32))
        first = spectrum.index(LEAST_CYCLES / series.span_days)
        peak = first + int(spectrum.amplitude[first:].argmax())
        if peak == first:
            raise SkipCurve("too few turns were seen for a period of rotation")
        cycle = cycle_of(curve, 1 / spectrum.peak_frequency(peak), 2)
        found: dict[str, Any] = {"rotation_spectrum_days": cycle.period_days}
        found["rotation_spectrum_error_days"] = cycle.period_error_days
        days, error = _spacing(series, lagged_products(grid, spectrum), cycle.period_days)
        if math.isnan(days):
            return found | {
                "rotation_agrees": "no",
                "note": "the autocorrelation has no clear peak",
            }
        ratio = days / cycle.period_days
        verdicts = (
            name for name, k in (("yes", 1), ("twice", 2)) if abs(ratio / k - 1) < AGREEMENT
        )
        found |= {"rotation_acf_days": days, "rotation_acf_error_days": error}
        return found | {"rotation_agrees": next(verdicts, "no")}


def _spacing(series: Series, products: Any, hint_days: float) -> tuple[float, float]:
    """After McQuillan et al. 2013: the first peak, or the second if higher, and its multiples."""
    lags = np.arange(len(products) // 2 + 1, dtype=float)
    smoothing = max(hint_days / series.step_days / 20, 0.5)
    correlation = gaussian_smooth(lags, products[: len(lags)] / products[0], smoothing)
    places = lobes(correlation)
    places = places[correlation[places] > LEAST_CORRELATION * correlation[0]]
    if not len(places):
        return math.nan, math.nan
    peaks = np.array([vertex(correlation, place) for place in places])
    second_is_higher = len(places) > 1 and correlation[places[1]] > correlation[places[0]]
    found = [0.0, peaks[int(second_is_higher)]]
    while len(found) <= MOST_PEAKS:
        expected = found[-1] * len(found) / (len(found) - 1)
        if abs((nearest := peaks[np.abs(peaks - expected).argmin()]) - expected) > 0.2 * found[1]:
            break
        found.append(nearest)
    spacings = np.diff(found) * series.step_days
    # With few peaks, a fifth of a turn over the whole span is all that can be promised.
    error = 0.2 * spacings[0] ** 2 / series.span_days
    if len(spacings) > 2:
        error = spacings.std(ddof=1) / math.sqrt(len(spacings))
    return float(spacings.mean()), float(error)
