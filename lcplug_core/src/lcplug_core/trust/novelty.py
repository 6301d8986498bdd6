"""Novelty: the share of training curves that are more ordinary than a given one.

A curve is strange if it lies further from its nearest training curves than they lie from theirs,
since some classes are spread far wider than others, and if no one class is clearly the nearest.
"""

import warnings
from collections.abc import Sequence

import numpy as np

from lcplug_core.roles import Array, State

REFERENCE_CURVES = 2000
# Features are dropped only to fit this: chosen on a few stars, they would make any other strange.
REFERENCE_VALUES = 96 * REFERENCE_CURVES
NEIGHBOURS = 5
# Below one, so that distance still counts among the neighbours of a widely spread class.
LOCAL_POWER = 0.8
# Features count by how well they part the classes, but none for nothing and none for all.
EMPHASIS = (0.3, 3.0)
TINY = 1e-6


def fit_novelty(features: Array, targets: Array, weights: Array, stars: Array) -> dict[str, Array]:
    # Sorting by these keys draws without replacement, in proportion to the weights.
    keys = np.random.default_rng(0).exponential(size=len(weights)) / weights
    drawn = np.argsort(keys)[:REFERENCE_CURVES]
    drawn = drawn[np.argsort(targets[drawn], kind="stable")]
    features, stars = features[drawn], stars[drawn]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # A feature may be NaN throughout.
        low, centre, high = np.nan_to_num(np.nanpercentile(features, [16, 50, 84], axis=0))
    state = {"centre": centre, "spread": np.where(high > low, (high - low) / 2, 1.0)}
    state["class_starts"] = np.unique(targets[drawn], return_index=True)[1]
    scaled = _scaled(state, features)
    classes = np.split(scaled, state["class_starts"][1:])
    between = np.var([members.mean(axis=0) for members in classes], axis=0)
    within = np.mean([members.var(axis=0) for members in classes], axis=0)
    parting = np.sqrt(between / (within + TINY))
    state["kept"] = np.sort(np.argsort(-parting, kind="stable")[: REFERENCE_VALUES // len(drawn)])
    state["emphasis"] = np.clip(parting, *EMPHASIS)
    state["reference"] = placed(state, features)
    squares = _squared_distances(state, features)
    # A star's own copies would make it look more ordinary than a new star can be.
    squares[stars[:, None] == stars] = np.inf
    state["reach"] = _nearest(squares)[1]
    return state | {"strangeness": np.sort(_strangeness(state, squares))}


def novelty(state: State, features: Array) -> Array:
    strangeness = _strangeness(state, _squared_distances(state, features))
    return np.searchsorted(state["strangeness"], strangeness) / len(state["strangeness"])


def class_quantiles(state: State, shares: Sequence[float]) -> tuple[Array, Array]:
    """The numbers of the features that were kept, and their quantiles in each class."""
    kept = state["kept"]
    classes = np.split(state["reference"], state["class_starts"][1:])
    rows = [
        np.sort(members, axis=0)[(np.array(shares) * len(members)).astype(int)]
        for members in classes
    ]
    return kept, np.sinh(rows / state["emphasis"][kept]) * state["spread"][kept] + state["centre"][
        kept
    ]


def _scaled(state: State, features: Array) -> Array:
    return np.arcsinh(np.nan_to_num((features - state["centre"]) / state["spread"]))


def placed(state: State, features: Array) -> Array:
    points = _scaled(state, features) * state["emphasis"]
    return np.ascontiguousarray(points[:, state["kept"]], np.float32)


def _squared_distances(state: State, features: Array) -> Array:
    from lcplug_core.numerics.neighbours import squared_distances

    return squared_distances(placed(state, features), state["reference"])


def _nearest(squares: Array) -> tuple[Array, Array]:
    """Each row's nearest neighbours, and its mean distance from those that it has."""
    count = min(NEIGHBOURS, squares.shape[1])
    nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
    distances = np.sqrt(np.take_along_axis(squares, nearest, axis=1))
    present = np.isfinite(distances)
    return nearest, distances.sum(axis=1, where=present) / np.maximum(present.sum(axis=1), 1)


def _strangeness(state: State, squares: Array) -> Array:
    nearest, reach = _nearest(squares)
    usual = state["reach"][nearest].mean(axis=1) + TINY
    by_class = np.sort(np.minimum.reduceat(squares, state["class_starts"], axis=1), axis=1) + TINY
    by_class = np.nan_to_num(by_class)
    doubt = (by_class[:, 0] / by_class[:, :2].max(axis=1)) ** 0.25
    return reach / usual**LOCAL_POWER * doubt
