import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcplug
from lcplug_simulate.binaries import _covered
from lcplug_simulate.observing import CLASSES, reobserve, simulate
from lcplug_simulate.sky import PHASE, Sky
from made import eclipsing, observe, quiet, sampling

MISSIONS = st.sampled_from(["kepler", "k2", "tess", "tess_ffi"])


def test_it_makes_every_class_of_the_model():
    assert sorted(CLASSES) == list(lcplug.load_model("space").classes)


@pytest.mark.parametrize("label", CLASSES)
@given(MISSIONS, st.integers(0, 10**6))
def test_any_seed_gives_one_valid_curve(label, mission, seed):
    curve = simulate(label, mission, seed)
    assert curve.dropped == {}
    # Between outbursts a star may be lost in the noise.
    assert curve.kind == "flux" or label in ("cv", "transient", "flare")
    assert len(curve) > 300
    assert np.array_equal(curve.value, simulate(label, mission, seed).value)


def test_noise_has_the_power_density_asked_for():
    flux = Sky(np.random.default_rng(0), 200_000, 0.02).noise(lambda f: 3.0 * (f < 2))
    assert flux.var() == pytest.approx(3.0 * 2, rel=0.04)


def test_exposures_smear_a_profile_as_they_do_a_sine():
    sky = Sky(np.random.default_rng(0), 20_000, 0.02)
    expected = np.sinc(0.02 / 0.0517) / np.sqrt(2)
    assert sky.repeat(np.sin(2 * np.pi * PHASE), 0.0517).std() == pytest.approx(expected, rel=1e-3)
    assert sky.sinusoids(np.array([1 / 0.0517]), np.ones(1)).std() == pytest.approx(
        expected, rel=1e-3
    )


def test_eclipse_geometry():
    assert _covered(np.array([0, 0.9, 3.1]), 1, 2) == pytest.approx([1, 1, 0])
    # A small disc at the centre hides more than its area, since the limb is darker.
    assert 0.01 < _covered(np.zeros(1), 1, 0.1)[0] < 0.015


@given(MISSIONS, st.integers(0, 10**6))
def test_a_reobserved_binary_keeps_its_eclipses(mission, seed):
    copy = reobserve(observe(eclipsing, sampling(90)), mission, seed)
    phase = copy.time / copy.meta["stretch"] / 3.7 % 1
    assert np.median(copy.relative_flux[np.abs(phase - 0.2) < 0.008]) < -0.06


def test_a_host_lends_its_sampling():
    host = observe(quiet, np.r_[sampling(9), sampling(9, start=12)])
    assert simulate("rr_lyrae", host=host).time == pytest.approx(host.time)


def test_the_command_writes_what_evaluate_takes(cli, tmp_path):
    assert cli("simulate", "-o", tmp_path, "-n", 3, "--seed", 5).status == 0
    outcome = cli(
        "evaluate", tmp_path, "--labels", tmp_path / "labels.csv", "-m", "space", "--json"
    )
    scores = json.loads(outcome.out)
    assert (scores["stars"], scores["coverage"]) == (57, 1)
    assert scores["accuracy"] > 0.75
    assert "not empty" in cli("simulate", "-o", tmp_path).err
