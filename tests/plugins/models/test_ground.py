"""The bundled model for sparse curves, from light curve to row."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import lcplug
from lcplug_core import LightCurve
from lcplug_simulate.ground_surveys import SURVEYS, schedule
from made import DATA, ROOT, contact, eclipsing, needs_data, observe, quiet, sawtooth

STARS = {
    "rrab": (lambda time: sawtooth(time) ** 2, 0.55),
    "eb_contact": (lambda time: contact(time) + 0.1 * np.sin(2 * np.pi * time / 0.37) ** 2, 0.37),
    "eb_detached": (lambda time: eclipsing(time, 1.7, (0.45, 0.2), width=0.02), 1.7),
    "delta_scuti": (lambda time: 1 + 0.04 * np.sin(2 * np.pi * time / 0.071), 0.071),
    "lpv": (lambda time: np.exp(1.5 * np.sin(2 * np.pi * time / 217)), 217),
    "non_variable": (quiet, np.nan),
}


@pytest.fixture(scope="module")
def row():
    model = lcplug.load_model("ground")
    return lambda curve: lcplug.classify(curve, model)[0]


def seen(label, survey, seed=0):
    typical = replace(SURVEYS[survey], span_days=(1500, 1500))
    typical = replace(typical, visits=(typical.visits[1] // 2,) * 2)
    sky, band = schedule(np.random.default_rng(seed), typical)
    curve = observe(STARS[label][0], sky.time, 0.015, seed)
    return LightCurve(curve.time, curve.value, np.full(len(curve), 0.015), kind="flux", band=band)


def test_the_file_is_small():
    assert (ROOT / "plugins/models/src/lcplug_models/ground.lcmodel").stat().st_size < 15e6


@pytest.mark.parametrize("label", STARS)
@pytest.mark.parametrize("survey", ["asas", "atlas", "catalina", "ztf"])
def test_the_class_and_period_do_not_depend_on_the_survey(row, survey, label):
    found = row(seen(label, survey))
    assert found["label"] == label
    assert found["period_days"] == pytest.approx(STARS[label][1], rel=0.01, nan_ok=True)


@given(
    st.sampled_from(list(STARS)),
    st.integers(0, 1000),
    st.sampled_from([1325.3, 58000.5, 2457000.0]),
    st.floats(-12, 12),
    st.booleans(),
)
def test_order_time_offset_band_levels_and_magnitudes_change_nothing(
    row, label, seed, offset, log_scale, as_mag
):
    clean = seen(label, "ztf", seed)
    clean = replace(clean, time=clean.time.round(5))
    scale = 10**log_scale * np.where(clean.band == "g", 3, 1)
    value, error = clean.value * scale, clean.error * scale
    if as_mag:
        value, error = -2.5 * np.log10(value), lcplug.MAG_PER_FRACTION * error / value
    order = np.random.default_rng(seed).permutation(len(clean))
    columns = (column[order] for column in (clean.time + offset, value, error))
    found = row(LightCurve(*columns, kind="mag" if as_mag else "flux", band=clean.band[order]))
    expected = row(clean)
    assert found["label"] == expected["label"]
    for column in ("probability", "period_days", "amplitude_mag"):
        assert found[column] == pytest.approx(expected[column], rel=2e-3, nan_ok=True)


def test_shuffled_stars_are_quiet_or_irregular_and_have_no_period(row):
    random, labels = np.random.default_rng(0), []
    for seed, label in enumerate(6 * list(STARS)):
        curve = seen(label, "asas", seed)
        found = row(replace(curve, value=random.permutation(curve.value)))
        assert np.isnan(found["period_days"])
        labels.append(found["label"])
    assert np.isin(labels, ["non_variable", "irregular"]).mean() >= 0.9


@pytest.mark.parametrize("survey", ["catalina", "ogle", "ztf"])
def test_events_and_wandering_are_known_in_any_survey_and_lost_when_shuffled(row, survey):
    time, random = seen("non_variable", survey).time, np.random.default_rng(1)
    peak = time[np.argmax(np.searchsorted(time, time + 60) - np.searchsorted(time, time - 30))]
    apart = np.hypot(0.15, (time - peak) / 40)
    days = np.arange(time[0] - 1, time[-1] + 1)
    walk = lfilter([0.016], [1, -np.exp(-1 / 300)], random.normal(size=len(days)))
    changes = {
        "microlensing": -2.5 * np.log10((apart**2 + 2) / (apart * np.sqrt(apart**2 + 4))),
        "agn": np.interp(time, days, walk),
    }
    for label, change in changes.items():
        mag = random.normal(18.5 + change, 0.04)
        curve = LightCurve(time, mag, np.full(len(time), 0.04), kind="mag")
        assert (row(curve)["label"], np.isnan(row(curve)["period_days"])) == (label, True)
        assert row(replace(curve, value=random.permutation(mag)))["label"] != label


def test_constant_stars_with_wild_points_and_wrong_errors_get_no_class(row):
    for seed in range(20):
        curve, random = seen("non_variable", "ztf", seed), np.random.default_rng(seed)
        wild = random.normal(0, 0.12, len(curve)) * (random.random(len(curve)) < 0.02)
        found = row(replace(curve, value=curve.value + wild, error=curve.error * 0.6))
        assert found["label"] in ("non_variable", "irregular")


def test_a_parallax_counts_against_a_quasar_and_nothing_changes_without_one(tmp_path):
    time, random = seen("non_variable", "catalina").time, np.random.default_rng(2)
    walk = np.cumsum(random.normal(0, 0.012 * np.sqrt(np.diff(time, prepend=time[0]))))
    mag = random.normal(19 + walk, 0.05)
    curves = [LightCurve(time, mag, np.full(len(time), 0.05), kind="mag", id=n) for n in "abc"]
    (catalogue := tmp_path / "gaia.csv").write_text("id,parallax\na,8\nb,\n")
    near, blank, absent = lcplug.classify(curves, "ground", catalogue=catalogue)
    assert blank["p_agn"] == absent["p_agn"] == lcplug.classify(curves[0])[0]["p_agn"] > 0.5
    assert near["p_agn"] < blank["p_agn"] and "parallax 8.0 mas" in near["note"]


def test_a_difference_curve_is_classified_without_its_amplitude(row):
    curve = seen("rrab", "atlas")
    found = row(replace(curve, value=800 * (curve.value - 1.6), error=None, kind="difference"))
    assert (found["label"], found["period_days"]) == ("rrab", pytest.approx(0.55, rel=1e-4))
    assert np.isnan(found["amplitude_mag"])


def test_too_few_points_and_a_single_night_get_no_confident_class(row):
    assert row(seen("rrab", "asas").select(slice(0, 140, 10)))["status"] == "skipped"
    one_night = row(observe(sawtooth, np.arange(300) / 1440))
    assert one_night["probability"] < 0.5
    assert "too short" in one_night["note"]


def test_a_sparse_curve_goes_to_this_model_by_itself():
    assert lcplug.classify(seen("rrab", "ztf"))[0]["model"] == "ground"


@needs_data
@pytest.mark.parametrize(
    ("file", "label", "period"),
    [
        ("ogle_cepheid.dat", "cepheid", 3.797),
        ("asas3_web.txt", "cepheid", 7.177),
        ("catalina_long.csv", "rrab", 0.5659),
        ("linear.csv", "delta_scuti", 0.10751),
        ("kelt.csv", "rotational", 3.21),
        ("aavso_limits.txt", "lpv", 143.7),
    ],
)
def test_real_files_of_other_surveys(row, file, label, period):
    found = row(DATA / "formats" / file)
    assert (found["label"], found["period_days"]) == (label, pytest.approx(period, rel=0.01))
