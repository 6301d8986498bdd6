"""Novelty: the share of training curves that are more ordinary than a given one.

A curve is strange if it lies further from its nearest training curves than they lie from theirs,
since some classes are spread far wider than others, and if no one class is clearly the nearest.
"""

from collections.abc import Mapping

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.distances import squared_distances

State = Mapping[str, Array]
TINY = 1e-6


def novelty(state: State, features: Array) -> Array:
    found = strangeness(state, squared_distances(projected(state, features), state["reference"]))
    return np.searchsorted(state["strangeness"], found) / len(state["strangeness"])


def scaled(state: State, features: Array) -> Array:
    return np.arcsinh(np.nan_to_num((features - state["centre"]) / state["spread"]))


def projected(state: State, features: Array) -> Array:
    """Coordinates in the space in which distances between curves are measured."""
    points = scaled(state, features) * state["emphasis"]
    return np.ascontiguousarray(points[:, state["kept"]], np.float32)


def nearest_neighbours(state: State, squares: Array) -> tuple[Array, Array]:
    """Each row's nearest neighbours, and its mean distance from those that it has."""
    count = min(int(state["neighbours"]), squares.shape[1])
    nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
    distances = np.sqrt(np.take_along_axis(squares, nearest, axis=1))
    present = np.isfinite(distances)
    return nearest, distances.sum(axis=1, where=present) / np.maximum(present.sum(axis=1), 1)


def strangeness(state: State, squares: Array) -> Array:
    nearest, reach = nearest_neighbours(state, squares)
    usual = state["reach"][nearest].mean(axis=1) + TINY
    by_class = np.sort(np.minimum.reduceat(squares, state["class_starts"], axis=1), axis=1) + TINY
    by_class = np.nan_to_num(by_class)
    doubt = (by_class[:, 0] / by_class[:, :2].max(axis=1)) ** float(state["doubt_power"])
    return reach / usual ** float(state["local_power"]) * doubt
