"""The figures of the `ground` model's card. No star is scored by a model that trained on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from ground_stars import ALGOLS, FIELDS
from ground_training import shuffled, weighted
from star_folds import Folds, answers
from training_sets import Member, Star
from trust_figures import calibration_error, report_accuracy, report_novelty, report_recalls

import lcplug
from lcplug_core import Pipeline
from lcplug_core.trust.families import FAMILY_OF
from lcplug_training.evaluation import FOLDS

QUIET = ["non_variable", "irregular"]
APERIODIC = ["agn", "yso", "cv", "supernova", "microlensing", "be_star"]
ORDERED_IN_TIME = ["agn", "supernova", "microlensing"]
# The kinds of star that Gaia's labels tell apart.
KIND_OF = {
    **dict.fromkeys(("eb", "eb_contact", "eb_detached"), "binary"),
    **dict.fromkeys(("rr_lyrae", "rrab", "rrc", "rrd"), "RR Lyrae"),
    **dict.fromkeys(("cepheid", "type2_cepheid", "anomalous_cepheid"), "Cepheid"),
    "lpv": "long-period",
    "delta_scuti": "delta Scuti",
}
SETS_OF_SURVEY = {
    "Gaia": ("gaia_dr3",),
    "Catalina": ("catalina", "catalina_north", "catalina_field", "catalina_transients"),
    "OGLE-II": ("ogle2_be_agn",),
    "ASAS": ("asas_macc",),
}


def measure(pipeline: Pipeline, stars: Sequence[Star], members: Sequence[Member]) -> None:
    report_sets(Folds.of(pipeline, members, stars, weighted), stars)
    for survey in SETS_OF_SURVEY:
        without_survey(pipeline, stars, members, survey)
    catalina_alone(stars, members)
    report_novelty(pipeline, weighted(members))


def report_sets(folds: Folds, stars: Sequence[Star]) -> pd.DataFrame:
    table = folds.classify(stars)
    for name in FIELDS:
        _field(name, table[table["true_set"] == name])
    known = table[table["true_label"] != ""]
    for name, part in (
        ("all", known),
        ("classes with no period", known[known["true_label"].isin(APERIODIC)]),
        ("catalina", known[known["true_set"] == "catalina"]),
    ):
        report_recalls(name, part["true_label"], part["label"])
    print(f"family right: {(known['family'] == known['true_label'].map(FAMILY_OF)).mean():.3f}")
    answered = known[known["status"] == "ok"]
    sure = answered["probability"].to_numpy()
    right = (answered["label"] == answered["true_label"]).to_numpy()
    print(
        f"calibration error {calibration_error(sure, right):.3f}; "
        f"{np.mean(sure > 0.9):.3f} are above 0.9, of which {right[sure > 0.9].mean():.3f} right"
    )
    random = np.random.default_rng(10)
    ordered = [star for star in stars if star.row["label"] in ORDERED_IN_TIME]
    mixed = folds.classify(ordered, lambda curve: shuffled(curve, random))
    kept = (mixed["label"] == mixed["true_label"]).groupby(mixed["true_label"]).mean()
    print(f"shuffled stars that keep their label: {kept.round(3).to_dict()}")
    _periods(table, stars)
    return table


def _field(name: str, table: pd.DataFrame) -> None:
    constant = table[table["true_label"] == "non_variable"]
    print(
        f"{name}: {np.mean(~table['label'].isin(['', *QUIET])):.3f} of {len(table)} get a class; "
        f"{np.mean(constant['label'] == 'non_variable'):.3f} of {len(constant)} presumed constants "
        f"are non_variable\n    {dict(Counter(table['label']).most_common())}"
    )


def _periods(table: pd.DataFrame, stars: Sequence[Star]) -> None:
    """Right within 1%, or 10% for rotation, where the catalogue's is under a third of the span."""
    span = table["id"].map({star.curve.id: star.curve.span_days for star in stars})
    table = table.assign(known=pd.to_numeric(table["true_period_days"]))
    table = table[table["known"] < span / 3]
    ratio = table["period_days"] / table["known"]
    tolerance = np.where(table["true_label"] == "rotational", 0.1, 0.01)
    right, twice, half = ((ratio / times - 1).abs() < tolerance for times in (1, 2, 0.5))
    doubted = table["note"].str.contains("period|alias|cycle|eclipse")
    table = table.assign(right=right, near=right | twice | half, plain=ratio.notna() & ~doubted)
    sets = table["true_set"].replace(dict.fromkeys(ALGOLS, "algols"))
    for name, own in [*table.groupby(sets), ("all", table)]:
        print(
            f"periods of {name}: {own['right'].mean():.3f} of {len(own)}; of the "
            f"{own['plain'].sum()} with no note, {own[own['plain']]['near'].mean():.3f} are right "
            f"or out by two\n    {own.groupby('true_label')['right'].mean().round(2).to_dict()}"
        )


def without_survey(
    pipeline: Pipeline, stars: Sequence[Star], members: Sequence[Member], survey: str
) -> None:
    """Its stars leave with their copies, and with all that borrowed their sampling."""
    held = [star for star in stars if star.row["set"] in SETS_OF_SURVEY[survey]]
    names = {star.row["star"] for star in held}
    rest = [m for m in members if names.isdisjoint((m.example.star, m.host))]
    table = answers(held, lcplug.fit(pipeline, weighted(rest), final=False))
    truth = table["true_label"].mask(table["true_label"] == "", table["true_catalogued"])
    for name, truths, given in (
        ("by kind", truth.map(KIND_OF), table["label"].replace(KIND_OF)),
        ("with no period", truth.where(truth.isin(APERIODIC)), table["label"]),
    ):
        if (scored := truths.notna()).any():
            report_recalls(f"{survey} left out, {name}", truths[scored], given[scored])


def catalina_alone(stars: Sequence[Star], members: Sequence[Member]) -> None:
    """As `lcplug evaluate --pipeline ground` does, on the catalogue's own eleven classes."""
    catalogued = {star.row["id"]: star.row["catalogued"] for star in stars}
    real = [m.example for m in members if m.mission == "catalina" and m.origin == "real"]
    examples = [replace(example, label=catalogued[example.curve.id]) for example in real]
    found = lcplug.cross_validate(lcplug.pipeline_named("ground"), examples, FOLDS, 0)
    report_accuracy("catalina alone", examples, found)
