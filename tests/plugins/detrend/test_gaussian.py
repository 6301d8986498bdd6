import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from lcplug_core import LightCurve
from lcplug_core.numerics.smooth import gaussian_smooth
from lcplug_detrend.gaussian import GaussianHighpass
from made import observe, sampling


def test_away_from_the_ends_it_is_the_convolution():
    time = sampling(100)
    values = np.random.default_rng(0).normal(size=len(time)).cumsum()
    inner = slice(1000, -1000)
    reference = gaussian_filter1d(values, 4 * 48)[inner]
    assert gaussian_smooth(time, values, 4)[inner] == pytest.approx(
        reference, abs=0.01 * reference.std()
    )


@given(st.integers(0, 1000), st.sampled_from([0.3, 3, 30]))
def test_it_is_the_weighted_line_under_a_gaussian_window(seed, sigma):
    random = np.random.default_rng(seed)
    time = np.sort(np.r_[random.uniform(0, 8, 200), random.uniform(12, 20, 200)])
    values, weights = np.sin(time / 2) + random.normal(0, 0.05, 400), random.uniform(0.1, 1, 400)
    windows = np.sqrt(weights * np.exp(-0.5 * ((time - time[::25, None]) / sigma) ** 2))
    slow = [
        np.polyfit(time - at, values, 1, w=w)[1] for at, w in zip(time[::25], windows, strict=True)
    ]
    assert gaussian_smooth(time, values, sigma, weights)[::25] == pytest.approx(slow, abs=0.02)


def test_gaps_and_ends_do_not_bend_a_trend():
    time = np.r_[sampling(30), 41.5, sampling(20, start=60), sampling(5, start=1e6)]
    flat = GaussianHighpass().detrend(LightCurve(time, 12 + 0.01 * (time % 1000), kind="mag"))
    assert np.abs(flat.relative_flux).max() < 1e-3


def test_a_dip_keeps_its_depth_on_a_trend():
    curve = observe(lambda t: (1 + t / 100) * (1 - 0.3 * (np.abs(t - 60) < 0.5)), sampling(80))
    assert GaussianHighpass().detrend(curve).relative_flux.min() == pytest.approx(-0.3, abs=0.005)
