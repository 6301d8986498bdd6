"""The imagers beside pyts, PyWavelets and ssqueezepy.

Each takes the same 500-point series, in batches, and gives images of the same size, but
for the wavelet libraries, which always give a column for each point.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pywt
from pyts.approximation import PiecewiseAggregateApproximation
from pyts.image import GramianAngularField, RecurrencePlot
from timing import Setup, Timer, cpu, figure, least, peers, table

from lcplug_imaging.pairs import Gadf, Gasf, Recurrence
from lcplug_imaging.wavelets import Cwt

POINTS = 500
PIXELS = (128, 224, POINTS)
BATCHES = (16, 128)
SCALES = 96


def timer(transform: Callable, count: int, precision: type = np.float64) -> Timer:
    series = np.random.default_rng(0).random((count, POINTS)).astype(precision)
    return cpu(partial(transform, series), count)


def pyts_field(method: str, pixels: int, series: np.ndarray) -> np.ndarray:
    return GramianAngularField(pixels, (0, 1), method).transform(series)


def pyts_recurrence(pixels: int, series: np.ndarray) -> np.ndarray:
    if pixels < POINTS:
        series = PiecewiseAggregateApproximation(None, pixels, False).transform(series)
    return RecurrencePlot().transform(series)


def pywavelets(series: np.ndarray) -> np.ndarray:
    """PyWavelets has no Morse wavelet; this Morlet is as wide."""
    wavelet = "cmor3.0-1.0"
    scales = pywt.frequency2scale(wavelet, Cwt(SCALES).frequencies_per_day(1.0))
    return np.abs(pywt.cwt(series, scales, wavelet, method="fft")[0])


def main(setup: Setup) -> None:
    def ratio(imager: type, pixels: int, count: int, theirs: Timer) -> str:
        ours = timer(imager(pixels).transform, count, np.float32)
        mine, other = least({"ours": ours, "theirs": theirs}, setup.size(2, 5)).values()
        return figure(other / mine) or "not installed"

    def beside_pyts(imager: type, theirs: Callable) -> tuple[str, ...]:
        cells = (
            "; ".join(ratio(imager, pixels, n, timer(partial(theirs, pixels), n)) for n in BATCHES)
            for pixels in PIXELS
        )
        return f"`{imager.__name__.lower()}`", "pyts", *cells

    rows = [
        beside_pyts(Gasf, partial(pyts_field, "s")),
        beside_pyts(Gadf, partial(pyts_field, "d")),
        beside_pyts(Recurrence, pyts_recurrence),
    ]
    with peers(setup) as peer:
        # Single precision is their best.
        for name, theirs in {
            "PyWavelets": timer(pywavelets, BATCHES[0], np.float32),
            "ssqueezepy": peer("ssqueezepy", BATCHES[0], POINTS, SCALES),
        }.items():
            rows.append(("`cwt`", name, *(ratio(Cwt, p, BATCHES[0], theirs) for p in PIXELS)))
    table(("Times as fast", "Beside", *(f"{pixels} pixels" for pixels in PIXELS)), rows)
    print("In batches of {}; then, beside pyts, of {}.\n".format(*BATCHES))
