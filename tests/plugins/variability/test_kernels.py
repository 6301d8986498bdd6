"""Each kernel against a slow and obvious version."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from lcplug_core.numerics import sinusoids
from lcplug_core.numerics.grid import EvenGrid
from lcplug_core.numerics.peaks import lobes
from lcplug_core.numerics.spectrum import Spectrum
from lcplug_variability import (
    cycles,
    dips,
    humps,
    orbit,
    prewhitening,
    repetition,
    series,
)
from lcplug_variability.continuum import NEARBY, Continuum, continuum_of
from lcplug_variability.highpass import gather, highpass
from lcplug_variability.modes import group_modes
from lcplug_variability.rotation import highest_correlations
from lcplug_variability.spectrum import summarise_bands
from lcplug_variability.timescales import lagged_changes
from made import observe, quiet, sampling

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@given(st.floats(0, 120))
def test_phasors(frequency):
    time = np.linspace(0, 1500, 999)
    cosine, sine = sinusoids.phasors(time, frequency)
    assert cosine + 1j * sine == pytest.approx(np.exp(2j * np.pi * frequency * time), abs=1e-6)


@given(seeds)
def test_a_sinusoid_is_refined_and_removed(random):
    time, frequency = np.sort(random.uniform(0, 30, 800)), random.uniform(1, 10)
    values = 2 * np.sin(2 * np.pi * frequency * time + random.uniform(0, 7)).astype(np.float32)
    found = sinusoids.remove_sinusoids(time, values, np.array([frequency + 0.002]), 0.01)
    assert found[:, 0] == pytest.approx((frequency, 2, np.sqrt(np.mean(values**2))), abs=1e-3)
    assert values.std() < 0.005


@given(seeds)
def test_harmonics_match_least_squares(random):
    time, values = random.uniform(0, 30, 700), random.normal(size=700).astype(np.float32)
    angle = 2 * np.pi * 1.3 * np.outer(time, np.arange(1, 5))
    design = np.column_stack([np.cos(angle), np.sin(angle), np.ones(700)])
    terms = np.linalg.lstsq(design, values)[0]
    amplitudes, explained = sinusoids.fit_harmonics(time, values, 1.3, 4)
    assert amplitudes == pytest.approx(terms[:4] - 1j * terms[4:8], abs=2e-4)
    assert explained == pytest.approx(np.mean((design @ terms) ** 2), rel=1e-3)


@given(seeds, st.integers(0, 200))
def test_highpass_and_moments(random, half):
    cell, values = np.flatnonzero(random.random(150) < 0.7), random.lognormal(size=150)
    values = values[cell]
    grid = EvenGrid(cell * 1.0, values, cell, 1.0)
    expected = [values[np.abs(cell - centre) <= half].mean() for centre in cell]
    rest = highpass(grid, grid.series, half)
    assert gather(rest, cell) == pytest.approx(values - expected, abs=1e-5)
    assert np.isnan(rest).sum() == grid.size - len(cell)
    shape = values.std(), stats.skew(values), stats.kurtosis(values, fisher=False)
    assert series.moments(grid.spread(values + 1e4, np.nan)) == pytest.approx(shape)
    offsets, scatter = series.centred(values)
    assert [*offsets, scatter] == pytest.approx([*values - values.mean(), values.std()])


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
    lags = np.array([[lag, 500], [500, 500], [lag, 0]]) + 0.2
    expected = early @ late / np.linalg.norm(early) / np.linalg.norm(late), np.nan, 1
    found = highest_correlations(values.astype(np.float32), lags)
    assert found == pytest.approx(expected, rel=1e-5, nan_ok=True)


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
    time = np.arange(200.0)
    dip = -1.0 * np.isin(time, [9, 10, 29, 30, 31, 129, 130, 199])
    cell = np.delete(np.arange(200), [3, 30])
    bridged = dips.bridge_dips(time[cell], cell, 0.1 * time + dip, dip[cell], 0.01)
    assert bridged[cell] == pytest.approx(0.1 * time[cell])
    loss, moment, count = dips.measure_events(time, dip, 20.0, 0.5, 2.5)
    assert (loss[1:3].tolist(), moment[1:3].tolist(), count[1:3].tolist()) == (
        [2, 3],
        [-1, 0],
        [5, 5],
    )


def test_the_comb_sharpens_a_lag():
    lags = np.arange(1000.0)
    products = (1000 - lags) * np.cos(2 * np.pi * lags / 37.3)
    assert lobes(products[:120]).tolist() == [37, 75, 112]
    lag, _, correlation = repetition.comb(products, 1000 - lags, 37.0)
    assert (lag, correlation) == pytest.approx((37.3, 1), abs=0.02)


def test_side_lobes_are_not_taken_for_peaks():
    index = np.arange(2000)
    amplitude = sum(
        size * np.abs(np.sinc((index - at) / 2)) for size, at in ((1, 300), (0.5, 900), (0.2, 1995))
    )
    found = prewhitening.separated_peaks(amplitude.astype(np.float32), 5, 2.0)
    assert found.tolist() == [300, 900, 1995]


@given(seeds)
def test_cycle_sums_and_steadiness(random):
    time, flux = np.arange(0.05, 24, 0.1), random.normal(size=240)
    cosine, sine = sinusoids.phasors(time, 1.0)
    *_, high, low = sums = cycles.cycle_sums(time, flux, cosine, sine, 1.0)
    expected = 24, high.std(), low.std(), np.corrcoef(high, low)[0, 1]
    assert cycles.envelope(sums, 8.0) == pytest.approx(expected)
    assert high == pytest.approx(np.maximum(flux.reshape(24, 10).max(axis=1), 0))
    assert low == pytest.approx(np.minimum(flux.reshape(24, 10).min(axis=1), 0))
    runs = (flux * (cosine + 1j * sine)).reshape(12, 20).mean(axis=1)
    swing = np.abs(runs).std() / np.abs(runs).mean()
    drift = np.sqrt(np.mean(np.abs(np.diff(runs)) ** 2) / np.mean(np.abs(runs) ** 2))
    expected = np.log10(np.array([swing, drift]) + 1e-3)
    assert cycles.steadiness(sums, 2, 15.0) == pytest.approx(expected, abs=1e-6)


def test_the_template_fit_matches_a_general_optimiser():
    frequency = np.geomspace(0.3, 24, 24)
    templates = humps.templates(frequency, 0.02).T
    power = (1.7 * templates[30] + 1e-10) * np.random.default_rng(0).gamma(200, 1 / 200, 24)

    def deviance(logs):
        model = np.exp(logs[0]) * templates[30] + np.exp(logs[1])
        return np.sum(np.log(model) + power / model)

    expected = np.exp(optimize.minimize(deviance, [0, -23]).x[0])
    scales, misfits = humps.fit_templates(templates.T.copy(), power, np.ones(24))
    assert (misfits.argmin(), scales[30]) == pytest.approx((30, expected), rel=0.01)


def test_the_templates_match_their_formulae():
    frequency = np.geomspace(0.3, 24, 24)[:, None]
    granulation = (humps._LEVELS[:, None] / (1 + (frequency / humps._KNEES[:, None]) ** 4)).sum(0)
    sigmas = (frequency - humps.NU_MAX_PER_DAY) / humps._HUMP_WIDTH
    hump = humps._HUMP * np.exp(-0.5 * sigmas**2) * (np.abs(sigmas) < 5)
    expected = np.hstack(
        [
            (granulation + hump) * np.sinc(frequency * 0.02) ** 2,
            1 / (1 + (frequency / humps.RED_KNEES_PER_DAY) ** 2),
            1 / frequency ** np.array(humps.POWER_LAWS),
        ]
    )
    np.testing.assert_allclose(humps.templates(frequency.ravel(), 0.02), expected, rtol=1e-7)


@given(seeds)
def test_the_continuum_is_a_power_law_between_its_bands(random):
    known, density = np.geomspace(0.1, 20, 15), random.lognormal(size=15)
    continuum, wanted = Continuum(known, density, known, 0.0, 50.0), 10 ** random.uniform(-2, 2, 9)

    def at(frequency):
        return np.exp(np.interp(np.log(frequency), np.log(known), np.log(density)))

    assert continuum.at(wanted) == pytest.approx(at(wanted))
    expected = np.sqrt(at(wanted[:, None] * NEARBY).mean(axis=1) * 2 / 50)
    assert continuum.noise_amplitude(wanted) == pytest.approx(expected)


def test_the_continuum_is_the_geometric_mean_of_any_amplitudes():
    amplitude = (10 ** np.random.default_rng(0).uniform(-8, 12, 30_000)).astype(np.float32)
    grid = EvenGrid(np.arange(2.0), np.zeros(2), np.arange(2), 1.0)
    continuum = continuum_of(grid, Spectrum(amplitude, 1e-3, 1.0))
    bands = np.split(amplitude[1:].astype(float) + 1e-9, continuum.bins.cumsum().astype(int))[:-1]
    expected = [stats.gmean(band) ** 2 * np.exp(np.euler_gamma) for band in bands]
    assert continuum.density == pytest.approx(expected)


@given(seeds)
def test_odd_against_even_is_a_t_test(random):
    values, number = random.normal(size=9), np.array([0, 1, 2, 4, 5, 7, 8, 10, 13])
    odd = number % 2 == 1
    sigmas = abs(stats.ttest_ind(values[odd], values[~odd]).statistic) * np.sqrt(8 / 7)
    assert orbit._odd_against_even(values, number, 0.0)[0] == pytest.approx(sigmas)
    assert orbit._odd_against_even(values, 2 * number, 0.0) == pytest.approx((0, values.std()))


def test_modes_are_grouped_by_their_relation_to_the_dominant():
    # The dominant, two harmonics (one mirrored), two neighbours, a fast mode, a weak one, a drift.
    frequency = np.array([2.0, 3.0, 48.5 - 24, 2.1, 2.4, 11.3, 0.7, 0.01])
    contrast, power = np.array([9.0] * 6 + [1, 9]), 2.0 ** np.arange(8)
    groups, free, spread = group_modes(frequency, np.sqrt(power), contrast, 0, 90.0, 48.5)
    members = [range(1, 8), [1, 2], [1, 2, 3], [3, 4], [0, 3, 4], [5]]
    assert pytest.approx(np.array([(len(m), power[m].sum()) for m in members])) == groups.T
    assert (free.tolist(), spread) == ([3, 4, 5, 6], pytest.approx(8 * 0.05**2 + 16 * 0.2**2))


@given(seeds)
def test_the_shape_of_two_cycles(random):
    amplitudes = random.normal(size=24).view(complex)
    profile = (np.exp(2j * np.pi * np.outer(np.arange(96) / 96, range(1, 13))) @ amplitudes).real
    profile = np.roll(profile, -profile.argmin())
    one, other = np.roll(profile, -24).reshape(2, 48)
    both, *found = cycles.cycle_shape(amplitudes)
    assert both == pytest.approx(one + other)
    rising, tops = (both.argmax() - both.argmin()) % 48 / 48, profile.reshape(2, 48).max(axis=1)
    assert found == pytest.approx([rising, np.ptp(profile), one.min() - profile[0], np.ptp(tops)])


def test_pairs_are_counted_nearly_as_a_correlation_would():
    cell = np.r_[0:700, 1000:2000]
    grid = EvenGrid(cell * 1.0, cell * 0.0, cell, 1.0)
    expected = np.correlate(grid.filled, grid.filled, "full")[1999:]
    assert repetition.count_pairs(grid.filled_before)[:2000] == pytest.approx(expected, abs=40)


@given(seeds)
def test_band_summaries(random):
    amplitude, starts = random.rayleigh(size=300).astype(np.float32), np.array([0, 7.2, 89.7])
    signal = np.maximum(amplitude.astype(float) ** 2 - 1, 0)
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
