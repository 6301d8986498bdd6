import csv
import json
from dataclasses import replace

import pytest

import lcplug
import lcplug_comparative
from lcplug_comparative import library
from made import DATA, STARS, needs_data, observe, sampling, two_classes, write_curve


@pytest.fixture(scope="module")
def stars():
    curves = [
        observe(lambda t, s=star, n=n: s(t * (1 + n / 20)), sampling(12), seed=n, id=f"{label}{n}")
        for star, label, _ in STARS[:4]
        for n in range(6)
    ]
    return curves, {curve.id: f"_$\\{curve.id[:-1]}$" for curve in curves}


@pytest.fixture
def folder(stars, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for curve in stars[0]:
        write_curve(tmp_path / "in" / f"{curve.id}.csv", curve)
    rows = "".join(f"{star},{label}\n" for star, label in stars[1].items())
    (tmp_path / "labels.csv").write_text(f"id,label\n{rows}")
    return tmp_path


@pytest.fixture
def computed(monkeypatch):
    """The library's tasks that run."""
    ran, run = set(), library.Library._run

    def spy(self, curve, tasks):
        ran.update(tasks)
        return run(self, curve, tasks)

    monkeypatch.setattr(library.Library, "_run", spy)
    return ran


def test_select_writes_a_pipeline_that_computes_only_its_features(cli, folder, computed):
    outcome = cli("select", "in", "--labels", "labels.csv", "-o", "mine.yaml", "--json")
    report = json.loads(outcome.out)
    chosen = [step["feature"] for step in report["steps"]]
    assert outcome.status == 0 and report["held_out"]["balanced_accuracy"] > 0.8
    assert (folder / "mine.png").read_bytes().startswith(b"\x89PNG")
    computed.clear()
    mine = ("--registry", "mine.yaml", "--pipeline", "selected")
    assert list(cli("features", "in", *mine).rows[0])[3:] == chosen
    assert cli("train", "in", "--labels", "labels.csv", *mine, "-o", "m.lcmodel").status == 0
    assert computed == {library.TASK_OF[name] for name in chosen}


def test_a_trained_model_computes_only_what_it_selected(stars, tmp_path, computed):
    lcplug.save_model(lcplug.train(*stars, "barbara2022_select"), tmp_path / "m.lcmodel")
    model = lcplug.load_model(tmp_path / "m.lcmodel")
    computed.clear()
    table = lcplug.classify(stars[0], model)
    assert computed == {library.TASK_OF[name] for name in model.state["features"]}
    assert table["label"].tolist() == list(stars[1].values())
    alone = lcplug.classify(stars[0][7], model)[0]
    assert (alone["density"], alone["probability"]) == (
        table[7]["density"],
        table[7]["probability"],
    )


def test_the_same_stars_select_the_same_features_in_any_order(stars):
    first = lcplug_comparative.select(*stars)
    assert lcplug_comparative.select(stars[0][::-1], stars[1]).features == first.features


def test_another_plugins_features_and_a_selection_of_one(tmp_path):
    found = lcplug_comparative.select(*two_classes(2), "space", most_features=1)
    assert len(found.features) == len(found.recipe()["features"]) == 1 and not found.held_out
    found.write(tmp_path / "mine.yaml", "007")
    found.plot(tmp_path / "mine.svg")
    assert lcplug.Registry(tmp_path / "mine.yaml").pipeline("007").feature_names == found.features


def test_selecting_runs_no_expert():
    embedded = []
    lcplug.register(lambda curve: embedded.append(curve) or [0.0], "costly", "expert")
    lcplug_comparative.select(*two_classes(2), "barbara2022+costly")
    assert not embedded


def test_the_density_is_low_far_from_every_class(stars):
    table = lcplug.classify(
        [*stars[0], observe(STARS[5][0], sampling(12))], lcplug.train(*stars, "barbara2022")
    )
    assert table["density"][-1] < 0.01 * table["density"][:-1].min()


def test_the_svm_pipeline_takes_a_curve_with_no_level(stars):
    first = stars[0][0]
    no_level = replace(first, value=first.value - 1, kind="difference")
    row = lcplug.classify(no_level, lcplug.train(*stars, "barbara2022_svm"))[0]
    assert row["label"] == stars[1][first.id]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--folds", "1"], "folds must be at least 2"),
        (["--margin", "1"], "shares"),
        (["-o", "labels.csv"], "the extension must be"),
        (["-o", "mine.yaml", "--plot", "nowhere/a.png"], "not a writable folder"),
        (["--set", "pipelines.barbara2022_select.features=[]"], "no features to select from"),
    ],
)
def test_wrong_calls(cli, folder, words, complaint):
    outcome = cli("select", "in", "--labels", "labels.csv", *words)
    assert outcome.status == 2 and complaint in outcome.err


@needs_data
def test_the_published_five_on_real_stars():
    with (DATA / "space" / "labels.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    seven = [row for row in rows if row["label"] not in ("dipper", "burster", "solar_like")]
    scores = lcplug.evaluate(DATA / "space" / "photometry.parquet", seven, "barbara2022", jobs=1)
    assert scores["coverage"] == 1 and scores["balanced_accuracy"] > 0.78


def test_a_class_of_one_star_is_pointed_out(caplog):
    curves, labels = two_classes(3)
    lcplug_comparative.select(curves, labels | {curves[0].id: "lone"}, "space", most_features=1)
    assert "accuracies mislead: lone" in caplog.text
