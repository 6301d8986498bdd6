"""A researcher's own component: registered, loaded from a file, generated and checked."""

import os
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from sklearn import ensemble, linear_model, svm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import lcplug
from lcplug_core.discovery import describe_plugin, installed_plugins
from lcplug_kit.checks import findings
from lcplug_kit.registration import KIND_OF_ROLE
from made import PLUGINS, ROOT, observe, quiet, sampling, two_classes, write_curve

FEW_TREES = "pipelines.space_forest.classifier.random_forest.trees=20"
FILE = """
import lcplug

@lcplug.register
def brightest(curve):
    return {"brightest": curve.relative_flux.max() * %s}
"""


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.mark.parametrize("role", KIND_OF_ROLE)
def test_a_generated_plugin_passes_its_checks_and_works_in_its_pipeline(
    role, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert cli("new-plugin", f"my-{role}", "--role", role).status == 0
    name, folder = f"my_{role}", tmp_path / f"lcplug-my-{role}"
    sys.path.append(str(folder / "src"))
    installed_plugins()[name] = describe_plugin(name, import_module(f"lcplug_{name}"))
    assert "failed" not in {finding.status for finding in lcplug.check_plugin(name)}
    if role == "measurement":
        options = {"pipeline": f"with_{name}", "registry": folder / "registry.yaml"}
        found = lcplug.measure(two_classes(1)[0], **options).stars
        assert (found["my_measurement_mag"] > 0).all()
        return
    registry = lcplug.Registry(folder / "registry.yaml", [FEW_TREES])
    curves, labels = two_classes()
    lcplug.save_model(lcplug.train(curves, labels, f"with_{name}", registry=registry), "m.lcmodel")
    assert lcplug.classify(curves, "m.lcmodel")["label"].tolist() == list(labels.values())


@pytest.mark.parametrize("name", ["../up", "9lives", "spectrum", "trees", "none", "taken"])
def test_a_name_that_would_not_work_is_refused(name, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lcplug-taken").mkdir()
    assert cli("new-plugin", name, "--role", "features").status == 2
    assert [path.name for path in tmp_path.rglob("*")] == ["lcplug-taken"]


# The networks take minutes to check, so `.ci/run` does that.
@pytest.mark.parametrize("plugin", [p.name for p in PLUGINS if p.name not in ("moe", "imaging")])
def test_our_own_plugins_pass(plugin):
    samples = [ROOT / "examples/simulated_dipper.csv"]
    assert "ok" in {finding.status for finding in lcplug.check_plugin(plugin, samples)}


def moody(curve):
    return np.random.default_rng().random()


def meddling(curve):
    curve.meta["seen"] = True
    return 1.0


def brittle(curve):
    return curve.error[0]


def ragged(curve):
    return curve.relative_flux[:100]


@pytest.mark.parametrize(
    ("function", "role", "check"),
    [
        (moody, "features", "determinism"),
        (meddling, "features", "input unchanged"),
        (brittle, "features", "awkward curves"),
        (ragged, "expert", "awkward curves"),
        (ragged, "imager", "shapes"),
        (ragged, "detrender", "shapes"),
    ],
)
def test_the_checks_find_each_fault(function, role, check):
    lcplug.register(function, role=role)
    assert [f.check for f in findings("registered") if f.status == "failed"] == [check]
    with pytest.raises(AssertionError, match=check):
        lcplug.check_plugin("registered")


def test_a_plugin_that_imports_numpy_at_start_up_fails(tmp_path):
    (record := tmp_path / "slow-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: slow\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[lcplug]\nslow = slow\n")
    (tmp_path / "slow.py").write_text("import numpy\nfrom lcplug_simulate import lcplug_commands\n")
    call = [sys.executable, "-m", "lcplug_core", "check-plugin", "slow"]
    done = subprocess.run(call, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True)
    assert (done.returncode, b"slow imports numpy" in done.stdout) == (1, True)


def test_files_and_functions_reach_the_workers(tmp_path, moods):
    (tmp_path / "mine.py").write_text(FILE % 1)
    lcplug.load_plugin(tmp_path / "mine.py")
    lcplug.register(lambda curve: os.getpid(), "process")
    registry = lcplug.Registry(settings=["pipelines.space.features=[brightest, process]"])
    curves = two_classes()[0]
    table = lcplug.features(curves, "space", registry=registry, jobs=2)
    assert os.getpid() not in table["process"]
    assert table["brightest"] == pytest.approx([c.relative_flux.max() for c in curves], rel=0.1)


def test_a_model_is_refused_once_its_function_is_edited(tmp_path):
    (file := tmp_path / "mine.py").write_text(FILE % 1)
    lcplug.load_plugin(file)
    lcplug.save_model(lcplug.train(*two_classes(), "space+brightest"), tmp_path / "m.lcmodel")
    file.write_text(FILE % -1)
    lcplug.load_plugin(file)
    with pytest.raises(lcplug.UsageError, match=r"features\.brightest"):
        lcplug.load_model(tmp_path / "m.lcmodel")


@pytest.mark.parametrize(
    ("text", "message"),
    [("def (", "SyntaxError"), ("x = 1", "offers nothing"), (FILE % "y", "NameError")],
)
def test_a_faulty_file_is_named(text, message, cli, tmp_path):
    (tmp_path / "mine.py").write_text(text)
    outcome = cli("plugins", "--plugin", tmp_path / "mine.py")
    assert (outcome.status, "mine.py" in outcome.err, message in outcome.err) == (2, True, True)


def test_a_file_may_hold_ordinary_hooks(cli, tmp_path):
    code = (ROOT / "plugins/kit/src/lcplug_kit/templates/features.py").read_text()
    code += "from lcplug_core import Component, hookimpl\n@hookimpl\ndef lcplug_features():\n"
    (tmp_path / "json.py").write_text(code + "    return [Component('own', 'json:Template', '')]\n")
    file = write_curve(tmp_path / "a.csv", observe(quiet))
    outcome = cli("--plugin", tmp_path / "json.py", "features", file, "--pipeline", "dips+own")
    assert outcome.rows[0]["template_faint"] == "0"


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.RandomForestClassifier(10, random_state=0),
        ensemble.HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=2),
        linear_model.LogisticRegression(),
        LinearDiscriminantAnalysis(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_storable_estimator_opens_without_its_notebook(estimator, classes, tmp_path):
    curves = [observe(quiet, sampling(4), seed=n, id=str(n)) for n in range(24)]
    lcplug.register(lambda curve: {f"f{n}": 1e3 * curve.value[n] - 1e3 for n in range(3)}, "three")
    lcplug.register(estimator, "mine")
    registry = lcplug.Registry(
        settings=["pipelines.space.features=[three]", "pipelines.space.detrenders=[]"]
    )
    model = lcplug.train(
        curves, {str(n): str(n % classes) for n in range(24)}, "space+mine", registry=registry
    )
    lcplug.save_model(model, tmp_path / "m.lcmodel")
    del installed_plugins()["registered"].offers["classifiers"]
    opened = lcplug.load_model(tmp_path / "m.lcmodel")
    batch = lcplug.Batch.of(opened.pipeline, [lcplug.prepare(opened.pipeline, c) for c in curves])
    features = batch.features().astype(np.float32)
    # A forest draws other samples if it is given weights, even equal ones.
    weights = [np.ones(24)] if isinstance(estimator, ensemble.RandomForestClassifier) else []
    expected = estimator.fit(features, np.arange(24) % classes, *weights).predict_proba(features)
    assert opened.pipeline.classifier.predict(opened.state, batch) == pytest.approx(
        expected, abs=1e-3
    )


def test_any_estimator_is_evaluated_but_not_saved(tmp_path):
    lcplug.register(svm.SVC(kernel="linear"))
    curves, labels = two_classes()
    assert lcplug.evaluate(curves, labels, "space+svc", folds=2)["accuracy"] == 1
    with pytest.raises(lcplug.UsageError, match=r"SVC cannot be stored.*RandomForestClassifier"):
        lcplug.save_model(lcplug.train(curves, labels, "space+svc"), tmp_path / "m.lcmodel")


def test_a_comparison_sees_a_feature_that_helps_and_one_that_does_not(cli):
    curves = [observe(quiet, sampling(4), seed=n, id=str(n)) for n in range(60)]
    lcplug.register(lambda curve: curve.value[0], "chance")
    lcplug.register(lambda curve: int(curve.id) % 2 if curve.id.isdigit() else 0, "telling")
    lcplug.register(lambda curve: curve.value[1], "idle")
    registry = lcplug.Registry(settings=[FEW_TREES, "pipelines.space_forest.features=[chance]"])
    names = ["space_forest", "space_forest+telling", "space_forest+idle"]
    found = lcplug.evaluate(
        curves, {str(n): "ab"[n % 2] for n in range(60)}, names, registry=registry
    )
    helps, idles = (found["differences"][name]["interval"] for name in names[1:])
    assert helps[0] > 0.2 and idles[0] < 0 < idles[1]
    importance = found["pipelines"][names[1]]["importance"]["features"]
    assert importance["telling"] > 0.2 > abs(importance["chance"])
    assert "space_forest+telling against space_forest: better" in lcplug.describe_scores(found)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("space+codi", "did you mean 'cody'"),
        ("spice+cody", "did you mean 'space'"),
        ("space+spectrum", "two extractors"),
    ],
)
def test_a_wrong_sum_of_components_is_refused(name, message):
    with pytest.raises(lcplug.UsageError, match=message):
        lcplug.Registry().pipeline(name)


def test_a_sum_takes_settings_and_keeps_a_selection():
    settings = [
        "pipelines.space.only_features=[skewness]",
        "pipelines.space+hedges25.features.hedges25.sigmas=4",
    ]
    pipeline = lcplug.Registry(settings=settings).pipeline("space+hedges25+extra_trees")
    assert (len(pipeline.feature_names), pipeline.component("features", "hedges25").sigmas) == (
        26,
        4,
    )
    assert type(pipeline.classifier).__name__ == "ExtraTrees"


@pytest.mark.parametrize(("old", "new"), [("K = 1", "K = 2"), ("max", "min"), ("+ 3", "+ 4")])
def test_a_revision_follows_constants_and_helpers_even_with_no_source(old, new):
    def revision(code):
        exec(code, names := {"__name__": "cell"})
        lcplug.register(names["own"])
        return installed_plugins()["registered"].offers["features"][-1].revision

    code = "K = 1\ndef helper(c): return c.value.max() + 3\ndef own(c): return K * helper(c)"
    assert revision(code) == revision(code) != revision(code.replace(old, new))


def test_a_functions_keys_are_never_lost():
    curve = observe(quiet, id="real")
    lcplug.register(lambda c: {"a": 1, "b": 2} if c.id == "trial" else np.nan, "fewer")
    assert np.isnan(lcplug.features(curve, "dips+fewer")[0]["b"])
    lcplug.register(lambda c: {"a": 1} if c.id == "trial" else {"a": 1, "b": 2}, "more")
    lcplug.register(lambda c: {"status": 1}, "clashing")
    assert lcplug.features(curve, "dips+more")[0]["status"] == "error"
    with pytest.raises(lcplug.UsageError, match="cannot be called 'status'"):
        lcplug.features(curve, "dips+clashing")
