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
    # A star's own copies would make it look more ordinary than a new star can be.
    strangeness = [
        _strangeness(state["reference"][stars[reference] != stars[row]], point)
        for row, point in zip(ranked, _scaled(state, features[ranked]), strict=True)
    ]
    return state | {"strangeness": np.sort(strangeness)}


def novelty(state: State, features: Array) -> Array:
    strangeness = [_strangeness(state["reference"], point) for point in _scaled(state, features)]
    return np.searchsorted(state["strangeness"], strangeness) / len(state["strangeness"])


def _scaled(state: State, features: Array) -> Array:
    scaled = np.clip((features - state["centre"]) / state["spread"], -FURTHEST, FURTHEST)
    return np.where(np.isnan(scaled), 0, scaled).astype(np.float32)


def _strangeness(reference: Array, point: Array) -> float:
    offsets = reference - point
    nearest = np.sort(np.einsum("ij,ij->i", offsets, offsets))[:NEIGHBOURS]
    return float(np.sqrt(nearest).sum()) / max(len(nearest), 1)
