"""`lcplug candidates`: the dippers of a field, by section 4 of Hedges et al. 2018."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import Any, Unpack

import numpy as np

import lcplug_core as lcplug
from lcplug_core import LightCurve, Model, Pipeline, Reading, Run, takes_reading
from lcplug_dippers.columns import BRIGHTNESS, is_mag
from lcplug_dippers.dips import PIPELINE, measure
from lcplug_dippers.splits import SPLITS, repeated_splits
from lcplug_running import add_inputs, chosen_model, pipeline_named, reading
from lcplug_tables import (
    TABLE_SUFFIXES,
    Catalogue,
    Table,
    add_parameters,
    add_table_output,
    check_output,
    deliver,
)
from lcplug_training import describe_scores, prepare_for_training

DIPPER = "dipper"
PUBLISHED = "hedges2018"
MEASURES = ("dips", "deepest_dip", "period_days")
COLUMNS: dict[str, Any] = {
    **dict.fromkeys((*lcplug.LEADING_COLUMNS, "label", "tier", "cut"), str),
    **dict.fromkeys(("dipper_probability", "mag", *MEASURES), float),
    **dict.fromkeys(("known_label", "note"), str),
} | {"mag": "mag", "period_days": "d"}


@dataclass(frozen=True)
class Cuts:
    """The paper's tiers and cuts. A candidate that passes all the cuts is called a dipper.

    Parameters
    ----------
    candidate_probability : float, default 0.4
        The least probability of a candidate.
    possible_probability : float, default 0.2
        The least probability of the tier below.
    faintest_mag : float, default 18
        Cut stars of this magnitude or fainter.
    least_depth : float, default 0.1
        Cut stars with no dip that takes this share of the light.
    least_dips : int, default 3
        Cut stars with fewer dips.
    """

    candidate_probability: float = 0.4
    possible_probability: float = 0.2
    faintest_mag: float = 18.0
    least_depth: float = 0.1
    least_dips: int = 3

    def __post_init__(self) -> None:
        if not 0 <= self.possible_probability <= self.candidate_probability <= 1:
            raise lcplug.UsageError("the tiers' probabilities must rise, from 0 to at most 1")
        if not 0 <= self.least_depth < 1:
            raise lcplug.UsageError("the least depth is a share of the light: 0.1 for 10%")

    def tier(self, probability: float) -> str:
        if probability >= self.candidate_probability:
            return "candidate"
        return "possible" if probability >= self.possible_probability else ""

    def failed(self, star: dict[str, Any]) -> str:
        faults = {
            "faint": star["mag"] >= self.faintest_mag,
            "shallow": np.nan_to_num(star["deepest_dip"]) < self.least_depth,
            "few_dips": star["dips"] < self.least_dips,
        }
        return " ".join(fault for fault, found in faults.items() if found)


@dataclass(frozen=True)
class Candidates:
    """`scores` are as `evaluate` gives them, over the held-out stars of every split."""

    stars: Table
    scores: dict[str, Any] | None


@takes_reading
def candidates(
    inputs: Any,
    labels: Any = None,
    pipeline: str = PUBLISHED,
    *,
    model: Model | str | PathLike[str] | None = None,
    splits: int = SPLITS,
    classes: Sequence[str] = (DIPPER,),
    cuts: Cuts | None = None,
    **options: Unpack[Reading],
) -> Candidates:
    """Find the dippers of a field, in tiers and with cuts.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    labels : path, table or dict, optional
        Stars of the field to train on, in place of a model.
    pipeline : str, default 'hedges2018'
        What to train on 80% of the labels.
    model : str, path or Model, optional
        A trained model; by default `dippers`.
    splits : int, default 200
        How many times to train. The answers are averaged.
    classes : list of str, default ('dipper',)
        The classes that count as dippers.
    cuts : Cuts, optional
        By default, the paper's.

    Returns
    -------
    Candidates
    """
    cuts, trained = cuts or Cuts(), None
    if labels is None:
        trained = lcplug.opened(model or "dippers")
        built, known = trained.pipeline, trained.classes
    elif model is None:
        built = pipeline_named(pipeline, **options)
        known = tuple(sorted(set(Catalogue(labels, ["label"]).texts("label")) - {""}))
    else:
        raise lcplug.UsageError("give labels to train on, or a model, but not both")
    for name in set(classes) - set(known):
        raise lcplug.UsageError(lcplug.unknown_name("class", name, known) + " (see --classes)")
    job = partial(_prepare, built, pipeline_named(PIPELINE, **options), trained)
    rows = list(lcplug.map_curves(inputs, job, **options))
    scores = None
    if trained is None:
        field = [row.pop("prepared") for row in rows]
        outcome = repeated_splits(built, field, labels, splits)
        scores = outcome.scores
        for row, label, by_class in zip(rows, outcome.labels, outcome.probabilities, strict=True):
            row |= {"known_label": label} | {f"p_{name}": p for name, p in by_class.items()}
    judged = (_judged(row, classes, cuts) for row in rows)
    return Candidates(Table(COLUMNS, judged), scores)


def _prepare(
    pipeline: Pipeline, dips: Pipeline, model: Model | None, curves: Sequence[Any]
) -> list[dict[str, Any]]:
    """Each curve's dips, with the model's probabilities or else its features for training."""
    if model is None:
        prepared = prepare_for_training(pipeline, curves)
        rows = [lcplug.status_row(curve) | {"prepared": curve} for curve in prepared]
    else:
        rows = model.rows([lcplug.prepare(pipeline, curve) for curve in curves])
        rows = [{k: row[k] for k in row if k in COLUMNS or k.startswith("p_")} for row in rows]
    for curve, row in zip(curves, rows, strict=True):
        if row["status"] == "ok":
            measured, found = measure(dips, curve)
            if found:
                row |= {name: found[name] for name in MEASURES} | {"mag": _brightness(curve)}
            else:
                row |= lcplug.status_row(measured) | {"label": ""}
    return rows


def _brightness(curve: LightCurve) -> float:
    """The catalogue's magnitude, else the file's."""
    row = curve.catalogue
    stated = (lcplug.as_number(row[name], name) for name in BRIGHTNESS if name in row)
    return next((mag for mag in stated if is_mag(mag)), curve.origin.mag)


def _judged(row: dict[str, Any], classes: Sequence[str], cuts: Cuts) -> dict[str, Any]:
    by_class = {name[2:]: p for name, p in row.items() if name.startswith("p_")}
    if row["status"] != "ok" or not by_class:
        return row
    probability = sum(by_class.pop(name, 0.0) for name in set(classes))
    tier, cut = cuts.tier(probability), cuts.failed(row)
    label = max(by_class, key=by_class.__getitem__, default="")
    if tier == "candidate":
        label = "fringe" if cut else DIPPER
    return row | {
        "label": label,
        "tier": tier,
        "cut": cut if tier else "",
        "dipper_probability": probability,
    }


def command(parser: ArgumentParser) -> Run:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("-m", "--model", help="a trained model (default: dippers)")
    source.add_argument("--labels", metavar="CSV", help="or train on these stars of the field")
    parser.add_argument("--pipeline", metavar="NAME", help=f"what to train (default: {PUBLISHED})")
    parser.add_argument("--splits", type=int, metavar="N", help=f"how often (default: {SPLITS})")
    add_parameters(parser, candidates, classes="CLASS")
    add_table_output(parser)
    group = parser.add_argument_group("tiers and cuts")
    chosen = add_parameters(group, Cuts, **dict.fromkeys(Cuts.__annotations__, "N"))
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        if arguments.labels is None and (arguments.pipeline, arguments.splits) != (None, None):
            raise lcplug.UsageError("--pipeline and --splits are for training, and need --labels")
        check_output(arguments, TABLE_SUFFIXES)
        pipeline = arguments.pipeline or PUBLISHED
        found = candidates(
            arguments.paths,
            arguments.labels,
            pipeline,
            model=chosen_model(arguments),
            splits=SPLITS if arguments.splits is None else arguments.splits,
            classes=arguments.classes,
            cuts=Cuts(**chosen(arguments)),
            **reading(arguments, [PIPELINE, *([pipeline] if arguments.labels else [])]),
        )
        if found.scores is not None:
            print(describe_scores(found.scores), file=sys.stderr)
        return deliver(found.stars, arguments.output)

    return run
