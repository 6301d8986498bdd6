"""The names that catalogues give to the columns that are used here, and how to read them."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from lcplug_core import Array, UsageError
from lcplug_tables import Catalogue

if TYPE_CHECKING:
    from astropy.coordinates import SkyCoord

RA = ("ra", "ra_deg", "raj2000", "_raj2000", "ra_icrs", "ra (j2000)")
DEC = ("dec", "dec_deg", "dej2000", "_dej2000", "de_icrs", "decj2000", "dec (j2000)")
BRIGHTNESS = ("mag", "kepmag", "kp", "kpmag", "tmag", "tessmag")
KS = ("ks", "ksmag", "kmag", "k", "k_m")
W4 = ("w4", "w4mag", "w4mpro")
FURTHEST_MAG = 40
NO_REGION = re.compile(r"(?i)-*|unknown|none|null|nan|n/?a")


def numbers(table: Catalogue, names: Sequence[str]) -> Array:
    """The first of these columns that the table has; NaN if it has none."""
    present = [name for name in names if name in table.columns]
    return table.numbers(present[0]) if present else np.full(len(table.rows), np.nan)


def mags(table: Catalogue, names: Sequence[str]) -> Array:
    found = numbers(table, names)
    return np.where(is_mag(found), found, np.nan)


def is_mag(numbers: Array | float) -> Array:
    """Catalogues mark a missing magnitude with the likes of 99.99, -999 and 0."""
    return np.asarray((np.abs(numbers) < FURTHEST_MAG) & (numbers != 0))


def regions(table: Catalogue) -> Array:
    """Each star's region; empty if it has none."""
    names = (row.get("region", "") for row in table.rows)
    return np.array(["" if NO_REGION.fullmatch(name) else name for name in names], object)


def w4_is_limit(table: Catalogue) -> Array:
    flags = (row.get("qph") or row.get("ph_qual") or "" for row in table.rows)
    return np.array([flag[3:4].upper() == "U" for flag in flags])


def positions(table: Catalogue) -> tuple[Array, SkyCoord]:
    """The numbers of the rows that have one, and theirs: in degrees, or in sixtieths."""
    from astropy.coordinates import Angle, SkyCoord

    angles = []
    for names, unit, limit in ((RA, "hourangle", (0, 360)), (DEC, "deg", (-90, 90))):
        if not (name := next((name for name in names if name in table.columns), "")):
            raise UsageError(f"{table.name} needs a column '{names[0]}'")
        texts = table.texts(name)
        if any(len(text.replace(":", " ").replace("m", " ").split()) > 1 for text in texts):
            try:
                degrees = Angle([text or "0" for text in texts], unit=unit).deg
                degrees[[not text for text in texts]] = np.nan
            except ValueError as error:
                raise UsageError(f"{table.name}: cannot read '{name}': {error}") from error
        else:
            degrees = table.numbers(name)
        for row in np.flatnonzero((degrees < limit[0]) | (degrees > limit[1]))[:1]:
            raise UsageError(f"{table.places[row]}: '{texts[row]}' is no valid {name}")
        angles.append(degrees)
    if not len(known := np.flatnonzero(np.isfinite(angles).all(axis=0))):
        raise UsageError(f"{table.name} has no positions")
    return known, SkyCoord(*np.array(angles)[:, known], unit="deg")
