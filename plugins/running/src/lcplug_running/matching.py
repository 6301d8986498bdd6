"""Decides which curves are of one star: those that share an id, or a place on the sky."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lcplug_core import LightCurve

SAME_STAR_ARCSEC = 1.5
MOST_NEIGHBOURS = 16
COMPARED_POINTS = 20
# One exposure's times agree to this, whichever star they were corrected for.
EXPOSURE_DIGITS = 4


class Sighting(NamedTuple):
    """What is kept of a curve until its star is known. `exposures` stand for its first few."""

    id: str
    ra_deg: float = math.nan
    dec_deg: float = math.nan
    exposures: frozenset[tuple[str, float]] = frozenset()

    @classmethod
    def of(cls, curve: LightCurve) -> Sighting:
        if math.isnan(curve.origin.ra_deg):
            return cls(curve.id)
        times = curve.time[:COMPARED_POINTS].round(EXPOSURE_DIGITS).tolist()
        bands = [""] * len(times) if curve.band is None else curve.band[: len(times)].tolist()
        exposures = frozenset(zip(bands, times, strict=True))
        return cls(curve.id, curve.origin.ra_deg, curve.origin.dec_deg, exposures)


def first_ids(sightings: Sequence[Sighting]) -> dict[str, str]:
    """For each id that has a position, the one that stands for its star."""
    of_id: dict[str, list[Sighting]] = defaultdict(list)
    for sighting in (s for s in sightings if s.id and not math.isnan(s.ra_deg)):
        of_id[sighting.id].append(sighting)
    ids = list(of_id)
    star_of = {name: [name] for name in ids}
    for one, other in _close_pairs([of_id[name][0] for name in ids]):
        ours, theirs = star_of[ids[one]], star_of[ids[other]]
        pairs = ((a, b) for x in ours for y in theirs for a in of_id[x] for b in of_id[y])
        if ours is not theirs and not any(_are_two_stars(*pair) for pair in pairs):
            ours += theirs
            star_of |= dict.fromkeys(theirs, ours)
    return {name: star[0] for name, star in star_of.items()}


def _close_pairs(sightings: Sequence[Sighting]) -> list[tuple[int, int]]:
    """Closest first."""
    if len(sightings) < 2:
        return []
    from scipy.spatial import KDTree

    ra, dec = np.radians([(sighting.ra_deg, sighting.dec_deg) for sighting in sightings]).T
    places = np.column_stack([np.cos(ra) * np.cos(dec), np.sin(ra) * np.cos(dec), np.sin(dec)])
    reach = math.radians(SAME_STAR_ARCSEC / 3600)
    distances, others = KDTree(places).query(places, MOST_NEIGHBOURS, distance_upper_bound=reach)
    ones, ranks = np.nonzero(np.isfinite(distances))
    order = np.argsort(distances[ones, ranks], kind="stable")
    return list(zip(ones[order].tolist(), others[ones, ranks][order].tolist(), strict=True))


def _are_two_stars(one: Sighting, other: Sighting) -> bool:
    """A catalogue numbers a star once, and an exposure measures it once."""
    catalogues = [re.fullmatch(r"(KIC|EPIC|TIC|CoRoT) \d+", s.id) for s in (one, other)]
    if catalogues[0] and catalogues[1] and catalogues[0][1] == catalogues[1][1]:
        return True
    return len(one.exposures & other.exposures) >= 3
