"""The figures of the `moe` model's card. Every accuracy is of real stars, out of fold."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from moe_training import TESTED, weighted
from sklearn.metrics import roc_auc_score
from training_sets import Member, read_rows
from trust_figures import report_accuracy, report_calibration

import lcplug
from lcplug_core import Batch, Example, Model, Pipeline
from lcplug_core.numerics.novelty import novelty
from lcplug_core.recipes.assembly import adjust
from lcplug_training.evaluation import FOLDS, Answer, resampled_accuracies
from lcplug_training.trust import fit_novelty

MIXTURES = ("moe", "moe_five")
NETWORKS = ("transfer", "bilstm", "conv_transformer", "resnet1d")
Folds = Iterable[tuple[Model, list[Example]]]


def measure(data: Path, members: Sequence[Member], repeats: int) -> None:
    sources = {row["id"]: row["label_source"] for row in read_rows(data / "space" / "labels.csv")}
    by_model = {name for name, source in sources.items() if "model-labelled" in source}
    for name in MIXTURES:
        whole_recipe(name, members, repeats, by_model)
        without_tess(name, members)
    for name in (*MIXTURES, *NETWORKS):
        real_alone(name, members)
    novelty_of_classes(members)


def whole_recipe(name: str, members: Sequence[Member], repeats: int, by_model: set[str]) -> None:
    pipeline, examples = lcplug.Registry().pipeline(name), weighted(members)
    folds = (
        fold
        for seed in range(repeats)
        for fold in lcplug.fitted_folds(pipeline, examples, FOLDS, seed, final=True)
    )
    scored, answers = _compare(f"{name}, the whole training set", folds)
    report_accuracy("all classes", scored, answers["top-3"], recall=True)
    report_calibration(scored, answers["top-3"])
    rows = [n for n, e in enumerate(scored) if e.label in TESTED and e.curve.id not in by_model]
    report_accuracy(
        "not model-labelled", [scored[n] for n in rows], [answers["top-3"][n] for n in rows]
    )


def without_tess(name: str, members: Sequence[Member]) -> None:
    seen = {member.example.star for member in members if member.mission == "TESS"}
    others = weighted([member for member in members if member.example.star not in seen])
    tess = [m.example for m in members if m.mission == "TESS" and not m.example.train_only]
    model = lcplug.fit(lcplug.Registry().pipeline(name), others, final=False)
    _compare(f"{name}, trained on no star of TESS and tested on TESS", [(model, tess)])


def real_alone(name: str, members: Sequence[Member]) -> None:
    real = [m.example for m in members if not m.example.train_only and m.example.label in TESTED]
    folds = lcplug.fitted_folds(lcplug.Registry().pipeline(name), real, FOLDS, 0)
    _compare(f"{name}, the real curves of the four classes alone", folds)


def novelty_of_classes(members: Sequence[Member]) -> None:
    """Rank the real stars of each class, left out of the reference, against the other real ones.

    The reference is of simulated stars alone, so it holds none of those that are ranked.
    """
    pipeline = lcplug.Registry().pipeline("moe")

    def placed(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
        firsts = [replace(e.curve, segments=e.curve.segments[:1]) for e in examples]
        places = pipeline.classifier.coordinates({}, Batch.of(pipeline, firsts))
        return places, np.array([example.label for example in examples])

    known, labels = placed([m.example for m in members if not m.mission])
    real = [m.example for m in members if not m.example.train_only and not m.example.curve.problem]
    places, truth = placed(real)
    areas = {}
    for label in np.unique(truth).tolist():
        rows = np.flatnonzero(labels != label)
        targets = np.unique(labels[rows], return_inverse=True)[1]
        state = fit_novelty(known[rows], targets, np.ones(len(rows)), rows)
        areas[label] = round(roc_auc_score(truth == label, novelty(state, places)), 2)
    print(f"novelty of a class left out: mean AUC {np.mean([*areas.values()]):.2f} {areas}")


def _variants(pipeline: Pipeline) -> dict[str, Pipeline]:
    experts = [step.name for step in pipeline.steps["experts"]]
    settings = {f"top-{k}": {"top_k": k} for k in range(1, len(experts) + 1)}
    settings |= {f"{name} alone": {"only_experts": name} for name in experts}
    return {name: adjust(pipeline, given) for name, given in settings.items()} or {"all": pipeline}


def _compare(title: str, folds: Folds) -> tuple[list[Example], dict[str, list[Answer]]]:
    """Score each k and each expert on the four classes, and on the same stars beside top-3."""
    scored, answers, use = [], defaultdict(list), defaultdict(list)
    for model, held in folds:
        scored += held
        for name, pipeline in _variants(model.pipeline).items():
            answers[name] += lcplug.answers_of(replace(model, pipeline=pipeline), held)
        if hasattr(classifier := model.pipeline.classifier, "columns"):
            batch = Batch.of(model.pipeline, [example.curve for example in held])
            for name, weights in classifier.columns(model.state, batch).items():
                use[name] += weights.tolist()
    print(f"\n{title}")
    for name, weights in use.items():
        print(f"{name}: mean {np.mean(weights):.2f}, chosen for {np.mean(np.sign(weights)):.0%}")
    rows = [row for row, example in enumerate(scored) if example.label in TESTED]
    tested = [scored[row] for row in rows]
    given = {name: [found[row] for row in rows] for name, found in answers.items()}
    for name in given:
        report_accuracy(name, tested, given[name], recall=name in ("top-3", "all"))
        if name not in ("top-3", "all"):
            print(f"    top-3 less this: {_paired(tested, given['top-3'], given[name])}")
    return scored, answers


def _paired(examples: Sequence[Example], ours: Sequence[Answer], theirs: Sequence[Answer]) -> str:
    """The difference in balanced accuracy, with a 95% interval from resampling stars."""
    plain = np.subtract(
        *(lcplug.score(examples, side)["balanced_accuracy"] for side in (ours, theirs))
    )
    gains = resampled_accuracies(examples, ours) - resampled_accuracies(examples, theirs)
    low, high = np.percentile(gains, [2.5, 97.5])
    return f"{plain:+.3f} ({low:+.3f} to {high:+.3f})"
