"""The mixture fit beside scikit-learn's, and the features and events of Hedges et al."""

from functools import partial
from typing import Any

import inputs
import numpy as np
from models import answered
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.mixture import GaussianMixture
from timing import Setup, cpu, duration, figure, least, per_curve, table

import lcplug
from lcplug_core import Array
from lcplug_dippers.dips import dips
from lcplug_dippers.mixture import fit_mixture
from lcplug_dippers.series import half_hourly

CLOSE_BIC = 10


def scikit_learn_bic(mag: Array) -> float:
    column = mag[:, None]
    return min(GaussianMixture(k, random_state=0).fit(column).bic(column) for k in range(1, 7))


def our_bic(mag: Array) -> float:
    mixture = fit_mixture(mag)
    each = norm.logpdf(mag[:, None], mixture.means, mixture.sigmas) + np.log(mixture.weights)
    return (3 * len(mixture.weights) - 1) * np.log(len(mag)) - 2 * logsumexp(each, axis=1).sum()


def fit_and_group(series: Any) -> None:
    mixture = fit_mixture(series.mag)
    series.groups(np.abs(series.mag - mixture.means[0]) - 3 * mixture.sigmas[0])


def main(setup: Setup) -> None:
    curves = lcplug.read(inputs.stars(setup, "young", setup.size(20, 274)))
    pipeline = lcplug.Registry().pipeline("hedges2018")
    series = [half_hourly(lcplug.prepare(pipeline, curve).curves[0]) for curve in curves]
    theirs: list[float] = []
    slow = cpu(lambda: theirs.extend(scikit_learn_bic(one.mag) for one in series), len(series))()
    works = {
        "High-pass and all 25 features": partial(lcplug.features, pipeline="hedges2018", jobs=1),
        "Events and their summary": partial(dips, jobs=1),
        "The `dippers` model": partial(answered, lcplug.load_model("dippers")),
    }
    timers = {name: per_curve(work, curves) for name, work in works.items()}
    times = least({"fit": cpu(lambda: list(map(fit_and_group, series)), len(series))} | timers, 3)
    fast = times.pop("fit")
    beside = (
        f"scikit-learn's mixture with BIC, {duration(slow)}: {figure(slow / fast)} times as long"
    )
    rows = [(name, duration(seconds), "") for name, seconds in times.items()]
    head = f"{len(curves)} K2 curves", "A curve", "Beside"
    table(head, [("Mixture fit and grouping", duration(fast), beside), *rows])
    worse = np.array([our_bic(one.mag) for one in series]) - theirs
    print(
        f"BIC on the unbinned points, less scikit-learn's: median {np.median(worse):.0f}, worst "
        f"{worse.max():.1f}, within {CLOSE_BIC} or better on {np.mean(worse <= CLOSE_BIC):.1%}.\n"
    )
