"""The training set of the `ground` model: real stars, re-observed copies and simulated stars."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import training_sets
from training_sets import Draft, Member, draft, read_rows, real_curves

from lcplug_core import Example, LightCurve
from lcplug_ground.periods import SparsePeriods
from lcplug_simulate.ground_observing import degrade, refold, simulate
from lcplug_simulate.ground_stars import CLASSES

SETS = ("catalina", "asas_macc", "ogle_cepheids", "stripe82_rrlyrae")
# Catalogues' classes that go by another name here. Beta Cephei and Be stars fit none of ours.
CATALOGUED_AS = {
    "rrab": "blazhko RR_Lyrae_FM",
    "rrc": "RR_Lyrae_FO",
    "rrd": "RR_Lyrae_DM",
    "eb_contact": "W_Ursae_Maj Beta_Lyrae",
    "eb_detached": "Beta_Persei",
    "rotational": "RS_CVn Weakline_T_Tauri ChemPeculiar Ellipsoidal",
    "delta_scuti": "Delta_Scuti SX_Phe",
    "cepheid": "Classical_Cepheid MultiMode_Cepheid cepheid_fundamental cepheid_first_overtone",
    "type2_cepheid": "PopII_Cepheid RV_Tauri",
    "lpv": "Mira Semireg_PV SARG_A SARG_B LSP RSG",
    "irregular": "ClassT_Tauri Herbig_AEBE RCB S_Doradus",
}
CLASS_OF = {
    name: label for label in CLASSES for name in [label, *CATALOGUED_AS.get(label, "").split()]
}
# One mean fold cannot stand for these.
UNSTEADY = ("rrd", "lpv", "irregular")
COPIES_PER_CLASS = 1500
MOST_COPIES_OF_STAR = 8
REFOLDED_SHARE = 0.7
SIMULATED = dict.fromkeys(CLASSES, 1000) | {
    "non_variable": 3000,
    "irregular": 2000,
    "lpv": 2000,
    "cepheid": 3000,
    "delta_scuti": 1500,
}
SHUFFLED = 1500
# A shuffled star is `irregular` if its scatter is this many times its error bars.
NOISY_ERRORS = 2.0
SURVEY_ODDS = {
    "ztf": 0.22, "asas": 0.14, "asassn": 0.1, "ogle": 0.12, "atlas": 0.08, "catalina": 0.08,
    "sparse": 0.1, "sdss": 0.05, "wasp": 0.06, "campaign": 0.05,
}  # fmt: skip
SHARE_OF_ORIGIN = {"real": 0.3, "copy": 0.3, "simulated": 0.4}
# Rare classes must not win ties with the common ones that they resemble.
SHARE_OF_CLASS = {
    "rrd": 0.25, "delta_scuti": 0.6, "cepheid": 1.3, "type2_cepheid": 0.25,
    "anomalous_cepheid": 0.15, "lpv": 1.3, "rotational": 0.8, "irregular": 0.4, "non_variable": 0.8,
}  # fmt: skip

Star = tuple[LightCurve, dict[str, str]]


def weighted(members: Sequence[Member]) -> list[Example]:
    return training_sets.weighted(members, SHARE_OF_ORIGIN, SHARE_OF_CLASS)


def real_stars(data: Path, name: str) -> list[Star]:
    """A set's curves and rows. `label` is our class, and `catalogued` the set's own."""
    curves, stars = real_curves(data, name), []
    for row in read_rows(data / name / "labels.csv"):
        if row["label"] in CLASS_OF:
            star = f"{name}_{row['id']}"
            ours = {"id": star, "star": star, "label": CLASS_OF[row["label"]], "mission": name}
            ours |= {"catalogued": row["label"], "period_days": row.get("period_days", "")}
            stars.append((replace(curves[row["id"]], id=star), ours))
    return stars


def shuffled(curve: LightCurve, random: np.random.Generator) -> LightCurve:
    """The same measurements, each at another's time in its band."""
    order = np.arange(len(curve))
    for name in np.unique(curve.band):
        order[curve.band == name] = random.permutation(order[curve.band == name])
    error = None if curve.error is None else curve.error[order]
    return replace(curve, value=curve.value[order], error=error)


def drafts(stars: Sequence[Star]) -> Iterator[Draft]:
    for curve, row in stars:
        yield curve, row, "real"
    groups = defaultdict(lambda: defaultdict(list))
    for curve, row in stars:
        groups[row["label"]][row["mission"]].append((curve, row))
    for kind, label in enumerate(CLASSES):
        # Each survey that has the class gives an equal number of its copies, if it can.
        for source, group in enumerate(groups[label].values()):
            count = min(COPIES_PER_CLASS // len(groups[label]), MOST_COPIES_OF_STAR * len(group))
            order = np.random.default_rng((0, kind, source)).permutation(len(group))
            for number, index in enumerate(islice(cycle(order), count)):
                yield _copy(*group[index], (1, kind, source, number))
        yield from (simulated(label, number) for number in range(SIMULATED[label]))
    yield from _shuffled_stars(stars)


def simulated(label: str, number: int) -> Draft:
    kind, name = list(CLASSES).index(label), f"simulated_{label}_{number}"
    random = np.random.default_rng((2, kind, number))
    curve = simulate(label, _survey(random), (3, kind, number))
    return draft(random, curve, {"label": label, "star": name, "mission": ""}, name, "simulated")


def _copy(curve: LightCurve, row: dict[str, str], seed: tuple[int, ...]) -> Draft:
    random, label, copy = np.random.default_rng((*seed, 1)), row["label"], None
    if label not in UNSTEADY and random.random() < REFOLDED_SHARE:
        period = float(row["period_days"] or SparsePeriods().summarise(curve, label).period_days)
        copy = None if math.isnan(period) else refold(curve, label, period, _survey(random), seed)
    return draft(random, copy or degrade(curve, seed), row, f"{row['id']}_{seed[-1]}", "copy")


def _shuffled_stars(stars: Sequence[Star]) -> Iterator[Draft]:
    """Real sampling and real spreads of magnitudes, with no period behind them."""
    random = np.random.default_rng(4)
    by_set = [[star for star in stars if star[1]["mission"] == name] for name in SETS]
    for number, group in enumerate(islice(cycle(filter(None, by_set)), SHUFFLED)):
        curve, row = group[random.integers(len(group))]
        noisy = curve.relative_flux.std() > NOISY_ERRORS * np.median(curve.relative_error)
        row = row | {"label": "irregular" if noisy else "non_variable"}
        curve = shuffled(degrade(curve, (5, number)) if number % 3 == 0 else curve, random)
        yield draft(random, curve, row, f"shuffled_{number}", "copy")


def _survey(random: np.random.Generator) -> str:
    return str(random.choice(list(SURVEY_ODDS), p=list(SURVEY_ODDS.values())))
