"""What users stored with each release still opens, and gives the answers that it gave then.

Never change the files beside this one. If a test fails, the code has broken a stored model.
"""

import json
import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lcplug
from lcplug_core.discovery import installed_plugins
from lcplug_training import adapting, trust
from lcplug_variability import periods
from made import RELEASES

MODELS = [
    (release, path.stem) for release in RELEASES for path in sorted(release.glob("*.lcmodel"))
]
# Across a filled gap the changes are equal but for rounding, so their order varies by machine.
BY_ORDER = re.compile("change_(permutation_entropy|turning|trend_bias|zigzag|overshoot|lempel_ziv)")
each_model = pytest.mark.parametrize(("release", "name"), MODELS, ids=lambda p: Path(p).name)
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@pytest.fixture(autouse=True)
def in_a_copy(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "stored"))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    lcplug.load_plugin("fading.py")


def stars_for(name):
    return "ground.parquet" if name == "ground" else "space.parquet"


def classified_as_then(name):
    if name in ("network", "mixture"):
        pytest.importorskip("timm")
    try:
        table = lcplug.classify(stars_for(name), f"{name}.lcmodel", jobs=1)
    except lcplug.UsageError as error:
        if "With no network" in str(error):
            pytest.skip(str(error))
        raise
    for column, expected in json.loads(Path("answers.json").read_text())[name].items():
        if column not in ("status", "label", "family"):
            expected = pytest.approx(expected, rel=1e-3, abs=1e-4)
        assert table[column].tolist() == expected, column
    return table


@each_model
def test_a_model_gives_its_answers(name):
    classified_as_then(name)


def with_a_new_feature(offer):
    released, new = lcplug.provided("features", offer.name), f"new_{offer.name}"

    def extract(self, curve):
        return {new: 1e6, **released(**vars(self)).extract(curve)}

    members = {"meanings": {new: "comes first", **released().meanings}, "extract": extract}
    if hasattr(released, "extract_only"):
        members["extract_only"] = lambda self, curve, names: released().extract_only(curve, names)
    return replace(offer, target=type(released.__name__, (released,), members))


@each_model
def test_a_model_gives_them_after_its_extractors_gain_a_feature(name, monkeypatch):
    for plugin in ("variability", "ground", "dippers", "comparative"):
        offers = installed_plugins()[plugin].offers
        monkeypatch.setitem(offers, "features", list(map(with_a_new_feature, offers["features"])))
    assert lcplug.Registry().pipeline("space").feature_names[0] == "new_distribution"
    classified_as_then(name)


@each_release
def test_a_better_period_rule_reaches_a_stored_model_and_changes_no_probability(monkeypatch):
    before = classified_as_then("trees")["period_days"]
    monkeypatch.setattr(periods, "rotation_period", lambda curve: (1.25, ""))
    after = classified_as_then("trees")
    assert set(after["period_days"][after["label"] == "rotational"]) == {1.25} - set(before)


@each_release
def test_new_constants_of_trust_reach_new_models_alone(monkeypatch):
    def trained(name):
        labels = "vetting-labels.csv"
        model = lcplug.train("space.parquet", labels, "pruned", registry="registry.yaml")
        lcplug.save_model(model := lcplug.adapt("space.parquet", labels, model), name)
        return lcplug.classify("space.parquet", model).to_dict() | {"model": None}

    usual = trained("usual.lcmodel")
    for module, name, value in [
        *((trust, "NEIGHBOURS", 2), (trust, "LOCAL_POWER", 0.1), (trust, "DOUBT_POWER", 2.0)),
        *((adapting, "FLOOR", 0.1), (adapting, "VARIANCES", (2.0, 1.0, 3.0))),
    ]:
        monkeypatch.setattr(module, name, value)
    monkeypatch.setitem(trust.MARGINS, "points", 0.1)
    changed = trained("changed.lcmodel")
    assert not np.allclose(changed["probability"], usual["probability"])
    classified_as_then("adapted")
    for name, expected in (("usual", usual), ("changed", changed)):
        found = lcplug.classify("space.parquet", f"{name}.lcmodel").to_dict()
        np.testing.assert_equal(found | {"model": None}, expected)


@each_release
def test_every_released_feature_keeps_its_definition():
    """Small models use few of the features that a user's may."""
    stored = np.load("features.npz")
    for name in (name for name in stored if not name.endswith(".names")):
        table = lcplug.features(stars_for(name), name, registry="registry.yaml")
        if name == "ground":  # Its extractors have a new revision, and a model keeps its own.
            pipeline = lcplug.load_model("ground.lcmodel").pipeline
            curves = [lcplug.prepare(pipeline, curve) for curve in lcplug.read(stars_for(name))]
            rows = lcplug.Batch.of(pipeline, curves).features()
            table = dict(zip(pipeline.feature_names, rows.T, strict=True))
        for feature, values in zip(stored[f"{name}.names"], stored[name], strict=True):
            expected = pytest.approx(
                values, rel=1e-3, abs=0.01 if BY_ORDER.match(feature) else 1e-4, nan_ok=True
            )
            assert table[feature][: len(values)] == expected, feature


@each_release
def test_a_registry_gives_the_steps_and_settings_that_it_gave():
    registry = lcplug.Registry("registry.yaml")
    for name, recipe in json.loads(Path("recipes.json").read_text()).items():
        if name in ("gaussian", "selected", "svm", "pruned"):  # The papers' recipes are fixed.
            assert json.loads(json.dumps(registry.pipeline(name).recipe())) == recipe
    assert registry.pipeline("trees").classifier.boosting.rounds == 12
    [curve, *_] = lcplug.read("space.parquet")
    own_survey = {"tick": curve.time * 86400, "m1": curve.value}
    [row] = lcplug.classify(own_survey, registry=registry)
    expected = json.loads(Path("answers.json").read_text())["trees"]["probability"][0]
    assert (row["model"], row["probability"]) == ("trees", pytest.approx(expected, abs=1e-3))


@each_release
def test_vetting_labels_are_read_whole():
    pipeline = lcplug.Registry().pipeline("space")
    examples = lcplug.examples("space.parquet", "vetting-labels.csv", pipeline)
    rows = [line.split(",") for line in Path("vetting-labels.csv").read_text().splitlines()[1:]]
    decided = {row[1]: row[3] for row in rows if row[0] != "rejected"}
    assert {example.curve.id: example.label for example in examples} == decided
    model = lcplug.adapt("space.parquet", "vetting-labels.csv", "trees.lcmodel")
    assert model.training["adapted_to"] == len(decided) == 5


@each_release
def test_an_unfinished_run_is_resumed(cli):
    whole = pd.read_csv("run.csv")
    os.utime("space.parquet", ns=(0, 0))
    outcome = cli("classify", "space.parquet", "-m", "trees.lcmodel", "-o", "run.csv", "--resume")
    assert (outcome.status, "resuming after 8 curves" in outcome.err) == (0, True)
    # Amplitudes and notes may be bettered, and columns added.
    kept = whole.columns.drop(["amplitude_mag", "note"])
    pd.testing.assert_frame_equal(pd.read_csv("run.csv")[kept], whole[kept], check_exact=True)
    pd.testing.assert_frame_equal(pd.read_csv("run.csv")[whole.columns][:8], whole[:8])
