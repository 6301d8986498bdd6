import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcplug
from lcplug_simulate.ground_observing import degrade, refold, simulate
from lcplug_simulate.ground_stars import CLASSES
from lcplug_simulate.ground_surveys import SURVEYS, schedule, sparse_sky
from made import observe, quiet, sawtooth

EACH_SURVEY, SEEDS = st.sampled_from(list(SURVEYS)), st.integers(0, 10**6)
TIMES = np.sort(np.random.default_rng(0).uniform(0, 2000, 400))


def test_it_makes_every_class_of_the_model():
    assert sorted(CLASSES) == list(lcplug.load_model("ground").classes)


@pytest.mark.parametrize("label", CLASSES)
@given(EACH_SURVEY, SEEDS)
def test_any_seed_gives_one_valid_curve(label, survey, seed):
    curve = simulate(label, survey, seed)
    assert (curve.kind, curve.dropped) == ("mag", {})
    assert len(curve) >= 15
    assert set(curve.band) <= set(SURVEYS[survey].bands)
    assert np.array_equal(curve.value, simulate(label, survey, seed).value)


def test_the_sampling_has_the_sidereal_day_and_the_year_in_it():
    time = schedule(np.random.default_rng(0), SURVEYS["ogle"])[0].time
    day, year, other = np.abs(np.exp(2j * np.pi * np.outer([1.00274, 0.00274, 0.37], time)).mean(1))
    assert day > 0.7 > 0.2 > other
    assert year > other


def test_sparse_red_noise_forgets_at_its_timescale():
    starts = np.arange(0, 50_000, 100.0)
    time = np.column_stack([starts, starts + 2]).ravel()
    sky = sparse_sky(np.random.default_rng(0), time, np.full(len(time), "g"))
    first, second = sky.red_noise(2).reshape(-1, 2).T
    assert np.corrcoef(first, second)[0, 1] == pytest.approx(np.exp(-1), abs=0.12)
    assert abs(np.corrcoef(first[1:], second[:-1])[0, 1]) < 0.12


@given(st.sampled_from(["asas", "ogle", "ztf"]), SEEDS)
def test_a_refolded_star_varies_with_the_period_that_it_records(survey, seed):
    copy = refold(observe(sawtooth, TIMES, 0.01), "rrab", 0.55, survey, seed)
    frequencies = np.array([1, 1.01, 0.99]) / copy.meta["period_days"]
    ranks = copy.relative_flux.argsort().argsort() - len(copy) / 2
    assert np.abs(np.exp(2j * np.pi * np.outer(frequencies, copy.time)) @ ranks).argmax() == 0


def test_a_star_that_does_not_fold_has_no_template():
    assert refold(observe(quiet, TIMES, 0.01), "rrab", 0.55, "ztf") is None
    assert refold(observe(sawtooth, TIMES, 0.01), "rrab", 0.61, "ztf") is None


@given(SEEDS)
def test_a_degraded_star_keeps_some_of_its_own_points(seed):
    copy = degrade(observe(sawtooth, TIMES, 0.01), seed)
    assert len(copy) >= 39
    assert np.isin(copy.time, TIMES).all()
    assert 0.3 < np.corrcoef(sawtooth(copy.time), copy.value.argsort().argsort() * -1)[0, 1] < 1


def test_the_command_writes_ground_curves_that_evaluate_takes(cli, tmp_path):
    assert cli("simulate", "-o", tmp_path, "-n", 3, "--mission", "ztf").status == 0
    labels = tmp_path / "labels.csv"
    scores = json.loads(cli("evaluate", tmp_path, "--labels", labels, "-m", "ground", "--json").out)
    assert (scores["stars"], scores["coverage"]) == (57, 1)
    assert scores["accuracy"] > 0.65


def test_a_class_of_the_other_model_is_refused(cli, tmp_path):
    outcome = cli("simulate", "-o", tmp_path / "new", "--mission", "ztf", "--classes", "rr_lyrae")
    assert (outcome.status, (tmp_path / "new").exists()) == (2, False)
    assert "rr_lyrae" in outcome.err
