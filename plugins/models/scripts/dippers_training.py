"""The training set of the `dippers` model: young stars, the stars that mimic them, and copies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import training_sets
from space_stars import real_stars, spoilt_hosts
from training_sets import Draft, Member, draft, read_rows, real_curves

from lcplug_core import Example, LightCurve, magnitudes
from lcplug_simulate.observing import CLASSES, injected, reobserve, simulate

# The model's class for each label of the young stars, the other real stars and the simulator.
CLASS_OF = {
    label: name
    for name, labels in {
        "dipper": "dipper aperiodic_dipper quasi_periodic_dipper",
        "burster": "burster cv",
        "irregular": "irregular stochastic long_timescale transient",
        "quasi_periodic": "quasi_periodic_symmetric",
        "rotational": "rotational periodic multi_periodic flare",
        "eclipsing": "eb_detached eb_contact planet",
        "pulsating": "delta_scuti gamma_dor hybrid rr_lyrae cepheid lpv solar_like",
        "non_variable": "non_variable instrumental",
    }.items()
    for label in labels.split()
}
# What a young star looks like upside down.
FLIPPED = {
    "dipper": "burster",
    "burster": "dipper",
    "irregular": "irregular",
    "quasi_periodic": "quasi_periodic",
}
YOUNG_COPIES = ("k2", "k2", "k2", "k2", "tess", "tess", "tess", "tess_ffi")
FLIPPED_COPIES = ("k2", "k2", "k2", "tess")
FIELD_COPIES = ("k2", "tess")
SIMULATED = {
    "dipper": 1200,
    "burster": 700,
    "irregular": 700,
    "rotational": 700,
    "eb_detached": 700,
    "non_variable": 500,
    "instrumental": 400,
}
SIMULATED_OTHERWISE = 150
RAW_SHARE = 0.25
SPOILT = {"non_variable": 1500, "eb_detached": 300, "rotational": 300, "dipper": 300}
SPOILT |= dict.fromkeys(("eb_contact", "rr_lyrae", "delta_scuti", "burster"), 120)
SIMULATED_MISSIONS = ("k2", "k2", "tess", "tess_ffi", "kepler")
SHARE_OF_ORIGIN = {"real": 0.3, "copy": 0.55, "simulated": 0.15, "spoilt": 0.4}
# Several classes each take their share of a doubtful young star, and most of a field is quiet.
SHARE_OF_CLASS = {"dipper": 1.5, "burster": 1.2, "non_variable": 5}


def weighted(members: Sequence[Member]) -> list[Example]:
    return training_sets.weighted(members, SHARE_OF_ORIGIN, SHARE_OF_CLASS)


def scored_stars(data: Path) -> Iterator[tuple[LightCurve, dict[str, str]]]:
    """The young stars as they are, then the others as K2 would see them. `mission` says which."""
    young, field = real_curves(data, "young"), real_curves(data, "space")
    for row in read_rows(data / "young" / "labels.csv"):
        yield (
            young[row["id"]],
            row | {"star": row["id"], "label": CLASS_OF[row["label"]], "mission": "young"},
        )
    for number, row in enumerate(read_rows(data / "space" / "labels.csv")):
        if row["star"] not in young:
            curve = field[row["id"]]
            curve = curve if row["mission"] == "K2" else reobserve(curve, "k2", (0, number))
            yield curve, row | {"label": CLASS_OF[row["label"]]}


def is_held_out(group: str) -> bool:
    """Half of the raw curves never train, so that they can count false alarms."""
    return int(group.removeprefix("group")) % 2 == 1


def drafts(data: Path) -> Iterator[Draft]:
    originals, random = real_curves(data, "space"), np.random.default_rng(0)

    for number, (curve, row) in enumerate(scored_stars(data)):
        yield curve, row, "real"
        if row["mission"] == "young":
            copies = [(curve, row["label"], mission) for mission in YOUNG_COPIES]
            if row["label"] in FLIPPED:
                flipped = replace(
                    curve, value=-magnitudes(curve.relative_flux), error=None, kind="mag"
                )
                copies += [(flipped, FLIPPED[row["label"]], mission) for mission in FLIPPED_COPIES]
        else:
            copies = [(originals[row["id"]], row["label"], mission) for mission in FIELD_COPIES]
        for copy, (source, label, mission) in enumerate(copies):
            again = reobserve(source, mission, (1, number, copy))
            yield draft(random, again, row | {"label": label}, f"{row['id']}_copy_{copy}", "copy")

    for kind, label in enumerate(CLASSES):
        for number in range(SIMULATED.get(label, SIMULATED_OTHERWISE)):
            name = f"simulated_{label}_{number}"
            mission = SIMULATED_MISSIONS[number % len(SIMULATED_MISSIONS)]
            row = {"star": name, "label": CLASS_OF[label], "mission": ""}
            curve = simulate(label, mission, (2, kind, number), raw=random.random() < RAW_SHARE)
            yield draft(random, curve, row, name, "simulated")

    hosts = [host for host in spoilt_hosts(data, real_stars(data)) if not is_held_out(host.star)]
    for kind, (label, count) in enumerate(SPOILT.items()):
        own = [host for host in hosts if label == "non_variable" or not host.hides_the_star]
        for number in range(count):
            host, name = own[(number + 37 * kind) % len(own)], f"spoilt_{label}_{number}"
            curve = injected(label, host.flagged, host.noise, (3, kind, number))
            row = {"star": name, "label": CLASS_OF[label], "mission": ""}
            yield draft(random, curve, row, name, "spoilt")
