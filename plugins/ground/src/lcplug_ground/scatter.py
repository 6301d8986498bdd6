"""Features that need no period: how much a star varies, how lopsidedly, and how slowly."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from lcplug_core import LightCurve
from lcplug_core.numerics.robust import median, quantiles
from lcplug_ground.memory import memory
from lcplug_ground.points import TINY, amplitude_unit, points_of

MEMORY_DAYS = (3, 12, 50, 250)


@dataclass(frozen=True)
class Scatter:
    meanings: ClassVar = {
        "log_range": "log10 of the range of the middle 90% of the magnitudes",
        "log_spread": "log10 of the range of the middle half",
        "faint_tail": "from the median to the faintest 2%, over the range of the middle half",
        "bright_tail": "from the median to the brightest 2%, over the range of the middle half",
        **{
            f"lopsided_{share}": f"faint less bright side over their sum, at the outer {share}%"
            for share in (2, 10, 25)
        },
        "core_share": "range of the middle half over that of the middle 90%",
        "mag_skew": "skewness of the magnitudes: positive for dips",
        "mag_kurtosis": "log10 of the magnitudes' kurtosis",
        "log_scatter_to_errors": "log10 of the scatter over the median error bar",
        "log_spread_to_errors": "log10 of the range of the middle half over the median error bar",
        "visit_agreement": "correlation of successive points under 36 minutes apart",
        **{
            f"memory_{days}d": f"correlation of a point with other nights within about {days} days"
            for days in MEMORY_DAYS
        },
        **{
            f"forgetting_{days}d": f"how much memory is lost from {shorter} days to {days}"
            for shorter, days in pairwise(MEMORY_DAYS)
        },
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        points = points_of(curve)
        mag = points.offsets
        levels = (0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98)
        marks = np.array(quantiles(points.mag, levels))
        bright, faint = marks[4] - marks[:4] + TINY, marks[:4:-1] - marks[4] + TINY
        widths, lopsided = bright + faint, (faint - bright) / (faint + bright)
        scatter = math.sqrt(points.mean(mag**2)) + TINY
        scaled = mag / scatter
        error = math.nan if points.error is None else median(points.error)
        memories = [memory(points, mag, days) for days in MEMORY_DAYS]
        values = (
            *np.log10(widths[[1, 3]] * amplitude_unit(curve)),
            faint[0] / widths[3],
            bright[0] / widths[3],
            *lopsided[[0, 2, 3]],
            widths[3] / widths[1],
            points.mean(scaled**2 * scaled),
            math.log10(points.mean((scaled**2) ** 2) + TINY),
            math.log10(scatter / error),
            math.log10(widths[3] / error),
            points.visit_correlation(mag),
            *memories,
            *-np.diff(memories),
        )
        return dict(zip(self.meanings, values, strict=True))
