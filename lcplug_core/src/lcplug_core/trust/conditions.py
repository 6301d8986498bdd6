"""How a curve was observed, and whether a model was trained on anything like it."""

import math
from collections.abc import Mapping

import numpy as np

from lcplug_core.lightcurve import LightCurve
from lcplug_core.numerics.robust import median

Conditions = Mapping[str, float]

# Noise is that of the mean of all the points, which binning does not change.
NOTES = {
    "points": "too few points for this model: {:.0f}, where it learnt from {:.0f} up",
    "span_days": "too short for this model: {:.3g} d, where it learnt from {:.3g} d up",
    "step_days": "too sparse for this model: {:.2g} d apart, where it learnt up to {:.2g} d",
    "scatter": "too noisy for this model: mean level to {:.1e}, where it learnt up to {:.1e}",
    "error": "too noisy for this model: mean error {:.1e}, where it learnt up to {:.1e}",
}
SAMPLED_POINTS = 300


def conditions_of(curve: LightCurve) -> Conditions:
    every = len(curve) // SAMPLED_POINTS + 1
    sample, before = slice(1, None, every), slice(0, -1, every)
    steps, flux = curve.time[sample] - curve.time[before], curve.relative_flux
    per_point = math.nan if curve.kind == "difference" else len(curve) ** -0.5
    error = curve.relative_error
    return {
        "points": len(curve),
        "span_days": curve.span_days,
        "step_days": median(steps[steps > 0]),
        "scatter": median(np.abs(flux[sample] - flux[before])) * per_point,
        "error": math.nan if error is None else median(error[sample]) * per_point,
    }


def outside_note(conditions: Conditions, extremes: Conditions, margins: Conditions) -> str:
    """Names the first condition that passes the training curves' extreme by over its margin."""
    for name, extreme in extremes.items():
        if (conditions[name] - margins[name] * extreme) * (margins[name] - 1) > 0:
            return NOTES[name].format(conditions[name], extreme)
    return ""
