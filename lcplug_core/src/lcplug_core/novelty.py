"""Novelty: the share of training curves that are more ordinary than a given one.

A curve's strangeness is its mean distance, in robustly scaled features, to its nearest
neighbours among a sample of the training curves.
"""

import warnings

import numpy as np

from lcplug_core.roles import Array, State

REFERENCE_CURVES = 600
RANKED_CURVES = 2000
NEIGHBOURS = 3
# No single feature may count for more than this many spreads.
FURTHEST = 6.0


def fit_novelty(features: Array, weights: Array, stars: Array) -> dict[str, Array]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # A feature may be NaN throughout.
        low, centre, high = np.nan_to_num(np.nanpercentile(features, [16, 50, 84], axis=0))
    state = {"centre": centre, "spread": np.where(high > low, (high - low) / 2, 1.0)}
    # Sorting by these keys draws without replacement, in proportion to the weights.
    drawn = np.argsort(np.random.default_rng(0).exponential(size=len(weights)) / weights)
    reference = drawn[:REFERENCE_CURVES]
    state["reference"] = _scaled(state, features[reference])
    ranked = drawn[:RANKED_CURVES]
    distances = _distances(state, features[ranked])
    # A star's own copies would make it look more ordinary than a new star can be.
    distances[stars[ranked, None] == stars[reference]] = np.inf
    return state | {"strangeness": np.sort(_strangeness(distances))}


def novelty(state: State, features: Array) -> Array:
    strangeness = _strangeness(_distances(state, features))
    return np.searchsorted(state["strangeness"], strangeness) / len(state["strangeness"])


def _scaled(state: State, features: Array) -> Array:
    scaled = np.clip((features - state["centre"]) / state["spread"], -FURTHEST, FURTHEST)
    return np.ascontiguousarray(np.where(np.isnan(scaled), 0, scaled), np.float32)


def _distances(state: State, features: Array) -> Array:
    from lcplug_core.numerics.neighbours import squared_distances

    return squared_distances(_scaled(state, features), state["reference"])


def _strangeness(squared_distances: Array) -> Array:
    return np.sqrt(np.sort(squared_distances, axis=1)[:, :NEIGHBOURS]).mean(axis=1)
