"""What the bundled models' training sets share: real curves, copies and simulated stars."""

import csv
import multiprocessing
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np

import lcplug
from lcplug_core import Example, LightCurve, Pipeline

Origin = Literal["real", "copy", "simulated", "spoilt"]
# A curve, its row of labels (with `id`, `label`, `star` and `mission`) and where it came from.
Draft = tuple[LightCurve, dict[str, str], Origin]
CURVES_AT_ONCE = 3000
CURVES_A_CALL = 250
NO_LEVEL_SHARE = 0.05
# What forked workers inherit.
_work: list[Any] = []


@dataclass(frozen=True, eq=False)
class Star:
    """`row` has `id`, `star`, `mission`, `set`, our `label` or none, and its `catalogued` one."""

    curve: LightCurve
    row: dict[str, str]


@dataclass(frozen=True, eq=False)
class Member:
    """`mission` is that of the real curve behind an example, if there is one.

    `host` is a second real star that it holds: it must not train the fold of either.
    """

    example: Example
    origin: Origin
    mission: str
    host: str = ""


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def real_curves(data: Path, name: str) -> dict[str, LightCurve]:
    return {curve.id: curve for curve in lcplug.read(data / name / "photometry.parquet")}


def draft(
    random: np.random.Generator, curve: LightCurve, row: dict[str, str], name: str, origin: Origin
) -> Draft:
    """A curve that only trains, in the fold of its row's star. Its level is sometimes lost."""
    if random.random() < NO_LEVEL_SHARE:
        flux, error = curve.relative_flux, curve.relative_error
        curve = replace(curve, value=flux, error=error, kind="difference")
    return replace(curve, id=name), row | {"id": name, "train_only": "true"}, origin


def gather(drafts: Iterator[Draft], pipeline: Pipeline, jobs: int | None = None) -> list[Member]:
    """Every draft as an example, with its features. Real ones stay even if they get no answer."""
    members = []
    while chunk := list(islice(drafts, CURVES_AT_ONCE)):
        examples = lcplug.examples(
            [d[0] for d in chunk], [d[1] for d in chunk], pipeline, cache="off", jobs=jobs
        )
        for example, (_, row, origin) in zip(examples, chunk, strict=True):
            members.append(
                Member(
                    replace(example, star=row["star"]), origin, row["mission"], row.get("host", "")
                )
            )
    return [
        member for member in members if member.origin == "real" or not member.example.curve.problem
    ]


def gather_on_all_cores(
    makers: Sequence[Callable[[], Draft]],
    pipeline: Pipeline,
    finish: Callable[[list[Member]], list[Member]] = list,
) -> list[Member]:
    """The same as `gather`, for drafts that workers can make for themselves, and then `finish`."""
    _work[:] = makers, pipeline, finish
    starts = range(0, len(makers), CURVES_A_CALL)
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("fork")) as pool:
        return [member for members in pool.map(_gathered, starts) for member in members]


def _gathered(start: int) -> list[Member]:
    makers, pipeline, finish = _work
    drafts = (make() for make in makers[start : start + CURVES_A_CALL])
    return finish(gather(drafts, pipeline, jobs=1))


def weighted(
    members: Sequence[Member],
    share_of_origin: Mapping[str, float],
    share_of_class: Mapping[str, float],
) -> list[Example]:
    """Share each class's weight, one unless it is given, among the origins that it has."""
    counts = Counter((member.example.label, member.origin) for member in members)
    shares = {(label, origin): share_of_origin[origin] for label, origin in counts}
    totals: dict[str, float] = defaultdict(float)
    for (label, _), share in shares.items():
        totals[label] += share
    weights = {
        (label, origin): share_of_class.get(label, 1)
        * share
        / totals[label]
        / counts[label, origin]
        for (label, origin), share in shares.items()
    }
    return [replace(m.example, weight=weights[m.example.label, m.origin]) for m in members]
