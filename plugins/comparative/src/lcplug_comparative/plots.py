"""The picture of a selection: the paper's figures 2 to 4, for a user's own stars."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lcplug_comparative.scaling import fit_scaling, scaled
from lcplug_core import Array, Batch, Model, State, replacing
from lcplug_training import Example

# t-SNE takes longer than the selection itself beyond this.
MOST_CURVES = 2000
COMPONENTS = 50
MARKERS = "os^Dv"


def draw(
    model: Model, examples: Sequence[Example], held_out: Mapping[str, Any], path: Path
) -> None:
    features = model.state["features"].tolist()
    usable = [example for example in examples if not example.curve.problem]
    usable = [usable[row] for row in _sample(np.array([example.label for example in usable]))]
    labels, curves = np.array([e.label for e in usable]), [e.curve for e in usable]
    batch = Batch.of(model.pipeline, curves)

    def by_curve(scaling: State) -> Array:
        of_segment = dict(zip(batch.segments, scaled(scaling, batch), strict=True))
        return np.array([curve.combine(of_segment.__getitem__) for curve in curves])

    chosen, every = by_curve(model.state), by_curve(fit_scaling(batch))
    pairs = list(combinations(range(min(chosen.shape[1], 3)), 2)) or [(0, 0)]

    # Names and classes are the user's text, in which a dollar sign is no formula.
    with matplotlib.rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(14, 10), layout="constrained")
        top, bottom = figure.subfigures(2, 1, squeeze=False).flat
        errors, neighbours = top.subplots(1, 2)
        _errors(errors, features, model.state["accuracies"], held_out)
        _stars(neighbours, _tsne(every), labels)
        title = f"t-SNE map of all {every.shape[1]:,} features"
        neighbours.set(title=title, xticks=[], yticks=[])
        neighbours.legend(
            neighbours.collections, np.unique(labels), loc="upper left", bbox_to_anchor=(1, 1)
        )
        bottom.suptitle("The stars in the first features, each scaled to run from 0 to 1")
        [panels] = bottom.subplots(1, len(pairs), squeeze=False)
        for axes, (x, y) in zip(panels, pairs, strict=True):
            if x == y:
                classes, class_of = np.unique(labels, return_inverse=True)
                _stars(axes, np.column_stack([chosen[:, x], class_of]), labels)
                axes.set_yticks(range(len(classes)), classes)
            else:
                _stars(axes, chosen[:, [x, y]], labels)
                axes.set_ylabel(features[y])
            axes.set_xlabel(features[x])
        with replacing(path) as draft:
            figure.savefig(draft, dpi=110)


def _sample(labels: Array) -> Array:
    """The rows to draw. Only the largest classes are thinned."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    turn = np.empty(len(labels), int)
    for label in np.unique(labels):
        rows = shuffled[labels[shuffled] == label]
        turn[rows] = np.arange(len(rows))
    return np.sort(np.argsort(turn, kind="stable")[:MOST_CURVES])


def _errors(
    axes: Axes, features: list[str], accuracies: Array, held_out: Mapping[str, Any]
) -> None:
    errors, count = 100 * (1 - accuracies), len(features)
    numbers = np.arange(1, len(errors) + 1)
    axes.plot(numbers, errors, "o:", color="black", markerfacecolor="white")
    axes.plot(numbers[:count], errors[:count], "o-", color="black", label="on the stars that chose")
    if held_out:
        low, high = 100 * (1 - np.array(held_out["balanced_accuracy_interval"]))
        error = 100 * (1 - held_out["balanced_accuracy"])
        axes.axhline(error, color="tab:red", label="on held-out stars, with the 95% interval")
        axes.axhspan(low, high, color="tab:red", alpha=0.12, linewidth=0)
    names = [*features, "(best of the rest)"][: len(errors)]
    axes.set_xticks(numbers, [f"{n}  {name}" for n, name in enumerate(names, 1)], ha="right")
    axes.tick_params("x", labelrotation=35)
    axes.set(title="Error against the number of features", ylabel="balanced error (%)", ylim=0)
    axes.legend()


def _stars(axes: Axes, points: Array, labels: Array) -> None:
    for number, label in enumerate(np.unique(labels)):
        x, y = points[labels == label].T
        marker = MARKERS[number // 10 % len(MARKERS)]
        # Rare classes go on top.
        axes.scatter(
            x, y, 16, f"C{number % 10}", marker=marker, linewidths=0, zorder=1 + 1 / len(x)
        )


def _tsne(table: Array) -> Array:
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    reduced = PCA(min(COMPONENTS, *table.shape), random_state=0).fit_transform(table)
    start = "pca" if reduced.shape[1] > 1 else "random"
    perplexity = min(30, len(table) / 3)
    return TSNE(perplexity=perplexity, init=start, max_iter=500, random_state=0).fit_transform(
        reduced
    )
