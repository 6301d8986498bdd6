"""The tree classifiers."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lcplug_core import Array, Batch, State, UsageError, require_positive
from lcplug_core.numerics.odds import softmax
from lcplug_trees import arrays

# Keeps a few heavily weighted stars from setting a leaf by themselves.
SHRINKAGE_PER_CURVE = 6e-4
# At this mix, out-of-fold probabilities on space curves match how often they are right.
BOOSTING_SHARE = 0.7
BOOSTING_NEEDS_CURVES = 100
Names = list[str] | None


def inputs_of(batch: Batch, names: Names = None) -> Array:
    """The features that are named; or all of them, and the embeddings of any experts."""
    experts = [] if names else batch.pipeline.steps["experts"]
    table = np.hstack([batch.features(names), *(batch.embeddings(step.name) for step in experts)])
    if not table.shape[1]:
        raise UsageError(f"pipeline '{batch.pipeline.name}' has no features for its trees")
    return np.clip(table, -1e30, 1e30).astype(np.float32)


def _fitted(estimator: Any, features: Array, targets: Array, weights: Array) -> Any:
    # Boosting cannot bin a column that holds no number at all.
    features[:, np.isnan(features).all(axis=0)] = 0
    return estimator.fit(features, targets, sample_weight=weights)


def require_share(name: str, share: float) -> None:
    if not 0 < share <= 1:
        raise ValueError(f"{name} must be above 0 and at most 1, not {share}")


@dataclass(frozen=True)
class RandomForest:
    """`feature_share` is the share of the features that each split may choose from."""

    trees: int = 300
    leaf_curves: int = 1
    feature_share: float = 0.1
    seed: int = 0

    features_only: ClassVar = True
    estimator: ClassVar = "RandomForestClassifier"

    def __post_init__(self) -> None:
        require_positive(self, "trees", "leaf_curves")
        require_share("feature_share", self.feature_share)

    def fit(self, batch: Batch, targets: Array, weights: Array, names: Names = None) -> State:
        return arrays.from_forest(self.forest(batch, targets, weights, names))

    def forest(self, batch: Batch, targets: Array, weights: Array, names: Names = None) -> Any:
        """scikit-learn's estimator, fitted on all the features or on those named."""
        from sklearn import ensemble

        forest = getattr(ensemble, self.estimator)(
            self.trees,
            min_samples_leaf=self.leaf_curves,
            max_features=self.feature_share,
            random_state=self.seed,
            n_jobs=-1,
        )
        return _fitted(forest, inputs_of(batch, names), targets, weights)

    def predict(self, state: State, batch: Batch, names: Names = None) -> Array:
        votes = arrays.scores(state, inputs_of(batch, names))
        return votes / votes.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class ExtraTrees(RandomForest):
    feature_share: float = 0.25

    estimator: ClassVar = "ExtraTreesClassifier"


@dataclass(frozen=True)
class Boosting:
    """Each round adds a tree of at most `leaves` leaves for each class."""

    rounds: int = 150
    learning_rate: float = 0.13
    leaves: int = 16
    leaf_curves: int = 40
    feature_share: float = 0.06
    seed: int = 0

    features_only: ClassVar = True

    def __post_init__(self) -> None:
        require_positive(self, "rounds", "learning_rate", "leaf_curves")
        require_share("feature_share", self.feature_share)
        if self.leaves < 2:
            raise ValueError(f"leaves must be at least 2, not {self.leaves}")

    def fit(self, batch: Batch, targets: Array, weights: Array) -> State:
        from sklearn.ensemble import HistGradientBoostingClassifier

        boosting = HistGradientBoostingClassifier(
            max_iter=self.rounds,
            learning_rate=self.learning_rate,
            max_leaf_nodes=self.leaves,
            # A leaf larger than a class could never isolate it.
            min_samples_leaf=min(self.leaf_curves, max(int(np.bincount(targets).min()) // 2, 1)),
            max_features=self.feature_share,
            max_bins=63,
            l2_regularization=SHRINKAGE_PER_CURVE * len(targets),
            early_stopping=False,
            random_state=self.seed,
        )
        return arrays.from_boosting(_fitted(boosting, inputs_of(batch), targets, weights))

    def predict(self, state: State, batch: Batch) -> Array:
        return softmax(arrays.scores(state, inputs_of(batch)))


@dataclass(frozen=True)
class Blend:
    """Averages boosting, which is too sure of itself, with extra trees, which are too shy.

    Boosting neglects a class of few curves, so a training set with one gets extra trees alone.
    """

    boosting: Boosting = Boosting()
    extra_trees: ExtraTrees = ExtraTrees(trees=80, leaf_curves=3)

    features_only: ClassVar = True

    def fit(self, batch: Batch, targets: Array, weights: Array) -> State:
        states = {"extra_trees": self.extra_trees.fit(batch, targets, weights)}
        if np.bincount(targets).min() >= BOOSTING_NEEDS_CURVES:
            states["boosting"] = self.boosting.fit(batch, targets, weights)
        return {f"{name}.{key}": state[key] for name, state in states.items() for key in state}

    def predict(self, state: State, batch: Batch) -> Array:
        votes = self.extra_trees.predict(_part(state, "extra_trees."), batch)
        if not (boosted := _part(state, "boosting.")):
            return votes
        return BOOSTING_SHARE * self.boosting.predict(boosted, batch) + (1 - BOOSTING_SHARE) * votes


def _part(state: State, prefix: str) -> State:
    return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}
