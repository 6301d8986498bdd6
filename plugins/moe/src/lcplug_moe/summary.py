"""What the mixture's router sees of a segment."""

import numpy as np

from lcplug_core import Array

SPECTRUM_BANDS = 20
TINY = 1e-12


def summary(series: Array) -> Array:
    """For each row: statistics, and the log share of power in each band."""
    series = series.astype(float)
    mean = series.mean(axis=1)
    centred, steps = series - mean[:, None], np.diff(series)
    statistics = [mean, centred.std(axis=1), (series * series).mean(axis=1)]
    for values in (centred, steps):
        squares = values * values
        variance = squares.mean(axis=1) + TINY
        skew = (squares * values).mean(axis=1) / variance**1.5
        kurtosis = (squares * squares).mean(axis=1) / variance**2
        statistics += [np.arcsinh(skew), np.log(kurtosis + TINY)]
    power = np.abs(np.fft.rfft(centred * np.hanning(series.shape[1]))) ** 2 + TINY
    starts = np.unique(np.geomspace(1, power.shape[1], SPECTRUM_BANDS + 1)[:-1].astype(int))
    shares = np.add.reduceat(power, starts, axis=1) / power.sum(axis=1, keepdims=True)
    peak = power.max(axis=1) / power.sum(axis=1)
    return np.column_stack([*statistics, peak, np.log(shares)]).astype(np.float32)
