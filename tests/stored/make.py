"""Stores what a user of the installed release could have stored, with the answers that it gives.

    python tests/stored/make.py tests/stored/VERSION

Run it once for each release, with torch and Chromium, and never again for the same one.
"""

import json
import os
import re
import shutil
import sys
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from sklearn.linear_model import LogisticRegression

import lcplug_core as lcplug
from lcplug_report.command import report
from lcplug_simulate import ground_observing, observing

ROOT = Path(__file__).resolve().parents[2]
REGISTRY = """\
pipelines:
  trees:
    extends: space
    classifier:
      blend: {boosting: {rounds: 12}, extra_trees: {trees: 12}}
  ground:
    classifier:
      boosting: {rounds: 12, leaves: 4, feature_share: 0.15}
  dippers:
    classifier:
      extra_trees: {trees: 12, leaf_curves: 2, feature_share: 0.15}
  gaussian: {extends: barbara2022}
  selected:
    extends: barbara2022_select
    classifier:
      selected_gaussian: {credit_log_odds: 6, most_features: 4, folds: 3}
  svm: {extends: barbara2022+linear_svm}
  pruned:
    extends: hedges2018+dip_summary
    classifier:
      pruned_forest: {features: 12, forest: {trees: 12}}
  own:
    extends: space+fading_share+logistic
    features: [distribution, fading_share]
  network:
    extends: bilstm
    classifier:
      bilstm: {width: 8, layers: 1, epochs: 4, learning_rate: 0.01}
  mixture:
    extends: moe
    experts: [gaf, physics]
    classifier:
      mixture: {epochs: 4, width: 8, top_k: 2}
surveys:
  backyard: {model: trees.lcmodel}
loaders:
  tables:
    products:
      backyard: {survey: backyard, time: tick, time_unit: seconds, value: m1, kind: flux}
"""
PLUGIN = '''\
import numpy as np

import lcplug_core as lcplug

LAG_DAYS = 0.25


@lcplug.register
def fading_share(curve):
    """Share of the six-hour changes in which the star fades."""
    later = np.interp(curve.time + LAG_DAYS, curve.time, curve.relative_flux)
    return np.mean(later < curve.relative_flux)
'''
# Classes that are easily confused, so that the probabilities depend on the features.
SPACE, YOUNG = ("rotational", "gamma_dor", "eb_contact"), ("dipper", "burster", "rotational")
GROUND = ("rrab", "rrc", "eb_contact")
MODELS = {
    "trees": (SPACE[:2], "tess_ffi", 104),
    "ground": (GROUND, "ztf", 15),
    **dict.fromkeys(("dippers", "pruned"), (YOUNG, "tess_ffi", 12)),
    **dict.fromkeys(
        ("gaussian", "selected", "svm", "own", "network", "mixture"), (SPACE, "tess_ffi", 12)
    ),
}


def stars(classes, mission, count, seed):
    simulate = (ground_observing if mission == "ztf" else observing).simulate
    return [
        replace(simulate(label, mission, (seed, kind, number)), id=f"{label}_{number}")
        for kind, label in enumerate(classes)
        for number in range(count)
    ]


def labels(curves):
    return {curve.id: curve.id.rpartition("_")[0] for curve in curves}


def write_stars(path, curves):
    def points(curve):
        value = {curve.kind: curve.value.astype(np.float32)}
        columns = {"time": curve.time, **value, "err": curve.error, "band": curve.band}
        return pd.DataFrame({"id": curve.id} | {n: c for n, c in columns.items() if c is not None})

    pd.concat(map(points, curves)).to_parquet(path, index=False, compression="zstd")


def vet(inputs):
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        report(inputs, page_file := Path(folder, "report.html"), "trees.lcmodel")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(page_file.as_uri())
        for key in "a22x2a":
            page.wait_for_timeout(1000)
            page.keyboard.press(key)
        with page.expect_download() as export:
            page.keyboard.press("e")
        export.value.save_as("vetting-labels.csv")


def interrupt(function, inputs, output, *arguments):
    """Leaves the state of a run that was stopped just before its output was written."""
    os.utime(inputs, ns=(0, 0))
    unlink, Path.unlink = Path.unlink, lambda *_, **__: None
    function(inputs, output, *arguments, jobs=1)
    Path.unlink = unlink


def main():
    Path("registry.yaml").write_text(REGISTRY.partition("surveys:")[0])
    Path("fading.py").write_text(PLUGIN)
    lcplug.load_plugin("fading.py")
    lcplug.register(LogisticRegression(), "logistic")
    unseen = stars((*SPACE, *YOUNG[:2], "eb_detached", "delta_scuti"), "tess_ffi", 1, seed=2)
    # A short curve, which the models trust less.
    unseen.append(replace(unseen[0].select(slice(520)), id="short"))
    write_stars("space.parquet", unseen)
    write_stars("ground.parquet", stars((*GROUND, "eb_detached", "lpv"), "ztf", 1, seed=2))
    for name, recipe in MODELS.items():
        curves = stars(*recipe, seed=1)
        model = lcplug.train(curves, labels(curves), name, registry="registry.yaml", cache="off")
        lcplug.save_model(model, f"{name}.lcmodel")
    # The estimator is stored in its model, and no later process has it by name.
    Path("registry.yaml").write_text(REGISTRY.replace("+logistic", ""))
    vet("space.parquet")
    curves = stars(SPACE, "tess_ffi", 4, seed=3)
    adapted = lcplug.adapt(curves, labels(curves), "trees.lcmodel", cache="off")
    lcplug.save_model(adapted, "adapted.lcmodel")

    answers = {}
    for name in [*MODELS, "adapted"]:
        inputs = "ground.parquet" if name == "ground" else "space.parquet"
        table = lcplug.classify(inputs, f"{name}.lcmodel")
        free = ("id", "source", "model", "period_days", "amplitude_mag", "note", "also")
        answers[name] = {c: table[c].tolist() for c in table.columns if c not in free}
    Path("answers.json").write_text(json.dumps(answers) + "\n")

    features = {}
    for name in ("trees", "ground", "dippers", "pruned", "selected"):
        inputs = "ground.parquet" if name == "ground" else "space.parquet"
        table = lcplug.features(inputs, name, registry="registry.yaml")[:3]
        features[f"{name}.names"] = table.columns[3:]
        features[name] = np.array([table[column] for column in table.columns[3:]], np.float32)
    np.savez_compressed("features.npz", **features)

    registry = lcplug.Registry("registry.yaml")
    recipes = {name: registry.pipeline(name).recipe() for name in MODELS}
    Path("recipes.json").write_text(json.dumps(recipes) + "\n")
    blocks = {
        page.name: re.findall(r"(?s)```(sh|python|yaml)\n(.*?)```", page.read_text("utf-8"))
        for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    }
    Path("manual.json").write_text(json.dumps({p: b for p, b in blocks.items() if b}) + "\n")
    interrupt(lcplug.classify_to, "space.parquet", "run.csv", lcplug.load_model("trees.lcmodel"))


if __name__ == "__main__":
    with chdir(sys.argv[1]):
        main()
