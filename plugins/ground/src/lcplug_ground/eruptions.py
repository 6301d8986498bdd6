"""Outbursts and fades: nights far from the star's usual level, and how fast it gets there."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.robust import quantiles
from lcplug_ground.nights import nights_of
from lcplug_ground.points import TINY, amplitude_unit

# Changes within this many days are sudden.
SUDDEN_DAYS = 12.0
EPISODE = {
    "log_{}_mag": "log10 of the greatest {}, in magnitudes from the usual level",
    "{}_sigmas": "the greatest {} over the noise, compressed by asinh",
    "{}_share": "share of the nights that are over half way to the greatest {}",
    "{}_nights": "how many nights in a row are, around the greatest {}, up to ten",
    "{}_count": "in how many separate spells the star gets half way to the greatest {}",
    "next_{}": "the greatest {} in another spell, over the greatest",
    "log_{}_least_days": "log10 of the time for which the greatest {} is seen to last",
    "log_{}_most_days": "log10 of the time for which the greatest {} may have lasted",
    "log_{}_rise_days": "log10 of the longest that the greatest {} may have taken from half way",
    "{}_neighbour": "the nearer neighbouring night's share of the greatest {}",
}


@dataclass(frozen=True)
class Eruptions:
    meanings: ClassVar = {
        **{
            name.format(kind): meaning.format(kind)
            for kind in ("outburst", "fade")
            for name, meaning in EPISODE.items()
        },
        "outburst_confirmed": "that night's second brightest point, as a share of the outburst",
        "sudden_brightening": "the largest brightening within 12 days, over the whole range",
        "sudden_fading": "the largest fading within 12 days, over the whole range",
        "log_sudden_change": "log10 of the larger of those two in magnitudes",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        nights, unit = nights_of(curve), amplitude_unit(curve)
        bright, faint = quantiles(nights.mag, (0.35, 0.65))
        values = []
        for heights in (faint - nights.mag, nights.mag - bright):
            # A noisy night counts only for what it has beyond its noise.
            sure = heights - np.sign(heights) * nights.noise * (np.sqrt(nights.variance) - 1)
            sure = np.minimum(heights, sure)
            height, *rest = _episodes(nights.time, sure, int(sure.argmax()))
            values += [math.log10(height * unit), math.asinh(height / nights.noise), *rest]
        top, whole = nights.mag.argmin(), np.ptp(nights.mag) + TINY
        steps = np.diff(nights.mag)[np.diff(nights.time) < SUDDEN_DAYS]
        rise, fall = (-steps.min(), steps.max()) if len(steps) else (math.nan, math.nan)
        values += [
            (faint - nights.second[top]) / (faint - nights.mag[top] + TINY),
            rise / whole,
            fall / whole,
            math.log10(max(rise, fall) * unit + TINY),
        ]
        return dict(zip(self.meanings, values, strict=True))


@kernel
def _episodes(time: Array, heights: Array, top: int) -> tuple[float, ...]:
    """The greatest height, which is at `top`, then the features of `EPISODE` from its third on."""
    end = len(time) - 1
    height = max(heights[top], TINY)
    first = last = top
    while first > 0 and heights[first - 1] > height / 2:
        first -= 1
    while last < end and heights[last + 1] > height / 2:
        last += 1
    # A spell ends only once the star is most of the way back, so that noise cannot split it.
    high = spells = 0
    inside, holds_top, peak, other = False, False, 0.0, 0.0
    for night in range(len(time)):
        if heights[night] < height / 4:
            other = other if holds_top else max(other, peak)
            inside, holds_top, peak = False, False, 0.0
        peak, holds_top = max(peak, heights[night]), holds_top or night == top
        if heights[night] > height / 2:
            high, spells, inside = high + 1, spells + (not inside), True
    other = other if holds_top else max(other, peak)
    before = time[first - 1] if first > 0 else np.nan
    after = time[last + 1] if last < end else np.nan
    is_later = top == 0 or (top < end and time[top + 1] - time[top] < time[top] - time[top - 1])
    return (
        height,
        high / len(time),
        float(min(last - first + 1, 10)),
        float(spells),
        other / height,
        math.log10(time[last] - time[first] + 0.5),
        math.log10(after - before),
        math.log10(time[top] - before),
        heights[min(top + 1, end) if is_later else top - 1] / height,
    )
