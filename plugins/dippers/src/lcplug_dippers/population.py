"""`lcplug population`: dipper and burster fractions by region, and each dipper's inner disc."""

import logging
import math
import re
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lcplug_core import LEADING_COLUMNS, Array, Run, UsageError, check_destination
from lcplug_dippers import columns
from lcplug_dippers.trends import TREND_COLUMNS, save_trends, trends, values_of
from lcplug_tables import (
    TABLE_SUFFIXES,
    Catalogue,
    Table,
    add_parameters,
    add_table_output,
    check_output,
    deliver,
)

MEASURED = ("five_deepest", "M")
PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
KINDS = ("dipper", "burster")
UNKNOWN, EVERY_REGION = "unknown", "all members"
STAR_COLUMNS: dict[str, Any] = {
    **dict.fromkeys((*LEADING_COLUMNS, "label", "region", "disc"), str),
    "alpha": float,
    "period_days": "d",
    "inner_radius_au": "AU",
    "inner_temperature_k": "K",
    "expected_period_days": "d",
    "five_deepest": float,
    "M": float,
    "note": str,
}
FRACTION_COLUMNS = {
    **dict.fromkeys(("region", "kind", "among"), str),
    **dict.fromkeys(("count", "of", "fraction", "low", "high"), float),
}
log = logging.getLogger("lcplug")


@dataclass(frozen=True)
class Rules:
    """How stars are counted. The defaults are the paper's.

    Parameters
    ----------
    neighbour_arcsec : float, default 20
        Leave out a star with a brighter one this near.
    member_arcsec : float, default 1
        A star this near a member's position is that member.
    disc_alpha : float, default -1.6
        A star has a disc if its slope is above this.
    confidence : float, default 0.6827
        The confidence of the fractions' intervals.
    edge_temperature_k : float, default 580
        The temperature of a disc's inner edge, from which a star's expected period follows.
    """

    neighbour_arcsec: float = 20.0
    member_arcsec: float = 1.0
    disc_alpha: float = -1.6
    confidence: float = 0.6827
    edge_temperature_k: float = 580.0

    def __post_init__(self) -> None:
        if not (self.neighbour_arcsec >= 0 and self.member_arcsec > 0 and 0 < self.confidence < 1):
            raise UsageError("the radii must be positive, and the confidence between 0 and 1")
        if not self.edge_temperature_k > 0:
            raise UsageError("edge_temperature_k must be positive")


@dataclass(frozen=True)
class Population:
    """`trends` is empty unless a column was named to go `against`."""

    fractions: Table
    stars: Table
    trends: Table


def population(
    classes: Any,
    catalogue: Any,
    members: Mapping[str, Any] | None = None,
    rules: Rules | None = None,
    *,
    against: str | None = None,
    summary: str | PathLike[str] | Table | None = None,
    plot: str | PathLike[str] | None = None,
) -> Population:
    """Give dipper and burster fractions by region, and each dipper's inner disc.

    Parameters
    ----------
    classes : path or table
        What `candidates` or `classify` gave.
    catalogue : path or table
        A row for each star, with any of its position, region, magnitudes, mass and luminosity.
    members : dict, optional
        A table of positions for each region. A star in two belongs to the first.
    rules : Rules, optional
        By default, the paper's.
    against : str, optional
        A column of the catalogue, or a colour such as ks-w4, by which to count the dippers.
    summary : path or table, optional
        The summary from `dips`, for each star's depth and M.
    plot : path, optional
        A .png, .pdf or .svg file in which to draw all three against that column.

    Returns
    -------
    Population
    """
    from lcplug_dippers import discs

    if plot is not None:
        check_destination(Path(plot), PICTURE_SUFFIXES)
        if against is None:
            raise UsageError("a plot needs a column to go against")
    rules, table = rules or Rules(), Catalogue(catalogue, keys=["id"])
    for _, again, *_ in (rows for rows in table.repeats() if len(rows) > 1):
        raise UsageError(f"{table.places[again]}: {table.rows[again]['id']} is listed twice")
    labels, periods = _answers(Catalogue(classes, ["label"], ["id"]), table)
    regions, crowded = _places(table, members or {}, rules)
    alpha = discs.disc_slope(columns.mags(table, columns.KS), columns.mags(table, columns.W4))
    # An upper limit can rule a disc out, but not show one.
    alpha[columns.w4_is_limit(table) & (alpha > rules.disc_alpha)] = np.nan
    if np.isnan(alpha).all():
        log.warning("%s has no 'ks' and 'w4', so no star is known to have a disc", table.name)
    mass, luminosity = (_positive(table, name) for name in ("mass_msun", "luminosity_lsun"))
    radius = discs.inner_radius_au(np.where(labels == "dipper", periods, np.nan), mass)
    notes = np.select(
        [crowded, labels == ""], ["a brighter star is close by", "it has no class"], ""
    )
    stars = {
        "id": table.texts("id"),
        "source": table.places,
        "status": np.where(notes == "", "ok", "skipped").tolist(),
        "label": labels,
        "region": regions,
        "disc": np.select(
            [alpha > rules.disc_alpha, np.isfinite(alpha)], ["true", "false"], ""
        ).tolist(),
        "alpha": alpha,
        "period_days": periods,
        "inner_radius_au": radius,
        "inner_temperature_k": discs.temperature_k(radius, luminosity),
        "expected_period_days": discs.period_days(rules.edge_temperature_k, mass, luminosity),
        **_measured(Catalogue(classes if summary is None else summary, keys=["id"]), table),
        "note": notes.tolist(),
    }
    rows = (dict(zip(stars, row, strict=True)) for row in zip(*stars.values(), strict=True))
    joined = Table(STAR_COLUMNS, rows)
    counted = joined[joined["status"] == "ok"]
    found = []
    if against is not None:
        own = {name: counted[name] for name in ("label", *MEASURED)}
        own |= {"disc": counted["disc"] == "true", "value": values_of(table, against)[notes == ""]}
        found = list(trends(against, own, rules.confidence))
        if plot is not None:
            save_trends(Path(plot), against, own, found)
    fractions = Table(FRACTION_COLUMNS, _fractions(counted, rules.confidence))
    return Population(fractions, joined, Table(TREND_COLUMNS, found))


def _measured(summary: Catalogue, catalogue: Catalogue) -> dict[str, Array]:
    """Each star's depth and M; of several curves, the mean."""
    owners = [catalogue.find(row["id"], row.get("source", ""))[:1] for row in summary.rows]
    stars, found = np.array([own[0] if own else -1 for own in owners]), {}
    for name in MEASURED:
        values = columns.numbers(summary, [name.lower()])
        known, size = (stars >= 0) & np.isfinite(values), len(catalogue.rows)
        counts = np.bincount(stars[known], minlength=size)
        found[name] = np.bincount(stars[known], values[known], size) / np.where(
            counts, counts, np.nan
        )
    return found


def _places(table: Catalogue, members: Mapping[str, Any], rules: Rules) -> tuple[Array, Array]:
    """Each star's region, and whether a brighter star is close by."""
    from lcplug_dippers import discs

    regions = columns.regions(table)
    crowded = np.zeros(len(regions), bool)
    if members or not set(columns.RA).isdisjoint(table.columns):
        rows, sky = columns.positions(table)
        mags = columns.mags(table, columns.BRIGHTNESS)[rows]
        crowded[rows] = discs.outshone(sky, mags, rules.neighbour_arcsec)
        for region, listed in members.items():
            others = columns.positions(Catalogue(listed, keys=columns.RA))[1]
            matched = rows[discs.is_member(sky, others, rules.member_arcsec)]
            log.warning(
                "%d of the %d members of %s are in the field", len(matched), len(others), region
            )
            regions[matched[regions[matched] == ""]] = region
    else:
        log.warning("%s has no 'ra' and 'dec', so close neighbours are all kept", table.name)
    spellings = {"": UNKNOWN}
    regions[:] = [spellings.setdefault(" ".join(name.casefold().split()), name) for name in regions]
    return regions, crowded


def _positive(table: Catalogue, name: str) -> Array:
    values = columns.numbers(table, [name])
    return np.where(values > 0, values, np.nan)


def _answers(classes: Catalogue, catalogue: Catalogue) -> tuple[Array, Array]:
    """A label and a period for each star. Of several curves, the commonest label stands."""
    found: dict[int, list[tuple[str, float]]] = defaultdict(list)
    absent = []
    for row, period in zip(classes.rows, columns.numbers(classes, ["period_days"]), strict=True):
        stars = catalogue.find(row["id"], row.get("source", ""))
        absent += [] if stars else [row["id"]]
        if stars and row["label"]:
            # The morphology classes have two kinds of dipper.
            label = re.sub(r"^(a|quasi_)periodic_(?=dipper)", "", row["label"].lower())
            found[stars[0]].append((label, period))
    for label in {label for answers in found.values() for label, _ in answers} - set(KINDS):
        for kind in get_close_matches(label, KINDS, cutoff=0.82):
            raise UsageError(f"{classes.name} has the label '{label}'; did you mean '{kind}'?")
    if not found:
        raise UsageError(
            f"no classified star was found: {catalogue.unmatched(classes.rows[0]['id'])}"
        )
    if absent:
        log.warning(
            "left out %d curves that the catalogue lacks, such as %s", len(absent), absent[0]
        )
    labels, periods = np.full(len(catalogue.rows), "", object), np.full(len(catalogue.rows), np.nan)
    for star, answers in found.items():
        votes = Counter(label for label, _ in answers)
        labels[star] = max(sorted(votes), key=lambda label: (votes[label], label in KINDS))
        known = sorted(period for label, period in answers if label == labels[star] and period > 0)
        periods[star] = known[len(known) // 2] if known else math.nan
    return labels, periods


def _fractions(stars: Table, confidence: float) -> Iterator[dict[str, Any]]:
    from astropy.stats import binom_conf_interval

    regions = sorted(set(stars["region"]), key=lambda region: (region == UNKNOWN, region))
    groups = {region: stars["region"] == region for region in regions}
    if len(set(regions) - {UNKNOWN}) > 1:
        groups[EVERY_REGION] = stars["region"] != UNKNOWN
    has_disc = stars["disc"] == "true"
    for region, inside in groups.items():
        counts = [("disc", has_disc, "stars with alpha", stars["disc"] != "")]
        for kind in KINDS:
            counts += [
                (kind, stars["label"] == kind, *among)
                for among in (("stars", inside), ("discs", has_disc))
            ]
        for kind, chosen, among, parent in counts:
            if total := int(np.sum(inside & parent)):
                count = int(np.sum(inside & parent & chosen))
                low, high = binom_conf_interval(count, total, confidence, "wilson")
                cells = (region, kind, among, count, total, count / total, low, high)
                yield dict(zip(FRACTION_COLUMNS, cells, strict=True))


def command(parser: ArgumentParser) -> Run:
    parser.add_argument(
        "classes", metavar="CLASSES", help="a table from `candidates` or `classify`"
    )
    parser.add_argument("--catalogue", required=True, metavar="TABLE", help="a row for each star")
    parser.add_argument(
        "--members", nargs=2, action="append", default=[], metavar=("REGION", "TABLE"),
        help="the positions of a region's members; may be repeated",
    )  # fmt: skip
    add_table_output(parser)
    parser.add_argument("--stars", metavar="OUT", help="also write each star's region and disc")
    own = add_parameters(parser, population, against="COLUMN", summary="TABLE", plot="FILE")
    group = parser.add_argument_group("rules")
    chosen = add_parameters(group, Rules, **dict.fromkeys(Rules.__annotations__, "N"))

    def run(arguments: Namespace) -> int:
        for option in ("output", "stars"):
            check_output(arguments, TABLE_SUFFIXES, option)
        check_output(arguments, PICTURE_SUFFIXES, "plot")
        if len(members := dict(arguments.members)) < len(arguments.members):
            raise UsageError("--members names a region twice; join its lists in one table")
        found = population(
            arguments.classes,
            arguments.catalogue,
            members,
            Rules(**chosen(arguments)),
            **own(arguments),
        )
        if arguments.stars is not None:
            deliver(found.stars, arguments.stars)
        return deliver(found.trends if arguments.against else found.fractions, arguments.output)

    return run
