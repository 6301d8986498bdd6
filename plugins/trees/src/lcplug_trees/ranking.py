"""Ranks features by extra trees, and prunes those that repeat a better one."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, Batch, State, require_positive
from lcplug_trees.classifiers import ExtraTrees, RandomForest, require_share

MOST_CORRELATION = 0.9
FOREST = RandomForest(feature_share=0.2)


@dataclass(frozen=True, eq=False)
class Ranking:
    """For each feature, the most important first: its number, and the number of the better one
    that it repeats (-1 if it is kept), with their rank correlation.
    """

    order: Array
    importance: Array
    repeats: Array
    correlation: Array


def rank_features(batch: Batch, targets: Array, weights: Array, most_correlation: float) -> Ranking:
    from scipy.stats import rankdata

    importance = (
        ExtraTrees()
        .forest(batch, targets, weights, batch.pipeline.feature_names)
        .feature_importances_
    )
    order = np.argsort(-importance, kind="stable")
    ranks = rankdata(batch.features()[:, order], axis=0, nan_policy="omit")
    # A missing value takes the middle rank, where it adds nothing to any correlation.
    ranks = np.nan_to_num(ranks - (np.isfinite(ranks).sum(axis=0) + 1) / 2)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-12)
    correlations = ranks.T @ ranks
    repeats, correlation = np.full(len(order), -1), np.full(len(order), np.nan)
    for place in range(1, len(order)):
        with_kept = np.abs(correlations[place, :place]) * (repeats[:place] < 0)
        if with_kept[nearest := with_kept.argmax()] > most_correlation:
            repeats[place], correlation[place] = order[nearest], correlations[place, nearest]
    return Ranking(order, importance[order], repeats, correlation)


@dataclass(frozen=True)
class PrunedForest:
    """A forest on the best features that do not repeat each other. Only those are computed."""

    features: int = 25
    most_correlation: float = MOST_CORRELATION
    forest: RandomForest = FOREST

    features_only = True

    def __post_init__(self) -> None:
        require_positive(self, "features")
        require_share("most_correlation", self.most_correlation)

    def fit(self, batch: Batch, targets: Array, weights: Array) -> State:
        ranking = rank_features(batch, targets, weights, self.most_correlation)
        names = np.array(batch.pipeline.feature_names)[ranking.order[ranking.repeats < 0]]
        names = names[: self.features]
        return {"names": names, **self.forest.fit(batch, targets, weights, names.tolist())}

    def predict(self, state: State, batch: Batch) -> Array:
        return self.forest.predict(state, batch, state["names"].tolist())
