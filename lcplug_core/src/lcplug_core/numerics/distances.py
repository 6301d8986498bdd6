"""Distances between points in a space of features."""

import numpy as np

from lcplug_core.numerics import Array


def squared_distances(points: Array, others: Array) -> Array:
    # Commands that only read curves must not wait for numba to import.
    from lcplug_core.numerics import neighbours

    return neighbours.squared_distances(*(np.ascontiguousarray(p, "f4") for p in (points, others)))
