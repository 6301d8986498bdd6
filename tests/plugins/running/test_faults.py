"""A plugin's fault is named, and costs nothing but the curve that it happens on."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import lcplug
from lcplug_core import Command, Component
from made import ROOT, two_classes

SMALL = ["features=[distribution]", "classifier={random_forest: {trees: 10}}"]


def unless_bad(good, bad):
    return lambda curve: bad(curve) if curve.id == "bad" else good(curve)


def raises(curve):
    raise ZeroDivisionError("no luck")


GOOD = {
    "detrender": lambda curve: curve,
    "features": lambda curve: {"own": 1.0},
    "imager": lambda curve: np.ones((4, 4)),
    "expert": lambda curve: np.ones(4),
}
WRONG = [
    ("detrender", lambda curve: curve.value),
    ("detrender", lambda curve: None),
    ("features", lambda curve: {"other": 1.0}),
    ("features", lambda curve: {"own": curve.value}),
    ("imager", lambda curve: np.ones((5, 4))),
    ("expert", lambda curve: np.ones(3)),
    ("expert", lambda curve: "text"),
    *((role, raises) for role in GOOD),
]


@pytest.mark.parametrize(("role", "bad"), WRONG)
def test_in_training_and_in_classifying(role, bad):
    lcplug.register(unless_bad(GOOD[role], bad), "mine", role)
    extra = ["experts=[{pooled_pixels: {imager: mine}}]"] if role == "imager" else []
    registry = lcplug.Registry(settings=[f"pipelines.space.{line}" for line in SMALL + extra])
    curves, labels = two_classes()
    curves.insert(1, replace(curves[0], id="bad"))
    model = lcplug.train(curves, labels | {"bad": "binary"}, "space+mine", registry=registry)
    table = lcplug.classify(curves, model)
    assert model.training["left_out"] == 1
    assert table["label"].tolist() == [labels.get(curve.id, "") for curve in curves]
    assert table[1]["note"].startswith("mine of plugin registered failed: ")


@pytest.mark.parametrize("bad", [raises, lambda curve: [1, 0, 0], lambda curve: [np.nan, 1]])
def test_a_classifier(bad):
    @lcplug.register
    @dataclass(frozen=True)
    class Fussy:
        def fit(self, batch, targets, weights):
            return {}

        def predict(self, state, batch):
            return np.array([*map(unless_bad(lambda curve: [0.9, 0.1], bad), batch.curves)])

    curves, labels = two_classes(3)
    model = lcplug.train(curves, labels, "dips+fussy")
    table = lcplug.classify([curves[0], replace(curves[1], id="bad"), curves[2]], model)
    assert table["status"].tolist() == ["ok", "error", "ok"]
    assert table[1]["note"].startswith("fussy of plugin registered failed: ")


def test_a_loader(cli, tmp_path):
    @lcplug.register
    @dataclass(frozen=True)
    class Clumsy:
        def recognises(self, source):
            return source.suffix == ".own" or raises(source)

        def read(self, source, options):
            yield np.ones(3)

    (tmp_path / "a.own").write_text("mine")
    outcome = cli("classify", tmp_path / "a.own", ROOT / "examples/simulated_dipper.csv")
    assert [row["status"] for row in outcome.rows] == ["error", "ok"]
    assert "clumsy of plugin registered failed: TypeError" in outcome.rows[0]["note"]


def test_names_claimed_twice_stop_only_their_users(install, cli):
    install("rival", features=[Component("cody", "x:y", "")], commands=[Command("dips", "x:y", "")])
    file = ROOT / "examples/simulated_dipper.csv"
    for call in (("dips", file), ("features", file, "--pipeline", "space+cody")):
        assert "claimed by the plugins dippers and rival" in cli(*call).err
    assert "also claimed by rival" in cli("plugins").out
    assert cli("classify", file).status == 0


def test_a_component_that_fails_to_import_names_its_plugin(install):
    install("lost", features=[Component("own", "no_such_module:Own", "")])
    with pytest.raises(lcplug.UsageError, match="'own' of plugin lost fails to import"):
        lcplug.Registry().pipeline("space+own")


def test_a_hook_that_returns_the_wrong_thing_breaks_only_its_plugin(install):
    with pytest.raises(TypeError, match="must return a list of Component"):
        install("muddled", features=["own"])
