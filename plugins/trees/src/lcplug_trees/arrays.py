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
from lcplug_core.numerics.jit import kernel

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
    summed = np.tile(np.asarray(state["start"], np.float64), (len(features), 1))
    lengths = [len(array) for array in arrays]
    consistent = len(set(lengths[1:6])) == 1 and lengths[6] == lengths[7]
    if not consistent or not _walk(np.ascontiguousarray(features), summed, *arrays):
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
    features: Array,
    summed: Array,
    roots: Array,
    feature: Array,
    threshold: Array,
    left: Array,
    right: Array,
    missing_left: Array,
    target: Array,
    value: Array,
) -> bool:
    """False if an index is out of range or leads backwards: a model may come from a stranger."""
    # Unsigned indices spare numba its test for negative ones, and wrap those out of range.
    nodes, columns = np.uint32(len(feature)), np.uint32(features.shape[1])
    at = np.empty(len(features), np.uint32)
    for root in roots:
        if np.uint32(root) >= nodes:
            return False
        for row in range(len(at)):
            at[row] = root
        # All rows descend together and without branches, so that their waits on memory overlap.
        descending = True
        while descending:
            descending = damaged = False
            for row in range(len(at)):
                node = at[row]
                splits = feature[node] >= 0
                seen = features[row, min(np.uint32(feature[node]), np.uint32(columns - 1))]
                goes_left = (seen <= threshold[node]) | ((seen != seen) & missing_left[node])
                child = np.uint32(right[node] + goes_left * (left[node] - right[node]))
                damaged |= splits & (
                    (child <= node) | (child >= nodes) | (feature[node] >= columns)
                )
                descending |= splits
                at[row] = node + splits * (np.int64(child) - node)
            if damaged:
                return False
        for row in range(len(at)):
            for entry in range(left[at[row]], right[at[row]]):
                if not (0 <= entry < len(value) and 0 <= target[entry] < summed.shape[1]):
                    return False
                summed[row, target[entry]] += value[entry]
    return True
