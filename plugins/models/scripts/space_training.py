"""The training set of the `space` model: real curves, their copies, and simulated stars."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import training_sets
from space_stars import Host, spoilt_hosts
from training_sets import Draft, Member, Star, draft, read_rows

from lcplug_core import Example
from lcplug_detrend.artefacts import SetAside
from lcplug_simulate.observing import CLASSES, injected, reobserve, simulate
from lcplug_simulate.pulsators import Modes
from lcplug_variability.transits import find_transits

SIMULATED_PER_CLASS = 1300
SPOILT_PER_CLASS = 350
SPOILT_FACTOR = {"rr_lyrae": 2.5, "eb_contact": 2, "eb_detached": 2.5}
COPIES_PER_CLASS = 550
# Each class's weight is shared out like this, among the origins that it has.
SHARE_OF_ORIGIN = {"real": 0.2, "copy": 0.25, "simulated": 0.4, "spoilt": 0.15}
# The default mix leans towards a blind field, where most stars are quiet or spotted. Classes that
# few real stars vouch for must not win ties with those that many do.
SHARE_OF_CLASS = {
    "non_variable": 3.0, "rotational": 2.5, "eb_detached": 1.6, "instrumental": 0.9, "planet": 0.8,
    "dipper": 0.7, "burster": 0.35, "flare": 0.45, "irregular": 0.7, "cv": 0.25, "cepheid": 0.2,
    "lpv": 0.3, "transient": 0.05, "hybrid": 0.02,
}  # fmt: skip
MISSION_ODDS = {"kepler": 0.34, "kepler_years": 0.03, "k2": 0.18, "tess": 0.2, "tess_ffi": 0.25}
HOSTED_SHARE, RAW_SHARE, UNFLAGGED_SHARE = 0.12, 0.2, 0.3
# A copy is shorter and noisier, which would hide these stars' few or faint events.
NOT_COPIED = ("planet", "flare", "cv", "transient", "irregular", "lpv")
FEWEST_REAL_STARS, FULL_REAL_STARS = 10, 40
Maker = Callable[[], Draft]


def weighted(members: Sequence[Member]) -> list[Example]:
    """A class's handful of real stars gets less than its share, or each would count for dozens."""
    sizes = Counter(member.example.label for member in members if member.origin == "real")
    examples = training_sets.weighted(members, SHARE_OF_ORIGIN, SHARE_OF_CLASS)
    return [
        replace(e, weight=e.weight * min(sizes[e.label] / FULL_REAL_STARS, 1))
        if member.origin == "real"
        else e
        for e, member in zip(examples, members, strict=True)
    ]


def makers(data: Path, stars: list[Star]) -> Iterator[Maker]:
    """Whatever is made from a real curve stays in that curve's fold."""
    labelled = [star for star in stars if star.row["label"]]
    hosts, modes = list(spoilt_hosts(data, stars)), measured_modes(data)
    ruined = [host for host in hosts if host.hides_the_star]
    hosts = [host for host in hosts if not host.hides_the_star]
    print(f"{len(labelled)} labelled curves, {len(hosts)} spoilt hosts, {len(ruined)} ruined")
    sizes = Counter(star.row["label"] for star in labelled)
    clean = [star for star in labelled if star.row["set"] != "tess_raw"]
    quiet = [star for star in clean if star.row["label"] == "non_variable"]
    for star in labelled:
        yield partial(_real, star)
    for number, star in enumerate(clean):
        if _hides_a_planet(star):
            continue
        if (label := star.row["label"]) not in NOT_COPIED and sizes[label] >= FEWEST_REAL_STARS:
            for copy in range(min(max(round(COPIES_PER_CLASS / sizes[label]), 2), 25)):
                yield partial(_copy, star, hosts, (1, number, copy))
    for kind, label in enumerate(CLASSES):
        weight = max(SHARE_OF_CLASS.get(label, 1), 0.7) ** 0.5
        for number in range(round(SIMULATED_PER_CLASS * weight)):
            yield partial(_simulated, label, quiet, modes, (2, kind, number))
        own = ruined if label == "instrumental" else hosts
        for number in range(round(SPOILT_PER_CLASS * SPOILT_FACTOR.get(label, weight**3))):
            yield partial(_spoilt, label, own[(number + 37 * kind) % len(own)], (3, kind, number))


def _hides_a_planet(star: Star) -> bool:
    """Some hosts were labelled for their spots alone. Copies would teach that transits are none."""
    is_host = star.row["label"] in ("rotational", "non_variable")
    is_host &= "KOI" in star.row["label_source"]
    return is_host and find_transits(SetAside().detrend(star.curve)).could_be_a_planets


def _real(star: Star) -> Draft:
    """The semi-detached binaries of the clean set only train, since no class of ours is theirs."""
    return star.curve, star.row | {"train_only": str(star.row["set"] == "other")}, "real"


def _mission(random: np.random.Generator) -> str:
    return str(random.choice(list(MISSION_ODDS), p=list(MISSION_ODDS.values())))


def _name(seed: Sequence[int]) -> str:
    return "made_" + "_".join(map(str, seed))


def _copy(star: Star, hosts: Sequence[Host], seed: tuple[int, ...]) -> Draft:
    random = np.random.default_rng((0, *seed))
    if star.row["label"] == "non_variable" or star.curve.span_days < 20 or random.random() > 0.25:
        return draft(
            random, reobserve(star.curve, _mission(random), seed), star.row, _name(seed), "copy"
        )
    host = hosts[random.integers(len(hosts))]
    curve = injected(star.curve, host.flagged, host.noise, seed)
    return draft(random, curve, star.row | {"host": host.star}, _name(seed), "spoilt")


def _simulated(
    label: str, quiet: Sequence[Star], modes: Sequence[Modes], seed: tuple[int, ...]
) -> Draft:
    random, name = np.random.default_rng((0, *seed)), _name(seed)
    row, host = {"star": name, "mission": ""}, None
    if random.random() < HOSTED_SHARE:
        star = quiet[random.integers(len(quiet))]
        row, host = star.row, star.curve
    raw = random.random() < RAW_SHARE
    curve = simulate(label, _mission(random), seed, host=host, modes=modes, raw=raw)
    return draft(random, curve, row | {"label": label}, name, "simulated")


def _spoilt(label: str, host: Host, seed: tuple[int, ...]) -> Draft:
    random = np.random.default_rng((0, *seed))
    faults = host.whole if random.random() < UNFLAGGED_SHARE else host.flagged
    row = {"star": host.star, "mission": "TESS", "label": label}
    return draft(random, injected(label, faults, host.noise, seed), row, _name(seed), "spoilt")


def measured_modes(data: Path) -> list[Modes]:
    stars = defaultdict(list)
    for row in read_rows(data / "frequencies" / "modes.csv"):
        stars[row["star"]].append((float(row["frequency_per_day"]), float(row["amplitude_ppm"])))
    tables = [np.array(modes) for modes in stars.values()]
    return [(table[:, 0], table[:, 1]) for table in tables if (table[:, 0] > 5).any()]
