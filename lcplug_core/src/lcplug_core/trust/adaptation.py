"""Corrects a trained model with a few labelled stars, and none of those that it learnt from.

The correction is a Gaussian process added to the model's log probabilities. It can shift a whole
class, trade one class for another, or change the answer near the labelled stars alone.
"""

import numpy as np

from lcplug_core.numerics.odds import softmax
from lcplug_core.roles import Array, State

MOST_CURVES = 3000
# A model's "never" must be open to evidence, as must a class that it lacks.
FLOOR = 0.01
# The prior variances, in log odds, of those three kinds of correction.
OF_CLASS, OF_TRADE, OF_NEIGHBOURS = 1.0, 4.0, 9.0
ROUNDS = 300


def fit_adaptation(shares: Array, places: Array, targets: Array, classes: int) -> dict[str, Array]:
    """`shares` are the model's own probabilities, and `places` the curves' in its features."""
    state = {"shares": shares, "places": places, "targets": targets}
    squares = _squared_distances(places, places)
    state["reach"] = np.array(np.median(squares[squares > 0]) if squares.any() else 1.0)
    kernel, truth = _kernel(state, shares, places), np.eye(classes)[targets]
    # Half bounds the softmax's curvature, so each of these steps is sure to improve the fit.
    step = np.linalg.inv(np.eye(len(kernel)) + kernel / 2)
    pulls, start = np.zeros_like(truth), _logits(shares, classes)
    for _ in range(ROUNDS):
        pulls += step @ (truth - softmax(start + kernel @ pulls) - pulls)
    return state | {"pulls": pulls}


def adapted(state: State, shares: Array, places: Array) -> Array:
    # Unlike a matrix product's, these sums do not depend on the batch.
    shifts = np.einsum("nk,kc->nc", _kernel(state, shares, places), state["pulls"])
    return softmax(_logits(shares, shifts.shape[1]) + shifts)


def repeated(state: State, shares: Array, places: Array) -> Array:
    """Which of the labelled curves are among these: a curve is known by what the model sees."""
    return np.array(
        [
            np.isclose(shares[(places == place).all(axis=1)], own).all(axis=1).any()
            for own, place in zip(state["shares"], state["places"], strict=True)
        ]
    )


def _logits(shares: Array, classes: int) -> Array:
    return np.log(np.pad(shares, ((0, 0), (0, classes - shares.shape[1]))) + FLOOR)


def _kernel(state: State, shares: Array, places: Array) -> Array:
    near = np.exp(-_squared_distances(places, state["places"]) / state["reach"])
    return (
        OF_CLASS + OF_TRADE * np.einsum("nc,kc->nk", shares, state["shares"]) + OF_NEIGHBOURS * near
    )


def _squared_distances(places: Array, others: Array) -> Array:
    from lcplug_core.numerics.neighbours import squared_distances

    return squared_distances(*(np.ascontiguousarray(p, np.float32) for p in (places, others)))
