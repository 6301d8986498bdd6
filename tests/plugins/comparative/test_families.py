"""Every operation of the library, against a plain version of its meaning."""

import math
from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import pytest
import pywt
from scipy import linalg, signal, special, stats
from sklearn.metrics import mutual_info_score

from lcplug_comparative.library import FAMILIES
from lcplug_comparative.series import Series

STEP, N, PERIOD = 0.02, 1500, 31.3
T = np.arange(N)
RAW = np.exp(np.sin(2 * np.pi * T / PERIOD) + 0.3 * np.sin(4 * np.pi * T / PERIOD + 1))
RAW += 0.3 * np.sin(T / 3.1) + np.random.default_rng(0).normal(0, 0.2, N)
Y, SCATTER = stats.zscore(RAW, ddof=1), RAW.std(ddof=1)
OCTILES = (8 * (stats.rankdata(Y) - 0.01) / N).astype(int)
ACF = np.correlate(Y, Y, "full")[N - 1 :] / (Y @ Y)
AMPLITUDE = 2 / N * np.abs(np.fft.rfft(Y, 4608))
PER_THOUSAND, PER_DAY = 1000 * np.fft.rfftfreq(4608), np.fft.rfftfreq(4608, STEP)
POWER = AMPLITUDE**2 / np.sum(AMPLITUDE**2)
log = np.log10


def percentile(percent):
    return np.percentile(Y, percent)


def distribution():
    shares = np.histogram(Y, 12, percentile([1, 99]))[0] / N
    legendre = [np.sort(Y) @ special.eval_legendre(k, np.linspace(-1, 1, N)) for k in (1, 3)]
    return {
        "scatter_mag": log(SCATTER),
        "scatter_share": log(SCATTER / 2),
        "skewness": np.arcsinh(np.mean(Y**3)),
        "kurtosis": log(np.mean(Y**4)),
        "quantile_3": percentile(3),
        "asymmetry_4": log((percentile(96) - np.median(Y)) / (np.median(Y) - percentile(4))),
        "tail_weight_10": log(np.ptp(percentile([10, 90])) / np.ptp(percentile([45, 55]))),
        "iqr_mag": log(stats.iqr(RAW)),
        "l_moment_4": legendre[1] / legendre[0],
        "histogram_3": shares[2],
        "histogram_entropy": special.entr(shares).sum(),
    }


def linear_correlation():
    zero = np.flatnonzero(ACF <= 0)[0]
    return {
        "acf_18": ACF[18],
        "pacf_7": linalg.solve_toeplitz(ACF[:7], ACF[1:8])[-1],
        "acf_zero": log(np.interp(0, ACF[[zero, zero - 1]], [zero, zero - 1])),
        "acf_repeat": ACF[zero:].max(),
        "acf_lowest_lag": log(ACF.argmin()),
        "acf_size_16_40": log(np.sqrt(np.mean(ACF[16:40] ** 2))),
        "acf_tilt_6_16": ACF[6:16].max() + ACF[6:16].min(),
        "acf_cycles_1.5": np.interp(1.5 * PERIOD, T, ACF),
    }


def nonlinear_correlation():
    a, b = Y[:-4], Y[4:]
    top, bottom = ((OCTILES[:-7] == end) & (OCTILES[7:] == end) for end in (7, 0))
    reversal = np.arcsinh(np.mean((b - a) ** 3) / np.mean((b - a) ** 2) ** 1.5)
    return {
        "reversal_4": reversal,
        "reversal_cycles_0.12": reversal,
        "leaps_4": log(np.mean((b - a) ** 4) / np.mean((b - a) ** 2) ** 2),
        "cubic_acf_4": np.arcsinh(np.mean(a * b * (a + b))),
        "squares_acf_4": log(np.mean(a**2 * b**2)),
        "quartic_reversal_4": np.arcsinh(np.mean(a**3 * b - a * b**3)),
        "triple_2_9": np.sum(Y[:-9] * Y[2:-7] * Y[9:]) / N,
        "information_7": log(mutual_info_score(OCTILES[:-7], OCTILES[7:])),
        "tail_memory_7": 8 * (top.mean() - bottom.mean()),
    }


def entropy_and_complexity():
    def entropy(words):
        return stats.entropy(list(Counter(map(tuple, words)).values()))

    def matches(length):
        blocks = np.split(Y, range(128, N, 128))
        templates = [np.lib.stride_tricks.sliding_window_view(b, 3)[:, :length] for b in blocks]
        return sum(np.triu(np.abs(t[:, None] - t).max(axis=2) <= 0.5, 1).sum() for t in templates)

    fours = np.array([Y[t : t + 7 : 2] for t in range(N - 6)])
    rises, phrases, phrase = np.diff(fours) > 0, set(), ()
    for bit in OCTILES >= 4:
        phrase += (bit,)
        if phrase not in phrases:
            phrases, phrase = phrases | {phrase}, ()
    runs = [(above, len(list(run))) for above, run in groupby(OCTILES >= 7)]
    high, low = ([length for above, length in runs if above == side] for side in (True, False))
    return {
        "permutation_entropy_2": entropy(fours.argsort(axis=1)),
        "turning_2": np.mean(rises[:, 0] != rises[:, 1]),
        "trend_bias_2": rises[:, :2].all(axis=1).mean() - (~rises[:, :2]).all(axis=1).mean(),
        "zigzag_2": np.diff(rises).all(axis=1).mean(),
        "sample_entropy_0.5": math.log(matches(2) / matches(3)),
        "word_entropy_4": entropy(OCTILES[t : t + 4] >= 4 for t in range(N - 3)) / 4,
        "lempel_ziv": len(phrases) * math.log2(len(phrases)) / N,
        "run_length_7": log(np.mean(high)),
        "run_spread_7": stats.variation(high),
        "pause_spread_7": stats.variation(low),
    }


def stationarity():
    windows = Y[: N // 48 * 48].reshape(-1, 48)
    high, low, mean, scatter = (f(windows, axis=1) for f in (np.max, np.min, np.mean, np.std))
    return {
        "maximum_48": np.median(high),
        "minimum_48": np.median(low),
        "extrema_unevenness_48": log(high.std() / low.std()),
        "extrema_coupling_48": np.corrcoef(high, low)[0, 1],
        "mean_drift_48": log(mean.std()),
        "scatter_drift_48": log(stats.variation(scatter)),
        "scatter_memory_48": np.corrcoef(scatter[1:], scatter[:-1])[0, 1],
        "scatter_by_level_48": np.corrcoef(scatter, mean)[0, 1],
        "maximum_cycles_2": np.median(Y[: N // 63 * 63].reshape(-1, 63).max(axis=1)),
        "wander": log(np.ptp(np.cumsum(Y)) / N**0.5),
    }


def model_fits():
    rows = np.lib.stride_tricks.sliding_window_view(Y, 9)[:, ::-1]
    both_ways = np.vstack([rows, rows[:, ::-1]])
    weights = np.linalg.lstsq(both_ways[:, 1:], both_ways[:, 0])[0]
    history = np.lib.stride_tricks.sliding_window_view(Y[:-4], 8)[:, ::-1]
    for _ in range(4):
        history = np.column_stack([history @ weights, history[:, :-1]])
    first, second = (np.mean(Y * np.exp(-2j * np.pi * k * T / PERIOD)) for k in (1, 2))
    turned = second / abs(first) * np.exp(-2j * np.angle(first))
    phase = T / (2 * PERIOD) % 1
    profile = stats.binned_statistic(phase, Y, bins=64, range=(0, 1))[0]
    left = Y - np.interp(phase, (np.arange(64) + 0.5) / 64, profile, period=1)
    return {
        "ar_8_5": weights[4],
        "ar_error_2": log(np.linalg.lstsq(rows[:, 1:3], rows[:, 0])[1][0] / len(rows)),
        "forecast_error_4": log(np.abs(Y[11:] - history[:, 0]).mean()),
        "map_square_3": np.polyfit(Y[:-9], Y[3:-6], 3)[1],
        "fold_left": log(np.mean(left**2)),
        "profile_mag": log(np.ptp(profile) * SCATTER),
        # Binning in phase blurs the harmonics a little.
        "harmonic_2": pytest.approx(log(abs(turned)), abs=0.01),
        "harmonic_cos_2": pytest.approx(turned.real, abs=0.01),
        "harmonic_sin_2": pytest.approx(turned.imag, abs=0.01),
    }


def fourier():
    band, above = (PER_THOUSAND >= 22) & (PER_THOUSAND < 35), PER_THOUSAND >= 50
    peaks = signal.find_peaks(AMPLITUDE, distance=6)[0]
    peaks = peaks[np.argsort(-AMPLITUDE[peaks])]
    return {
        "band_power_22_35": log(POWER[band].sum()),
        "band_contrast_22_35": log(AMPLITUDE[band].max() / AMPLITUDE[band].mean()),
        "peak_above_50": log(AMPLITUDE[above].max() / AMPLITUDE[~above].max()),
        "peak_above_mag_50": log(AMPLITUDE[above].max() * SCATTER),
        "power_frequency_75": log(PER_DAY[np.cumsum(POWER) >= 0.75][0]),
        "spectral_entropy": stats.entropy(POWER[1:], base=len(POWER) - 1),
        "spectral_flatness": log(stats.gmean(POWER[1:]) / POWER[1:].mean()),
        "peak_ratio_3": log(AMPLITUDE[peaks[2]] / AMPLITUDE[peaks[0]]),
        "peaks_spread_5": log(PER_DAY[peaks[:5]]).std(),
        "peak_frequency": log(PER_DAY[peaks[0]]),
        "stray_frequency": pytest.approx(log(1 / (2 * np.pi * 3.1 * STEP)), abs=0.002),
    }


def wavelets():
    found = {}
    for wavelet in ("db2", "sym5"):
        details = pywt.wavedec(Y, wavelet, level=6)[:0:-1]
        for level, (finer, detail) in enumerate(pairwise(details), 2):
            rms = np.sqrt(np.mean(detail**2))
            found[f"{wavelet}_growth_{level}"] = log(rms / np.sqrt(np.mean(finer**2)))
            found[f"{wavelet}_skew_{level}"] = np.arcsinh(np.mean(detail**3) / rms**3)
            found[f"{wavelet}_evenness_{level}"] = np.abs(detail).mean() / rms
    return found


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_a_family_against_its_reference(family):
    expected = globals()[family.name.lower().replace(" ", "_")]()
    series = Series(T, RAW, STEP, 0.5, 1.0)
    assert series.period_days == pytest.approx(PERIOD * STEP, rel=2e-4)
    series.period_days = PERIOD * STEP
    found = {}
    for operation in family.operations:
        assert not expected.keys().isdisjoint(operation.meanings), operation.name
        found.update(zip(operation.meanings, np.ravel(operation.measure(series)), strict=True))
    close = {k: pytest.approx(v, rel=1e-4) if np.isscalar(v) else v for k, v in expected.items()}
    assert {name: found[name] for name in expected} == close
