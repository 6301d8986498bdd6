"""The training set of the `moe` model: real curves, re-observed copies and simulated stars."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import training_sets
from space_training import measured_modes
from training_sets import Draft, Member, draft, read_rows, real_curves

from lcplug_core import Batch, Example, Pipeline
from lcplug_simulate import observing
from lcplug_simulate.observing import reobserve, simulate

CLASSES = [*observing.CLASSES][: [*observing.CLASSES].index("non_variable") + 1]
HOSTED_SHARE = 0.15
# The paper's classes that real stars can test.
TESTED = ("eb", "delta_scuti", "gamma_dor", "rr_lyrae")
SIMULATED_PER_CLASS = 1000
COPIES_PER_CLASS = 500
SHARE_OF_ORIGIN = {"real": 0.15, "copy": 0.3, "simulated": 0.55}
# The paper's classes come first; the rest are there to keep other stars out of them.
SHARE_OF_CLASS = {"eb": 2.5, "gamma_dor": 1.5, "dipper": 0.5, "burster": 0.5, "cepheid": 0.4}
SHARE_OF_CLASS |= {"lpv": 0.4, "solar_like": 0.25, "irregular": 0.2, "hybrid": 0.15}
MISSION_ODDS = {"kepler": 0.38, "kepler_years": 0.04, "k2": 0.18, "tess": 0.2, "tess_ffi": 0.2}
CURVES_AT_ONCE = 1000


def weighted(members: Sequence[Member]) -> list[Example]:
    return training_sets.weighted(members, SHARE_OF_ORIGIN, SHARE_OF_CLASS)


def embedded(data: Path, pipeline: Pipeline) -> list[Member]:
    """Every member with its embeddings, which all folds then share."""
    members, random, every = [], np.random.default_rng(0), drafts(data)
    while chunk := training_sets.gather(islice(every, CURVES_AT_ONCE), pipeline):
        curves = [member.example.curve for member in chunk]
        for curve, member in zip(curves, chunk, strict=True):
            # Another star teaches more than another segment of the same one.
            if member.origin != "real":
                curve.segments = [curve.segments[random.integers(len(curve.segments))]]
        batch = Batch.of(pipeline, curves)
        batch.embeddings("physics")
        for segment in batch.segments:
            segment.curve = replace(segment.curve, whole=None)
        list(pipeline.classifier.inputs(batch))
        members += chunk
    return members


def drafts(data: Path) -> Iterator[Draft]:
    """Only the rows of `labels.csv` are ever scored."""
    rows = read_rows(data / "space" / "labels.csv")
    others = read_rows(data / "space" / "other_labels.csv")
    rows += [row | {"train_only": "true"} for row in others if row["label"] == "eb_semidetached"]
    sizes = Counter(row["label"] for row in rows)
    copies = {
        label: min(max(round(COPIES_PER_CLASS / size), 2), 25) for label, size in sizes.items()
    }
    simulated = {
        c: SIMULATED_PER_CLASS // (2 if SHARE_OF_CLASS.get(c, 1) < 1 else 1) for c in CLASSES
    }
    for curve, row, origin in with_copies_and_simulated(
        data, rows, MISSION_ODDS, copies, simulated
    ):
        yield curve, _merged(row), origin


def with_copies_and_simulated(
    data: Path,
    rows: Sequence[dict[str, str]],
    mission_odds: Mapping[str, float],
    copies: Mapping[str, int],
    simulated: Mapping[str, int],
) -> Iterator[Draft]:
    """The rows' curves, so many copies of each by its class, and so many stars of each class."""
    curves, random = real_curves(data, "space"), np.random.default_rng(0)

    def mission() -> str:
        return str(random.choice(list(mission_odds), p=list(mission_odds.values())))

    for number, row in enumerate(rows):
        yield curves[row["id"]], row, "real"
        for copy in range(copies[row["label"]]):
            curve = reobserve(curves[row["id"]], mission(), (1, number, copy))
            yield draft(random, curve, row, f"{row['id']}_copy_{copy}", "copy")

    quiet, modes = [row for row in rows if row["label"] == "non_variable"], measured_modes(data)
    for kind, label in enumerate(CLASSES):
        for number in range(simulated[label]):
            name = f"simulated_{label}_{number}"
            row, host = {"star": name, "mission": ""}, None
            # A star injected into a real quiet curve stays in that curve's fold.
            if random.random() < HOSTED_SHARE:
                row = quiet[random.integers(len(quiet))]
                host = curves[row["id"]]
            curve = simulate(label, mission(), (2, kind, number), host=host, modes=modes)
            yield draft(random, curve, row | {"label": label}, name, "simulated")


def _merged(row: dict[str, str]) -> dict[str, str]:
    return row | {"label": "eb"} if row["label"].startswith("eb_") else row
