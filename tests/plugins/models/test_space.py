"""The bundled model, from light curve to row."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcplug
from lcplug_core import LightCurve
from lcplug_simulate.observing import simulate
from made import DATA, ROOT, STARS, eclipsing, modes, needs_data, observe, quiet, sampling, sawtooth

SAMPLINGS = {
    "20 s": sampling(27, 1 / 3),
    "2 min": sampling(27, 2),
    "10 min": sampling(27, 10),
    "30 min": sampling(),
    "a mix": np.r_[sampling(), sampling(27, 2, start=28)],
    "random times": np.sort(np.random.default_rng(0).uniform(0, 27, 3000)),
    "a century between": np.r_[sampling(), sampling(start=36500)],
    "a few points between gaps": np.r_[
        sampling(12), sampling(0.05, start=15), sampling(12, start=18)
    ],
}
each_star = pytest.mark.parametrize(("star", "label", "period"), STARS, ids=[s[1] for s in STARS])


@pytest.fixture(scope="module")
def row():
    model = lcplug.load_model("space")
    return lambda curve: lcplug.classify(curve, model)[0]


def assert_is(found, label, period):
    assert found["label"] == label
    assert found["period_days"] == pytest.approx(period, rel=0.01, nan_ok=True)


@each_star
@pytest.mark.parametrize("name", SAMPLINGS)
def test_the_class_and_period_do_not_depend_on_the_sampling(row, name, star, label, period):
    assert_is(row(observe(star, SAMPLINGS[name])), label, period)


@given(
    st.sampled_from(STARS),
    st.integers(0, 1000),
    st.sampled_from([0, 1325.3, 58000.5, 2454833.0, 2457000.0]),
    st.floats(-15, 12),
    st.booleans(),
    st.sampled_from([30, 28.8, 10, 4]),
)
def test_order_time_offset_scale_and_magnitudes_change_nothing(
    row, kind, seed, offset, log_scale, as_mag, minutes
):
    clean = observe(kind[0], sampling(27, minutes), seed=seed)
    order = np.random.default_rng(seed).permutation(len(clean))
    order = np.r_[order, order[:50]]
    value = clean.value[order] * 10**log_scale
    value = -2.5 * np.log10(value) if as_mag else value
    expected = row(clean)
    found = row(LightCurve(clean.time[order] + offset, value, kind="mag" if as_mag else "flux"))
    assert found["label"] == expected["label"]
    for name in ("probability", "period_days", "amplitude_mag"):
        assert found[name] == pytest.approx(expected[name], rel=1e-5, nan_ok=True)


@each_star
def test_sectors_at_different_levels(row, star, label, period):
    time = np.r_[sampling(26), sampling(26, start=27.5), sampling(26, start=55)]
    flux = observe(star, time).value * np.repeat([1000, 1400, 700], len(time) // 3)
    assert_is(row(LightCurve(time, flux, kind="flux")), label, period)


@each_star
def test_bands_are_all_used_with_their_offsets_removed(row, star, label, period):
    curve = observe(star)
    band = np.resize(["g", "r"], len(curve))
    mag = -2.5 * np.log10(curve.value) + np.where(band == "g", 14, 12.5)
    assert_is(row(LightCurve(curve.time, mag, band=band, kind="mag")), label, period)


@pytest.mark.parametrize("shift", [-1, -5])
@pytest.mark.parametrize(("star", "label", "period"), [STARS[0], STARS[2], STARS[3], STARS[5]])
def test_flux_with_no_level_gets_a_class_but_no_amplitude(row, shift, star, label, period):
    flux = observe(star).value
    found = row(LightCurve(sampling(), 1e3 * (flux / flux.mean() + shift), kind="flux"))
    assert_is(found, label, period)
    assert np.isnan(found["amplitude_mag"])
    assert "amplitude is unknown" in found["note"]


@pytest.mark.parametrize("star", [eclipsing, sawtooth, modes])
def test_noiseless_curves_are_classified(row, star):
    assert_is(row(observe(star, noise=0)), *next(s[1:] for s in STARS if s[0] is star))


@pytest.mark.parametrize(
    ("curve", "reason"),
    [
        (observe(quiet, noise=0), "constant"),
        (observe(lambda t: 1.0 + (t == 0), noise=0), "constant"),
        (observe(lambda t: 1 + 1e40 * (np.abs(t - 9) < 0.1)), "times the usual flux"),
        (observe(sawtooth, sampling(0.1)), "too short"),
        (observe(sawtooth, sampling(1, 2)), "too short"),
        (
            observe(sawtooth, np.arange(500) + np.random.default_rng(0).normal(0, 0.05, 500)),
            "too sparse",
        ),
        (observe(sawtooth, sampling(90)[sampling(90) % 1 < 0.25]), "too sparse"),
        (observe(sawtooth, sampling(90)[sampling(90) % 1 < 0.45]), "from one site"),
    ],
)
def test_what_it_was_not_made_for_is_skipped(row, curve, reason):
    found = row(curve)
    assert (found["status"], found["label"]) == ("skipped", "")
    assert reason in found["note"]


@given(st.integers(0, 10**6))
def test_awkward_curves_never_give_an_error(row, seed):
    random = np.random.default_rng(seed)
    time = sampling(random.uniform(3, 40), random.choice([7, 30, 60, 140]))
    time = time[
        (random.random(len(time)) < random.uniform(0.5, 1))
        & (np.abs(time - 5) > random.uniform(0, 4))
    ]
    shapes = (
        time,
        time > 9,
        random.standard_cauchy(len(time)),
        np.arange(len(time)) % 2,
        np.exp(time),
    )
    found = row(LightCurve(time, 9 + shapes[seed % 5] * 10 ** random.uniform(-9, 3), kind="flux"))
    assert found["status"] != "error", found["note"]


@pytest.mark.parametrize("label", ["rr_lyrae", "cepheid", "delta_scuti"])
def test_simulated_pulsators_get_their_own_period(label):
    curves = [simulate(label, "tess", (77, n)) for n in range(30)]
    curves = [curve for curve in curves if curve.meta["period_days"] < curve.span_days / 3]
    ratio = lcplug.classify(curves)["period_days"] / [curve.meta["period_days"] for curve in curves]
    assert np.mean(np.abs(ratio - 1) < 0.01) >= 0.85


def test_the_examples_get_the_classes_in_their_names():
    table = lcplug.classify(ROOT / "examples")
    named = [name.removeprefix("simulated_") for name in table["id"]]
    assert [name.replace("sparse_rr_lyrae", "rrab") for name in named] == table["label"].tolist()
    assert {"planet", "flare", "sparse_rr_lyrae"} < set(named)
    assert table["novelty"].max() < 0.9


def test_the_features_still_give_the_numbers_that_the_model_was_trained_on():
    """If this fails, raise the changed component's revision and rebuild the model."""
    pinned = [0.999, 0.989, 0.979, 0.973, 0.974, 0.991, 0.988, 0.982, 0.936, 1.0, 0.979]
    assert lcplug.classify(ROOT / "examples")["probability"] == pytest.approx(pinned, abs=0.003)


def test_it_is_under_ten_megabytes():
    assert (ROOT / "plugins/models/src/lcplug_models/space.lcmodel").stat().st_size < 10e6


@needs_data
def test_the_real_mission_files_are_read_and_agree_with_their_labels():
    """These stars are in the training set: this checks the path from FITS, not the accuracy."""
    with (DATA / "fits" / "labels.csv").open() as stream:
        labels = {entry["file"]: entry["label"] for entry in csv.DictReader(stream)}
    table = lcplug.classify(DATA / "fits")
    assert table["status"].tolist() == ["ok"] * 45
    assert (
        sum(labels[entry["source"].rpartition("/")[2]] == entry["label"] for entry in table) >= 43
    )
