"""Each kernel against a slow and obvious version."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from lcplug_core.numerics.grid import EvenGrid
from lcplug_variability import dips, harmonics, humps, prewhitening, repetition, series, sinusoids
from lcplug_variability.rotation import correlations
from lcplug_variability.spectrum import summarise_bands
from lcplug_variability.timescales import lagged_changes
from made import observe, quiet, sampling

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@given(st.floats(0, 120))
def test_phasors(frequency):
    time = np.linspace(0, 1500, 999)
    cosine, sine = sinusoids.phasors(time, frequency)
    assert cosine + 1j * sine == pytest.approx(np.exp(2j * np.pi * frequency * time), abs=1e-8)


@given(seeds)
def test_a_sinusoid_is_refined_and_removed(random):
    time, frequency = np.sort(random.uniform(0, 30, 800)), random.uniform(1, 10)
    values = 2 * np.sin(2 * np.pi * frequency * time + random.uniform(0, 7))
    found = sinusoids.remove_sinusoids(time, values, np.array([frequency + 0.002]), 0.01)
    assert found[:, 0] == pytest.approx((frequency, 2, np.sqrt(np.mean(values**2))), abs=1e-3)
    assert values.std() < 0.005


@given(seeds)
def test_harmonics_match_least_squares(random):
    time, values = random.uniform(0, 30, 500), random.normal(size=500)
    angle = 2 * np.pi * 1.3 * np.outer(time, np.arange(1, 5))
    design = np.column_stack([np.cos(angle), np.sin(angle), np.ones(500)])
    terms = np.linalg.lstsq(design, values)[0]
    amplitudes, explained = sinusoids.fit_harmonics(time, values, 1.3, 4)
    assert amplitudes == pytest.approx(terms[:4] - 1j * terms[4:8], abs=2e-4)
    assert explained == pytest.approx(np.mean((design @ terms) ** 2), rel=1e-3)


@given(seeds, st.integers(0, 30))
def test_running_mean_and_moments(random, half):
    cell, values = np.flatnonzero(random.random(150) < 0.7), random.lognormal(size=150)
    values = values[cell]
    grid = EvenGrid(cell * 1.0, values, cell, 1.0)
    expected = [values[np.abs(cell - centre) <= half].mean() for centre in cell]
    assert series.running_mean(grid, values, half) == pytest.approx(expected)
    shape = values.std(), stats.skew(values), stats.kurtosis(values, fisher=False)
    assert series.moments(values) == pytest.approx(shape)


@given(seeds, st.integers(1, 20))
def test_lagged_changes_and_correlations(random, lag):
    values = np.where(random.random(200) < 0.8, random.lognormal(size=200), np.nan)
    both = np.isfinite(values[lag:] + values[:-lag])
    early, late = values[:-lag][both], values[lag:][both]
    change = late - early
    size, rms = np.abs(change).mean(), np.sqrt(np.mean(change**2))
    restless = np.corrcoef(np.abs(change), early + late)[0, 1]
    expected = size, np.mean(change**3) / rms**3, size / rms, restless
    assert lagged_changes(values, lag) == pytest.approx(expected)
    found = correlations(np.nan_to_num(values), 1.0 * np.isfinite(values), np.array([lag, 500]))
    assert found[0] == pytest.approx(early @ late / np.linalg.norm(early) / np.linalg.norm(late))
    assert np.isnan(found[1])


@given(seeds)
def test_the_deepest_box_nearly_matches_an_exhaustive_search(random):
    counts = random.integers(1, 6, 60).astype(float)
    sums = random.normal(0, np.sqrt(counts)) - 5 * counts * np.roll(
        np.arange(60) < 5, random.integers(60)
    )
    best = 0
    for width in range(1, 31):
        for start in range(60):
            inside = np.roll(np.arange(60) < width, start)
            depth = (
                sums[~inside].sum() / counts[~inside].sum()
                - sums[inside].sum() / counts[inside].sum()
            )
            best = max(best, depth / np.sqrt(1 / counts[inside].sum() + 1 / counts[~inside].sum()))
    assert dips.deepest_box(sums, counts)[3] == pytest.approx(best, rel=0.02)


@given(seeds)
def test_the_polyline_matches_numpy(random):
    values, knots, heights = random.normal(size=50), np.array([4, 11, 30]), random.normal(size=3)
    expected = values - np.interp(np.arange(50), knots, heights)
    assert dips.minus_polyline(values, knots, heights) == pytest.approx(expected)


def test_dips_are_bridged_and_measured():
    time = np.arange(40.0)
    dip = -1.0 * np.isin(time, [9, 10, 29, 30, 31])
    assert dips.bridge_dips(time, 0.1 * time + dip, dip, 0.01) == pytest.approx(0.1 * time)
    loss, moment, count = dips.measure_events(time, dip, 20.0, 0.5, 2.5)
    assert (loss[1:3].tolist(), moment[1:3].tolist(), count[1:3].tolist()) == (
        [2, 3],
        [-1, 0],
        [5, 5],
    )


def test_the_comb_sharpens_a_lag():
    lags = np.arange(1000.0)
    products = (1000 - lags) * np.cos(2 * np.pi * lags / 37.3)
    assert repetition.lobes(products[:120]).tolist() == [37, 75, 112]
    lag, _, correlation = repetition.comb(products, 1000 - lags, 37.0)
    assert (lag, correlation) == pytest.approx((37.3, 1), abs=0.02)


def test_side_lobes_are_not_taken_for_peaks():
    index = np.arange(2000)
    amplitude = sum(
        size * np.abs(np.sinc((index - at) / 2)) for size, at in ((1, 300), (0.5, 900), (0.2, 1500))
    )
    assert prewhitening.separated_peaks(amplitude, 5, 2.0).tolist() == [300, 900, 1500]


@given(seeds)
def test_cycle_sums_and_steadiness(random):
    time, flux = np.arange(0.05, 24, 0.1), random.normal(size=240)
    cosine, sine = sinusoids.phasors(time, 1.0)
    real, imaginary, count, high, low = harmonics.cycle_sums(time, flux, cosine, sine, 1.0)
    assert high == pytest.approx(np.maximum(flux.reshape(24, 10).max(axis=1), 0))
    assert low == pytest.approx(np.minimum(flux.reshape(24, 10).min(axis=1), 0))
    runs = (flux * (cosine + 1j * sine)).reshape(12, 20).mean(axis=1)
    swing = np.abs(runs).std() / np.abs(runs).mean()
    drift = np.sqrt(np.mean(np.abs(np.diff(runs)) ** 2) / np.mean(np.abs(runs) ** 2))
    expected = np.log10(np.array([swing, drift]) + 1e-3)
    assert harmonics.steadiness(real, imaginary, count, 2, 15.0) == pytest.approx(expected)


def test_the_template_fit_matches_a_general_optimiser():
    frequency = np.geomspace(0.3, 24, 24)
    templates = humps.giant_spectra(frequency, 0.02)
    power = (1.7 * templates[30] + 1e-10) * np.random.default_rng(0).gamma(200, 1 / 200, 24)

    def deviance(logs):
        model = np.exp(logs[0]) * templates[30] + np.exp(logs[1])
        return np.sum(np.log(model) + power / model)

    expected = np.exp(optimize.minimize(deviance, [0, -23]).x[0])
    assert humps.best_template(templates, power, np.ones(24))[:2] == pytest.approx(
        (30, expected), rel=0.01
    )


@given(seeds)
def test_band_summaries(random):
    amplitude, starts = random.rayleigh(size=300), np.array([0, 7, 90, 300])
    signal = np.maximum(amplitude**2 - 1, 0)
    shares = signal / signal.sum()
    bands, places, concentration = summarise_bands(amplitude, starts, 1.0)
    parts = [slice(0, 7), slice(7, 90), slice(90, 300)]
    expected = [
        (amplitude[part].max(), amplitude[part].mean(), shares[part].sum()) for part in parts
    ]
    assert pytest.approx(np.array(expected)) == bands.T
    assert places.tolist() == np.searchsorted(shares.cumsum(), [0.1, 0.5, 0.9]).tolist()
    assert concentration == pytest.approx(shares @ shares)


@pytest.mark.parametrize("minutes", [2, 30])
def test_the_continuum_of_white_noise_is_flat_at_its_known_level(minutes):
    continuum = prewhitening.decompose(observe(quiet, sampling(200, minutes), noise=1e-3)).continuum
    expected = 2 * 1e-3**2 * minutes / 1440
    assert continuum.density[continuum.bins > 300] == pytest.approx(expected, rel=0.25)
