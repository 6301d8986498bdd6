"""The paper's classifiers. Each first scales its features with the robust sigmoid."""

from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from lcplug_comparative.costs import feature_costs
from lcplug_comparative.gaussians import fit_gaussians, log_densities
from lcplug_comparative.scaling import fit_scaling, scaled
from lcplug_comparative.search import Search, deal_folds
from lcplug_core import Array, Batch, State, UsageError, require_positive
from lcplug_core.numerics.odds import softmax

MOST_GAUSSIAN_FEATURES = 500
# Equal accuracies, summed over different stars, differ in their last digits.
DIGITS = 10


@dataclass(frozen=True)
class Gaussian:
    """One Gaussian for each class, with equal priors whatever the classes' weights.

    Each class's covariance is blended with the pooled one, as if from `pooling_stars` more stars.
    """

    pooling_stars: float = 20.0

    features_only: ClassVar = True

    def __post_init__(self) -> None:
        if self.pooling_stars < 0:
            raise ValueError(f"pooling_stars must be at least 0, not {self.pooling_stars}")

    def fit(self, batch: Batch, targets: Array, weights: Array) -> State:
        if (count := len(batch.pipeline.feature_names)) > MOST_GAUSSIAN_FEATURES:
            raise UsageError(
                f"{count:,} features are too many for 'gaussian', which takes "
                f"{MOST_GAUSSIAN_FEATURES}; use 'selected_gaussian', or name some in only_features"
            )
        scaling = fit_scaling(batch)
        table = scaled(scaling, batch)
        return scaling | fit_gaussians(table, targets, weights, batch.stars, self.pooling_stars)

    def predict(self, state: State, batch: Batch) -> Array:
        return softmax(log_densities(state, scaled(state, batch, fill=False)))

    def columns(self, state: State, batch: Batch) -> dict[str, Array]:
        """The mixture's density: low far from every class, however likely the nearest is."""
        return {"density": np.exp(log_densities(state, scaled(state, batch, fill=False))).mean(1)}


@dataclass(frozen=True)
class SelectedGaussian(Gaussian):
    """Greedy forward selection on the balanced accuracy in `folds`, then `Gaussian`.

    Each step takes the cheapest feature within `margin` of the best, until none gains `least_gain`.
    With `credit_log_odds`, a star within those odds of being right or wrong counts as partly each,
    so that a feature cannot win by nudging one or two stars over a boundary.
    """

    folds: int = 10
    margin: float = 0.01
    least_gain: float = 0.01
    most_features: int = 30
    credit_log_odds: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "most_features")
        if self.folds < 2:
            raise ValueError(f"folds must be at least 2, not {self.folds}")
        if not 0 <= self.credit_log_odds < np.inf:
            raise ValueError(f"credit_log_odds must be at least 0, not {self.credit_log_odds}")
        if not (0 <= self.margin < 1 and 0 <= self.least_gain < 1):
            raise ValueError("margin and least_gain are shares: at least 0, and under 1")

    def fit(self, batch: Batch, targets: Array, weights: Array) -> State:
        scaling, costs = fit_scaling(batch), feature_costs(batch.pipeline)
        table, fold_of = scaled(scaling, batch), deal_folds(targets, batch.stars, self.folds)
        chosen, accuracies = self.choose(
            Search(table, targets, weights, batch.stars, fold_of, self.pooling_stars),
            np.array([costs[name] for name in scaling["features"].tolist()]),
        )
        return (
            {name: array[chosen] for name, array in scaling.items()}
            | fit_gaussians(table[:, chosen], targets, weights, batch.stars, self.pooling_stars)
            | {"accuracies": np.array(accuracies)}
        )

    def choose(self, search: Search, costs: Array) -> tuple[list[int], list[float]]:
        """The features in order, and the accuracy after each; then the best that one more gives.

        Of equally cheap features the most accurate is taken, and the first is taken whatever it
        gains.
        """
        chosen, reached = list[int](), list[float]()
        while len(chosen) < len(costs):
            accuracies = search.accuracies(self.credit_log_odds).round(DIGITS)
            accuracies[chosen] = -np.inf
            best, needed = accuracies.max(), reached[-1] + self.least_gain if chosen else 0.0
            [eligible] = (accuracies >= round(max(best - self.margin, needed), DIGITS)).nonzero()
            if not len(eligible) or len(chosen) == self.most_features:
                return chosen, [*reached, float(best)]
            chosen.append(int(eligible[np.lexsort([-accuracies[eligible], costs[eligible]])[0]]))
            reached.append(float(accuracies[chosen[-1]]))
            search.add(chosen[-1])
        return chosen, reached


@dataclass(frozen=True)
class LinearSvm:
    """A linear support vector machine for each pair of classes. `penalty` is the usual C.

    A class's score is the worst of its margins against the others.
    """

    penalty: float = 1.0

    features_only: ClassVar = True

    def __post_init__(self) -> None:
        require_positive(self, "penalty")

    def fit(self, batch: Batch, targets: Array, weights: Array) -> State:
        from sklearn.svm import SVC

        scaling = fit_scaling(batch)
        table, planes, offsets = scaled(scaling, batch), [], []
        for first, second in combinations(range(targets.max() + 1), 2):
            rows = (targets == first) | (targets == second)
            pair = table[rows]
            # With thousands of features, one matrix product is far faster than libsvm's own.
            machine = SVC(C=self.penalty, kernel="precomputed")
            machine.fit(pair @ pair.T, targets[rows] == first, sample_weight=weights[rows])
            planes.append(machine.dual_coef_[0] @ pair[machine.support_])
            offsets.append(machine.intercept_[0])
        return scaling | {"planes": np.array(planes), "offsets": np.array(offsets)}

    def coordinates(self, state: State, batch: Batch) -> Array:
        """The margin for each pair of classes: positive for the first."""
        return np.einsum("nf,pf->np", scaled(state, batch), state["planes"]) + state["offsets"]

    def predict(self, state: State, batch: Batch) -> Array:
        margins = self.coordinates(state, batch)
        classes = int((2 * margins.shape[1]) ** 0.5) + 1
        duels = np.full((len(margins), classes, classes), np.inf)
        first, second = np.triu_indices(classes, 1)
        duels[:, first, second], duels[:, second, first] = margins, -margins
        return softmax(duels.min(axis=2))
