"""An amplitude spectrum for the eye, at any sampling."""

import math
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, magnitudes
from lcplug_core.numerics.nonuniform import power_spectrum
from lcplug_core.numerics.sampling import is_continuous
from lcplug_core.numerics.spectrum import vertex

BINS = 900
CONTINUOUS_TOP_PER_DAY = 100.0
SPARSE_TOP_PER_DAY = 10.0
SHOWN_HARMONICS = 2.5
OVERSAMPLING = 3
LEAST_FREQUENCIES, MOST_FREQUENCIES = 2**14, 2**20
LEAST_CYCLES = 2


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The highest amplitude in each of some bins, which are even in the logarithm of frequency."""

    per_day: Array
    amplitude: Array
    unit: str
    peak_period_days: float


def spectrum_of(curve: LightCurve, period_days: float = math.nan) -> Spectrum | None:
    """It reaches past the first harmonic of a known period. A very short curve has none."""
    if not (span := curve.span_days):
        return None
    top = float(np.fmax(SPARSE_TOP_PER_DAY, SHOWN_HARMONICS / period_days))
    if is_continuous(curve.time):
        top = min(max(top, CONTINUOUS_TOP_PER_DAY), 0.5 / curve.cadence_days)
    top = min(top, MOST_FREQUENCIES / (OVERSAMPLING * span))
    if top * span < 2 * LEAST_CYCLES:
        return None
    values = magnitudes(curve.relative_flux) if curve.kind == "mag" else curve.relative_flux
    count = math.ceil(max(OVERSAMPLING * span * top, LEAST_FREQUENCIES))
    step, scale = top / count, float(values.std()) or 1.0
    power = power_spectrum(
        curve.time - curve.time[0], (values - values.mean()) / scale, step, count + 2
    )
    amplitude = np.sqrt(power) * (2e3 * scale / len(curve))
    edges = np.geomspace(1 / span, top, BINS + 1) / step
    centres = np.sqrt(edges[1:] * edges[:-1])
    starts = np.ceil(edges).astype(int)
    # The slowest bins are narrower than a step, and may hold no frequency.
    binned = np.where(
        np.diff(starts) > 0,
        np.maximum.reduceat(amplitude, starts)[:-1],
        np.interp(centres, np.arange(len(amplitude)), amplitude),
    )
    first = math.ceil(LEAST_CYCLES / span / step)
    peak = vertex(amplitude, first + int(amplitude[first:].argmax()))
    unit = {"mag": "mmag", "difference": "no known scale"}.get(curve.kind, "ppt")
    return Spectrum(centres * step, binned, unit, 1 / (peak * step))
