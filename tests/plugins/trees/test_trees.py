from dataclasses import dataclass
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import ensemble

import lcplug
import toys
from lcplug_core import UsageError
from lcplug_trees import arrays
from lcplug_trees.classifiers import Blend, Boosting, ExtraTrees, RandomForest
from lcplug_trees.command import rank
from made import two_classes


def data(classes, seed):
    random = np.random.default_rng(seed)
    features = random.normal(size=(400, 6)).round(2).astype(np.float32)
    targets = (2 * features[:, 0] + features[:, 1] + 9).astype(int) % classes
    features[:, :3][random.random((400, 3)) < 0.15] = np.nan
    return features, targets


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("kind", [ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier])
def test_forests_match_scikit_learn(kind, classes):
    weights = np.linspace(1, 3, 400)
    forest = kind(20, min_samples_leaf=2, random_state=0).fit(*data(classes, 0), weights)
    unseen = data(classes, 1)[0]
    unseen[::7, 5] = np.nan
    found = arrays.scores(arrays.from_forest(forest), unseen)
    assert found == pytest.approx(forest.predict_proba(unseen), abs=1e-6)


@pytest.mark.parametrize("rows", [1, 400])
def test_a_split_that_only_parts_missing_values_matches_scikit_learn(rows):
    forest = ensemble.RandomForestClassifier(5, max_depth=3, random_state=0).fit(*data(3, 0))
    for estimator in forest.estimators_:
        estimator.tree_.threshold[0] = np.inf
    unseen = data(3, 1)[0][:rows]
    found = arrays.scores(arrays.from_forest(forest), unseen)
    assert found == pytest.approx(forest.predict_proba(unseen), abs=1e-6)


@pytest.mark.parametrize("classes", [2, 5])
def test_boosting_matches_scikit_learn(classes):
    boosting = ensemble.HistGradientBoostingClassifier(max_iter=20).fit(*data(classes, 0))
    unseen = data(classes, 1)[0]
    unseen[::7, 5] = np.nan
    found = softmax(arrays.scores(arrays.from_boosting(boosting), unseen), axis=1)
    assert found == pytest.approx(boosting.predict_proba(unseen), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "value"),
    [("left", 0), ("right", 10**9), ("feature", 99), ("target", -5), ("roots", -1)],
)
def test_damaged_trees_are_refused_rather_than_walked(name, value):
    features, targets = data(3, 0)
    state = arrays.from_forest(
        ensemble.RandomForestClassifier(3, random_state=0).fit(features, targets)
    )
    state[name][:] = value
    with pytest.raises(UsageError, match="damaged"):
        arrays.scores(state, features)


@pytest.mark.parametrize("kind", [RandomForest, ExtraTrees, Boosting, Blend])
@pytest.mark.parametrize("curves", [60, 400])
def test_each_classifier_learns_and_gives_probabilities(kind, curves):
    targets = np.arange(curves) % 3
    table = np.random.default_rng(0).normal(targets[:, None], 0.2, (curves, 4))
    table[:, 3] = np.nan
    pipeline = SimpleNamespace(steps={"experts": []}, feature_names=list("abcd"))
    batch = SimpleNamespace(features=lambda names: table, pipeline=pipeline)
    state = kind().fit(batch, targets, np.ones(curves))
    probabilities = kind().predict(state, batch)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.mean(probabilities.argmax(axis=1) == targets) > 0.95
    assert ("boosting.roots" in state) == (kind is Blend and curves == 400)


@dataclass(frozen=True)
class Three:
    meanings: ClassVar = {"signal": "the class", "echo": "its cube, upside down", "noise": "chance"}

    def extract(self, curve):
        signal = curve.relative_flux.min()
        return {"signal": signal, "echo": -(signal**3), "noise": curve.value[7] * 1e6 % 1}


@pytest.fixture
def three(install, monkeypatch):
    monkeypatch.setattr(toys, "Three", Three, raising=False)
    install("three", features=toys.described(Three))
    forest = "{pruned_forest: {features: 1, forest: {trees: 10}}}"
    settings = ["pipelines.space.features=[three]", f"pipelines.space.classifier={forest}"]
    return {"registry": lcplug.Registry(settings=settings)}


def test_ranking_prunes_a_feature_that_repeats_a_better_one(three):
    best, repeat, last = rank(*two_classes(15), "space", **three)
    assert {best["feature"], repeat["feature"]} == {"signal", "echo"}
    assert (repeat["repeats"], repeat["correlation"]) == (best["feature"], pytest.approx(-1))
    assert (best["repeats"], last["repeats"], last["feature"]) == ("", "", "noise")
    assert best["importance"] + repeat["importance"] + last["importance"] == pytest.approx(1)


def test_a_pruned_forest_asks_only_for_what_it_kept(three):
    curves, labels = two_classes()
    model = lcplug.train(curves, labels, "space", **three)
    assert model.novelty_state["features"].tolist() in (["signal"], ["echo"])
    assert lcplug.classify(curves, model)["label"].tolist() == list(labels.values())


def test_a_row_scores_the_same_alone_and_among_others():
    """Small trees are swept for many rows, and descended for few."""
    state = arrays.from_boosting(
        ensemble.HistGradientBoostingClassifier(max_iter=5).fit(*data(3, 0))
    )
    unseen = data(3, 1)[0][:70]
    alone = np.vstack([arrays.scores(state, row[None]) for row in unseen])
    assert (arrays.scores(state, unseen) == alone).all()
    assert arrays.scores(state, unseen[:0]).shape == (0, 3)
