"""The features of Barbara et al., and a step of their selection beside scikit-learn's."""

from functools import partial

import inputs
import numpy as np
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import PredefinedSplit
from timing import Setup, cpu, duration, figure, least, one_by_one, table

import lcplug
from lcplug_comparative.search import Search, deal_folds
from lcplug_core import Batch, LightCurve, Pipeline

# The paper's table: the stars of each class, scaled from its list to 1,319, by its features.
CLASS_SIZES = (180, 403, 90, 258, 198, 165, 25)
CANDIDATES = 6492
SLICE = 40


def batch_of(pipeline: Pipeline, curves: list[LightCurve]) -> Batch:
    return Batch.of(pipeline, [lcplug.prepare(pipeline, curve) for curve in curves])


def selection_step() -> list[tuple[str, str]]:
    """Our fifth step, its dearest in the paper, against scikit-learn's first, its cheapest."""
    targets = np.repeat(np.arange(len(CLASS_SIZES)), CLASS_SIZES)
    values = np.random.default_rng(0).random((len(targets), CANDIDATES))
    stars = np.arange(len(targets))
    fold_of = deal_folds(targets, stars, 10)
    selector = SequentialFeatureSelector(
        QuadraticDiscriminantAnalysis(priors=np.full(len(CLASS_SIZES), 1 / len(CLASS_SIZES))),
        n_features_to_select=1,
        scoring="balanced_accuracy",
        cv=PredefinedSplit(fold_of),
    )

    def ours() -> float:
        search = Search(values, targets, np.ones(len(targets)), stars, fold_of, 0)
        for feature in range(4):
            search.add(feature)
        return cpu(lambda: search.add(search.accuracies().argmax()))()

    theirs = cpu(partial(selector.fit, values[:, :SLICE], targets), SLICE)
    mine, each = least({"ours": ours, "theirs": theirs}, 3).values()
    return [
        (f"A selection step on {len(targets):,} stars by {CANDIDATES:,} features", duration(mine)),
        (
            f"The same with scikit-learn, scaled from {SLICE} features",
            f"{duration(each * CANDIDATES)}, or {figure(each * CANDIDATES / mine)} times as long",
        ),
    ]


def main(setup: Setup) -> None:
    five, library = map(lcplug.Registry().pipeline, ("barbara2022", "barbara2022_select"))
    curves = inputs.quarters(setup)[: setup.size(10, None)]
    ready = batch_of(library, curves).curves
    timers = {
        f"`{step.name}`, {len(step.component.meanings):,} features": one_by_one(
            step.component.extract, ready
        )
        for step in library.steps["features"]
    }
    timers["The five, with their preparation"] = one_by_one(
        lambda curve: batch_of(five, [curve]).features(), curves
    )
    rows = [(name, duration(seconds)) for name, seconds in least(timers, 5, 1).items()]
    table(("For a Kepler quarter", "CPU time"), rows + selection_step())
