"""Every bundled model on curves of each size, and how the cost grows with the points."""

from collections.abc import Callable
from functools import partial

import inputs
import numpy as np
from timing import Setup, cpu, duration, figure, least, per_curve, table

import lcplug
from lcplug_core import LightCurve, Model
from lcplug_core.discovery import offered
from lcplug_core.errors import NotInstalledError
from lcplug_dippers.dips import dips

LONGEST = "four years at 1 min"
SCALED_LABELS = ("eb_detached", "delta_scuti", "rotational", "dipper")
STRIDES = (100, 10, 1)
MOST_GROWTH = 12


def answered(model: Model, curves: object) -> None:
    """Classify, and make sure that no curve was cheap for being passed over."""
    for row in lcplug.classify(curves, model, jobs=1):
        if row["status"] != "ok":
            raise RuntimeError(f"{row['id']}: {row['note']}")


def model_row(setup: Setup, name: str, sizes: dict[str, list[LightCurve]]) -> list[str]:
    try:
        model = lcplug.load_model(name)
    except NotInstalledError:
        return [f"`{name}`", "not installed", *[""] * len(sizes)]
    # A model for sparse curves takes seconds on the longest, and the others decline sparse ones.
    takes_sparse = lcplug.classify(inputs.sparsely_sampled(300, 8), model)[0]["label"]
    timers = {"open": cpu(partial(lcplug.load_model, name))} | {
        size: per_curve(partial(answered, model), curves)
        for size, curves in sizes.items()
        if (size != LONGEST if takes_sparse else "sparse" not in size)
    }
    times = least(timers, setup.size(2, 7), 0.5)
    return [f"`{name}`", *(duration(times[s]) if s in times else "" for s in ("open", *sizes))]


def main(setup: Setup) -> None:
    sizes = {name: lcplug.read(file) for name, file in inputs.single_files(setup).items()}
    sizes[LONGEST] = [inputs.evenly_sampled("eb_detached", 1460, 1)]
    sizes["each of many quarters"] = inputs.quarters(setup)
    sizes["each of many sparse"] = lcplug.read(inputs.stars(setup, "catalina", 30))
    rows = [model_row(setup, name, sizes) for name in offered("models")]
    table(("CPU time, curve to row", "Opening it", *sizes), rows)


def thinned(curve: LightCurve, stride: int) -> LightCurve:
    return curve.select(slice(None, None, stride))


def shortened(curve: LightCurve, stride: int) -> LightCurve:
    return curve.select(slice(len(curve) // stride))


def growth_row(
    setup: Setup, work: Callable[[list[LightCurve]], object], cut: Callable, whole: list[LightCurve]
) -> list[str]:
    """The smaller curves are cut from the largest, so that every size shows the same stars."""
    sizes = {stride: [cut(curve, stride) for curve in whole] for stride in STRIDES}
    timers = {stride: per_curve(work, curves) for stride, curves in sizes.items()}
    times = np.array([*least(timers, setup.size(3, 7), setup.size(0.5, 2)).values()])
    growth = [figure(g) + " **over**" * int(g > MOST_GROWTH) for g in times[1:] / times[:-1]]
    return [f"{len(sizes[STRIDES[0]][0]):,}", "; ".join(map(duration, times)), "; ".join(growth)]


def scaling(setup: Setup) -> None:
    registry = lcplug.Registry()
    works = {
        f"`{name}`": partial(answered, lcplug.load_model(name))
        for name in ("space", "dippers", "ground")
    }
    works["`dips`"] = partial(dips, registry=registry, jobs=1)
    works["`features`"] = partial(lcplug.features, pipeline="space", registry=registry, jobs=1)
    works["`measure`"] = partial(lcplug.measure, registry=registry, jobs=1)
    works["`candidates`"] = partial(lcplug.candidates, registry=registry, jobs=1)
    works["`images`"] = lambda curves: lcplug.images(curves, setup.new_folder(), jobs=1)
    works["`report`"] = lambda curves: lcplug.report(curves, setup.new_folder() / "r.html", jobs=1)
    dense = [inputs.evenly_sampled(label, 27, 0.3) for label in SCALED_LABELS]
    long = [inputs.evenly_sampled(label, 2700, 30) for label in SCALED_LABELS]
    rows = []
    for name, work in works.items():
        ways = {"denser": (thinned, dense), "longer": (shortened, long)}
        if name == "`ground`":
            ways["denser"] = thinned, [inputs.sparsely_sampled(20_000, 5)]
            ways["longer"] = shortened, [inputs.sparsely_sampled(5_000, 50)]
        rows += [(name, way, *growth_row(setup, work, *how)) for way, how in ways.items()]
    table(("Job", "Curve", "Points at first", "CPU time at 1, 10 and 100 times", "Growth"), rows)
