"""The files on offer for a star, and the choice of one for each quarter, campaign or sector."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lcplug_mast.settings import CADENCES_SECONDS, Settings
from lcplug_mast.stars import Mission, Star

Record = dict[str, Any]

# Light curves end in `lc.fits`, unlike pixel files and reports. No such name can leave a folder.
FILE_NAME = re.compile(r"(?ai)[a-z0-9][\w.+-]{0,200}lc\.fits")
# The archive gives exposure times, which fall short of the cadence.
CADENCE_TOLERANCE = 0.22
SECONDS_BY_ENDING = {"_slc.fits": 60.0, "fast-lc.fits": 20.0}
# K2 numbers the halves of campaigns 9, 10 and 11 as 91, 92, 101 and so on.
FIRST_HALF_CAMPAIGN = 91


@dataclass(frozen=True)
class Product:
    """One light-curve file. `window` is its quarter, campaign or sector, if that is known."""

    file: str
    uri: str
    provenance: str
    window: int | None
    cadence_seconds: float
    size_bytes: int

    def __post_init__(self) -> None:
        if not FILE_NAME.fullmatch(self.file):
            raise ValueError(f"{self.file!r} is not the name of a light-curve file")


def product_of(star: Star, file: Record, observations: dict[str, Record]) -> Product | None:
    """The archive's row for a file, if it is a light curve of one of these observations."""
    name = re.split(r"[/\\]", str(file["productFilename"]))[-1]
    observation = observations.get(str(file.get("parent_obsid") or file["obsID"]))
    if observation is None or not FILE_NAME.fullmatch(name):
        return None
    stated = (seconds for ending, seconds in SECONDS_BY_ENDING.items() if name.endswith(ending))
    return Product(
        name,
        str(file["dataURI"]),
        str(observation.get("provenance_name") or observation["obs_collection"]),
        _window(star, file, observation),
        next(stated, float(observation.get("t_exptime") or 0)),
        int(file.get("size") or 0),
    )


def _window(star: Star, file: Record, observation: Record) -> int | None:
    # One Kepler observation holds all the quarters, and only a file's description says which.
    quarter = re.search(r"\bQ(\d+)$", str(file.get("description")))
    if star.mission.window == "quarter" and quarter:
        return int(quarter[1])
    number = observation.get("sequence_number")
    if number is None or (number := int(number)) < 0:
        return None
    is_half = star.mission.window == "campaign" and number >= FIRST_HALF_CAMPAIGN
    return number // 10 if is_half else number


def choose(products: Sequence[Product], mission: Mission, wanted: Settings) -> list[Product]:
    """For each window, the best provenance at its longest cadence, in its latest version."""
    ranking = [name.lower() for name in wanted.product or mission.products]
    windows = getattr(wanted, mission.window)

    def rank(product: Product) -> tuple[int, float]:
        return ranking.index(product.provenance.lower()), -product.cadence_seconds

    by_window: dict[int | str, list[Product]] = {}
    # Versions differ only in their number, so the latest comes last.
    for product in sorted(products, key=lambda product: (product.window or 0, product.file)):
        if (
            product.provenance.lower() in ranking
            and (not windows or product.window in windows)
            and _has_cadence(product, wanted.cadence)
        ):
            window = product.file if product.window is None else product.window
            by_window.setdefault(window, []).append(product)
    chosen = {}
    for window, rivals in by_window.items():
        best = min(map(rank, rivals))
        for product in rivals:
            if rank(product) == best:
                part = re.search(mission.part, product.file)
                chosen[window, part and part[0]] = product
    return list(chosen.values())


def describe(products: Sequence[Product], mission: Mission) -> str:
    """What is on offer, for a user whose filters match none of it."""
    kinds: dict[str, set[int | None]] = {}
    for product in products:
        kind = f"{product.provenance} at {product.cadence_seconds:g} s"
        kinds.setdefault(kind, set()).add(product.window)
    offers = []
    for kind, windows in sorted(kinds.items()):
        known = ", ".join(map(str, sorted(window for window in windows if window is not None)))
        offers.append(f"{kind} ({mission.window} {known})" if known else kind)
    return "; ".join(offers)


def _has_cadence(product: Product, cadence: str) -> bool:
    if cadence in CADENCES_SECONDS:
        shortest, longest = CADENCES_SECONDS[cadence]
        return shortest < product.cadence_seconds <= longest
    return not cadence or math.isclose(
        product.cadence_seconds, float(cadence), rel_tol=CADENCE_TOLERANCE
    )
