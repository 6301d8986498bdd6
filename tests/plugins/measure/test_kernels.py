"""Each fast part of `measure`, beside a slow and obvious version."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from scipy.signal import lfilter

from lcplug_measure import eclipse_model, noise
from lcplug_measure.cycle_count import count_cycles
from lcplug_measure.frequencies import name_combinations
from lcplug_measure.transit_search import fold_at_every_period

SEEDS = st.integers(0, 10**6)


def red(random, count):
    return lfilter([1], [1, -1.1, 0.3], random.normal(size=count))


def test_burgs_method_finds_the_filter_through_gaps():
    random = np.random.default_rng(0)
    place = np.flatnonzero(random.random(30_000) > 0.01)
    taps = noise.burg(place, red(random, 30_000)[place], 6)
    assert taps == pytest.approx([1, -1.1, 0.3, 0, 0, 0, 0], abs=0.03)


@given(SEEDS)
def test_red_noise_weighs_as_the_inverse_of_the_covariance_of_the_points_seen(seed):
    random = np.random.default_rng(seed)
    cell = np.flatnonzero((random.random(400) > 0.1) & (np.arange(400) // 40 != 5))
    found = noise.RedNoise.of(cell, red(random, 400)[cell])
    spectrum = np.abs(np.fft.rfft(found.products, 8192))
    covariance = toeplitz(np.fft.irfft(1 / spectrum)[:400])[np.ix_(cell, cell)]
    values = random.normal(size=(2, len(cell)))
    assert found.weigh(values) == pytest.approx(np.linalg.solve(covariance, values.T).T, abs=0.01)


@given(SEEDS, st.floats(0, 0.9))
def test_nightly_noise_weighs_as_the_inverse_of_its_covariance(seed, shared):
    random = np.random.default_rng(seed)
    night = np.unique(random.integers(12, size=40), return_inverse=True)[1]
    night, sigma, values = np.sort(night), random.uniform(1, 3, 40), random.normal(size=40)
    correlation = shared * (night[:, None] == night) + (1 - shared) * np.eye(40)
    expected = np.linalg.solve(correlation * np.outer(sigma, sigma), values)
    assert noise.NightlyNoise(1 / sigma, night, shared).weigh(values) == pytest.approx(expected)


@given(SEEDS, st.floats(20, 400))
def test_the_fast_fold_finds_what_folding_at_each_period_does(seed, period):
    random = np.random.default_rng(seed)
    start, signal = random.uniform(0, period), random.integers(1, 20, 1500).astype(np.int32)
    places = np.arange(start, 1498, period)
    for offset, height in ((-1, 200), (0, 300), (1, 200)):
        signal[np.rint(places).astype(int) + offset] += height
    scores, periods, starts = fold_at_every_period(signal, 16, 700)
    best = scores.argmax()
    folded = np.arange(starts[best], 1499.5, periods[best])
    assert abs(periods[best] - period) * len(places) < 3
    assert np.abs(folded[:, None] - places).min(axis=0)[1:].max() < 2.5
    events = np.sort(signal[(folded + 0.5).astype(int)])
    assert scores[best] == pytest.approx(events[:-1].mean() * np.sqrt(len(events)))


@given(st.floats(-2.5, 3), st.floats(-3, 1.5), st.sampled_from([0, 0.02]))
def test_an_eclipse_is_the_overlap_of_two_discs(ratio_logit, impact_logit, exposure):
    ratio = 0.002 + 0.997 / (1 + np.exp(-ratio_logit))
    impact = 0.995 * (1 + ratio) / (1 + np.exp(-impact_logit))
    across = ratio * np.linspace(-1, 1, 801)

    def hidden(time):
        apart = np.hypot(impact, time / 0.1 * np.sqrt((1 + ratio) ** 2 - impact**2))
        chords = np.minimum(ratio**2 - across**2, 1 - (apart[..., None] + across) ** 2)
        return np.sqrt(np.maximum(chords, 0)).sum(axis=-1)

    time = np.linspace(-0.13, 0.13, 27)
    expected = hidden(time[:, None] + exposure * np.linspace(-0.45, 0.45, 10)).mean(axis=1)
    found = eclipse_model.eclipse(time + 7, 1.0, 3.0, 0.2, ratio_logit, impact_logit, 0.0, exposure)
    assert found == pytest.approx(expected / hidden(np.zeros(1)), abs=0.02)


@pytest.mark.parametrize(("sigma", "in_doubt"), [(0.02, False), (3.0, True)])
def test_a_cycle_count_is_in_doubt_only_if_the_visits_cannot_settle_it(sigma, in_doubt):
    time = np.r_[np.linspace(-5, 5, 500), np.linspace(995, 1005, 500)]
    values = np.cos(2 * np.pi * time / 0.7) + np.random.default_rng(0).normal(0, sigma, 1000)
    white = noise.WhiteNoise(sigma**-2)
    count = count_cycles(time, values, white, lambda p: np.cos(2 * np.pi * p), 0.702, 0.01, 0.25, 1)
    assert bool(count.spread_days) == in_doubt
    assert count.period_days == pytest.approx(0.7, abs=max(3 * count.spread_days, 5e-5))


def test_harmonics_combinations_and_their_mirrors_are_named():
    frequency = np.array([10.3, 13.1, 20.6, 23.4, 2.8, 7.5, 48 - 30.9, 15.55])
    assert name_combinations(frequency, np.full(8, 1e-4), 90, 48.0) == [
        *("", "", "2f1", "f1+f2", "f2-f1", "2f1-f2", "fs-3f1", ""),
    ]
