"""The figures of the `space` model's card. Every accuracy is of real stars, out of fold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from space_training import weighted
from training_sets import Member, read_rows, real_curves
from trust_figures import report_calibration, report_field, report_novelty

import lcplug
from lcplug_core import Example, LightCurve, Model, Pipeline, fitted_folds
from lcplug_core.numerics.fold import fold
from lcplug_simulate.observing import simulate
from lcplug_training.evaluation import FOLDS, Answer

SIMULATED_PULSATORS = 200
# An assumed mix, like that of a blind sample of a mission's targets.
FIELD = {
    "non_variable": 0.55,
    "rotational": 0.3,
    "solar_like": 0.1,
    "delta_scuti": 0.015,
    "gamma_dor": 0.015,
    "eb_detached": 0.01,
    "eb_contact": 0.006,
    "rr_lyrae": 0.002,
    "dipper": 0.001,
    "burster": 0.001,
}


def measure(data: Path, pipeline: Pipeline, members: Sequence[Member], repeats: int) -> None:
    rows = {row["id"]: row for row in read_rows(data / "space" / "labels.csv")}
    curves, examples = real_curves(data, "space"), weighted(members)
    real = [example for example in examples if not example.train_only]
    scored, answers, periods = [], [], []
    for seed in range(repeats):
        for model, held in fitted_folds(pipeline, examples, FOLDS, seed, final=not seed):
            table = lcplug.classify([curves[example.curve.id] for example in held], model)
            scored += held
            answers += lcplug.answers_of(model, held)
            periods += table["period_days"].tolist()
        report_accuracy(f"deal {seed}", scored[-len(real) :], answers[-len(real) :])
    _accuracy(rows, scored, answers)
    report_calibration(scored[: len(real)], answers[: len(real)])
    report_field(scored[: len(real)], answers[: len(real)], model.training["class_mix"], FIELD)
    report_novelty(pipeline, examples)
    _periods(rows, curves, scored, np.array(periods))

    alone = [replace(example, weight=None) for example in real]
    plain = [
        a for seed in range(repeats) for a in lcplug.cross_validate(pipeline, alone, FOLDS, seed)
    ]
    report_accuracy("real curves alone in training", alone * repeats, plain)
    simulated = weighted([m for m in members if m.origin == "simulated" and not m.mission])
    report_accuracy(
        "simulated stars alone in training",
        real,
        lcplug.answers_of(lcplug.fit(pipeline, simulated, final=False), real),
    )
    tess = [example for example in real if rows[example.curve.id]["mission"] == "TESS"]
    seen_by_tess = {member.example.star for member in members if member.mission == "TESS"}
    others = weighted([member for member in members if member.example.star not in seen_by_tess])
    report_accuracy(
        "no star of TESS in training",
        tess,
        lcplug.answers_of(lcplug.fit(pipeline, others, final=False), tess),
        recall=True,
    )

    bundled = lcplug.load_model("space")
    _simulated_periods(bundled)
    _unused_stars(data, bundled, curves)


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


def _accuracy(
    rows: dict[str, dict[str, str]], scored: list[Example], answers: list[Answer]
) -> None:
    subsets = {"all": lambda row: True}
    subsets["without the model-labelled"] = lambda row: "model-labelled" not in row["label_source"]
    subsets |= {name: lambda row, m=name: row["mission"] == m for name in ("Kepler", "K2", "TESS")}
    for name, chosen in subsets.items():
        picks = [n for n, example in enumerate(scored) if chosen(rows[example.curve.id])]
        report_accuracy(name, [scored[n] for n in picks], [answers[n] for n in picks], recall=True)


def _periods(
    rows: dict[str, dict[str, str]],
    curves: dict[str, LightCurve],
    scored: list[Example],
    found: np.ndarray,
) -> None:
    ids = [example.curve.id for example in scored]
    labels = np.array([example.label for example in scored])
    known = np.array([float(rows[name]["period_days"] or "nan") for name in ids])
    counted = known < np.array([curves[name].span_days / 3 for name in ids])
    right = np.abs(found / known - 1) < np.where(labels == "rotational", 0.1, 0.01)
    print(f"periods right: {right[counted].mean():.3f} of {len(set(np.array(ids)[counted]))}")
    for label in np.unique(labels[counted]):
        print(f"    {label} {right[counted & (labels == label)].mean():.3f}")
    print(f"quiet stars with no period: {np.isnan(found[labels == 'non_variable']).mean():.3f}")
    folds = [_is_one_cycle(curves[ids[n]], found[n]) for n in np.flatnonzero(labels == "rr_lyrae")]
    print(f"RR Lyrae that fold into one cycle: {np.mean(folds):.3f}")


def _is_one_cycle(curve: LightCurve, period: float) -> bool:
    """The fold rises through its middle once, holds most of the variance, and is no shorter
    than the star's cycle: a fold at twice the period adds little.
    """
    if np.isnan(period):
        return False
    explained = []
    for bins, length in ((32, 2 * period), (16, period)):
        sums, counts = fold(curve.time, curve.relative_flux, length, bins)
        profile = sums / np.maximum(counts, 1)
        explained.append(np.repeat(profile, counts.astype(int)).var() / curve.relative_flux.var())
    bright = profile > (profile.min() + profile.max()) / 2
    return bool(
        np.sum(bright & ~np.roll(bright, 1)) == 1 and explained[1] > max(0.5, explained[0] - 0.05)
    )


def _simulated_periods(model: Model) -> None:
    missions = ("kepler", "k2", "tess", "tess_ffi")
    for label in ("rr_lyrae", "cepheid", "delta_scuti", "gamma_dor"):
        curves = [simulate(label, missions[n % 4], (3, n)) for n in range(SIMULATED_PULSATORS)]
        curves = [curve for curve in curves if curve.meta["period_days"] < curve.span_days / 3]
        table = lcplug.classify(curves, model)
        truth = np.array([curve.meta["period_days"] for curve in curves])
        right = np.abs(table["period_days"] / truth - 1) < 0.01
        mirrors = [
            float(note.partition("alias of ")[2].split(" ")[0] or "nan") for note in table["note"]
        ]
        noted = np.abs(mirrors / truth - 1) < 0.01
        print(
            f"simulated {label}: {right.mean():.3f} of {len(curves)}; "
            f"with the noted alias {np.mean(right | noted):.3f}"
        )


def _unused_stars(data: Path, model: Model, space: dict[str, LightCurve]) -> None:
    """What the bundled model calls real stars that it was not trained on."""
    young = [c for c in lcplug.read(data / "young" / "photometry.parquet") if c.id not in space]
    labels = {row["id"]: row["label"] for row in read_rows(data / "young" / "labels.csv")}
    others = read_rows(data / "space" / "other_labels.csv")
    hybrids = {row["id"]: "hybrid" for row in others if row["label"] == "hybrid"}
    labels |= hybrids
    table = lcplug.classify(young + [space[name] for name in hybrids], model)
    for label in sorted(set(labels.values())):
        print(
            f"{label}: {dict(Counter(row['label'] for row in table if labels[row['id']] == label))}"
        )
