"""The real stars of the `space` model, with the groups that must stay in one fold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components
from training_sets import Star, read_rows, real_curves

import lcplug
from lcplug_core import LightCurve
from lcplug_core.numerics.robust import robust_sigma
from lcplug_detrend.artefacts import SetAside
from lcplug_simulate.observing import CLASSES

# TESS's pixels share one star's light among its neighbours.
NEIGHBOUR_ARCMIN = 3.0
SPOILT_SHARE = 0.08


@dataclass(frozen=True, eq=False)
class Host:
    """A spoilt curve with no sign of a variable star: as flags leave it, and with every point."""

    flagged: LightCurve
    whole: LightCurve
    noise: float
    star: str
    hides_the_star: bool


def real_stars(data: Path) -> list[Star]:
    """Every curve of the three sets. Those with no `label` are no class of ours, or unlabelled."""
    found = []
    for name, rows in (
        ("space", read_rows(data / "space" / "labels.csv")),
        ("space", read_rows(data / "space" / "other_labels.csv")),
        ("space_more", read_rows(data / "space_more" / "labels.csv")),
        ("tess_raw", read_rows(data / "tess_raw" / "labels.csv")),
    ):
        curves, is_other = real_curves(data, name), bool(found) and name == "space"
        for row in rows:
            own = {"id": f"{row['id']}_{name}", "set": "other" if is_other else name}
            own |= {"label": _class_of(row), "catalogued": row["label"], "own_id": row["id"]}
            own |= {"mission": row.get("mission", "TESS"), "star": row["star"] or row["id"]}
            found.append(Star(replace(curves[row["id"]], id=own["id"]), row | own))
    return _with_neighbours_together(found)


def _class_of(row: dict[str, str]) -> str:
    """A semi-detached binary goes to the nearer of our two classes of binary."""
    if row["label"] == "eb_semidetached":
        morphology = row["label_source"].partition("morph=")[2].split()
        return "eb_contact" if morphology and float(morphology[0]) >= 0.64 else "eb_detached"
    return row["label"] if row["label"] in CLASSES else ""


def _with_neighbours_together(stars: list[Star]) -> list[Star]:
    names = [(star.row["star"], star.row["own_id"]) for star in stars]
    linked = np.array([[not set(one).isdisjoint(other) for other in names] for one in names])
    ra, dec = np.radians([[float(s.row.get(c, "nan")) for s in stars] for c in ("ra", "dec")])
    apart = np.hypot(np.subtract.outer(ra, ra) * np.cos(dec), np.subtract.outer(dec, dec))
    groups = connected_components(linked | (apart < np.radians(NEIGHBOUR_ARCMIN / 60)))[1]
    return [
        replace(s, row=s.row | {"star": f"group{g}"}) for s, g in zip(stars, groups, strict=True)
    ]


def spoilt_hosts(data: Path, stars: list[Star]) -> Iterator[Host]:
    """The raw curves that are labelled quiet, or in which a rule finds faults and no period."""
    raw = [
        s
        for s in stars
        if s.row["set"] == "tess_raw" and s.row["catalogued"] in ("", "non_variable")
    ]
    table = lcplug.features([star.curve for star in raw], "space", jobs=1)
    unflagged = lcplug.read(data / "tess_raw" / "photometry.parquet", survey="continuous")
    whole = {curve.id: curve for curve in unflagged}
    for star, found in zip(raw, table, strict=True):
        clean = SetAside().detrend(star.curve)
        is_aperiodic = found["best_contrast"] < np.log10(5)
        is_rough = found["scatter_over_noise"] > np.log10(2.5) and not star.row["label"]
        is_spoilt = len(clean) < (1 - SPOILT_SHARE) * len(star.curve)
        if star.curve.kind == "flux" and (star.row["label"] or (is_aperiodic and is_spoilt)):
            noise = robust_sigma(np.diff(clean.relative_flux)) / np.sqrt(2)
            yield Host(star.curve, whole[star.row["own_id"]], noise, star.row["star"], is_rough)
