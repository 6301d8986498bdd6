import io
import json
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import lcplug
from lcplug_core import Example, UsageError, modelfile
from lcplug_core.recipes import registry
from lcplug_training.example import assign_folds
from lcplug_training.labels import Labels
from made import modes, observe, sampling, sawtooth, two_classes, write_curve

FEW_TREES = {
    "registry": lcplug.Registry(
        settings=["pipelines.space_forest.classifier.random_forest.trees=20"]
    )
}


def example(label, star, train_only=False):
    return Example(None, label, star, None, train_only)


@pytest.fixture(scope="module")
def model():
    return lcplug.train(*two_classes(), "space_forest", **FEW_TREES)


@given(st.integers(0, 1000), st.integers(2, 6))
def test_folds_keep_a_star_together_and_spread_each_class(seed, folds):
    random = np.random.default_rng(seed)
    real = [example("abc"[n % 3], f"s{n}") for n in range(random.integers(18, 60))]
    copies = [example(e.label, e.star, True) for e in real for _ in range(random.integers(3))]
    everything = [*real, *copies, example("a", "simulated", True)]
    fold_of = assign_folds(everything, folds, seed)
    assert (
        len({(e.star, fold) for e, fold in zip(everything, fold_of, strict=True)}) == len(real) + 1
    )
    assert fold_of[-1] == -1
    sizes = Counter((e.label, fold) for e, fold in zip(real, fold_of, strict=False))
    assert all(np.ptp([sizes[label, fold] for fold in range(folds)]) <= 1 for label in "abc")


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_scores_match_scikit_learn_and_no_answer_is_wrong():
    random = np.random.default_rng(0)
    truth, said = random.choice(list("abc"), 90).tolist(), random.choice(list("abcx-"), 90).tolist()
    examples = [example(label, str(n)) for n, label in enumerate(truth)]
    scores = lcplug.score(examples, [{} if label == "-" else {label: 1.0} for label in said])
    assert scores["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(truth, said)
    )
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(truth, said))
    f1 = metrics.f1_score(truth, said, labels=list("abc"), average="macro")
    assert scores["macro_f1"] == pytest.approx(f1)
    assert scores["coverage"] == pytest.approx(1 - said.count("-") / 90)
    assert sum(sum(row.values()) for row in scores["confusion"].values()) == 90


def test_copies_of_a_star_cannot_leak_across_folds():
    stars = [observe(modes, seed=n // 4) for n in range(80)]
    curves = [replace(c.select(slice(n % 4, None)), id=f"c{n}") for n, c in enumerate(stars)]
    rows = [{"id": f"c{n}", "label": "ab"[n // 4 % 2], "star": n // 4} for n in range(80)]
    assert lcplug.evaluate(curves, rows, "space_forest", **FEW_TREES)["accuracy"] < 0.8
    assert lcplug.evaluate(curves, rows, "space_forest", group="id", **FEW_TREES)["accuracy"] > 0.8


def test_a_star_is_one_under_any_spelling_and_in_any_copy():
    names = ["TIC 1000", "TIC_1000", "TIC1000_s0001", "tic-01000", "KIC 1000", "v12_s1", "v12_s2"]
    curves = [observe(modes, seed=seed, id=name) for seed, name in enumerate(names)]
    curves += [
        replace(curves[4], id="copy", time=curves[4].time + 100),
        observe(modes, seed=9, id="v13"),
    ]
    rows = [{"id": curve.id, "label": "a"} for curve in curves]
    found = lcplug.examples(curves, rows, lcplug.Registry().pipeline("space_forest"))
    stars = [*["TIC 1000"] * 4, "KIC 1000", "v12_s1", "v12_s1", "KIC 1000", "v13"]
    assert [example.star for example in found] == stars


def test_a_model_knows_its_own_training_stars(model, tmp_path, caplog):
    lcplug.save_model(model, file := tmp_path / "a.lcmodel")
    curves, labels = two_classes()
    fresh = [replace(curve, value=curve.value[::-1]) for curve in curves]
    lcplug.evaluate(fresh, labels, model=file)
    assert "training stars" not in caplog.text
    lcplug.evaluate(curves[:5] + fresh[5:], labels, model=file)
    assert "5 of these 12 curves are of the model's own training stars" in caplog.text


def test_labels_that_are_not_a_models_classes_are_named(model, caplog):
    curves = two_classes()[0]
    with pytest.raises(UsageError, match="EW, RRab are not classes of the model"):
        lcplug.evaluate(curves, {curves[0].id: "RRab", curves[1].id: "EW"}, model=model)
    lcplug.evaluate(curves, {curves[0].id: "RRab", curves[1].id: model.classes[0]}, model=model)
    assert "RRab are not classes" in caplog.text


def test_too_many_classes_are_refused_before_any_reading():
    with pytest.raises(UsageError, match="limit of 200 classes"):
        lcplug.train("absent.csv", {str(n): str(n / 7) for n in range(201)}, "space_forest")


def test_a_label_with_no_curve_counts_as_wrong(model):
    curves, labels = two_classes()
    scores = lcplug.evaluate(curves[1:], labels, model=model)
    assert scores["coverage"] == scores["accuracy"] == pytest.approx(11 / 12)


def test_novelty_singles_out_an_unknown_kind_of_star(model):
    known = lcplug.classify(two_classes()[0], model)["novelty"]
    assert lcplug.classify(observe(modes), model)[0]["novelty"] == 1
    assert known.mean() < 0.5


@pytest.mark.parametrize(
    "text",
    [
        "id,label\n007,a\nKIC 5,b\n",
        "\ufeffID;Label\r\n007;a\r\nKIC_5;b\r\n",
        "My stars\n\n# id\tlabel\n007\ta\n\n\t\nKIC 5\tb",
        'label, id,\n"a", 007,\nb, "KIC 5" ,\n,,\n',
        "id,label\r007,a\rKIC 5,b\r9,\r",
        "id  label\n007 a\nKIC_5   b\n",
    ],
)
def test_labels_however_they_were_saved(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    labels = Labels(tmp_path / "labels.csv")
    assert [labels.find(name, "")[0].label for name in ("007", "KIC 5")] == ["a", "b"]
    assert labels.find("7", "") == []
    assert len(list(labels)) == 2


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"id,label\n1,\n", "column is empty"),
        (b"id,class\n1,a\n", "'label' column"),
        (b"id,label\n1,a\n1,b\n", r"labels\.csv:3: 1 already has another label"),
        (b"id,label\n1,rr\n2,RR\n", r"labels\.csv:3: 'RR' is also spelt 'rr'"),
        (b"id,label\n1,a,b\n", r"labels\.csv:2: more cells"),
        (b'id,label\n1,"a\n2,b\n', r"labels\.csv:\d: .*quote left open"),
        (b"id,label,weight\n1,a,0\n", "positive number"),
        ("id,label\n1,é\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_ambiguous_labels_are_refused(tmp_path, content, says):
    (tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(UsageError, match=says):
        Labels(tmp_path / "labels.csv")


def test_labels_by_file_prefer_the_longer_path():
    labels = Labels(pd.DataFrame({"file": ["x.fits", "north\\x.fits"], "label": ["a", "b"]}))
    assert labels.find("KIC 1", "data/south/x.fits")[0].label == "a"
    assert labels.find("KIC 1", "data/north/x.fits")[0].label == "b"


def test_a_saved_model_gives_the_same_answers_and_bytes(model, tmp_path):
    lcplug.save_model(model, tmp_path / "one.lcmodel")
    lcplug.save_model(lcplug.load_model(tmp_path / "one.lcmodel"), tmp_path / "two.lcmodel")
    assert (tmp_path / "one.lcmodel").read_bytes() == (tmp_path / "two.lcmodel").read_bytes()
    before, after = (
        lcplug.classify(observe(modes), m)[0] for m in (model, tmp_path / "two.lcmodel")
    )
    np.testing.assert_equal(after, before | {"model": "two"})


def _pickled():
    np.save(packed := io.BytesIO(), np.array([print], object))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "says"),
    [
        ("model.json", lambda old: json.dumps(json.loads(old) | {"format": 2}), "upgrade lcplug"),
        ("model.json", lambda old: old.replace(b'"skewness"', b'"skew"'), "unknown feature 'skew'"),
        ("model.json", lambda old: b"[]", "damaged"),
        ("classifier/left.npy", lambda old: _pickled(), "damaged"),
    ],
)
def test_altered_models_are_refused(model, tmp_path, member, change, says):
    lcplug.save_model(model, tmp_path / "good.zip")
    with (
        zipfile.ZipFile(tmp_path / "good.zip") as good,
        zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad,
    ):
        for name in good.namelist():
            bad.writestr(name, change(good.read(name)) if name == member else good.read(name))
    with pytest.raises(UsageError, match=says):
        lcplug.load_model(tmp_path / "bad.zip")


def test_a_model_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(modelfile, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(UsageError, match="over the limit"):
        lcplug.load_model("space")


@pytest.mark.parametrize(
    ("row", "star_id", "source", "matches"),
    [
        ({"id": "K00752"}, "K00752.02", "K00752.02.csv", False),
        ({"id": "1026032"}, "KIC 1026032", "a.fits", True),
        ({"id": "01026032"}, "KIC 1026032", "a.fits", True),
        ({"id": "kic001026032"}, "KIC 1026032", "a.fits", True),
        ({"id": "tic 4711"}, "TIC 4711", "a.fits", True),
        ({"id": "TIC 1026032"}, "KIC 1026032", "a.fits", False),
        ({"id": "star_01"}, "star_1", "a.fits", False),
        ({"id": "b Cen"}, "B Cen", "a.fits", False),
        ({"id": "a"}, "KIC 1026032", "data/a.fits.gz", True),
        ({"file": "../demo/x.csv"}, "x", "demo/x.csv", True),
        ({"file": "./north/x.csv"}, "x", "south/x.csv", False),
        ({"file": "b.fits"}, "KIC 1", "two/a.fits; two/b.fits", True),
        ({"file": "all.csv", "id": "one"}, "two", "all.csv", False),
    ],
)
def test_which_curve_a_label_belongs_to(row, star_id, source, matches):
    assert bool(Labels([row | {"label": "a"}]).find(star_id, source)) == matches


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series({"007": "a", "008": pd.NA}, dtype="string"),
        Table({"id": ["007"], "label": ["a"], "colours": [[0.1, 0.2]]}),
    ],
)
def test_labels_in_memory(labels):
    assert [(row.key, row.label) for row in Labels(labels)] == [("007", "a")]


def test_a_stitched_star_answers_for_all_its_files(model, tmp_path):
    for name, start in (("a", 0), ("b", 28)):
        (tmp_path / name).mkdir()
        write_curve(tmp_path / name / "star.csv", observe(sawtooth, sampling(start=start)))
    rows = [{"file": f"{name}/star.csv", "label": "pulsator"} for name in "ab"]
    scores = lcplug.evaluate(tmp_path, rows, model=model, stitch=True)
    assert scores["confusion"] == {"pulsator": {"pulsator": 1}}


def test_folds_that_cannot_be_made_are_explained():
    curves, labels = two_classes()
    with pytest.raises(UsageError, match="'pulsator': 1"):
        lcplug.evaluate(curves[:7], dict(list(labels.items())[:7]), "space_forest")


def test_a_registry_file_and_the_labels_are_read_once(tmp_path, monkeypatch):
    (file := tmp_path / "my.yaml").write_text("pipelines: {mine: {extends: barbara2022}}")
    parsed, parse = [], registry.parse_yaml
    monkeypatch.setattr(registry, "parse_yaml", lambda *text: parsed.append(text) or parse(*text))
    curves, labels = two_classes(3)
    lcplug.train(curves, labels, "mine", registry=file)
    rows = ({"id": name, "label": label} for name, label in labels.items())
    lcplug.evaluate(curves, rows, ["mine", "barbara2022"], folds=2, registry=file)
    assert len(parsed) == 2


def test_a_page_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    with pytest.raises(UsageError, match="not a writable folder"):
        lcplug.evaluate([], {"a": "b"}, "space", report=tmp_path / "absent" / "page.html")
