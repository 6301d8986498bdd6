import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks, peak_widths

import lcplug
from lcplug_comparative.five import Five
from lcplug_comparative.peaks import half_prominence_width, highest_peaks
from lcplug_comparative.regrid import KEPLER_STEP_DAYS, Regrid
from made import observe, quiet, sampling, sawtooth, spotted

N = np.arange(1, 4768)
U = np.array([pow(16807, int(n), 2147483647) for n in N]) / 2147483647 - 0.5
# From an independent implementation of hctsa's definitions.
KNOWN = [
    (U, [-0.017912, 0.999852, -0.004317, 1.702779, 0.014195]),
    (np.sin(2 * np.pi * N / 23.7) + 0.2 * U, [1.450462, 0.086640, 0.003260, 1.496370, 0.919775]),
    (N / 27.3 % 1 + 0.05 * U, [1.213254, 0.775377, -3.162484, 1.697365, 0.735837]),
    ((N % 211 < 6) + 0.02 * U, [27.106769, 1.031455, -0.137945, -0.112985, 0.242325]),
]


@pytest.mark.parametrize(("series", "expected"), KNOWN)
@pytest.mark.parametrize("kind", ["mag", "flux"])
def test_the_known_values(series, expected, kind):
    values = series if kind == "mag" else 10 ** (-0.4 * series)
    curve = lcplug.LightCurve(N * KEPLER_STEP_DAYS, values, kind=kind)
    found = list(Five().extract(curve).values())
    # The forecast's error depends on how the first samples are treated.
    assert found[1] == pytest.approx(expected[1], rel=0.005)
    np.testing.assert_allclose(np.delete(found, 1), np.delete(expected, 1), rtol=0, atol=5.1e-7)


@given(seed=st.integers(0, 999), size=st.integers(3, 300), apart=st.integers(1, 30))
def test_peaks_and_widths_are_scipys(seed, size, apart):
    heights = np.random.default_rng(seed).exponential(size=size)
    expected = find_peaks(heights, distance=apart)[0]
    expected = expected[np.argsort(-heights[expected])][:5]
    assert highest_peaks(heights, 5, apart).tolist() == expected.tolist()
    widths = [half_prominence_width(heights, peak) for peak in expected]
    np.testing.assert_allclose(widths, peak_widths(heights, expected)[0])


@pytest.mark.parametrize("minutes", [1 / 3, 2, 10, 20, 30])
def test_other_cadences_give_keplers_features(minutes):
    def five(minutes):
        noise = 2e-4 * (30 / minutes) ** 0.5
        curve = observe(lambda t: sawtooth(t / 3), sampling(27, minutes), noise)
        return list(lcplug.features(curve, "barbara2022")[0].values())[3:]

    np.testing.assert_allclose(five(minutes), five(29.4244), rtol=0.15)


def test_regrid_cuts_years_into_quarters_and_leaves_gaps_empty():
    time = sampling(390, 29.4244)
    curve = observe(spotted, time[(time < 30) | (time > 33)])
    segments = Regrid().detrend(curve)
    assert [round(segment.span_days) for segment in segments] == [97] * 4
    assert sum(map(len, segments)) == len(curve)


def test_regrid_says_when_it_interpolates_a_coarser_cadence():
    time = sampling(40, 60)
    [curve] = Regrid().detrend(observe(spotted, time[(time < 10) | (time > 13)]))
    assert curve.cadence_days == pytest.approx(KEPLER_STEP_DAYS)
    assert np.diff(curve.time).max() > 2.9
    assert "coarser cadence, of 60 min" in curve.notes[-1]


@pytest.mark.parametrize(
    ("curve", "reason"),
    [
        (observe(quiet, np.r_[sampling(1), sampling(1, start=2.2)]), "too short"),
        (observe(quiet, np.arange(500.0)), "too sparse"),
        (observe(lambda t: 1 + t / 1000, noise=0), "constant"),
    ],
)
def test_curves_that_cannot_be_measured_are_skipped(curve, reason, caplog):
    assert lcplug.features(curve, "barbara2022")[0]["status"] == "skipped"
    assert reason in caplog.text
