"""The figures of a model card that say how far to trust its answers. All are of real stars."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import lcplug
from lcplug_core import Array, Batch, Example, Pipeline
from lcplug_core.numerics.novelty import novelty
from lcplug_training.evaluation import Answer, likeliest
from lcplug_training.example import assign_folds
from lcplug_training.trust import fit_novelty

BINS = 10
NOVELTY_FOLDS = 3


def report_accuracy(
    name: str, examples: Sequence[Example], answers: Sequence[Answer], recall: bool = False
) -> None:
    scores = lcplug.score(examples, answers)
    low, high = scores["balanced_accuracy_interval"]
    print(
        f"{name}: balanced accuracy {scores['balanced_accuracy']:.3f} ({low:.3f} to {high:.3f}), "
        f"accuracy {scores['accuracy']:.3f}, {len(set(examples))} curves",
        flush=True,
    )
    for label, share in scores["recall"].items() if recall else ():
        mistakes = {
            other: n for other, n in scores["confusion"][label].items() if n and other != label
        }
        print(f"    {label} {share:.2f} {mistakes}")


def report_recalls(name: str, truth: pd.Series, given: pd.Series) -> None:
    recalls = (truth == given).groupby(truth).mean()
    draws = [np.random.default_rng(n).integers(len(truth), size=len(truth)) for n in range(400)]
    again = [(truth == given).iloc[d].groupby(truth.iloc[d].to_numpy()).mean() for d in draws]
    low, high = np.quantile([one.mean() for one in again], [0.025, 0.975])
    print(f"{name}: balanced accuracy {recalls.mean():.3f} ({low:.2f} to {high:.2f})")
    for label, recall in recalls.items():
        wrong = Counter(given[(truth == label) & (given != label)]).most_common(4)
        print(f"    {label} {recall:.2f} of {(truth == label).sum()} {dict(wrong)}")


def calibration_error(sure: Array, right: Array) -> float:
    gaps = np.bincount(np.minimum(sure * BINS, BINS - 1).astype(int), sure - right)
    return float(np.abs(gaps).sum() / len(sure))


def report_calibration(examples: Sequence[Example], answers: Sequence[Answer]) -> None:
    """Give it the answers of `fitted_folds(..., final=True)`, calibrated inside each fold."""
    pairs = [(example, answer) for example, answer in zip(examples, answers, strict=True) if answer]
    sure = np.array([max(answer.values()) for _, answer in pairs])
    right = np.array([likeliest(answer) == e.label for e, answer in pairs])
    print(f"expected calibration error, in {BINS} bins: {calibration_error(sure, right):.3f}")
    for low, high in ((0, 0.6), (0.6, 0.9), (0.9, np.inf)):
        if (inside := (low <= sure) & (sure < high)).any():
            print(
                f"    from {low}: {inside.mean():.0%} of curves, {right[inside].mean():.2f} right"
            )


def report_field(
    examples: Sequence[Example],
    answers: Sequence[Answer],
    class_mix: Mapping[str, float],
    field: Mapping[str, float],
) -> None:
    """Each class's precision and recall, with the stars reweighted to a field's mix.

    `class_mix` is the model's `training["class_mix"]`, which `--priors` replaces with `field`.
    """
    truth = np.array([example.label for example in examples])
    counts = dict(zip(*np.unique(truth, return_counts=True), strict=True))
    weights = np.array([field[label] / counts[label] for label in truth])
    print("default class mix:", {label: round(share, 3) for label, share in class_mix.items()})
    odds = {label: field.get(label, 0) / share for label, share in class_mix.items()}
    for name, factor in (("by default", dict.fromkeys(odds, 1)), ("with priors", odds)):
        given = np.array([max(a, key=lambda c: a[c] * factor[c], default="") for a in answers])
        print(f"in the field, {name}: accuracy {np.average(given == truth, weights=weights):.3f}")
        for label in counts:
            found = weights[(given == label) & (truth == label)].sum()
            precision = found / max(weights[given == label].sum(), 1e-12)
            print(f"    {label}: precision {precision:.2f}, recall {found / field[label]:.2f}")


def report_novelty(pipeline: Pipeline, examples: Sequence[Example]) -> None:
    """Leave out each class in turn, and rank its stars against held-out stars of the others.

    The pipeline's classifier must use all of its features. Give the examples their weights.
    """
    usable = [example for example in examples if not example.curve.problem]
    firsts = [replace(example.curve, segments=example.curve.usable[:1]) for example in usable]
    features = Batch.of(pipeline, firsts).features()
    labels, targets = np.unique([example.label for example in usable], return_inverse=True)
    stars = np.unique([example.star for example in usable], return_inverse=True)[1]
    weights = np.array([example.weight for example in usable])
    scored = np.array([not example.train_only for example in usable])
    fold_of, areas = assign_folds(usable, NOVELTY_FOLDS, 0), {}
    for target in np.unique(targets[scored]):
        scores = np.empty(len(usable))
        for fold in range(NOVELTY_FOLDS):
            known, held = (fold_of != fold) & (targets != target), scored & (fold_of == fold)
            state = fit_novelty(features[known], targets[known], weights[known], stars[known])
            scores[held] = novelty(state, features[held])
        areas[str(labels[target])] = roc_auc_score(targets[scored] == target, scores[scored])
    each = ", ".join(f"{label} {area:.2f}" for label, area in areas.items())
    print(f"novelty of a class left out: mean AUC {np.mean([*areas.values()]):.3f} ({each})")
