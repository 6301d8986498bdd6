"""An amplitude spectrum for the eye, at any sampling."""

import math
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, magnitudes, once_per_curve
from lcplug_core.numerics.robust import quantiles
from lcplug_core.numerics.spectrum import fast_length, vertex

BINS = 900
CONTINUOUS_STEP_DAYS = 0.1
CONTINUOUS_TOP_PER_DAY = 100.0
SPARSE_TOP_PER_DAY = 10.0
SHOWN_HARMONICS = 2.5
# With this many cells to the fastest cycle, a cubic spline lets through about 1% of an alias.
CELLS_PER_CYCLE = 4
OVERSAMPLING = 3
LEAST_CELLS, MOST_CELLS = 2**16, 2**22
LEAST_CYCLES = 2


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The highest amplitude in each of some bins, which are even in the logarithm of frequency."""

    per_day: Array
    amplitude: Array
    unit: str
    peak_period_days: float


@once_per_curve
def is_closely_sampled(curve: LightCurve) -> bool:
    steps = np.diff(curve.time)
    return len(steps) > 0 and quantiles(steps, [0.95])[0] < CONTINUOUS_STEP_DAYS


def spectrum_of(curve: LightCurve, period_days: float = math.nan) -> Spectrum | None:
    """It reaches past the first harmonic of a known period. A very short curve has none."""
    if not (span := curve.span_days):
        return None
    top = float(np.fmax(SPARSE_TOP_PER_DAY, SHOWN_HARMONICS / period_days))
    if is_closely_sampled(curve):
        top = min(max(top, CONTINUOUS_TOP_PER_DAY), 0.5 / curve.cadence_days)
    top = min(top, MOST_CELLS / (CELLS_PER_CYCLE * OVERSAMPLING * span))
    if top * span < 2 * LEAST_CYCLES:
        return None
    values = magnitudes(curve.relative_flux) if curve.kind == "mag" else curve.relative_flux
    amplitude, step = amplitudes(curve.time - curve.time[0], 1e3 * (values - values.mean()), top)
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


def amplitudes(time: Array, values: Array, top_per_day: float) -> tuple[Array, float]:
    """The Fourier amplitudes of points at any times from zero, and the step in their frequency."""
    rate = CELLS_PER_CYCLE * top_per_day
    cells = fast_length(max(OVERSAMPLING * time[-1] * rate, LEAST_CELLS))
    late, cell = np.modf(time * rate)
    early, first = 1 - late, cell.astype(int)
    outer = [early * early * early / 6, late * late * late / 6]
    shares = [outer[0], 2 / 3 - late**2 + 3 * outer[1], 2 / 3 - early**2 + 3 * outer[0], outer[1]]
    grid = np.zeros(cells, np.float32)
    for offset, share in enumerate(shares):
        np.add.at(grid, first + offset, (share * values).astype(np.float32))
    count = cells // CELLS_PER_CYCLE + 2
    # NumPy keeps to single precision only where it has to normalise.
    moduli = np.abs(np.fft.rfft(grid, norm="forward")[:count])
    response = np.sinc(np.arange(count, dtype=np.float32) / cells) ** 2
    return moduli / response**2 * (2 * cells / len(time)), rate / cells
