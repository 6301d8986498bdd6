"""The training set of the `space` model: real curves, re-observed copies and simulated stars."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

import lcplug_core as lcplug
from lcplug_core import Example, LightCurve
from lcplug_core.pipeline import Pipeline
from lcplug_simulate.observing import CLASSES, reobserve, simulate
from lcplug_simulate.pulsators import Modes

Origin = Literal["real", "copy", "simulated"]

SIMULATED_PER_CLASS = 2000
COPIES_PER_CLASS = 700
# Each class's weight is shared out like this, among the origins that it has.
SHARE_OF_ORIGIN = {"real": 0.15, "copy": 0.35, "simulated": 0.5}
# Classes that no real star vouches for must not win ties with those that real stars do.
SHARE_OF_CLASS = {"hybrid": 0.15, "irregular": 0.2, "cepheid": 0.5, "lpv": 0.5}
MISSION_ODDS = {"kepler": 0.34, "kepler_years": 0.06, "k2": 0.2, "tess": 0.2, "tess_ffi": 0.2}
HOSTED_SHARE = 0.15
NO_LEVEL_SHARE = 0.05
CURVES_AT_ONCE = 3000


@dataclass(frozen=True, eq=False)
class Member:
    """`mission` is that of the real curve behind an example, if there is one."""

    example: Example
    origin: Origin
    mission: str


Draft = tuple[LightCurve, dict[str, str], Origin]


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def real_curves(data: Path) -> dict[str, LightCurve]:
    return {curve.id: curve for curve in lcplug.read(data / "space" / "photometry.parquet")}


def gather(data: Path, pipeline: Pipeline) -> list[Member]:
    """Every example, with its features. Only the rows of `labels.csv` are ever scored."""
    drafts, members = _drafts(data), []
    while chunk := list(islice(drafts, CURVES_AT_ONCE)):
        examples = lcplug.examples([d[0] for d in chunk], [d[1] for d in chunk], pipeline)
        for example, (_, row, origin) in zip(examples, chunk, strict=True):
            members.append(Member(example, origin, row["mission"]))
        print(f"prepared {len(members):,} curves", flush=True)
    return [
        member for member in members if member.origin == "real" or not member.example.curve.problem
    ]


def weighted(members: Sequence[Member]) -> list[Example]:
    counts = Counter((member.example.label, member.origin) for member in members)
    shares = {(label, origin): SHARE_OF_ORIGIN[origin] for label, origin in counts}
    totals: dict[str, float] = defaultdict(float)
    for (label, _), share in shares.items():
        totals[label] += share
    weights = {
        (label, origin): SHARE_OF_CLASS.get(label, 1)
        * share
        / totals[label]
        / counts[label, origin]
        for (label, origin), share in shares.items()
    }
    return [replace(m.example, weight=weights[m.example.label, m.origin]) for m in members]


def _drafts(data: Path) -> Iterator[Draft]:
    curves, random = real_curves(data), np.random.default_rng(0)
    rows = read_rows(data / "space" / "labels.csv")
    rows += _unscored(read_rows(data / "space" / "other_labels.csv"))
    sizes = Counter(row["label"] for row in rows)

    def mission() -> str:
        return str(random.choice(list(MISSION_ODDS), p=list(MISSION_ODDS.values())))

    def draft(curve: LightCurve, row: dict[str, str], name: str, origin: Origin) -> Draft:
        if random.random() < NO_LEVEL_SHARE:
            curve = replace(curve, value=curve.relative_flux, kind="difference")
        return replace(curve, id=name), row | {"id": name, "train_only": "true"}, origin

    for number, row in enumerate(rows):
        yield curves[row["id"]], row, "real"
        for copy in range(min(max(round(COPIES_PER_CLASS / sizes[row["label"]]), 3), 30)):
            curve = reobserve(curves[row["id"]], mission(), (1, number, copy))
            yield draft(curve, row, f"{row['id']}_copy_{copy}", "copy")

    quiet, modes = [row for row in rows if row["label"] == "non_variable"], _measured_modes(data)
    for kind, label in enumerate(CLASSES):
        for number in range(SIMULATED_PER_CLASS):
            name = f"simulated_{label}_{number}"
            row, host = {"star": name, "mission": ""}, None
            # A star injected into a real quiet curve stays in that curve's fold.
            if random.random() < HOSTED_SHARE:
                row = quiet[random.integers(len(quiet))]
                host = curves[row["id"]]
            curve = simulate(label, mission(), (2, kind, number), host=host, modes=modes)
            yield draft(curve, row | {"label": label}, name, "simulated")


def _unscored(rows: Iterable[dict[str, str]]) -> Iterator[dict[str, str]]:
    """The semi-detached binaries whose shape is nearest to one of our two classes of binary."""
    for row in rows:
        if row["label"] == "eb_semidetached":
            morphology = float(row["label_source"].partition("morph=")[2].split()[0])
            if not 0.56 < morphology < 0.68:
                label = "eb_detached" if morphology <= 0.56 else "eb_contact"
                yield row | {"label": label, "train_only": "true"}


def _measured_modes(data: Path) -> list[Modes]:
    stars = defaultdict(list)
    for row in read_rows(data / "frequencies" / "modes.csv"):
        stars[row["star"]].append((float(row["frequency_per_day"]), float(row["amplitude_ppm"])))
    tables = [np.array(modes) for modes in stars.values()]
    return [(table[:, 0], table[:, 1]) for table in tables if (table[:, 0] > 5).any()]
