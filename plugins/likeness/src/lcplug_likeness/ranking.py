"""Distances among a sample's vectors, which are met in blocks so that any number will do."""

from collections.abc import Sequence

import numpy as np

from lcplug_core import Array
from lcplug_likeness.vectors import STEPS

# A star is judged against at most this many others, drawn at random.
REFERENCE_STARS = 4096
# It is odd if it has fewer look-alikes than this share of them, within these bounds.
NEIGHBOUR_SHARE, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 0.05, 3, 10
ROWS_AT_ONCE = 1024


def distances(blocks: Sequence[Array], target: Array) -> Array:
    found = [np.empty(0, np.float32)]
    for block in blocks:
        offsets = np.subtract(block, target, dtype=np.float32)
        found.append(np.einsum("ij,ij->i", offsets, offsets))
    return np.sqrt(np.concatenate(found)) / STEPS


def oddness(blocks: Sequence[Array]) -> Array:
    """Each star's mean distance from its nearest others, over the median of that in the sample."""
    starts = np.cumsum([0, *map(len, blocks)])
    if (count := int(starts[-1])) < 2:
        return np.full(count, np.nan)
    chosen = np.sort(np.random.default_rng(0).choice(count, min(count, REFERENCE_STARS), False))
    owns = np.split(chosen, np.searchsorted(chosen, starts[1:-1]))
    parts = zip(blocks, owns, starts, strict=False)
    reference = np.concatenate([block[own - start] for block, own, start in parts]).astype("f4")
    nearest = min(
        int(np.clip(NEIGHBOUR_SHARE * count, FEWEST_NEIGHBOURS, MOST_NEIGHBOURS)), count - 1
    )
    sizes, reach = np.einsum("ij,ij->i", reference, reference), np.empty(count)
    for block, first in zip(blocks, starts.tolist(), strict=False):
        for offset in range(0, len(block), ROWS_AT_ONCE):
            some, start = block[offset : offset + ROWS_AT_ONCE].astype("f4"), first + offset
            squares = (-2 * some) @ reference.T
            squares += sizes
            [selves] = np.nonzero((start <= chosen) & (chosen < start + len(some)))
            squares[chosen[selves] - start, selves] = np.inf
            squares.partition(nearest - 1)
            closest = squares[:, :nearest] + np.einsum("ij,ij->i", some, some)[:, None]
            reach[start : start + len(some)] = np.sqrt(np.maximum(closest, 0)).mean(axis=1)
    # In a sample that is mostly copies, the usual distance would be nothing.
    return reach / max(float(np.median(reach)), STEPS / 100)
