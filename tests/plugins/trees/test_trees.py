import numpy as np
import pytest
from scipy.special import softmax
from sklearn import ensemble

from lcplug_core import UsageError
from lcplug_trees import arrays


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
