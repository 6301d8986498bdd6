import subprocess
import sys
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint
from typing import ClassVar

import numpy as np
import pytest

import lcplug
import toys
from lcplug_core import discovery
from made import ROOT, eclipsing, observe, two_classes


@dataclass(frozen=True)
class Skewed:
    """Asks for its feature only once it is being fitted."""

    def fit(self, batch, targets, weights):
        return {
            "means": np.bincount(targets, batch.features(["skew"])[:, 0]) / np.bincount(targets)
        }

    def predict(self, state, batch):
        return np.eye(2)[np.abs(batch.features(["skew"]) - state["means"]).argmin(axis=1)]


@pytest.fixture
def routed(install, tmp_path):
    install("toys", **toys.OFFERS)
    (tmp_path / "toys.yaml").write_text(toys.REGISTRY)
    toys.WORK.clear()
    return {"registry": tmp_path / "toys.yaml"}


def test_discovery_imports_nothing_heavy():
    code = (
        "import sys; from lcplug_core.discovery import installed_plugins as found;"
        "assert not [p.error for p in found().values() if p.error];"
        "print({'numpy', 'numba', 'sklearn', 'astropy', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_router_runs_only_the_chosen_expert_and_features(routed, tmp_path):
    curves, labels = two_classes()
    lcplug.save_model(lcplug.train(curves, labels, "routed", **routed), tmp_path / "toy.lcmodel")
    model = lcplug.load_model(tmp_path / "toy.lcmodel")
    toys.WORK.clear()
    table = lcplug.classify(curves[2:], model)
    assert table["label"].tolist() == [labels[curve.id] for curve in curves[2:]]
    # Four binaries and six pulsators, in two segments each.
    assert toys.WORK == {"skew": 20, "images": 8, "profile": 8, "quartiles": 12}


def test_folds_share_their_work(routed):
    curves, labels = two_classes()
    assert lcplug.evaluate(curves, labels, "routed", folds=3, **routed)["accuracy"] == 1
    assert dict.fromkeys(("skew", "images", "profile", "quartiles"), 2 * len(curves)) == toys.WORK


def test_a_feature_that_fails_inside_a_fit_costs_only_that_curve(routed):
    lcplug.register(Skewed)
    registry = lcplug.Registry(routed["registry"], ["pipelines.routed.classifier=skewed"])
    curves, labels = two_classes()
    curves.append(observe(eclipsing, id="raises"))
    model = lcplug.train(curves, labels | {"raises": "binary"}, "routed", registry=registry)
    assert (model.training["left_out"], np.isfinite(model.state["means"]).all()) == (1, True)


def test_a_component_that_fails_spoils_only_that_curve(routed):
    model = lcplug.train(*two_classes(), "routed", **routed)
    table = lcplug.classify(
        [observe(eclipsing, id=n) for n in ("raises", "fine", "declines")], model
    )
    assert table["status"].tolist() == ["error", "ok", "skipped"]
    assert table["note"].tolist() == [
        "skew of plugin toys failed: ZeroDivisionError: no luck",
        "",
        "not my kind",
    ]


def test_a_model_is_refused_once_a_component_changes(routed, install, tmp_path):
    lcplug.save_model(lcplug.train(*two_classes(), "routed", **routed), tmp_path / "toy.lcmodel")
    install(
        "toys", **toys.OFFERS | {"features": toys.described(toys.Skew, toys.Costly, revision=2)}
    )
    with pytest.raises(lcplug.UsageError, match=r"revision 1 of features\.skew"):
        lcplug.load_model(tmp_path / "toy.lcmodel")


@dataclass(frozen=True)
class NewSkew(toys.Skew):
    """Revision 2 has another definition, and later gained a parameter."""

    sign: int = field(default=-1, metadata={"before": 1})

    def extract(self, curve):
        return {"skew": self.sign * super().extract(curve)["skew"]}


@pytest.mark.parametrize("revised", [{}, {"revision": 2, "earlier": {1: "toys:Skew"}}])
def test_a_model_keeps_the_definition_and_behaviour_that_it_learnt_from(revised, routed, install):
    curves, labels = two_classes()
    model = lcplug.train(curves, labels, "routed", **routed)
    lcplug.save_model(model, file := routed["registry"].with_name("routed.lcmodel"))
    skew = lcplug.Component("skew", NewSkew, "a toy", **revised)
    install("toys", **toys.OFFERS | {"features": [skew, *toys.described(toys.Costly)]})
    assert lcplug.features(curves[0], "routed", **routed)[0]["skew"] > 0
    for _ in range(2):
        opened = lcplug.load_model(file)
        assert type(opened.pipeline.component("features", "skew")) is (
            toys.Skew if revised else NewSkew
        )
        np.testing.assert_equal(*(lcplug.classify(curves, m).to_dict() for m in (opened, model)))
        lcplug.save_model(opened, file)


def test_a_name_claimed_twice_names_both_plugins(routed, install):
    install("rival", features=toys.described(toys.Skew))
    with pytest.raises(lcplug.UsageError, match="toys and rival"):
        lcplug.Registry(routed["registry"]).pipeline("routed")


def test_a_broken_plugin_is_listed_and_stops_nothing(monkeypatch, tmp_path, cli):
    (tmp_path / "from_the_future.py").write_text("import lcplug_core; lcplug_core.require_api(99)")
    monkeypatch.syspath_prepend(tmp_path)
    entries = [
        *discovery.entry_points(group="lcplug"),
        EntryPoint("late", "from_the_future", "lcplug"),
    ]
    monkeypatch.setattr(discovery, "entry_points", lambda group: entries)
    late = discovery.installed_plugins.__wrapped__()["late"]
    discovery.installed_plugins()["late"] = late
    assert "late: broken: ImportError: written for plugin API 99" in cli("plugins").out
    assert lcplug.classify(observe(eclipsing))[0]["label"] == "eb_detached"


@dataclass(frozen=True)
class Moments:
    scale: float = 1.0
    device: str = "cpu"
    meanings: ClassVar = {f"moment_{n}": "a moment" for n in range(2, 6)}
    adjustable: ClassVar = ("scale",)
    local: ClassVar = ("device",)

    def extract(self, curve):
        return self.extract_only(curve, self.meanings)

    def extract_only(self, curve, names):
        toys.WORK.update(list(names))
        return {name: self.scale * np.mean(curve.relative_flux ** int(name[-1])) for name in names}


@pytest.fixture
def moments(install, monkeypatch):
    monkeypatch.setattr(toys, "Moments", Moments, raising=False)
    install("moments", features=toys.described(Moments))
    toys.WORK.clear()
    recipe = ["features=[{moments: {device: cuda}}]", "only_features=[moment_5, moment_2]"]
    return [f"pipelines.space_forest.{line}" for line in recipe]


def test_only_the_kept_features_are_computed(moments):
    registry = lcplug.Registry(settings=moments)
    table = lcplug.features(observe(eclipsing), "space_forest", registry=registry)
    assert table.columns[3:] == ["moment_5", "moment_2"]
    assert table[0]["moment_5"] < 0 < table[0]["moment_2"]
    assert toys.WORK == {"moment_5": 1, "moment_2": 1}
    with pytest.raises(lcplug.UsageError, match="did you mean 'moment_2'"):
        lcplug.Registry(settings=[*moments, "pipelines.space_forest.only_features=[moment2]"])


def test_a_model_takes_settings_and_forgets_its_machine(moments, tmp_path, cli):
    model = lcplug.train(*two_classes(), "space_forest", registry=lcplug.Registry(settings=moments))
    lcplug.save_model(model, file := tmp_path / "m.lcmodel")
    opened = lcplug.load_model(file, scale="2").pipeline
    assert opened.component("features", "moments") == Moments(2.0, "cpu")
    assert opened.feature_names == ["moment_5", "moment_2"]
    outcome = cli("classify", ROOT / "examples", "-m", file, "--set", "model.devise=cpu")
    assert (outcome.status, "did you mean 'device'" in outcome.err) == (2, True)
