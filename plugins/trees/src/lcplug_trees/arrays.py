"""Fitted trees as plain arrays, and the kernel that walks them.

Nodes of all trees lie in one table. A split sends a row to `left` if its feature is at most
`threshold`, to `right` if it is greater, and where `missing_left` says if it is NaN. A leaf has
feature -1, and adds `value[left:right]` to the scores of the classes `target[left:right]`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lcplug_core import Array, State, UsageError
from lcplug_core.numerics.jit import kernel, subroutine

DTYPES = {
    "roots": np.int32,
    "feature": np.int32,
    "threshold": np.float32,
    "left": np.int32,
    "right": np.int32,
    "missing_left": np.bool_,
    "target": np.int32,
    "value": np.float32,
}
# Rows are walked in blocks of this many, with each feature's values side by side.
LANES = 32
# For a tree this small, trying every split on a whole block beats descending row by row.
SWEPT_NODES_PER_ROW = 4


@dataclass(frozen=True, eq=False)
class Tree:
    """One tree, numbered from its own root. `scores` has a row for each node."""

    is_leaf: Array
    feature: Array
    threshold: Array
    left: Array
    right: Array
    missing_left: Array
    scores: Array


def from_forest(forest: Any) -> dict[str, Array]:
    """Scores are the forest's probabilities."""
    return _pack(
        np.zeros(forest.n_classes_),
        (
            Tree(
                *(tree.children_left < 0, tree.feature, tree.threshold),
                *(tree.children_left, tree.children_right, tree.missing_go_to_left),
                tree.value[:, 0] / len(forest.estimators_),
            )
            for tree in (estimator.tree_ for estimator in forest.estimators_)
        ),
    )


def from_boosting(boosting: Any) -> dict[str, Array]:
    """Scores are logits. With two classes scikit-learn grows trees for the second only."""
    classes = len(boosting.classes_)
    first = classes - boosting.n_trees_per_iteration_
    # scikit-learn has no public view of these trees; a test compares our answers with its own.
    return _pack(
        np.r_[np.zeros(first), boosting._baseline_prediction.ravel()],
        (
            Tree(
                *(nodes["is_leaf"] > 0, nodes["feature_idx"], nodes["num_threshold"]),
                *(nodes["left"], nodes["right"], nodes["missing_go_to_left"]),
                np.outer(nodes["value"], np.arange(classes) == target),
            )
            for trees in boosting._predictors
            for target, nodes in enumerate((tree.nodes for tree in trees), first)
        ),
    )


def scores(state: State, features: Array) -> Array:
    """The summed leaves for each row of single-precision features."""
    arrays: list[Array] = [
        np.ascontiguousarray(state[name], dtype) for name, dtype in DTYPES.items()
    ]
    roots, *splits, target, value = arrays
    summed = np.tile(np.asarray(state["start"], np.float64), (len(features), 1))
    padded = np.zeros((-(-len(features) // LANES), LANES, features.shape[1]), np.float32)
    padded.reshape(-1, features.shape[1])[: len(features)] = features
    blocks = np.ascontiguousarray(padded.transpose(0, 2, 1))
    consistent = len(set(map(len, splits))) == 1 and len(target) == len(value)
    if not consistent or not _walk(blocks, summed, roots, tuple(splits), target, value):
        raise UsageError("the model's trees are damaged")
    return summed


def _pack(start: Array, trees: Iterable[Tree]) -> dict[str, Array]:
    columns: dict[str, list[Any]] = {name: [] for name in DTYPES}
    nodes = entries = 0
    for tree in trees:
        used = (tree.scores != 0) & tree.is_leaf[:, None]
        ends = entries + np.cumsum(used.sum(axis=1))
        for name, column in {
            "roots": [nodes],
            "feature": np.where(tree.is_leaf, -1, tree.feature),
            "threshold": np.where(tree.is_leaf, 0, _rounded_down(tree.threshold)),
            "left": np.where(tree.is_leaf, ends - used.sum(axis=1), tree.left + nodes),
            "right": np.where(tree.is_leaf, ends, tree.right + nodes),
            "missing_left": tree.missing_left,
            "target": np.nonzero(used)[1],
            "value": tree.scores[used],
        }.items():
            columns[name].append(column)
        nodes, entries = nodes + len(ends), int(ends[-1])
    return {"start": start} | {k: np.concatenate(v).astype(DTYPES[k]) for k, v in columns.items()}


def _rounded_down(threshold: Array) -> Array:
    """Single-precision thresholds that split single-precision features as the double ones do."""
    single = np.minimum(threshold, np.finfo(np.float32).max).astype(np.float32)
    return np.where(single > threshold, np.nextafter(single, np.float32(-np.inf)), single)


@kernel
def _walk(
    blocks: Array,
    summed: Array,
    roots: Array,
    splits: tuple[Array, ...],
    target: Array,
    value: Array,
) -> bool:
    """False if an index is out of range or leads backwards: a model may come from a stranger."""
    feature, _, left, right, _ = splits
    # Unsigned indices spare numba its test for negative ones, and wrap those out of range.
    at = np.empty(LANES, np.uint32)
    for tree in range(len(roots)):
        root = np.uint32(roots[tree])
        end = np.uint32(roots[tree + 1] if tree + 1 < len(roots) else len(feature))
        if not root < end <= len(feature) or not _is_sound(root, end, blocks.shape[1], splits):
            return False
        for block in range(len(blocks)):
            first = block * LANES
            rows = min(LANES, len(summed) - first)
            for row in range(LANES):
                at[row] = root
            if end - root <= SWEPT_NODES_PER_ROW * rows:
                _sweep(at, blocks[block], root, end, splits)
            else:
                _descend(at[:rows], blocks[block], splits)
            for row in range(rows):
                for entry in range(np.uint32(left[at[row]]), np.uint32(right[at[row]])):
                    if entry >= len(value) or np.uint32(target[entry]) >= summed.shape[1]:
                        return False
                    summed[np.uint32(first + row), np.uint32(target[entry])] += value[entry]
    return True


@subroutine
def _is_sound(root: Any, end: Any, columns: int, splits: tuple[Array, ...]) -> bool:
    """Reading the tree in order also brings it into the cache, far faster than a walk would."""
    feature, threshold, left, right, _ = splits
    damaged = False
    for node in range(root, end):
        low, high = np.uint32(left[node]), np.uint32(right[node])
        astray = (min(low, high) <= np.uint32(node)) | (max(low, high) >= end)
        unusable = (feature[node] >= np.int32(columns)) | (threshold[node] != threshold[node])
        damaged |= (feature[node] >= 0) & (astray | unusable)
    return not damaged


@subroutine
def _sweep(at: Array, block: Array, root: Any, end: Any, splits: tuple[Array, ...]) -> None:
    """Try each split of a small tree on all rows at once. Children come after their parents."""
    feature, threshold, left, right, missing_left = splits
    for node in range(root, end):
        if feature[node] >= 0:
            here, column = np.uint32(node), np.uint32(feature[node])
            low, high = np.uint32(left[node]), np.uint32(right[node])
            limit, missing_low = threshold[node], missing_left[node]
            for row in range(LANES):
                seen = block[column, row]
                child = low if (seen <= limit) | ((seen != seen) & missing_low) else high
                at[row] = child if at[row] == here else at[row]


@subroutine
def _descend(at: Array, block: Array, splits: tuple[Array, ...]) -> None:
    """All rows descend together and without branches, so that their waits on memory overlap."""
    feature, threshold, left, right, missing_left = splits
    descending = True
    while descending:
        descending = False
        for row in range(len(at)):
            node = at[row]
            is_split = feature[node] >= 0
            seen = block[np.uint32(max(feature[node], 0)), row]
            goes_left = (seen <= threshold[node]) | ((seen != seen) & missing_left[node])
            child = right[node] + goes_left * (left[node] - right[node])
            descending |= is_split
            at[row] = node + is_split * (child - np.int64(node))
