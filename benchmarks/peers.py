"""Does the other libraries' jobs, in an environment of their own, since some are GPL.

Each line of input is a JSON list: a job's name, then its arguments. The answer is its CPU seconds
for each curve, or NaN if a library is absent. A job imports and prepares when first asked for, and
returns its work and the number of curves in it.
"""

import json
import math
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np

Job = tuple[Callable[[], object], int]


def each(measure: Callable[..., object], saved: str) -> Job:
    curves = list(np.load(saved).values())
    return lambda: [measure(*curve) for curve in curves], len(curves)


def baseline(folder: str, reader: str) -> Job:
    import expert_stack

    paths = sorted(Path(folder).iterdir())
    classify = expert_stack.classifier(paths, expert_stack.READERS[reader])
    return lambda: classify(paths), len(paths)


def baseline_features(saved: str) -> Job:
    import expert_stack

    return each(expert_stack.features, saved)


def read(folder: str, reader: str) -> Job:
    import expert_stack

    paths = sorted(Path(folder).iterdir())
    return lambda: list(map(expert_stack.READERS[reader], paths)), len(paths)


def nifty_ls(saved: str, fastest_per_day: float, frequencies: int) -> Job:
    from nifty_ls import lombscargle

    grid = {"fmin": fastest_per_day / frequencies, "fmax": fastest_per_day, "Nf": frequencies}
    return each(lambda *curve: lombscargle(*curve, **grid, nthreads=1), saved)


def light_curve_periodogram(saved: str, fastest_per_day: float, frequencies: int) -> Job:
    from light_curve import Periodogram

    # Its fast method takes only a grid from zero, of a power of two and one more.
    steps = np.arange(2 ** round(math.log2(frequencies)) + 1)
    periodogram = Periodogram(freqs=steps * (2 * np.pi * fastest_per_day / steps[-1]), fast=True)
    return each(lambda t, m, e: periodogram.freq_power(t, m), saved)


def light_curve(saved: str) -> Job:
    from expert_stack import STATISTICS

    return each(lambda *curve: STATISTICS(*curve, sorted=True, fill_value=0), saved)


def catch22(saved: str) -> Job:
    from pycatch22 import catch22_all

    return each(lambda t, m, e: catch22_all(m.tolist()), saved)


def tsfresh(saved: str) -> Job:
    from pandas import DataFrame
    from tsfresh import extract_features
    from tsfresh.feature_extraction import EfficientFCParameters

    options = {"column_id": "id", "n_jobs": 0, "disable_progressbar": True}
    options["default_fc_parameters"] = EfficientFCParameters()
    return each(lambda t, m, e: extract_features(DataFrame({"id": 0, "m": m}), **options), saved)


def cesium(saved: str) -> Job:
    from cesium.features import GENERAL_FEATS, LOMB_SCARGLE_FEATS
    from cesium.featurize import featurize_single_ts
    from cesium.time_series import TimeSeries

    names = GENERAL_FEATS + LOMB_SCARGLE_FEATS
    return each(lambda *curve: featurize_single_ts(TimeSeries(*curve), names), saved)


def altaipony(saved: str) -> Job:
    from altaipony.flarelc import FlareLightCurve

    def find(time: np.ndarray, mag: np.ndarray, error: np.ndarray) -> None:
        flux = 10 ** (-0.4 * (mag - np.median(mag)))
        curve = FlareLightCurve(time=time, flux=flux, flux_err=error)
        curve.detrend("savgol").find_flares()

    return each(find, saved)


def ssqueezepy(count: int, points: int, scales: int) -> Job:
    from ssqueezepy import Wavelet, cwt

    series = np.random.default_rng(0).random((count, points), np.float32)
    wavelet, widths = Wavelet("gmw"), np.geomspace(2, points / 4, scales)
    return lambda: np.abs(cwt(series, wavelet, widths)[0]), count


@cache
def prepared(request: str) -> Job:
    name, *arguments = json.loads(request)
    return globals()[name](*arguments)


def seconds(request: str) -> float:
    try:
        work, count = prepared(request)
        started = time.process_time()
        work()
    except ModuleNotFoundError:
        return math.nan
    return (time.process_time() - started) / count


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        with redirect_stdout(sys.stderr):
            answer = seconds(line)
        print(answer, flush=True)
