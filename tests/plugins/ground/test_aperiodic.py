"""The features of changes that have no period."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcplug_core import LightCurve
from lcplug_ground import walks
from lcplug_ground.colours import ColourChange
from lcplug_ground.eruptions import Eruptions
from lcplug_ground.events import SingleEvent
from lcplug_ground.nights import nights_of

SEEDS = st.integers(0, 10**6)


def curve_of(star, days=1500, count=300, noise=0.01, seed=0):
    random = np.random.default_rng(seed)
    time = np.sort(random.choice(days, count, replace=False)) + random.normal(0, 0.03, count)
    return LightCurve(time, random.normal(star(time), noise), np.full(count, noise), kind="mag")


def covariance(time, timescale, smooth=0):
    lags = np.abs(time[:, None] - time) / timescale * (np.sqrt(3) if smooth else 1)
    return (1 + smooth * lags) * np.exp(-lags)


@given(SEEDS, st.sampled_from([0.0, 1.0]))
def test_the_kalman_filter_gives_the_likelihood_of_a_dense_gaussian_process(seed, smooth):
    random = np.random.default_rng(seed)
    time, mag = np.sort(random.uniform(0, 500, 70)), random.normal(size=70)
    variance, timescales, strengths = (
        random.uniform(0.5, 2, 70),
        walks.TIMESCALES_DAYS,
        walks.STRENGTHS,
    )
    misfit, log_size = walks._filtered(time, mag, variance, smooth).reshape(2, len(timescales), -1)
    for place in [(0, 0), (1, 7), (6, 3), (9, 7)]:
        whole = strengths[place[1]] * covariance(time, timescales[place[0]], smooth)
        whole += np.diag(variance)
        assert misfit[place] == pytest.approx(mag @ np.linalg.solve(whole, mag))
        expected = np.linalg.slogdet(whole)[1] - np.log(variance).sum()
        assert log_size[place] == pytest.approx(expected)


@given(SEEDS)
def test_the_structure_function_is_the_mean_over_all_pairs(seed):
    random = np.random.default_rng(seed)
    time, mag = np.sort(random.uniform(0, 1500, 150)), random.normal(size=150)
    first, later = np.triu_indices(150, 1)
    places = np.digitize(time[later] - time[first], walks.LAGS_DAYS[1:])
    expected = [np.abs(mag[later] - mag[first])[places == n].mean() for n in range(5)]
    assert walks._structure(time, mag, walks.LAGS_DAYS)[0] == pytest.approx(expected)


def test_a_damped_random_walk_gives_back_its_size_and_timescale():
    def quasar(time):
        steps = np.random.default_rng(3).normal(size=len(time))
        return 19 + 0.2 * np.linalg.cholesky(covariance(time, 40)) @ steps

    curve = curve_of(quasar, days=4000, count=800, noise=0.03)
    walk = walks.walks_of(curve)[0]
    assert (walk.timescale_days, walk.scatter) == pytest.approx((40, 0.2), rel=0.4)
    mixed = replace(curve, value=np.random.default_rng(0).permutation(curve.value))
    assert walks.walks_of(mixed)[0].odds < 1 < walk.odds


def test_a_lens_and_a_supernova_are_told_apart_and_timed():
    def lens(time):
        apart = np.hypot(0.2, (time - 700) / 60)
        return 18 - 2.5 * np.log10((apart**2 + 2) / (apart * np.sqrt(apart**2 + 4)))

    def supernova(time):
        since = np.clip(time - 700, -200, None)
        return 20 - 2.5 * np.log10(1 + 9 * np.exp(-since / 45) / (1 + np.exp(-since / 4)))

    lensed, exploded = (SingleEvent().extract(curve_of(s, count=700)) for s in (lens, supernova))
    assert lensed["lens_over_supernova"] > 3 > -3 > exploded["lens_over_supernova"]
    assert 10 ** lensed["log_lens_days"] == pytest.approx(12, rel=0.4)
    times = 10 ** np.array([exploded["log_rise_days"], exploded["log_fall_days"]])
    assert times == pytest.approx([4, 45], rel=0.2)
    assert np.isnan(SingleEvent().extract(curve_of(lambda t: 0 * t + 18))["event_odds"])


def test_outbursts_are_counted_and_measured():
    found = Eruptions().extract(curve_of(lambda t: 19 - 3.0 * (t % 250 < 20), count=700))
    assert found["outburst_count"] in (6, 7)
    assert 10 ** found["log_outburst_mag"] == pytest.approx(3, abs=0.1)
    assert 10 ** found["log_fade_mag"] < 0.1


def test_the_amplitudes_of_two_bands_give_the_power_of_the_wavelength():
    time, band = (
        np.repeat(np.arange(200.0), 2) + np.resize([0, 0.1], 400),
        np.resize(["g", "r"], 400),
    )
    mag = 17 + np.sin(time / 20) * np.where(band == "g", 620 / 480, 1) / 5
    found = ColourChange().extract(LightCurve(time, mag, kind="mag", band=band))
    assert (found["blue_excess"], found["band_agreement"]) == pytest.approx((1, 1), abs=0.02)


def test_a_wild_point_does_not_move_its_night():
    time = (np.arange(30)[:, None] + np.arange(5) / 100).ravel()
    mag = np.random.default_rng(0).normal(15, 0.01, 150) + 2.0 * (np.arange(150) == 52)
    nights = nights_of(LightCurve(time, mag, kind="mag"))
    assert len(nights.mag) == 30 and np.ptp(nights.mag) < 0.05
