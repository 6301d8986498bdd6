"""What the bundled models' training sets share: real curves, copies and simulated stars."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

import lcplug
from lcplug_core import Example, LightCurve, Pipeline

Origin = Literal["real", "copy", "simulated"]
# A curve, its row of labels (with `id`, `label`, `star` and `mission`) and where it came from.
Draft = tuple[LightCurve, dict[str, str], Origin]
CURVES_AT_ONCE = 3000
NO_LEVEL_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Member:
    """`mission` is that of the real curve behind an example, if there is one."""

    example: Example
    origin: Origin
    mission: str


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


def gather(drafts: Iterator[Draft], pipeline: Pipeline) -> list[Member]:
    """Every draft as an example, with its features. Real ones stay even if they get no answer."""
    members = []
    while chunk := list(islice(drafts, CURVES_AT_ONCE)):
        examples = lcplug.examples(
            [d[0] for d in chunk], [d[1] for d in chunk], pipeline, cache="off"
        )
        for example, (_, row, origin) in zip(examples, chunk, strict=True):
            members.append(Member(replace(example, star=row["star"]), origin, row["mission"]))
        print(f"prepared {len(members):,} curves", flush=True)
    return [
        member for member in members if member.origin == "real" or not member.example.curve.problem
    ]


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
