import gc

import numpy as np
import pytest
from astropy.timeseries import LombScargle
from hypothesis import given
from hypothesis import strategies as st
from numba import TypingError
from scipy.spatial.distance import cdist

from lcplug_core import SkipCurve
from lcplug_core.numerics.fold import fold
from lcplug_core.numerics.fourier import real_transform
from lcplug_core.numerics.grid import even_grid
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.neighbours import squared_distances
from lcplug_core.numerics.robust import median, quantiles
from lcplug_core.numerics.smooth import window_medians
from lcplug_core.numerics.spectrum import amplitude_spectrum, fast_length, lagged_products
from made import modes, observe, quiet, sampling

GAPPED = np.r_[sampling(10), sampling(12, start=13)]


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=40), st.floats(0, 1))
def test_order_statistics_match_numpy(values, share):
    values = np.array(values)
    assert median(values) == pytest.approx(np.median(values))
    assert quantiles(values, [share])[0] == pytest.approx(np.quantile(values, share), abs=1e-6)


@given(st.integers(0, 10**6), st.integers(1, 3000), st.sampled_from([0, 1, 9]))
def test_order_statistics_match_numpy_through_ties_tails_and_gaps(seed, size, decimals):
    random = np.random.default_rng(seed)
    values = (random.standard_cauchy(size) ** 3).round(decimals).astype(np.float32)
    starts = random.integers(size, size=70)
    stops = random.integers(starts + 1, size + 1)
    windows = [values[a : b : (b - a) // 40 + 1] for a, b in zip(starts, stops, strict=True)]
    expected = [np.sort(window)[len(window) // 2] for window in windows]
    assert window_medians(values, starts, stops, 40).tolist() == expected
    values[1:][random.random(size - 1) < 0.2] = np.nan
    levels = np.sort([0, 0.5, 0.5, 1, *random.random(5)])
    expected = np.nanquantile(values.astype(float), levels)
    assert quantiles(values, levels) == pytest.approx(expected)


@pytest.mark.parametrize("length", sorted({fast_length(1.1**power) for power in range(0, 125, 3)}))
def test_the_transform_matches_numpy(length):
    random = np.random.default_rng(length)
    series = random.normal(size=length) * np.r_[1, random.random(length - 1) < 0.7]
    values = series[series != 0].astype(np.float32)
    real, imaginary = real_transform(np.flatnonzero(series), values, length)
    np.testing.assert_allclose(real + 1j * imaginary, np.fft.rfft(series), atol=3e-6 * length**0.5)


@pytest.mark.parametrize(("places", "length"), [([0, 1], 14), ([0, 16], 16), ([0], 16)])
def test_the_transform_refuses_what_it_has_no_room_or_plan_for(places, length):
    with pytest.raises(ValueError, match="length"):
        real_transform(np.array(places), np.ones(2, np.float32), length)


def test_a_grid_counts_its_filled_cells_and_marks_its_gaps():
    grid = even_grid(observe(modes, np.delete(GAPPED, [1, 5, 6])), 0.0)
    assert grid.filled_before.tolist() == [0, *grid.filled.cumsum()]
    np.testing.assert_array_equal(grid.series, grid.spread(grid.flux, np.nan).astype(np.float32))


def test_spectrum_matches_the_direct_transform_and_astropy():
    grid = even_grid(observe(modes, GAPPED), 0.0)
    flux = grid.flux - grid.flux.mean()
    spectrum = amplitude_spectrum(grid, flux, 4)
    frequency = np.arange(len(spectrum.amplitude))[1:-1] * spectrum.step_per_day
    direct = np.abs(np.exp(-2j * np.pi * np.outer(frequency, grid.time)) @ flux) * 2 / len(flux)
    assert spectrum.amplitude[1:-1] == pytest.approx(direct, abs=1e-7)
    power = LombScargle(grid.time, flux, normalization="psd").power(frequency, method="slow")
    assert spectrum.amplitude.max() == pytest.approx(np.sqrt(4 * power.max() / len(flux)), rel=0.01)
    assert spectrum.peak_frequency(spectrum.amplitude.argmax()) == pytest.approx(12.3, abs=2e-3)


def test_lagged_products_match_numpy():
    grid = even_grid(observe(modes, GAPPED), 0.0)
    series = grid.spread(grid.flux)
    expected = np.correlate(series, series, "full")[grid.size - 1 :]
    for oversampling in (1.5, 2):
        found = lagged_products(grid, amplitude_spectrum(grid, grid.flux, oversampling))
        assert len(found) >= (oversampling - 1) * grid.size
        assert found == pytest.approx(expected[: len(found)])


def test_the_garbage_collector_runs_again_even_after_a_failed_compilation():
    with pytest.raises(TypingError):
        kernel(lambda number: number.missing)(1)
    assert gc.isenabled()


def test_distances_match_scipy():
    points, others = np.random.default_rng(0).normal(size=(2, 20, 37)).astype(np.float32)
    expected = cdist(points, others, "sqeuclidean")
    assert squared_distances(points, others) == pytest.approx(expected, rel=1e-5)


@given(st.floats(0.1, 9), st.integers(1, 50))
def test_fold_matches_bincount(period, bins):
    time, values = np.random.default_rng(0).uniform(0, 30, (2, 200))
    index = (time / period % 1 * bins).astype(int)
    sums, counts = fold(time, values, period, bins)
    assert sums == pytest.approx(np.bincount(index, values, bins))
    assert counts.tolist() == np.bincount(index, minlength=bins).tolist()


def test_four_years_of_barycentric_times_keep_one_point_to_a_cell():
    clock = sampling(1460, 29.4244)
    clock = clock[clock % 93 > 4]
    grid = even_grid(observe(quiet, clock + 0.0023 * np.sin(clock / 58.1)), 0.0)
    assert len(grid.cell) == len(clock)
    assert grid.step_days * 1440 == pytest.approx(29.4244, rel=1e-5)


def test_a_mix_of_cadences_is_brought_to_the_slower():
    grid = even_grid(observe(quiet, np.r_[sampling(20), sampling(20, 2, start=21)]), 0.0)
    assert grid.step_days * 1440 == pytest.approx(30)


@pytest.mark.parametrize("time", [np.arange(300.0), np.r_[sampling(5), sampling(5, start=1e5)]])
def test_sparse_curves_get_no_grid(time):
    with pytest.raises(SkipCurve, match="too sparse"):
        even_grid(observe(quiet, time), 0.0)
