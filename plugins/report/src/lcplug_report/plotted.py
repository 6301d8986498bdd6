"""The numbers from which a page draws a curve, its fold and its spectrum."""

from typing import Any

import numpy as np

from lcplug_core import Array, LightCurve, Pipeline, Unread
from lcplug_report.display import (
    VALUE_LABELS,
    shown_values,
    slow_trend,
    thinned,
    time_label,
    trusted_points,
)
from lcplug_report.packing import TIME_STEPS, number, packed
from lcplug_report.spectrum import spectrum_of

# A Kepler quarter is drawn whole.
MOST_POINTS, MOST_SET_ASIDE = 5000, 1000
# Errors are packed as logarithms, so that a huge one does not blur the rest.
ERROR_STEPS = 4095
# What was set aside lies at most this share of the curve's range beyond it, inside the frame.
OVERHANG = 0.04


def plotted(
    given: LightCurve | Unread, pipeline: Pipeline | None, period_days: float
) -> dict[str, Any]:
    page: dict[str, Any] = {}
    if isinstance(given, Unread) or not len(given):
        return page
    trusted = trusted_points(given, pipeline)
    curve = given if trusted.all() else given.select(trusted)
    if spectrum := spectrum_of(curve, period_days):
        period_days = period_days if period_days > 0 else spectrum.peak_period_days
        page["spectrum"] = {
            "per_day": spectrum.per_day[[0, -1]].tolist(),
            # Roots keep the noise floor apart from zero, for the logarithmic axis.
            "roots": packed(np.sqrt(spectrum.amplitude)),
            "unit": spectrum.unit,
        }
    every, errors = shown_values(given)
    values = every[trusted]
    kept = thinned(curve.time, values, MOST_POINTS, period_days)
    page["curve"] = drawn = _points(given.time, every, errors, np.flatnonzero(trusted)[kept]) | {
        "points": len(curve),
        "label": VALUE_LABELS[curve.kind],
        "time_label": time_label(curve),
        "flipped": curve.kind == "mag",
        "period": number(period_days),
    }
    if curve.band is not None:
        names, band = np.unique(curve.band[kept], return_inverse=True)
        drawn |= {"bands": names.tolist(), "band": packed(band, max(len(names) - 1, 1))}
    if trend := slow_trend(curve, values, period_days):
        drawn["trend"] = {"time": packed(trend[0]), "level": packed(trend[1])}
    if len(aside := np.flatnonzero(~trusted)):
        reach = OVERHANG * np.ptp(values)
        near = every.clip(values.min() - reach, values.max() + reach)
        some = aside[thinned(given.time[aside], near[aside], MOST_SET_ASIDE)]
        drawn["aside"] = _points(given.time, near, errors, some) | {"points": len(aside)}
    return page


def _points(time: Array, values: Array, errors: Array | None, which: Array) -> dict[str, Any]:
    points = {"time": packed(time[which], TIME_STEPS), "value": packed(values[which])}
    if errors is not None:
        points["log_error"] = packed(np.log(np.maximum(errors[which], 1e-30)), ERROR_STEPS)
    return points
