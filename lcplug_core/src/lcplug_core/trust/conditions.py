"""How a curve was observed, and whether a model was trained on anything like it."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from lcplug_core.lightcurve import LightCurve
from lcplug_core.numerics.robust import median

Conditions = Mapping[str, float]

# Each condition, the factor by which it may pass the training curves' extreme, and the complaint.
# Noise is that of the mean of all the points, which binning does not change.
MARGINS = {
    "points": (1 / 1.5, "too few points for this model: {:.0f}, where it learnt from {:.0f} up"),
    "span_days": (0.8, "too short for this model: {:.3g} d, where it learnt from {:.3g} d up"),
    "step_days": (2, "too sparse for this model: {:.2g} d apart, where it learnt up to {:.2g} d"),
    "scatter": (2, "too noisy for this model: mean level to {:.1e}, where it learnt up to {:.1e}"),
    "error": (1.2, "too noisy for this model: mean error {:.1e}, where it learnt up to {:.1e}"),
}
EXTREME_SHARE = 0.001
SAMPLED_POINTS = 300
CONTINUOUS_STEP_DAYS = 0.1
NIGHTLY_GAP_DAYS = 0.25
RUN_DAYS = 3.0
# No night is this long, and no scanning survey's visit this rich.
SHORT_RUN_DAYS, SHORT_RUN_POINTS = 1.0, 60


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


def extremes(training: Sequence[Conditions]) -> Conditions:
    """The worst of each condition that most of the training curves report."""
    found = {}
    for name, (margin, _) in MARGINS.items():
        known = sorted((c[name] for c in training if c[name] > 0), reverse=margin > 1)
        if 2 * len(known) > len(training):
            found[name] = known[int(EXTREME_SHARE * len(known))]
    return found


def widened(worst: Conditions, others: Conditions) -> Conditions:
    return {
        n: (max if MARGINS[n][0] > 1 else min)(worst[n], others.get(n, worst[n])) for n in worst
    }


def complaint(conditions: Conditions, worst: Conditions) -> str:
    """The first way in which a curve is well outside the training curves, if there is one."""
    for name, extreme in worst.items():
        margin, words = MARGINS[name]
        if (conditions[name] - margin * extreme) * (margin - 1) > 0:
            return words.format(conditions[name], extreme)
    return ""


def is_continuous(curve: LightCurve) -> bool:
    """Whether most points lie in closely sampled runs, longer than a night or a scan."""
    if not len(curve):
        return False
    steps = np.diff(curve.time, append=np.inf)
    starts = np.r_[0, np.flatnonzero(steps[:-1] > NIGHTLY_GAP_DAYS) + 1]
    stops = np.r_[starts[1:], len(curve)]
    days = curve.time[stops - 1] - curve.time[starts]
    close = np.add.reduceat(np.where(steps <= CONTINUOUS_STEP_DAYS, steps, 0), starts)
    rich = (days > SHORT_RUN_DAYS) & (stops - starts > SHORT_RUN_POINTS)
    long = (rich | (days > min(RUN_DAYS, curve.span_days / 2))) & (2 * close > days)
    return bool(2 * (stops - starts)[long].sum() > len(curve))
