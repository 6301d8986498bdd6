from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import skew

import lcplug
from lcplug_variability.evidence import ScatteredLight
from lcplug_variability.flares import find_flares
from lcplug_variability.outbursts import blocks, correlation
from lcplug_variability.periods import Periods
from lcplug_variability.transits import box_filter, find_transits
from made import ROOT, observe, quiet, sampling, spotted


def transits(time, period=4.3, depth=0.003):
    return 1 - depth * (np.abs(time % period - 2) < 0.06)


def flares(time):
    return 1 + sum(0.3 * (time >= t) * np.exp(-np.abs(time - t) / 0.03) for t in (4, 11.3, 20))


@given(st.integers(0, 1000), st.integers(2, 20))
def test_the_box_filter_is_a_running_sum_in_sigmas(seed, width):
    series = np.random.default_rng(seed).normal(size=6000)
    lost, deepest, highest, skewness = box_filter(series, width)
    sums = -np.convolve(series, np.ones(width), "valid")[:: max(width // 3, 1)]
    assert_allclose(lost / lost.std(), sums / sums.std(), atol=1e-9)
    assert lost.std() == pytest.approx(1, rel=0.1)
    assert (deepest, highest) == (lost.max(), -lost.min())
    assert skewness == pytest.approx(skew(lost) + 3 * lost.mean(), abs=0.05)


@given(st.integers(0, 1000))
def test_blocks_and_correlation_agree_with_numpy(seed):
    one, other = np.random.default_rng(seed).normal(size=(2, 240))
    level, bend, _ = blocks(sampling(5), one, 0.25)
    assert_allclose(level, one.reshape(-1, 12).mean(axis=1))
    assert_allclose(bend, np.abs(np.diff(one.reshape(-1, 12), 2)).mean(axis=1))
    assert correlation(one, other) == pytest.approx(np.corrcoef(one, other)[0, 1])


@given(st.floats(1.5, 7.5), st.sampled_from([30, 2]), st.integers(0, 1000))
def test_transits_give_their_period_and_depth(period, minutes, seed):
    time = sampling(27, minutes)
    found = find_transits(observe(lambda t: transits(t + 1, period + 0.7), time, 3e-4, seed))
    assert found.could_be_a_planets
    assert found.period_days == pytest.approx(period + 0.7, rel=0.01)
    assert found.depth == pytest.approx(0.003, rel=0.35)


@given(st.sampled_from([quiet, spotted]), st.integers(0, 1000))
def test_noise_and_spots_hold_no_events(star, seed):
    curve = observe(star, seed=seed)
    assert not find_transits(curve).could_be_a_planets
    assert not find_flares(curve).are_flares


def test_flares_are_counted_and_reversed_ones_are_none():
    assert find_flares(observe(flares)).fading == 3
    assert not find_flares(observe(lambda time: flares(27 - time))).are_flares


def test_a_flare_stars_rotation_is_found_under_its_flares():
    found = Periods().summarise(observe(lambda t: flares(t) * spotted(t)), "flare")
    assert found.period_days == pytest.approx(5.1, rel=0.05)
    assert "rotational" in found.also


def test_a_spotted_host_is_also_rotational():
    found = Periods().summarise(observe(lambda t: transits(t) * spotted(t), noise=2e-4), "planet")
    assert found.period_days == pytest.approx(4.3, rel=0.01)
    assert found.also == ("rotational",)


def test_a_second_eclipse_among_spots_is_seen():
    [curve] = lcplug.read(ROOT / "examples" / "simulated_eb_detached.csv")
    found = Periods().summarise(curve, "eb_detached")
    assert (found.period_days, found.note) == (pytest.approx(1.5343, rel=0.001), "")


@given(st.floats(0.05, 0.5), st.integers(0, 1000))
def test_one_eclipse_gives_no_period(half_width, seed):
    curve = observe(lambda t: 1 - 0.02 * (np.abs(t - 2) < half_width), sampling(10), 1e-4, seed)
    found = Periods().summarise(curve, "eb_detached")
    assert np.isnan(found.period_days)
    assert "too few" in found.note


@pytest.mark.parametrize(("lost", "odds"), [(0, 1), (10, 1), (50, 0.55), (300, 0.1)])
def test_scattered_light_counts_against_dippers_and_bursters_alone(lost, odds):
    curve = replace(observe(quiet).select(slice(1000)), dropped={"scattered_light": lost})
    prepared = lcplug.prepare(pipeline := lcplug.Registry().pipeline("space"), curve)
    batch, classes = lcplug.Batch.of(pipeline, [prepared]), ["burster", "dipper", "rotational"]
    revised = ScatteredLight().revise(prepared, batch, np.ones((1, 3)), classes)
    assert revised[0] == pytest.approx([odds, odds, 1])
