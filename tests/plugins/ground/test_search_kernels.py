"""Each fast kernel against a slow, obvious reference."""

import numpy as np
import pytest
from astropy.timeseries import LombScargle
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks
from scipy.special import betaln

from lcplug_core import LightCurve
from lcplug_core.numerics.nonuniform import power_spectrum
from lcplug_ground import fourier, narrow, templates
from lcplug_ground.memory import memory
from lcplug_ground.points import NIGHT_DAYS, points_of
from lcplug_ground.search import Spectrum
from lcplug_ground.spectrum import add_harmonics, highest_peaks

SEEDS = st.integers(0, 10**6)


def scattered(seed, count=200, span=3000.0):
    random = np.random.default_rng(seed)
    time = np.sort(random.uniform(-span / 2, span / 2, count))
    mag = np.sin(2 * np.pi * 1.7 * time) ** 3 + random.normal(0, 0.5, count)
    return time, mag, random.uniform(0.2, 2, count)


def design(time, frequency, order):
    angles = 2 * np.pi * frequency * np.outer(time, np.arange(1, order + 1))
    return np.column_stack([np.ones(len(time)), np.cos(angles), np.sin(angles)])


@given(SEEDS, st.sampled_from([15, 300, 3000]), st.sampled_from([0.2, 30, 11_000]))
def test_the_coarse_spectrum_is_the_direct_sum_however_long_the_span(seed, count, span):
    time, mag, _ = scattered(seed, count, span)
    step = 1 / (3 * span)
    power = power_spectrum(time, mag, step, int(72 / step))
    some = np.r_[0, len(power) - 1, np.random.default_rng(seed).integers(len(power), size=100)]
    direct = np.abs(np.exp(2j * np.pi * step * np.outer(some, time)) @ mag)
    assert np.sqrt(power[some]) == pytest.approx(direct, abs=0.01 * float(power.max()) ** 0.5)


@pytest.mark.parametrize("frequencies", [1, 33, 100, 500, 1000, 13_000])
@pytest.mark.parametrize("count", [15, 1500, 9000])
def test_so_it_is_for_every_size_of_transform(count, frequencies):
    time, mag, _ = scattered(0, count, 100)
    power = power_spectrum(time, mag, 1 / 300, frequencies)
    some = np.arange(0, frequencies, frequencies // 100 + 1)
    direct = np.abs(np.exp(2j * np.pi / 300 * np.outer(some, time)) @ mag)
    assert np.sqrt(power[some]) == pytest.approx(direct, abs=0.005 * np.abs(mag).sum())


def test_the_templates_evidence_is_that_of_the_best_shift():
    random, known, stride = np.random.default_rng(0), templates.templates(), 6
    time, band = np.sort(random.uniform(0, 900, 25)), np.arange(25) % 5
    mag, weight, frequency = random.normal(0, 0.3, 25), random.uniform(50, 150, 25), 1.8
    pooling = templates._pooling(weight, band, 0.1 * np.eye(5) + 1)[0]
    inverse = np.diag(weight) - np.outer(weight, weight) * pooling[np.ix_(band, band)]
    doubt, bins, sure = templates.SIZE_SPREAD**-2, templates.BINS, templates.SURENESS
    places = (time * frequency % 1 * bins).astype(int) + stride * np.arange(bins // stride)[:, None]
    expected = []
    for shapes, (share, centre, width) in zip(known.shapes, known.periods, strict=True):
        if abs(sigmas := (np.log(frequency) + centre) / width) <= 3.5:
            heights = shapes[band, places]
            norms = np.einsum("sp,pq,sq->s", heights, inverse, heights)
            pulls = np.maximum(heights @ inverse @ mag + doubt, 0)
            misfits = mag @ inverse @ mag + doubt - pulls**2 / (norms + doubt)
            log_odds = np.log(share / (2.507 * width * frequency * len(places))) - sigmas**2 / 2
            log_odds -= np.log(1 + norms[misfits.argmin()] / doubt) / 2 + 25 / 2
            expected.append(
                log_odds - (25 + sure) / 2 * np.log((misfits.min() + sure) / (25 + sure))
            )
    single = [np.float32(array) for array in (weight, inverse @ mag, pooling)]
    model = templates._shifted_shapes(stride), len(places), known.periods
    found = templates._evidence(
        time, band, band, *single, mag @ inverse @ mag, *model, np.array([frequency])
    )
    assert found == pytest.approx([np.logaddexp.reduce(expected)], abs=1e-3)


def test_the_spectrum_is_near_lomb_scargle():
    time, mag, _ = scattered(0, 1000, 300)
    points = points_of(LightCurve(time, mag, kind="mag"))
    spectrum = Spectrum.of(points, points.mag, 5)
    frequency = np.arange(len(spectrum.power))[3:] * spectrum.step
    theirs = LombScargle(points.time, points.mag, points.weight**-0.5).power(
        frequency, method="cython"
    )
    assert spectrum.power[3:] == pytest.approx(theirs, rel=0.12, abs=0.002)
    assert spectrum.peaks(1)[0] == pytest.approx(frequency[theirs.argmax()], abs=spectrum.step)


@given(SEEDS, st.floats(0.01, 72), st.integers(1, 6), st.sampled_from([60, 700]))
def test_a_series_with_no_prior_is_astropys(seed, frequency, order, count):
    time, mag, weight = scattered(seed, count)
    terms = fourier.series(time, mag, weight, frequency, order, 1e12)
    theirs = LombScargle(time, mag, weight**-0.5, nterms=order).model(time, frequency)
    assert fourier.evaluate(terms, time * frequency) == pytest.approx(theirs, abs=1e-5)


@given(SEEDS, st.sampled_from([0.85, 1.7, 9.1]))
def test_the_evidence_is_the_marginal_likelihood_of_the_best_order(seed, frequency):
    time, mag, weight = scattered(seed)

    def likelihood(order):
        columns, precision = design(time, frequency, order), np.tile(np.arange(1, order + 1), 2) / 3
        normal = columns.T * weight @ columns + np.diag(np.r_[0, precision])
        reduced = columns.T @ (weight * mag)
        left = weight @ mag**2 - reduced @ np.linalg.solve(normal, reduced)
        volume = np.linalg.slogdet(normal)[1] - np.log(precision).sum()
        return -(weight.sum() - 1) / 2 * np.log(left) - volume / 2 - fourier.TOLL * order

    expected = np.array([likelihood(order) - likelihood(0) for order in range(1, 9)])
    odds, order = fourier.evidence(time, mag, weight, np.array([frequency]), np.array([8]), 3.0)
    assert odds[0] == pytest.approx(expected.max(), abs=1e-3)
    assert order[0] == 1 + expected.argmax()


def test_the_window_peaks_where_every_point_has_one_phase():
    heights = fourier.window(np.arange(100.0), np.ones(100), np.array([1, 0.5, 2]))
    assert heights == pytest.approx([1, 0, 1], abs=1e-6)


@given(SEEDS, st.integers(1, 30), st.integers(0, 50))
def test_the_highest_peaks_are_scipys(seed, count, first):
    power = np.random.default_rng(seed).exponential(size=300).astype(np.float32)
    peaks = find_peaks(power)[0]
    expected = sorted(peaks[peaks >= first], key=lambda peak: -power[peak])[:count]
    assert highest_peaks(power, first, count) == pytest.approx(expected, abs=0.5)


def test_harmonics_are_summed_at_the_highest():
    power = np.random.default_rng(0).exponential(size=500).astype(np.float32)
    summed = power.copy()
    for doublings in (1, 2, 3):
        add_harmonics(power, summed, doublings)
    places = np.floor(np.outer(np.arange(500), np.arange(1, 9)) / 8 + 0.5).astype(int)
    assert summed == pytest.approx(power[places].sum(axis=1), rel=1e-5)


def test_the_box_holds_an_eclipse_that_wraps_round_in_phase():
    time = scattered(0, 600)[0]
    faint = (np.floor(time / 3.1 % 1 * narrow.BINS) + 2) % narrow.BINS < 5
    odds, widths, _ = narrow._boxes(time, 1.0 * faint, np.ones(600), np.array([1 / 3.1]))
    count = faint.sum()
    expected = betaln(count + 1, 1) + betaln(1, 601 - count) - betaln(count + 1, 601 - count)
    assert (odds[0], widths[0]) == (pytest.approx(expected), 5)


@given(SEEDS, st.sampled_from([3, 50]))
def test_memory_is_the_correlation_with_earlier_nights(seed, days):
    time, mag, _ = scattered(seed, 150, 200)
    points = points_of(LightCurve(time, mag + np.sin(time / 9), kind="mag"))
    lags = points.time[:, None] - points.time
    shares = points.weight * np.exp(-np.abs(lags) / days) * (lags > NIGHT_DAYS)
    mass = shares.sum(axis=1)
    past, say = shares @ points.mag / (mass + 1e-12), points.weight * mass / (mass + 1)
    expected = say @ (past * points.mag) / np.sqrt((say @ past**2) * (say @ points.mag**2))
    assert memory(points, points.mag, days) == pytest.approx(expected, abs=1e-6)
