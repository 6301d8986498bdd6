import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter

from lcplug_core import LightCurve, SkipCurve
from lcplug_detrend.fill_gaps import FillGaps
from lcplug_detrend.savitzky_golay import SavitzkyGolay
from lcplug_detrend.single_outliers import SingleOutliers
from made import eclipsing, observe, quiet, sampling, spotted


@given(order=st.integers(0, 5), half=st.integers(20, 400), start=st.sampled_from([0, 2457000.3]))
def test_savitzky_golay_is_scipys_on_even_sampling(order, half, start):
    curve = observe(spotted, sampling(40, start=start))
    flattened = SavitzkyGolay(2 * half / 48, order).detrend(curve)
    trend = savgol_filter(curve.value, 2 * half + 1, order)
    np.testing.assert_allclose(flattened.value, curve.value / trend, atol=2e-6)


def test_savitzky_golay_fits_the_true_times_around_a_gap():
    time = sampling(30)
    curve = observe(spotted, time[(time < 12) | (time > 13.5)])
    flattened = SavitzkyGolay(window_days=6.01).detrend(curve)
    for point in (400, 575, 576, 700):
        offsets = curve.time - curve.time[point]
        near = np.abs(offsets) <= 3.005
        trend = np.polyfit(offsets[near], curve.value[near], 2)[-1]
        assert flattened.value[point] == pytest.approx(curve.value[point] / trend, abs=1e-9)


def test_savitzky_golay_levels_across_long_gaps_and_leaves_no_spike_in_a_few_points():
    time = np.r_[sampling(25), 30, 30.02, 35, sampling(25, start=900)]
    curve = observe(lambda t: 1 + 0.3 * (t > 28) + 1e-3 * (t % 900), time)
    assert np.abs(SavitzkyGolay().detrend(curve).relative_flux).max() < 3e-3


@pytest.mark.parametrize("detrender", [SavitzkyGolay(), FillGaps()])
def test_sparse_curves_are_skipped(detrender):
    time = np.sort(np.random.default_rng(0).uniform(0, 1000, 400))
    with pytest.raises(SkipCurve, match="too sparse"):
        detrender.detrend(observe(quiet, time))


def test_only_single_outliers_are_dropped():
    flux = 1 + 1e-3 * np.sin(np.arange(2000))
    flux[[0, 100, 300, 301, 1999]] += [0.02, -0.02, 0.02, -0.02, 0.02]
    flux[[500, 501]] -= 0.02
    kept = SingleOutliers().detrend(LightCurve(np.arange(2000), flux, kind="flux"))
    assert sorted(set(range(2000)) - set(kept.time)) == [0, 100, 300, 301, 1999]


def test_eclipses_survive():
    curve = observe(eclipsing)
    assert len(SingleOutliers().detrend(curve)) == len(curve)


@pytest.mark.parametrize("magnitudes", [False, True])
def test_the_two_rules_for_gaps(magnitudes):
    whole = observe(spotted, sampling(10, 29.4244))
    kept = ~np.isin(np.arange(len(whole)), [50, 100, 101, 102, *range(200, 204), *range(300, 350)])
    filled = FillGaps(magnitudes=magnitudes).detrend(whole.select(kept))
    flux = whole.value / np.median(whole.value[kept])
    expected = -2.5 * np.log10(flux) if magnitudes else flux
    expected[50], expected[100:103] = expected[[49, 51]].mean(), expected[[99, 103]].mean()
    long = ~kept & (np.arange(len(whole)) >= 200)
    expected[long] = expected[~long].mean()
    assert filled.kind == ("mag" if magnitudes else "flux")
    np.testing.assert_allclose(filled.value, expected, atol=1e-12)
    np.testing.assert_allclose(filled.time, whole.time, atol=1e-5)


def test_flux_with_no_magnitude():
    curve = observe(spotted)
    no_level = LightCurve(curve.time, curve.value - 1, kind="difference")
    assert FillGaps(magnitudes=True).detrend(no_level).kind == "difference"
    dropout = LightCurve(
        curve.time, np.where(np.arange(len(curve)) == 9, 0, curve.value), kind="flux"
    )
    filled = FillGaps(magnitudes=True).detrend(dropout)
    assert len(filled) == len(curve) and np.ptp(filled.value) < 0.05
    assert "no magnitude" in filled.notes[-1]
