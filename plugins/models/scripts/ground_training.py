"""The training set of the `ground` model: real stars, re-observed copies and simulated stars.

Each new class comes mostly from one survey. So that the cadence cannot stand in for the class,
every class is also observed at the times, and with the noise, of real stars of every survey.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice

import numpy as np
import training_sets
from ground_stars import FIELDS, seems_constant
from training_sets import Draft, Member, Star, draft

from lcplug_core import Batch, Example, LightCurve, Pipeline, SkipCurve
from lcplug_ground.periodicity import Periodicity
from lcplug_ground.periods import SparsePeriods
from lcplug_simulate.ground_observing import blank, degrade, refold, retrace, simulate
from lcplug_simulate.ground_stars import CLASSES

PERIODIC = Periodicity().periodic
# One mean fold stands for the first, and a smoothed course for the second.
STEADY = tuple(label for label in PERIODIC if label != "rrd")
SLOW = ("agn", "be_star", "lpv", "microlensing")
# The feature that marks a class, and its least value.
MARKS = {
    **dict.fromkeys(PERIODIC, ("has_period", 1.0)),
    "agn": ("walk_odds", math.asinh(1)),
    "be_star": ("log_walk_to_noise", 0.15),
    **dict.fromkeys(("supernova", "microlensing"), ("event_odds", math.asinh(7))),
    "cv": ("outburst_sigmas", math.asinh(4)),
}
COPIES_PER_CLASS = 1000
MOST_COPIES_OF_STAR = 8
REOBSERVED_SHARE = 0.7
SIMULATED = dict.fromkeys(CLASSES, 1000) | {
    "non_variable": 3500, "lpv": 2500, "cepheid": 2000, "delta_scuti": 1500, "eb_contact": 1500,
    "agn": 2000, "supernova": 2500, "cv": 1500, "microlensing": 1500, "yso": 1500,
    "anomalous_cepheid": 500, "rrd": 600,
}  # fmt: skip
SHUFFLED = 3000
# A shuffled star is `irregular` if its scatter is this many times its error bars.
NOISY_ERRORS = 2.5
# The sets whose stars lend their sampling, then the surveys that the simulator imitates.
HOST_ODDS = {
    "ztf_field": 0.12, "catalina_field": 0.14, "catalina_transients": 0.03, "catalina": 0.03,
    "ztf_agn": 0.04, "ztf_yso": 0.04, "ztf_supernovae": 0.04, "ogle_microlensing": 0.04,
    "ogle2_be_agn": 0.04, "asas_macc": 0.03, "gaia_dr3": 0.03, "ps1_rrlyrae": 0.03,
}  # fmt: skip
SURVEY_ODDS = {
    "ztf": 0.05, "asas": 0.03, "asassn": 0.04, "ogle": 0.05, "atlas": 0.03, "catalina": 0.04,
    "sparse": 0.02, "sdss": 0.015, "wasp": 0.015, "campaign": 0.02, "rubin": 0.03, "gaia": 0.06,
    "alerts": 0.03, "faint": 0.04,
}  # fmt: skip
# Distant sources are mostly seen near a survey's limit, and giants far above it.
USUAL_SURVEYS = {
    "supernova": ("alerts", "faint", "faint"), "agn": ("faint", "ogle"), "cv": ("faint",),
    "non_variable": ("faint", "faint", "alerts"), "lpv": ("gaia", "gaia", "asas"),
    **dict.fromkeys(("rrab", "rrc"), ("rubin",)),
}  # fmt: skip
USUAL_SHARE = 0.25
MOST_HOST_POINTS = 1500
SHARE_OF_ORIGIN = {"real": 0.35, "copy": 0.25, "simulated": 0.4}
# Most stars of a blind field are constant, and rare classes must not win ties with common ones.
SHARE_OF_CLASS = {
    "non_variable": 5.0, "rrd": 0.5, "delta_scuti": 1.0, "cepheid": 0.8, "type2_cepheid": 0.5,
    "anomalous_cepheid": 0.35, "irregular": 0.5, "agn": 0.6, "yso": 0.4, "cv": 0.5, "lpv": 1.3,
    "supernova": 0.4, "microlensing": 0.3, "be_star": 0.25,
}  # fmt: skip


def weighted(members: Sequence[Member]) -> list[Example]:
    return training_sets.weighted(members, SHARE_OF_ORIGIN, SHARE_OF_CLASS)


def showing_their_class(members: Sequence[Member], pipeline: Pipeline) -> list[Member]:
    """Leaves out the made stars whose sampling or noise hides what marks their class."""

    def shows(member: Member) -> bool:
        if member.origin == "real" or member.example.label not in MARKS:
            return True
        feature, least = MARKS[member.example.label]
        return bool((Batch.of(pipeline, [member.example.curve]).features([feature]) >= least).all())

    return list(filter(shows, members))


def shuffled(curve: LightCurve, random: np.random.Generator) -> LightCurve:
    """The same measurements, each at another's time in its band."""
    order = np.arange(len(curve))
    for name in np.unique(curve.band):
        order[curve.band == name] = random.permutation(order[curve.band == name])
    error = None if curve.error is None else curve.error[order]
    return replace(curve, value=curve.value[order], error=error)


@dataclass(frozen=True)
class Hosts:
    """The real stars that lend their sampling, by set. Those of the fields lend their noise too."""

    of_set: dict[str, list[Star]]

    def draw(self, random: np.random.Generator) -> tuple[str | LightCurve, str]:
        """A survey's name or a constant curve, and the real star behind that."""
        odds = HOST_ODDS | SURVEY_ODDS
        name = str(random.choice(list(odds), p=np.divide([*odds.values()], sum(odds.values()))))
        if name in SURVEY_ODDS:
            return name, ""
        host = self.of_set[name][random.integers(len(self.of_set[name]))]
        curve = host.curve.select(
            random.random(len(host.curve)) * len(host.curve) < MOST_HOST_POINTS
        )
        curve = curve.select(curve.time > np.median(curve.time) - 1e4)
        return curve if name in FIELDS else blank(curve, random.integers(2**31)), host.row["star"]


def makers(stars: Sequence[Star]) -> Iterator[Callable[[], Draft]]:
    """A function for each training curve, so that workers can make them."""
    constant = [star for star in stars if seems_constant(star)]
    labelled = [star for star in stars if star.row["label"]]
    lending = [star for star in stars if star.row["mission"] not in FIELDS] + constant
    hosts = Hosts({name: [s for s in lending if s.row["mission"] == name] for name in HOST_ODDS})
    groups: dict[str, dict[str, list[Star]]] = defaultdict(lambda: defaultdict(list))
    for star in labelled:
        groups[star.row["label"]][star.row["mission"]].append(star)
        yield partial(_real, star, {})
    for star in (star for star in constant if not star.row["label"]):
        yield partial(_real, star, {"label": "non_variable", "train_only": "true"})
    for kind, label in enumerate(CLASSES):
        # Each survey that has the class gives an equal number of its copies, if it can.
        for source, group in enumerate(groups[label].values()):
            count = min(COPIES_PER_CLASS // len(groups[label]), MOST_COPIES_OF_STAR * len(group))
            order = np.random.default_rng((0, kind, source)).permutation(len(group))
            for number, index in enumerate(islice(cycle(order), count)):
                yield partial(_copy, group[index], hosts, (1, kind, source, number))
        yield from (partial(_simulated, label, hosts, n) for n in range(SIMULATED[label]))
    varying = [
        group for label, own in groups.items() if label != "non_variable" for group in own.values()
    ]
    varying = [group for group in varying if len(group) >= 30]
    yield from (partial(_shuffled, varying[n % len(varying)], n) for n in range(SHUFFLED))


def _real(star: Star, changes: dict[str, str]) -> Draft:
    row = {key: star.row[key] for key in ("id", "label", "star", "mission")}
    return replace(star.curve), row | {"train_only": "false"} | changes, "real"


def _simulated(label: str, hosts: Hosts, number: int) -> Draft:
    kind, name = list(CLASSES).index(label), f"simulated_{label}_{number}"
    random = np.random.default_rng((2, kind, number))
    survey, host = hosts.draw(random)
    if label in USUAL_SURVEYS and random.random() < USUAL_SHARE:
        survey, host = str(random.choice(USUAL_SURVEYS[label])), ""
    curve = simulate(label, survey, (3, kind, number))
    row = {"label": label, "star": host or name, "mission": ""}
    return draft(random, curve, row, name, "simulated")


def _copy(star: Star, hosts: Hosts, seed: tuple[int, ...]) -> Draft:
    random, curve, label = np.random.default_rng((*seed, 1)), replace(star.curve), star.row["label"]
    (survey, host), copy = hosts.draw(random), None
    if random.random() < REOBSERVED_SHARE:
        if label in STEADY and not math.isnan(period := _period(star)):
            copy = refold(curve, label, period, survey, seed)
        elif label in SLOW and len(curve) > 200:
            copy = retrace(curve, label, survey, seed)
    row = _real(star, {"host": host if copy else ""})[1]
    name = f"{row['id']}_{seed[-1]}"
    return draft(random, copy or degrade(curve, seed), row, name, "copy")


def _period(star: Star) -> float:
    """Our own period fits the points better than a rounded one from a catalogue."""
    try:
        return SparsePeriods().summarise(replace(star.curve), star.row["label"]).period_days
    except SkipCurve:
        return math.nan


def _shuffled(group: Sequence[Star], number: int) -> Draft:
    """Real sampling and real spreads of magnitudes, with no order behind them."""
    random = np.random.default_rng((4, number))
    star = group[random.integers(len(group))]
    curve = degrade(star.curve, (5, number)) if number % 4 == 0 else star.curve
    error = curve.relative_error
    noisy = error is None or curve.relative_flux.std() > NOISY_ERRORS * np.median(error)
    row = _real(star, {"label": "irregular" if noisy else "non_variable"})[1]
    return draft(random, shuffled(curve, random), row, f"shuffled_{number}", "copy")
