"""Fits what a model needs to say how far to trust it: calibration, limits and novelty.

The constants here reach new models only: each model keeps those that its answers depend on.
"""

import warnings
from collections.abc import Sequence
from itertools import product

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics import novelty
from lcplug_core.numerics.distances import squared_distances
from lcplug_core.trust.calibration import Calibration
from lcplug_core.trust.conditions import Conditions

POWERS = np.geomspace(1 / 32, 4, 71)
# Forests give exact zeros and Gaussians vanishing tails, which no power could mend.
FLOORS = (1e-12, 1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2)
FITTED_CURVES = 5000
# The factor by which each condition may pass the training curves' extreme.
MARGINS = {"points": 1 / 1.5, "span_days": 0.8, "step_days": 2, "scatter": 2, "error": 1.2}
# The weight of an answer for a curve beyond those; the rest is spread evenly.
TRUST_OUTSIDE = 1 / 3
EXTREME_SHARE = 0.001
REFERENCE_CURVES = 2000
# Features are dropped only to fit this: chosen on a few stars, they would make any other strange.
REFERENCE_VALUES = 96 * REFERENCE_CURVES
FEWEST_OF_A_CLASS = 10
NEIGHBOURS = 5
# Below one, so that distance still counts among the neighbours of a widely spread class.
LOCAL_POWER = 0.8
DOUBT_POWER = 0.25
# Features count by how well they part the classes, but none for nothing and none for all.
EMPHASIS = (0.3, 3.0)


def fit_calibration(held_out: Array, targets: Array, weights: Array) -> Calibration:
    """The likeliest calibration, given the probabilities of curves that were held out."""
    # By the rule of succession, a few right answers do not prove that all will be.
    doubt = 1 / (len(targets) + 2) / (held_out.shape[1] - 1)
    some = np.random.default_rng(0).permutation(len(targets))[:FITTED_CURVES]
    truth = np.full(held_out[some].shape, doubt)
    truth[np.arange(len(some)), targets[some]] = 1 - doubt * (held_out.shape[1] - 1)
    held_out, truth = held_out[some], truth * weights[some, None]
    trials = (Calibration(float(power), floor) for power, floor in product(POWERS, FLOORS))
    return max(trials, key=lambda trial: np.vdot(truth, np.log(trial(held_out))))


def extremes(training: Sequence[Conditions]) -> Conditions:
    """The worst of each condition that most of the training curves report."""
    found = {}
    for name, margin in MARGINS.items():
        known = sorted((c[name] for c in training if c[name] > 0), reverse=margin > 1)
        if 2 * len(known) > len(training):
            found[name] = known[int(EXTREME_SHARE * len(known))]
    return found


def widened(worst: Conditions, others: Conditions) -> Conditions:
    return {n: (max if MARGINS[n] > 1 else min)(worst[n], others.get(n, worst[n])) for n in worst}


def fit_novelty(features: Array, targets: Array, weights: Array, stars: Array) -> dict[str, Array]:
    # Sorting by these keys draws without replacement, in proportion to the weights.
    keys = np.random.default_rng(0).exponential(size=len(weights)) / weights
    order = np.argsort(keys)
    # However rare a class is, a few of its curves must say what is usual for it.
    firsts = [order[targets[order] == target][:FEWEST_OF_A_CLASS] for target in np.unique(targets)]
    can_go = ~np.isin(order, np.concatenate(firsts))
    drawn = order[~can_go | (can_go.cumsum() <= REFERENCE_CURVES - np.count_nonzero(~can_go))]
    drawn = drawn[np.argsort(targets[drawn], kind="stable")]
    features, stars = features[drawn], stars[drawn]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # A feature may be NaN throughout.
        low, centre, high = np.nan_to_num(np.nanpercentile(features, [16, 50, 84], axis=0))
    state = {"centre": centre, "spread": np.where(high > low, (high - low) / 2, 1.0)}
    constants = {"neighbours": NEIGHBOURS, "local_power": LOCAL_POWER, "doubt_power": DOUBT_POWER}
    state |= {name: np.array(value) for name, value in constants.items()}
    state["class_starts"] = np.unique(targets[drawn], return_index=True)[1]
    scaled = novelty.scaled(state, features)
    classes = np.split(scaled, state["class_starts"][1:])
    between = np.var([members.mean(axis=0) for members in classes], axis=0)
    within = np.mean([members.var(axis=0) for members in classes], axis=0)
    parting = np.sqrt(between / (within + novelty.TINY))
    state["kept"] = np.sort(np.argsort(-parting, kind="stable")[: REFERENCE_VALUES // len(drawn)])
    state["emphasis"] = np.clip(parting, *EMPHASIS)
    state["reference"] = novelty.projected(state, features)
    squares = squared_distances(state["reference"], state["reference"])
    # A star's own copies would make it look more ordinary than a new star can be.
    squares[stars[:, None] == stars] = np.inf
    state["reach"] = novelty.nearest_neighbours(state, squares)[1]
    return state | {"strangeness": np.sort(novelty.strangeness(state, squares))}
