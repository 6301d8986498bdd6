"""Times the imagers beside pyts and PyWavelets, on one thread.

    python benchmarks/imaging.py

Each takes the same 500-point series, in batches, and gives images of the same size, but
for PyWavelets, which always gives a column for each point.
"""

import os
import time
from collections.abc import Callable
from functools import partial

os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "NUMBA")})

import numpy as np
import pywt
from pyts.approximation import PiecewiseAggregateApproximation
from pyts.image import GramianAngularField, RecurrencePlot

from lcplug_imaging.pairs import Gadf, Gasf, Recurrence
from lcplug_imaging.wavelets import Cwt

POINTS = 500
ROUNDS = 5


def compare(name: str, ours: Callable, theirs: Callable, count: int) -> None:
    series = np.random.default_rng(0).random((count, POINTS))
    least = [np.inf, np.inf]
    for _ in range(ROUNDS):
        for side, (make, given) in enumerate(((ours, series.astype(np.float32)), (theirs, series))):
            started = time.perf_counter()
            make(given)
            least[side] = min(least[side], (time.perf_counter() - started) / count * 1e6)
    print(f"{name:28}{count:6}{least[0]:10.1f}{least[1]:10.1f}{least[1] / least[0]:8.1f}")


def pyts_recurrence(pixels: int, series: np.ndarray) -> np.ndarray:
    if pixels < POINTS:
        series = PiecewiseAggregateApproximation(None, pixels, False).transform(series)
    return RecurrencePlot().transform(series)


def pywavelets(cwt: Cwt, series: np.ndarray) -> np.ndarray:
    """PyWavelets has no Morse wavelet; this Morlet is as wide. Single precision is its best."""
    wavelet = "cmor3.0-1.0"
    scales = pywt.frequency2scale(wavelet, cwt.frequencies_per_day(1.0))
    return np.abs(pywt.cwt(series.astype(np.float32), scales, wavelet, method="fft")[0])


def main() -> None:
    print(f"{'microseconds an image':28}{'batch':>6}{'lcplug':>10}{'theirs':>10}{'ratio':>8}")
    for pixels in (128, 224, POINTS):
        for count in (16, 128):
            for imager, method in ((Gasf, "s"), (Gadf, "d")):
                theirs = GramianAngularField(pixels, (0, 1), method).transform
                compare(
                    f"{imager.__name__}, {pixels} pixels", imager(pixels).transform, theirs, count
                )
            ours = Recurrence(pixels).transform
            compare(f"Recurrence, {pixels} pixels", ours, partial(pyts_recurrence, pixels), count)
    for pixels in (128, 224, POINTS):
        theirs = partial(pywavelets, Cwt(96))
        compare(f"Cwt, 96 scales, {pixels} pixels", Cwt(pixels).transform, theirs, 16)


if __name__ == "__main__":
    main()
