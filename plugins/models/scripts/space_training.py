"""The training set of the `space` model: real curves, re-observed copies and simulated stars."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import training_sets
from training_sets import Draft, Member, draft, read_rows, real_curves

from lcplug_core import Example
from lcplug_simulate.observing import CLASSES, reobserve, simulate
from lcplug_simulate.pulsators import Modes

SIMULATED_PER_CLASS = 2000
COPIES_PER_CLASS = 700
# Each class's weight is shared out like this, among the origins that it has.
SHARE_OF_ORIGIN = {"real": 0.15, "copy": 0.35, "simulated": 0.5}
# Classes that no real star vouches for must not win ties with those that real stars do.
SHARE_OF_CLASS = {"hybrid": 0.15, "irregular": 0.2, "cepheid": 0.5, "lpv": 0.5}
MISSION_ODDS = {"kepler": 0.34, "kepler_years": 0.06, "k2": 0.2, "tess": 0.2, "tess_ffi": 0.2}
HOSTED_SHARE = 0.15


def weighted(members: Sequence[Member]) -> list[Example]:
    return training_sets.weighted(members, SHARE_OF_ORIGIN, SHARE_OF_CLASS)


def drafts(data: Path) -> Iterator[Draft]:
    """Only the rows of `labels.csv` are ever scored."""
    rows = read_rows(data / "space" / "labels.csv")
    rows += _semi_detached(read_rows(data / "space" / "other_labels.csv"))
    sizes = Counter(row["label"] for row in rows)
    copies = {
        label: min(max(round(COPIES_PER_CLASS / size), 3), 30) for label, size in sizes.items()
    }
    return with_copies_and_simulated(
        data, rows, MISSION_ODDS, copies, dict.fromkeys(CLASSES, SIMULATED_PER_CLASS)
    )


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

    quiet, modes = [row for row in rows if row["label"] == "non_variable"], _measured_modes(data)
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


def _semi_detached(rows: Iterable[dict[str, str]]) -> Iterator[dict[str, str]]:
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
