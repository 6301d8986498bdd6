"""Times the mixture fit beside scikit-learn's, and the features and events of Hedges et al.

    python benchmarks/dippers.py CURVES [--every N]

CURVES is a file or folder of K2 curves. Run this on an idle machine. scikit-learn is given every
Nth curve, and its BIC is compared with ours on the unbinned points.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import lcplug_core as lcplug
from lcplug_core import Array
from lcplug_dippers.dips import dips
from lcplug_dippers.mixture import fit_mixture
from lcplug_dippers.series import half_hourly

ROUNDS = 3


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


def milliseconds(work: Callable[[], object], curves: Sequence[object], rounds: int) -> float:
    seconds = []
    for _ in range(rounds):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    return 1e3 * min(seconds) / len(curves)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("curves")
    parser.add_argument("--every", type=int, default=1, metavar="N")
    arguments = parser.parse_args()
    curves, model = lcplug.read(arguments.curves), lcplug.load_model("dippers")
    pipeline = lcplug.Registry().pipeline("hedges2018")
    some = [half_hourly(lcplug.prepare(pipeline, c).curves[0]) for c in curves[:: arguments.every]]
    theirs: list[float] = []
    slow = milliseconds(lambda: theirs.extend(scikit_learn_bic(s.mag) for s in some), some, 1)
    fast = milliseconds(lambda: [fit_and_group(series) for series in some], some, ROUNDS)
    print(f"fit and groups: {fast:.3f} ms; scikit-learn {slow:.1f} ms; {slow / fast:.0f} times")
    worse = np.array([our_bic(series.mag) for series in some]) - theirs
    print(
        f"BIC less scikit-learn's, {len(some)} curves: median {np.median(worse):.0f}, "
        f"worst {worse.max():.1f}, within 10 on {np.mean(worse <= 10):.1%}"
    )
    for name, work in {
        "high-pass and 25 features": lambda: lcplug.features(curves, "hedges2018", jobs=1),
        "events and summary": lambda: dips(curves, jobs=1),
        "the dippers model": lambda: lcplug.classify(curves, model, jobs=1),
    }.items():
        print(f"{name}: {milliseconds(work, curves, ROUNDS):.2f} ms a curve")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
