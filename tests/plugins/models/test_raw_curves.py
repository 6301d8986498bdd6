"""The bundled model on curves as pipelines write them, and on what else is known of a star."""

from dataclasses import replace

import numpy as np
import pytest

import lcplug
from lcplug_core import Origin, UsageError
from lcplug_running.priors import estimated_mix
from lcplug_simulate.observing import simulate
from made import DATA, STARS, needs_data, observe, quiet, sampling, sawtooth, spotted


@pytest.mark.parametrize(("star", "label", "period"), STARS, ids=[s[1] for s in STARS])
def test_wild_points_change_neither_class_nor_amplitude(star, label, period):
    curve = observe(star)
    flux = curve.value.copy()
    flux[[100, 400, 700, 1000]] *= 0, 3, 0, 5
    clean, spoilt = lcplug.classify([curve, replace(curve, value=flux)], jobs=1)
    assert spoilt["label"] == label
    assert spoilt["period_days"] == pytest.approx(period, rel=0.01, nan_ok=True)
    assert spoilt["amplitude_mag"] == pytest.approx(clean["amplitude_mag"], rel=0.05, abs=5e-4)


@pytest.mark.parametrize("label", ["planet", "flare", "cv", "transient", "irregular"])
def test_events_and_red_noise_are_named(label):
    table = lcplug.classify([simulate(label, "tess_ffi", (91, n)) for n in range(20)], jobs=1)
    assert np.mean(table["label"] == label) >= 0.6


def test_the_family_holds_its_classes_probabilities():
    [row] = lcplug.classify(observe(STARS[0][0]))
    assert row["family"] == "eclipsing"
    parts = row["p_eb_detached"] + row["p_eb_contact"] + row["p_planet"]
    assert row["family_probability"] == pytest.approx(parts)


def test_one_eclipse_in_six_visits_makes_a_binary():
    time = np.concatenate([sampling(26, start=100 * visit) for visit in range(6)])
    [row] = lcplug.classify(observe(lambda t: 1 - 0.1 * np.exp(-(((t - 209) / 0.08) ** 2)), time))
    assert row["label"] == "eb_detached"
    assert np.isnan(row["period_days"])


def test_a_hot_dwarf_is_no_red_giant():
    giant = replace(simulate("solar_like", "kepler", 1), id="star")
    [alone] = lcplug.classify(giant)
    [by_file] = lcplug.classify(replace(giant, origin=Origin(teff_k=6800, logg=4.2)))
    [by_table] = lcplug.classify(giant, catalogue=[{"id": "star", "teff": 6800, "logg": 4.2}])
    [cool] = lcplug.classify(replace(giant, origin=Origin(teff_k=4700, logg=2.5)))
    assert alone["label"] == cool["label"] == "solar_like"
    assert by_file["p_solar_like"] == by_table["p_solar_like"] < alone["p_solar_like"] - 0.1
    assert "Teff 6800 K and log g 4.2 count against solar_like" in by_file["note"]


@pytest.mark.parametrize("mask", ["10:12", [(10, 12)], (10, 12), "2457010:2457012"])
def test_a_mask_leaves_times_out(mask):
    curve = observe(lambda t: 1 - 0.1 * np.exp(-(((t - 11) / 0.08) ** 2)))
    [row] = lcplug.classify(replace(curve, origin=Origin(time_zero=2457000)), mask=mask)
    assert row["label"] == "non_variable"
    assert "points masked" in row["note"]


@pytest.mark.parametrize("mask", ["10-12", "12:10", "a:b", [1, 2, 3]])
def test_a_wrong_mask_is_refused(mask):
    with pytest.raises(UsageError, match="mask"):
        lcplug.classify(observe(quiet), mask=mask)


def test_the_mix_is_recovered_from_overlapping_classes():
    random = np.random.default_rng(0)
    measured = random.normal(1.5 * (random.random(20_000) < 0.1))
    odds = np.exp(-0.5 * (measured[:, None] - [0, 1.5]) ** 2)
    mix = estimated_mix(odds / odds.sum(axis=1, keepdims=True), np.array([0.5, 0.5]))
    assert mix == pytest.approx([0.9, 0.1], abs=0.015)


def test_auto_priors_favour_the_runs_common_classes():
    curves = [observe(spotted, seed=seed) for seed in range(60)] + [observe(sawtooth)]
    plain, auto = (lcplug.classify(curves, priors=priors, jobs=1) for priors in (None, "auto"))
    assert (auto["p_rotational"] > plain["p_rotational"]).all()
    assert auto["label"][-1] == "rr_lyrae"
    with pytest.raises(UsageError, match="twice"):
        lcplug.classify(iter(curves), priors="auto")


@needs_data
@pytest.mark.parametrize(
    ("case", "label"),
    [
        ("one_eclipse_in_six_sectors", "eb_detached"),
        ("single_mode_dsct.csv", "delta_scuti"),
        ("one_flare.csv", "flare"),
        ("red_noise_kepler.csv", "irregular"),
        ("jump_over_gap.csv", "rotational"),
        ("two_zero_fluxes.csv", "non_variable"),
        ("eleanor_own_flag.fits", "rotational"),
    ],
)
def test_known_hard_cases(case, label):
    [row] = lcplug.classify(DATA.parent / "cases" / case, stitch=True, jobs=1)
    assert (row["label"], row["also"]) == (label, "")
