"""Each fast kernel beside an established library, and the 25 features beside their definitions."""

from dataclasses import replace
from inspect import signature

import numpy as np
import pytest
import pywt
from astropy.timeseries import LombScargle
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp
from sklearn.mixture import GaussianMixture

import lcplug
from lcplug_core import LightCurve
from lcplug_dippers.hedges25 import Hedges25
from lcplug_dippers.indices import quasi_periodicity
from lcplug_dippers.mixture import fit_mixture
from lcplug_dippers.periodogram import periodogram
from lcplug_dippers.series import half_hourly
from lcplug_dippers.wavelets import PERIOD_PER_SCALE, Scalogram, wavelet_peak
from made import DATA, eclipsing, needs_data, observe, quiet, sampling, sawtooth, spotted


def bic(mixture, values):
    each = stats.norm.logpdf(values[:, None], mixture.means, mixture.sigmas)
    fit = logsumexp(each + np.log(mixture.weights), axis=1).sum()
    return (3 * len(mixture.weights) - 1) * np.log(len(values)) - 2 * fit


def best_of_scikit_learn(values):
    column = values[:, None]
    return min(GaussianMixture(k, random_state=0).fit(column).bic(column) for k in range(1, 7))


@pytest.mark.parametrize("seed", range(6))
def test_the_mixture_reaches_scikit_learns_bic(seed):
    random = np.random.default_rng(seed)
    parts = [
        random.normal(random.normal(0, 3), random.lognormal(), random.integers(20, 600))
        for _ in range(seed + 1)
    ]
    values = np.concatenate(parts)
    assert bic(fit_mixture(values), values) < best_of_scikit_learn(values) + 10


@needs_data
def test_the_mixture_reaches_scikit_learns_bic_on_young_stars():
    for curve in lcplug.read(DATA / "young" / "photometry.parquet")[::30]:
        mag = lcplug.magnitudes(curve.relative_flux)
        assert bic(fit_mixture(mag), mag) < best_of_scikit_learn(mag) + 10


def test_deep_dips_leave_the_quiet_level_resolved():
    random = np.random.default_rng(0)
    mixture = fit_mixture(np.r_[random.normal(0.3, 1e-4, 3500), random.uniform(0.3, 3, 300)])
    assert mixture.means[0] == pytest.approx(0.3, abs=1e-5)
    assert mixture.sigmas[0] == pytest.approx(1e-4, rel=0.05)


@given(
    st.lists(st.integers(-1000, 1000), min_size=1, max_size=300), st.sampled_from([1e-6, 1, 1e9])
)
def test_a_mixture_keeps_the_mean_of_any_values_in_any_order(whole, unit):
    values = np.array(whole) * unit
    mixture = fit_mixture(values)
    assert mixture.weights.sum() == pytest.approx(1)
    assert mixture.weights @ mixture.means == pytest.approx(values.mean(), abs=1e-3 * unit)
    assert (mixture.sigmas > 0).all()
    assert np.array_equal(fit_mixture(values[::-1]).means, mixture.means)


def test_a_mixture_refuses_what_is_not_a_number():
    with pytest.raises(ValueError, match="finite"):
        fit_mixture(np.array([1, np.nan, 2]))


@pytest.mark.parametrize("days", [9, 27, 33.3])
def test_the_periodogram_is_lomb_scargles(days):
    time = sampling(days)
    curve = observe(spotted, time[(time % 8 < 5.5)], noise=5e-3)
    series, found = half_hourly(curve), periodogram(curve)
    reference = LombScargle(series.time, series.mag, fit_mean=False)
    assert found.power[:900] == pytest.approx(
        reference.power(found.per_day[:900], method="slow"), abs=1e-5
    )


@pytest.mark.skipif("precision" not in signature(pywt.cwt).parameters, reason="an older PyWavelets")
def test_the_wavelet_transform_is_pywavelets_morlet():
    series = half_hourly(observe(lambda t: spotted(t, 2.3), sampling(60), noise=1e-3))
    scalogram = Scalogram(series)
    for row in (30, 36, 41):
        [ours] = scalogram.power(slice(row, row + 1))
        scale = scalogram.periods[row] / PERIOD_PER_SCALE / series.grid.step_days
        scaled = stats.zscore(series.mag)
        [theirs], _ = pywt.cwt(scaled, [scale], f"cmor2-{6 / (2 * np.pi):.6f}", precision=16)
        theirs = np.interp(
            np.linspace(0, 1, len(ours), endpoint=False),
            np.linspace(0, 1, len(theirs)),
            2 * np.abs(theirs) ** 2 / scale,
        )
        assert ours == pytest.approx(theirs, abs=0.04 * theirs.max())


def test_the_wavelet_peak_finds_the_period_and_sees_it_fade():
    def sine(fading):
        star = lambda t: 1 + 0.05 * np.exp(-fading * t) * np.sin(2 * np.pi * t / 2.3)  # noqa: E731
        return wavelet_peak(half_hourly(observe(star, sampling(80))))

    steady, fading = sine(0), sine(0.05)
    assert [steady.period_days, fading.period_days] == pytest.approx([2.3, 2.3], rel=0.03)
    # A sine's power falls off as exp(-(6 x)^2) at a relative offset x in period.
    assert steady.width_days == pytest.approx(2.3 / 6 / np.sqrt(2), rel=0.1)
    assert fading.scatter_in_time > 5 * steady.scatter_in_time


def boxes(time):
    depth = sum(d * ((start <= time) & (time < start + w)) for start, w, d in BOXES)
    return 10 ** (-0.4 * depth)


BOXES = [(3, 0.5, 0.1), (9, 1.0, 0.2), (20, 0.25, 0.4)]


def test_the_features_follow_their_definitions():
    curve = observe(boxes)
    mag = -2.5 * np.log10(curve.value / np.median(curve.value))
    found, (low, high) = Hedges25().extract(curve), np.percentile(mag, [10, 90])
    first, second = np.split(mag, 2)
    expected = {
        "mag_mid20": stats.iqr(mag, rng=(20, 80)) / stats.iqr(mag, rng=(2.5, 97.5)),
        "perc_amp": (12 + mag.max()) / 12,
        "M": mag[(mag < low) | (mag > high)].mean() / mag.std(),
        "std": mag.std(),
        "std_gauss": mag.std(),
        "med_abs_dev": stats.median_abs_deviation(mag),
        "jack1": first.std() / second.std(),
        "diff": np.ptp(mag),
        "dtav": mag.mean(),
        "ngroups": 3,
        "medd": 0.2,
        "medd2": 0.2,
        "medl": 0.5,
        "dh": 0.3,
        "dl": 0.75,
        "diff2": -0.2,
    }
    assert len(found) == 25
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.02)
    assert found["GMMstd"] == pytest.approx(5.4e-4, rel=0.05)


@pytest.mark.parametrize("minutes", [2, 10, 30])
@pytest.mark.parametrize(("hours", "groups"), [(1, 0), (1.5, 1)])
def test_a_group_lasts_ninety_minutes_at_any_cadence(minutes, hours, groups):
    time = sampling(minutes=minutes) + 1e-6
    curve = observe(lambda t: 1 - 0.1 * ((t > 10) & (t < 10 + hours / 24)), time)
    assert Hedges25().extract(curve)["ngroups"] == groups


def test_a_group_never_spans_a_gap():
    time = sampling()
    curve = observe(lambda t: 1 - 0.1 * (np.abs(t - 10) < 0.55), time[np.abs(time - 10) > 0.51])
    assert Hedges25().extract(curve)["ngroups"] == 0


def test_features_ignore_the_time_offset_and_the_kind_of_value():
    extractor = Hedges25()
    curve = observe(lambda t: boxes(t) * spotted(t))
    same = LightCurve(curve.time + 2457000, 15 - 2.5 * np.log10(curve.value), kind="mag")
    assert extractor.extract(same) == pytest.approx(extractor.extract(curve), rel=1e-3, abs=1e-6)


def test_flux_with_no_level_gives_no_magnitudes():
    curve = observe(boxes)
    found = Hedges25().extract(replace(curve, value=curve.value - 1, kind="difference"))
    assert (np.isnan(found["medd"]), found["ngroups"]) == (True, 3)


@pytest.mark.parametrize(
    ("star", "period"),
    [
        (sawtooth, 0.55),
        (spotted, 5.1),
        (eclipsing, 3.7),
    ],
)
def test_q_is_low_for_a_strict_period(star, period):
    q, found = quasi_periodicity(observe(star, sampling(80)))
    assert (q < 0.15, found) == (True, pytest.approx(period, rel=0.01))


def test_q_is_high_for_red_noise_and_unknown_for_white():
    wander = np.convolve(np.random.default_rng(0).normal(0, 1e-3, 3840), np.ones(30), "same")
    assert quasi_periodicity(observe(lambda t: 1 + wander, sampling(80)))[0] > 0.7
    assert np.isnan(quasi_periodicity(observe(quiet))[0])
