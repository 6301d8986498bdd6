"""Features of narrow dips."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import LightCurve
from lcplug_core.numerics.robust import quantiles
from lcplug_variability.dips import dip_spacing, find_dips
from lcplug_variability.orbit import eclipsing
from lcplug_variability.prewhitening import decompose
from lcplug_variability.series import TINY, log_ratio, log_size, moments

# Most stars have no dips, and are spared the search for their period.
DIPPING_SKEWNESS = -0.2


@dataclass(frozen=True)
class Eclipses:
    """The features from `dip_period` on are NaN for a curve with no dips."""

    meanings: ClassVar = {
        "dip_depth": "log10 of the depth of the deepest dips, once spots and trends are removed",
        "dip_contrast": "log10 of the deepest dips' depth over the scatter outside dips",
        "dip_over_bump": "log10 of the deepest dips' depth over the highest bumps' height",
        "dip_skewness": "skewness with trends and flares removed",
        "dip_time": "share of the time spent more than four sigmas below the trend",
        "bump_time": "share of the time spent more than four sigmas above the trend",
        "dip_variance": "log10 of the scatter with trends removed over the whole scatter",
        "baseline_roughness": "log10 of the scatter outside dips over the white noise",
        "dip_period": "log10 of the spacing in days at which dips repeat best",
        "dip_period_ratio": "log10 of the dips' spacing over the dominant sinusoid's period",
        "dip_repeat": "mean correlation of the dips at all multiples of their spacing",
        "eclipse_width": "log10 of the width of the folded dip over the spacing",
        "eclipse_duration": "log10 of the folded dip's width in days",
        "eclipse_depth": "log10 of the folded dip's mean depth",
        "eclipse_contrast": "log10 of the folded dip's depth over the scatter outside dips",
        "eclipse_share": "share of the detrended variance that the folded dips explain",
        "eclipse_unevenness": "log10 of the scatter of the eclipses' sizes over their mean",
        "eclipse_alternation": "log10 of the sigmas by which odd and even eclipses differ",
        "secondary_depth": "depth of the second dip of the fold over the first's",
        "secondary_offset": "distance in phase of the second dip from opposite the first",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        parts, dips = decompose(curve), find_dips(curve)
        lowest, highest = quantiles(dips.flux, (0.002, 0.998))
        depth, scatter, points = max(-lowest, 0), moments(dips.flux)[0], len(dips.flux)
        found = dict.fromkeys(self.meanings, math.nan) | {
            "dip_depth": log_size(curve, depth),
            "dip_contrast": log_ratio(depth, dips.sigma),
            "dip_over_bump": log_ratio(depth, max(highest, 0)),
            "dip_skewness": dips.skewness,
            "dip_time": np.count_nonzero(dips.flux < -4 * dips.sigma) / points,
            "bump_time": np.count_nonzero(dips.flux > 4 * dips.sigma) / points,
            "dip_variance": log_ratio(scatter, parts.scatter),
            "baseline_roughness": log_ratio(dips.sigma, parts.white_scatter),
        }
        if dips.skewness > DIPPING_SKEWNESS:
            return found
        spacing, fold = dip_spacing(curve), eclipsing(curve)
        primary, secondary = fold.primary, fold.secondary
        explained = (primary.sigmas**2 + secondary.sigmas**2) * dips.sigma**2 / points
        return found | {
            "dip_period": math.log10(spacing.days),
            "dip_period_ratio": math.log10(spacing.days * parts.frequency[parts.dominant]),
            "dip_repeat": spacing.correlation,
            "eclipse_width": math.log10(primary.width),
            "eclipse_duration": math.log10(primary.width * spacing.days),
            "eclipse_depth": log_size(curve, primary.depth),
            "eclipse_contrast": log_ratio(primary.depth, dips.sigma),
            "eclipse_share": explained / (scatter + TINY) ** 2,
            "eclipse_unevenness": math.log10(fold.unevenness + 1e-3),
            "eclipse_alternation": math.log10(fold.alternation + 0.1),
            "secondary_depth": secondary.depth / (primary.depth + TINY),
            "secondary_offset": abs((secondary.phase - primary.phase) % 1 - 0.5),
        }
