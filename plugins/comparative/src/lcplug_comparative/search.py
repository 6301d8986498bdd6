"""Scores every candidate feature in cross-validation without refitting any classifier.

Adding a feature to a Gaussian adds one row to the Cholesky factor of its covariance. That row is
kept for every candidate, fold and class, so a step costs one pass over the table.
"""

import numpy as np

from lcplug_comparative.gaussians import LEAST_VARIANCE, blending, class_weights
from lcplug_core import Array
from lcplug_core.numerics.jit import kernel

# The candidates that are scored together, whose factors stay in the processor's cache.
BLOCK = 256


def deal_folds(targets: Array, stars: Array, folds: int) -> Array:
    """A fold for each row. Each class's stars are shuffled, always alike, and dealt in turn."""
    _, first_rows, star_of = np.unique(stars, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(0).permutation(len(first_rows))
    fold_of = np.empty(len(first_rows), int)
    fold_of[np.lexsort([shuffled, targets[first_rows]])] = np.arange(len(first_rows)) % folds
    return fold_of[star_of]


class Search:
    """The Gaussians of each fold over the features added so far. Arrays run by fold, then class."""

    def __init__(
        self,
        table: Array,
        targets: Array,
        weights: Array,
        stars: Array,
        fold_of: Array,
        pooling_stars: float,
    ) -> None:
        order = np.lexsort([targets, fold_of])
        self.table = np.ascontiguousarray(table[order], float)
        self.targets, self.weights, self.fold_of = targets[order], weights[order], fold_of[order]
        folds, classes = fold_of.max() + 1, targets.max() + 1
        self.credit = class_weights(self.targets, self.weights, classes).sum(axis=0) / classes
        self.blends = np.array(
            [
                blending(class_weights(targets, weights * training, classes), stars, pooling_stars)
                for training in fold_of != np.arange(folds)[:, None]
            ]
        )
        cells = np.zeros((folds, classes))
        np.add.at(cells, (fold_of, targets), weights)
        totals = cells.sum(axis=0) - cells
        self.totals = np.where(totals > 0, totals, np.inf)[:, :, None]
        self.means = self._training_means(self.table, np.ones(len(order)))
        squares = self._training_means(self.table**2, np.ones(len(order)))
        self.variances = self.blends @ (squares - self.means**2) + LEAST_VARIANCE
        self.factors = np.empty((folds, classes, 0, table.shape[1]))
        self.whitened = np.empty((len(order), classes, 0))
        # A class whose only star is held out cannot be given.
        self.log_densities = np.where(totals > 0, 0.0, -np.inf)[self.fold_of]

    def _training_means(self, table: Array, scale: Array) -> Array:
        sums = np.zeros((*self.totals.shape[:2], table.shape[1]))
        _add_rows(sums, table, scale * self.weights, self.fold_of, self.targets)
        return (sums.sum(axis=0) - sums) / self.totals

    def accuracies(self, credit_log_odds: float = 0.0) -> Array:
        """The balanced accuracy, out of fold, with each feature in turn added.

        A star's credit rises from none to full as the log odds of its class against its nearest
        rival go from minus to plus `credit_log_odds`.
        """
        slope = 0.5 / max(credit_log_odds, 1e-12)
        gaussians = (self.means, self.factors, 0.5 / self.variances, 0.5 * np.log(self.variances))
        rows = (self.fold_of, self.targets, self.credit, self.whitened, self.log_densities)
        return _credit_earned(self.table, *rows, *gaussians, slope)

    def add(self, feature: int) -> None:
        column, own = self.table[:, feature], self.factors[..., feature]
        means, deviation = self.means[..., feature], np.sqrt(self.variances[..., feature])
        scatter = self._training_means(self.table, column) - means[..., None] * self.means
        unexplained = self.blends @ scatter - np.einsum("fck,fckj->fcj", own, self.factors)
        factor = unexplained / deviation[..., None]
        expected = means[self.fold_of] + (own[self.fold_of] * self.whitened).sum(axis=2)
        whitened = (column[:, None] - expected) / deviation[self.fold_of]
        self.log_densities -= 0.5 * whitened**2 + np.log(deviation)[self.fold_of]
        self.whitened = np.concatenate([self.whitened, whitened[..., None]], axis=2)
        self.factors = np.concatenate([self.factors, factor[:, :, None]], axis=2)
        self.variances = np.maximum(self.variances - factor**2, LEAST_VARIANCE)


@kernel
def _add_rows(sums: Array, table: Array, scale: Array, fold_of: Array, targets: Array) -> None:
    for row in range(len(table)):
        cell, values, weight = sums[fold_of[row], targets[row]], table[row], scale[row]
        for column in range(len(values)):
            cell[column] += weight * values[column]


@kernel
def _credit_earned(
    table: Array,
    fold_of: Array,
    targets: Array,
    credit: Array,
    whitened: Array,
    log_densities: Array,
    means: Array,
    factors: Array,
    sharpness: Array,
    log_widths: Array,
    slope: float,
) -> Array:
    earned, classes = np.zeros(table.shape[1]), log_densities.shape[1]
    residual, own, rival = np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK)
    for start in range(0, table.shape[1], BLOCK):
        stop = min(start + BLOCK, table.shape[1])
        for row in range(len(table)):
            fold, values = fold_of[row], table[row, start:stop]
            for index in range(len(values)):
                own[index] = rival[index] = -np.inf
            for kind in range(classes):
                mean = means[fold, kind, start:stop]
                for index in range(len(values)):
                    residual[index] = values[index] - mean[index]
                for chosen in range(whitened.shape[2]):
                    factor = factors[fold, kind, chosen, start:stop]
                    known = whitened[row, kind, chosen]
                    for index in range(len(values)):
                        residual[index] -= known * factor[index]
                sharp, wide = sharpness[fold, kind, start:stop], log_widths[fold, kind, start:stop]
                best, before = own if kind == targets[row] else rival, log_densities[row, kind]
                for index in range(len(values)):
                    density = before - sharp[index] * residual[index] ** 2 - wide[index]
                    best[index] = density if density > best[index] else best[index]
            gained, worth = earned[start:stop], credit[row]
            for index in range(len(values)):
                share = 0.5 + slope * (own[index] - rival[index])
                gained[index] += worth * (1.0 if share > 1 else share if share > 0 else 0.0)
    return earned
