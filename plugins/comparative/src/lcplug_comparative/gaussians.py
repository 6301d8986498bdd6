"""One Gaussian for each class, with a covariance that a few stars cannot make singular."""

import numpy as np

from lcplug_core import Array, State

# Added to each variance, for a class whose stars all lie where the sigmoid is flat.
LEAST_VARIANCE = 1e-3


def class_weights(targets: Array, weights: Array, classes: int) -> Array:
    """A row for each class, which weights its members to a sum of one, if it has any."""
    members = (targets == np.arange(classes)[:, None]) * weights
    return members / np.maximum(members.sum(axis=1, keepdims=True), 1e-300)


def blending(members: Array, stars: Array, pooling_stars: float) -> Array:
    """The matrix that turns the classes' mean squared deviations into their covariances.

    Each class gets the pooled covariance as if from `pooling_stars` more stars. A star's segments
    and copies count as one, and unequal weights as fewer stars.
    """
    squares = np.array([np.sum(np.bincount(stars, row) ** 2) for row in members])
    counts = np.divide(1, squares, out=np.zeros(len(squares)), where=squares > 0)
    freedom = np.maximum(counts - 1, 0)
    pooled = counts / max(freedom.sum(), 1)
    blend = np.diag(counts) + pooling_stars * pooled
    return blend / np.maximum(freedom + pooling_stars, 1)[:, None]


def fit_gaussians(
    table: Array, targets: Array, weights: Array, stars: Array, pooling_stars: float
) -> dict[str, Array]:
    members = class_weights(targets, weights, targets.max() + 1)
    means = members @ table
    deviations = table - means[targets]
    scatters = np.array([(deviations.T * row) @ deviations for row in members])
    covariances = np.tensordot(blending(members, stars, pooling_stars), scatters, 1)
    return {"means": means, "covariances": covariances + LEAST_VARIANCE * np.eye(table.shape[1])}


def log_densities(state: State, table: Array) -> Array:
    """Each class's log density at each row, over the features that the row has."""
    found = np.empty((len(table), len(state["means"])))
    patterns, pattern_of = np.unique(np.isfinite(table), axis=0, return_inverse=True)
    for number, known in enumerate(patterns):
        rows = pattern_of.ravel() == number
        factors = np.linalg.cholesky(state["covariances"][:, known][:, :, known])
        deviations = table[rows][:, None, known] - state["means"][:, known]
        # Unlike a matrix product's, these sums do not depend on the batch.
        whitened = np.einsum("cij,ncj->nci", np.linalg.inv(factors), deviations)
        volumes = np.log(np.sqrt(2 * np.pi) * np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
        found[rows] = -0.5 * (whitened**2).sum(axis=2) - volumes
    return found
