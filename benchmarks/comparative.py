"""Measures the figures of docs/barbara2022.md, but for its speeds, which `run.py` gives.

    python benchmarks/comparative.py rank DATA       how many features are no near-copies
    python benchmarks/comparative.py accuracy DATA   the three pipelines, on seven classes
    python benchmarks/comparative.py space DATA      whether cheap features help the space model
    python benchmarks/comparative.py costs DATA      rewrite the stored costs, on an idle machine

DATA is as for the `space` model, with Kepler quarters under `fits/kepler`.
"""

import argparse
import csv
import json
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import rankdata
from selection import batch_of
from threadpoolctl import threadpool_limits
from timing import least, one_by_one

import lcplug
from lcplug_comparative.costs import COSTS_FILE
from lcplug_comparative.library import TASKS, Library
from lcplug_comparative.scaling import fit_scaling, scaled

ROUNDS = 5
DEALS = 10
SPACE_DEALS = 5
# Generous, since `space` takes 1.5 ms in all: but part of it is a grid that `space` has already.
CHEAP_MS = 0.1
NOT_IN_THE_PAPER = ("burster", "dipper", "solar_like")


def quarters(data: Path) -> list[lcplug.LightCurve]:
    return [curve for curve in lcplug.read(data / "fits" / "kepler") if 85 < curve.span_days < 100]


def ms_each(measure: Callable[[lcplug.LightCurve], object], curves: list) -> float:
    return 1e3 * least({"only": one_by_one(measure, curves)}, ROUNDS)["only"]


def costs(data: Path) -> None:
    registry, curves = lcplug.Registry(), quarters(data)[::3]
    ready = batch_of(registry.pipeline("barbara2022"), curves).curves
    found = {
        "library": {
            task.name: ms_each(partial(Library().extract_only, names=task.names), ready)
            for task in TASKS
        },
        "extractors": {},
    }
    for pipeline in map(registry.pipeline, registry.pipeline_names):
        for step in pipeline.steps["features"]:
            if step.name not in {"library", *found["extractors"]}:
                cost = ms_each(step.component.extract, batch_of(pipeline, curves).curves)
                found["extractors"][step.name] = cost
    # Timings are no better than one figure, and among equal costs accuracy decides.
    rounded = {kind: {k: float(f"{ms:.1g}") for k, ms in found[kind].items()} for kind in found}
    COSTS_FILE.write_text(json.dumps(rounded, indent=0) + "\n")


def labelled(data: Path, pipeline: lcplug.Pipeline, left_out: tuple[str, ...]) -> list:
    with (data / "space" / "labels.csv").open(newline="", encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["label"] not in left_out]
    return lcplug.examples(data / "space" / "photometry.parquet", rows, pipeline, jobs=1)


def rank(data: Path) -> None:
    pipeline = lcplug.Registry().pipeline("barbara2022_select")
    batch = lcplug.Batch.of(pipeline, [example.curve for example in labelled(data, pipeline, ())])
    table = scaled(fit_scaling(batch), batch)
    print(f"{len(table)} segments; {table.shape[1]:,} features are finite and vary")
    likeness = np.abs(np.corrcoef(rankdata(table, axis=0).T))
    for limit in (0.99, 0.95, 0.9):
        kept = np.zeros(len(likeness), bool)
        for feature, row in enumerate(likeness):
            kept[feature] = not (row[kept] >= limit).any()
        print(f"no two with a rank correlation of {limit} or more: {kept.sum():,}")
    values = np.linalg.svd((table - table.mean(axis=0)) / table.std(axis=0), compute_uv=False)
    for name, parts in (("singular values", values), ("variances", values**2)):
        shares = parts / parts.sum()
        print(f"effective rank, from the entropy of the {name}: {np.prod(shares**-shares):.0f}")
    needed = np.searchsorted(np.cumsum(values**2) / np.sum(values**2), [0.9, 0.99]) + 1
    print(f"components for 90% and 99% of the variance: {needed}")


def deal_scores(pipeline: lcplug.Pipeline, stars: list) -> str:
    deals = [lcplug.cross_validate(pipeline, stars, 5, seed) for seed in range(DEALS)]
    each = [lcplug.score(stars, answers)["balanced_accuracy"] for answers in deals]
    scores = lcplug.score(stars * DEALS, [answer for answers in deals for answer in answers])
    low, high = scores["balanced_accuracy_interval"]
    recall = {label: round(share, 2) for label, share in scores["recall"].items()}
    return f"{np.mean(each):.3f} ({low:.3f} to {high:.3f}); deals {np.round(each, 3)}\n  {recall}"


def accuracy(data: Path) -> None:
    # Each variant's features are among these, so they are computed once.
    stars = labelled(data, lcplug.Registry().pipeline("barbara2022_select"), NOT_IN_THE_PAPER)
    selector = "pipelines.barbara2022_select.classifier.selected_gaussian"
    for name, *settings in (
        ["barbara2022"],
        ["barbara2022_select"],
        ["barbara2022_select", f"{selector}.credit_log_odds=0"],
        ["barbara2022_select", f"{selector}.credit_log_odds=0", f"{selector}.pooling_stars=0"],
        ["barbara2022_svm"],
    ):
        pipeline = lcplug.Registry(settings=settings).pipeline(name)
        chosen = len(lcplug.fit(pipeline, stars, final=False).state["features"])
        print(name, *settings, f"({chosen} features): {deal_scores(pipeline, stars)}", flush=True)


def space(data: Path) -> None:
    """Pair the `space` recipe with itself plus library features, on a reduced training set."""
    sys.path.append(str(Path(__file__).parents[1] / "plugins" / "models" / "scripts"))
    import space_training
    from training_sets import gather

    space_training.SIMULATED_PER_CLASS, space_training.COPIES_PER_CLASS = 250, 150
    registry = lcplug.Registry()
    base, selecting = registry.pipeline("space"), registry.pipeline("barbara2022_select")
    steps = base.steps | {"features": [*base.steps["features"], selecting.steps["features"][-1]]}
    cheap = [name for name, cost in Library.costs_ms.items() if cost <= CHEAP_MS]
    members = gather(space_training.drafts(data), lcplug.Pipeline("both", steps))
    stars = space_training.weighted(members)
    print(f"{len(stars):,} curves; {len(cheap):,} cheap features")

    def answers(train: list, test: list, added: list[str]) -> list:
        pipeline = lcplug.Pipeline("added", steps, base.feature_names + added)
        return lcplug.answers_of(lcplug.fit(pipeline, train, final=False), test)

    choosing = steps | {"classifier": selecting.steps["classifier"]}
    chooser = lcplug.Pipeline("choosing", choosing, base.feature_names + cheap)
    gains, picks = [], Counter()
    for seed in range(SPACE_DEALS):
        scored, without, added = [], [], []
        for model, test in lcplug.fitted_folds(chooser, stars, 5, seed):
            held_out = {example.star for example in test}
            train = [example for example in stars if example.star not in held_out]
            chosen = [name for name in model.state["features"].tolist() if name in cheap]
            picks.update(chosen)
            scored += test
            without += answers(train, test, [])
            added += answers(train, test, chosen)
        pair = [lcplug.score(scored, found)["balanced_accuracy"] for found in (without, added)]
        gains.append(pair[1] - pair[0])
        print(f"deal {seed}: {pair[0]:.4f} without, {pair[1]:.4f} with", flush=True)
    error = np.std(gains, ddof=1) / np.sqrt(len(gains))
    print(f"gain {np.mean(gains):+.4f} +- {error:.4f}; chosen in how many folds: {dict(picks)}")


def main() -> None:
    figures = {figure.__name__: figure for figure in (rank, accuracy, space, costs)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("figure", choices=figures)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        figures[arguments.figure](arguments.data)


if __name__ == "__main__":
    main()
