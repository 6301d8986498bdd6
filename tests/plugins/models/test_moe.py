"""The bundled mixture, from light curve to row. Its backbone comes from the hub."""

import numpy as np
import pytest

import lcplug
from lcplug_core import LightCurve, UsageError, discovery
from lcplug_report.star import panel_views
from made import ROOT, STARS, eclipsing, observe, quiet, sampling, sawtooth

EXAMPLES = ROOT / "examples"
SAMPLINGS = {
    "20 s": sampling(27, 1 / 3),
    "30 min": sampling(),
    "years between": np.r_[sampling(), sampling(27, 2, start=900)],
}
each_star = pytest.mark.parametrize(("star", "label", "period"), STARS, ids=[s[1] for s in STARS])


@pytest.fixture(scope="module")
def model():
    pytest.importorskip("torch")
    pytest.importorskip("timm")
    model = lcplug.load_model("moe", device="cpu")
    try:
        lcplug.classify(observe(sawtooth), model)
    except UsageError as error:
        if "With no network" not in str(error):
            raise
        pytest.skip(str(error))
    return model


def test_without_torch_it_says_how_to_install_it(cli, monkeypatch):
    find = discovery.find_spec
    monkeypatch.setattr(
        discovery, "find_spec", lambda name: None if name == "torch" else find(name)
    )
    assert 'pip install ".[moe]"' in cli("classify", EXAMPLES, "-m", "moe").err


def test_the_examples_get_the_classes_in_their_names(model):
    table = lcplug.classify(EXAMPLES, model)[:-1]  # The last is too sparse for it.
    assert [n.removeprefix("simulated_") for n in table["id"]] == table["label"].tolist()
    weights = [table[name] for name in table.columns if name.startswith("w_")]
    assert np.sum(weights, axis=0) == pytest.approx(1)


@each_star
@pytest.mark.parametrize("name", SAMPLINGS)
def test_the_class_does_not_depend_on_the_sampling(model, name, star, label, period):
    assert lcplug.classify(observe(star, SAMPLINGS[name]), model)[0]["label"] == label


@each_star
def test_time_offset_and_magnitudes_change_nothing(model, star, label, period):
    curve = observe(star)
    moved = LightCurve(curve.time + 2457000, 14 - 2.5 * np.log10(curve.value), kind="mag")
    first, second = lcplug.classify([curve, moved], model)
    assert second["probability"] == pytest.approx(first["probability"], abs=1e-3)


def test_flux_with_no_level_gets_a_class(model):
    flux = observe(sawtooth).value
    curve = LightCurve(sampling(), 1e3 * (flux - flux.mean()), kind="flux")
    assert lcplug.classify(curve, model)[0]["label"] == "rr_lyrae"


@pytest.mark.parametrize(
    ("curve", "reason"),
    [
        (observe(quiet, noise=0), "constant"),
        (observe(sawtooth, sampling(2)), "too short"),
        (observe(sawtooth, np.arange(500.0)), "too sparse"),
        (observe(sawtooth, sampling(90)[sampling(90) % 1 < 0.2]), "gapped"),
    ],
)
def test_what_it_was_not_made_for_is_skipped(model, curve, reason):
    [row] = lcplug.classify(curve, model)
    assert row["status"] == "skipped"
    assert reason in row["note"]


def test_the_experts_still_give_the_numbers_that_the_model_was_trained_on(model):
    """If this fails, raise the changed component's revision and rebuild the model."""
    dense = lcplug.load_model("moe", device="cpu", top_k=8)
    table = lcplug.classify(EXAMPLES / "simulated_gamma_dor.csv", dense)
    pinned = [0.135, 0.0, 0.067, 0.052, 0.0, 0.558, 0.155, 0.032]
    found = [table[0][name] for name in table.columns if name.startswith("w_")]
    assert found == pytest.approx(pinned, abs=0.003)


def test_it_is_small():
    assert (ROOT / "plugins/models/src/lcplug_models/moe.lcmodel").stat().st_size < 4e6


def test_a_long_orbit_is_measured_on_the_whole_curve_and_the_report_has_its_panels(model):
    curve = observe(lambda time: eclipsing(time, period=12.3, width=0.01), sampling(90))
    [(_, prepared, row)] = lcplug.router(model).answers([curve])
    assert (row["label"], row["period_days"]) == ("eb_detached", pytest.approx(12.3, rel=0.01))
    images, routing = (
        panel_views(lcplug.Registry())[n](prepared, row, model) for n in ("images", "routing")
    )
    assert {caption.partition(":")[0] for caption in images.images} == routing.bars.keys() - {
        "physics",
        "fold",
        "events",
    }
    assert (images.images["cwt"].shape, sum(routing.bars.values())) == (
        (128, 128),
        pytest.approx(1),
    )
