"""The figures of the `moe` model's card. Every accuracy is of real stars, out of fold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from space_figures import AS_ONE
from star_folds import Folds
from training_sets import Member, Star
from trust_figures import calibration_error, report_accuracy, report_recalls

import lcplug
from lcplug_core import Example, Prepared
from lcplug_core.recipes.assembly import adjust
from lcplug_training.evaluation import FOLDS, likeliest, resampled_accuracies

SETS = ("space", "space_more", "tess_raw")
FEWEST_CURVES = 5
# The paper's classes that real stars can test.
PAPERS = {"eb_detached": "eb", "eb_contact": "eb"} | {
    c: c for c in ("delta_scuti", "gamma_dor", "rr_lyrae")
}
NETWORKS = ("moe_five", "transfer", "bilstm", "conv_transformer", "resnet1d")


def beside_space(ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
    """Takes what `Folds.classify` gave for each model."""
    ours = ours[(ours["true_label"] != "") & ours["true_set"].isin(SETS)]
    given = ours["id"].map(theirs.set_index("id")["label"])
    for name, own in [*ours.groupby("true_set"), ("all", ours)]:
        print(f"{name}: moe, space, difference: {_paired(own, own['label'], given[own.index])}")
    truth, label = (_merged(ours, ours[column]) for column in ("true_label", "label"))
    report_recalls("all", truth, label)
    clean = ours[(ours["true_set"] != "tess_raw") & (ours["status"] == "ok")]
    right = (clean["label"] == clean["true_label"]).to_numpy()
    print(f"calibration error {calibration_error(clean['probability'].to_numpy(), right):.3f}")
    weights = ours.filter(regex="^w_")
    print(pd.DataFrame({"weight": weights.mean(), "used for": (weights > 0).mean()}).round(2))


def each_expert(folds: Folds, members: Sequence[Member], table: pd.DataFrame) -> None:
    """Each routing, less the default."""
    experts = [step.name for step in folds.models[0].pipeline.steps["experts"]]
    ways = {f"top-{k}": {"top_k": k} for k in (3, 1, len(experts))}
    ways |= {f"{name} alone": {"only_experts": name} for name in experts}
    ways |= {f"without {n}": {"only_experts": [e for e in experts if e != n]} for n in experts}
    ways["without images"] = {"only_experts": ["physics", "fold", "events"]}
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    for fold, model in enumerate(folds.models):
        real = (member.example for member in members if not member.example.train_only)
        held = [example for example in real if folds.fold_of[example.star] == fold]
        # Training saw it masked. Done here, it is kept for every routing.
        lcplug.Batch.of(model.pipeline, [e.curve for e in held]).embeddings("temporal")
        for name, way in ways.items():
            routed = replace(model, pipeline=adjust(model.pipeline, way))
            answers = map(likeliest, lcplug.answers_of(routed, held))
            labels[name] |= zip((e.curve.id for e in held), answers, strict=True)
    table = table[table["id"].isin(labels["top-3"])]
    for name, given in labels.items():
        print(f"{name}: {_paired(table, table['id'].map(given), table['id'].map(labels['top-3']))}")


def papers_classes(stars: Sequence[Star]) -> None:
    """The other networks, trained on nothing but the real curves of the paper's classes."""
    chosen = [s for s in stars if s.row["set"] == "space" and s.row["label"] in PAPERS]
    rows = [
        {"id": s.row["id"], "star": s.row["star"], "label": PAPERS[s.row["label"]]} for s in chosen
    ]
    for name in NETWORKS:
        pipeline = lcplug.pipeline_named(name)
        examples = lcplug.examples([star.curve for star in chosen], rows, pipeline)
        report_accuracy(name, examples, lcplug.cross_validate(pipeline, examples, FOLDS, 0))


def _merged(table: pd.DataFrame, labels: pd.Series) -> pd.Series:
    """The raw set's binaries are not told apart, nor its two kinds of quiet star."""
    return labels.mask(table["true_set"] == "tess_raw", labels.replace(AS_ONE))


def _paired(table: pd.DataFrame, ours: pd.Series, theirs: pd.Series) -> str:
    """Two balanced accuracies, and their difference with a 95% interval from resampling stars."""
    truth = _merged(table, table["true_label"])
    kept = truth.map(truth.value_counts()) >= FEWEST_CURVES
    pairs = zip(truth[kept], table["true_star"][kept], strict=True)
    examples = [Example(Prepared(star, ""), label, star, None, False) for label, star in pairs]
    sides = [[{label: 1.0} for label in _merged(table, own)[kept]] for own in (ours, theirs)]
    one, other = (lcplug.score(examples, side)["balanced_accuracy"] for side in sides)
    gains = np.subtract(*(resampled_accuracies(examples, side) for side in sides))
    low, high = np.percentile(gains, [2.5, 97.5])
    return f"{one:.3f}, {other:.3f}, {one - other:+.3f} ({low:+.3f} to {high:+.3f}) of {kept.sum()}"
