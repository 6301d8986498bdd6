from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import PredefinedSplit
from sklearn.svm import SVC

from lcplug_comparative import search
from lcplug_comparative.classifiers import Gaussian, LinearSvm, SelectedGaussian
from lcplug_comparative.gaussians import fit_gaussians, log_densities
from lcplug_comparative.scaling import fit_scaling, scaled
from lcplug_comparative.search import Search, deal_folds
from lcplug_core import UsageError
from lcplug_core.roles import Traits


def batch_of(table):
    names = [f"f{column}" for column in range(table.shape[1])]
    step = SimpleNamespace(name="made", component=SimpleNamespace(meanings=names), traits=Traits())
    return SimpleNamespace(
        pipeline=SimpleNamespace(name="made", feature_names=names, steps={"features": [step]}),
        stars=np.arange(len(table)),
        features=lambda some=names: table[:, [names.index(name) for name in some]],
    )


def stars_in_classes(sizes, features, seed=0, apart=0.7):
    random = np.random.default_rng(seed)
    targets = np.repeat(np.arange(len(sizes)), sizes)
    centres = apart * random.normal(size=(len(sizes), features))
    widths = random.uniform(0.6, 1.4, centres.shape)
    table = centres[targets] + widths[targets] * random.normal(size=(len(targets), features))
    return table + 0.5 * np.roll(table, 1, axis=1), targets


def test_the_sigmoid_and_the_features_that_are_removed():
    table = np.random.default_rng(0).lognormal(size=(60, 6))
    table[:, 1], table[:5, 2], table[:, 3] = 7.0, np.nan, np.nan
    table[0, 4], table[3:, 5] = np.nan, 0
    scaling = fit_scaling(batch_of(table))
    assert scaling["features"].tolist() == ["f0", "f4", "f5"]
    low, median, high = np.percentile(table[:, 0], [25, 50, 75], method="hazen")
    sigmoid = expit(1.35 * (table[:, 0] - median) / (high - low))
    found = scaled(scaling, batch_of(table))
    np.testing.assert_allclose(found[:, 0], (sigmoid - sigmoid.min()) / np.ptp(sigmoid), atol=1e-12)
    np.testing.assert_allclose([found.min(axis=0), found.max(axis=0)], [[0] * 3, [1] * 3])
    with pytest.raises(UsageError, match="constant"):
        fit_scaling(batch_of(table[:, 1:4]))


def test_the_gaussians_have_equal_priors_and_give_their_density():
    table, targets = stars_in_classes([200, 30, 11], 3)
    batch, gaussian = batch_of(table), Gaussian(pooling_stars=5)
    state = gaussian.fit(batch, targets, np.where(targets, 1.0, 9.0))
    points = scaled(state, batch)
    members = [points[targets == kind] for kind in range(3)]
    squares = [np.cov(rows.T) * (len(rows) - 1) for rows in members]
    pooled = sum(squares) / (len(points) - 3)
    gaussians = [
        (rows.mean(axis=0), (own + 5 * pooled) / (len(rows) + 4) + 1e-3 * np.eye(3))
        for rows, own in zip(members, squares, strict=True)
    ]
    densities = np.array([multivariate_normal(*g).pdf(points) for g in gaussians])
    np.testing.assert_allclose(gaussian.predict(state, batch).T, densities / densities.sum(axis=0))
    np.testing.assert_allclose(gaussian.columns(state, batch)["density"], densities.mean(axis=0))
    # A missing feature is integrated out.
    table[0, 2] = np.nan
    marginal = [multivariate_normal(m[:2], c[:2, :2]).pdf(points[0, :2]) for m, c in gaussians]
    np.testing.assert_allclose(gaussian.predict(state, batch)[0], marginal / np.sum(marginal))


@pytest.mark.parametrize("few", [11, 2, 1])
@pytest.mark.parametrize("classifier", [Gaussian(), SelectedGaussian(), LinearSvm()])
def test_a_class_of_fewer_stars_than_features_is_still_recognised(classifier, few):
    table, targets = stars_in_classes([100, 100, 100], 20, apart=2)
    training = np.arange(300) < 200 + few
    state = classifier.fit(batch_of(table[training]), targets[training], np.ones(200 + few))
    probabilities = classifier.predict(state, batch_of(table[~training]))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert np.mean(probabilities.argmax(axis=1) == 2) > (0.9 if few == 11 else 0.4)


def test_copies_of_a_star_count_as_that_star():
    table, targets = stars_in_classes([30, 11], 4)
    rows = np.r_[0:41, [40] * 9]
    weights = np.where(rows == 40, 0.1, 1)
    copied = fit_gaussians(table[rows], targets[rows], weights, rows, 20)
    plain = fit_gaussians(table, targets, np.ones(41), np.arange(41), 20)
    np.testing.assert_allclose(copied["covariances"], plain["covariances"])


@given(sizes=st.lists(st.integers(1, 25), min_size=2, max_size=5), folds=st.integers(2, 10))
def test_folds_are_stratified_and_keep_a_star_together(sizes, folds):
    targets = np.repeat(np.arange(len(sizes)), sizes)
    stars = 3 * np.arange(len(targets))
    once, again = deal_folds(np.tile(targets, 2), np.tile(stars, 2), folds).reshape(2, -1)
    assert once.tolist() == again.tolist()
    for kind in range(len(sizes)):
        assert np.ptp(np.bincount(once[targets == kind], minlength=folds)) <= 1


@given(
    sizes=st.lists(st.integers(2, 30), min_size=2, max_size=4),
    added=st.integers(0, 4),
    log_odds=st.sampled_from([0.0, 3.0]),
)
def test_the_search_scores_as_refitting_every_fold_would(sizes, added, log_odds):
    table, targets = stars_in_classes([2 * size for size in sizes], 300)
    stars, weights = np.arange(len(table)) // 2, np.random.default_rng(0).uniform(1, 2, len(table))
    fold_of = deal_folds(targets, stars, 4)
    quick = Search(table, targets, weights, stars, fold_of, 5)
    for feature in range(added):
        quick.add(feature)
    for candidate in (7, 299):
        points, credit = table[:, [*range(added), candidate]], np.empty(len(table))
        for out in fold_of == np.arange(4)[:, None]:
            state = fit_gaussians(points[~out], targets[~out], weights[~out], stars[~out], 5)
            densities, own = log_densities(state, points[out]), np.eye(len(sizes))[targets[out]] > 0
            lead = densities[own] - np.where(own, -np.inf, densities).max(axis=1)
            credit[out] = np.clip(0.5 + lead / (2 * log_odds), 0, 1) if log_odds else lead > 0
        recalls = np.bincount(targets, weights * credit) / np.bincount(targets, weights)
        assert quick.accuracies(log_odds)[candidate] == pytest.approx(recalls.mean())


def test_scikit_learns_selector_chooses_the_same_features(monkeypatch):
    monkeypatch.setattr(search, "LEAST_VARIANCE", 1e-12)
    table, targets = stars_in_classes([100, 60, 50], 12)
    stars = np.arange(len(table))
    fold_of = deal_folds(targets, stars, 10)
    theirs = SequentialFeatureSelector(
        QuadraticDiscriminantAnalysis(priors=np.full(3, 1 / 3)),
        tol=0.01,
        scoring="balanced_accuracy",
        cv=PredefinedSplit(fold_of),
    ).fit(table, targets)
    ours, _ = SelectedGaussian(margin=0).choose(
        Search(table, targets, np.ones(len(table)), stars, fold_of, 0), np.ones(12)
    )
    assert len(ours) > 2
    assert sorted(ours) == theirs.get_support(indices=True).tolist()


def test_the_cheapest_within_the_margin_is_taken_until_none_gains_enough():
    steps = iter(
        [
            [0.700, 0.690, 0.689, 0.695, 0.1],
            [0.712, 0.000, 0.703, 0.700, 0.1],
            [0.721, 0.000, 0.000, 0.000, 0.1],
        ]
    )
    made = SimpleNamespace(accuracies=lambda _: np.array(next(steps)), add=lambda _: None)
    chosen, reached = SelectedGaussian().choose(made, np.array([9, 2, 1, 2, 0]))
    # Of two that cost alike the better wins; then the cheap one is near the best but gains little.
    assert (chosen, reached) == ([3, 0], [0.695, 0.712, 0.1])


def test_the_svm_is_scikit_learns():
    table, targets = stars_in_classes([40, 30, 20, 11], 30, apart=0.3)
    batch = batch_of(table)
    state = LinearSvm().fit(batch, targets, np.ones(len(table)))
    points = scaled(state, batch)
    theirs = SVC(kernel="linear", decision_function_shape="ovo").fit(points, targets)
    margins = LinearSvm().coordinates(state, batch)
    np.testing.assert_allclose(margins, theirs.decision_function(points), atol=0.01)
    assert np.mean(LinearSvm().predict(state, batch).argmax(1) == theirs.predict(points)) > 0.97
