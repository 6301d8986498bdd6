"""Corrects a trained model with a few labelled stars, and none of those that it learnt from.

The correction is a Gaussian process added to the model's log probabilities. It can shift a whole
class, trade one class for another, or change the answer near the labelled stars alone.
"""

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.distances import squared_distances
from lcplug_core.numerics.odds import softmax
from lcplug_core.roles import State


def adapted(state: State, probabilities: Array, coordinates: Array) -> Array:
    """The state has the labelled stars' probabilities as `shares`, and coordinates as `places`."""
    # Unlike a matrix product's, these sums do not depend on the batch.
    shifts = np.einsum("nk,kc->nc", covariance(state, probabilities, coordinates), state["pulls"])
    return softmax(logits(state, probabilities, shifts.shape[1]) + shifts)


def logits(state: State, probabilities: Array, classes: int) -> Array:
    padded = np.pad(probabilities, ((0, 0), (0, classes - probabilities.shape[1])))
    return np.log(padded + float(state["floor"]))


def covariance(state: State, probabilities: Array, coordinates: Array) -> Array:
    of_class, of_trade, of_neighbours = state["variances"].tolist()
    near = np.exp(-squared_distances(coordinates, state["places"]) / state["reach"])
    alike = np.einsum("nc,kc->nk", probabilities, state["shares"])
    return of_class + of_trade * alike + of_neighbours * near
