"""Distances between points in a space of features."""

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.jit import kernel


@kernel
def squared_distances(points: Array, others: Array) -> Array:
    """A row for each point. Unlike a matrix product's, its sums do not depend on the batch."""
    found = np.empty((len(points), len(others)), np.float32)
    for row in range(len(points)):
        for other in range(len(others)):
            total = np.float32(0)
            for column in range(min(points.shape[1], others.shape[1])):
                offset = points[row, column] - others[other, column]
                total += offset * offset
            found[row, other] = total
    return found
