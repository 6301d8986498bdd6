"""The names that catalogues give to the columns that are used here, and how to read them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from lcplug_core import Array, Catalogue, UsageError

if TYPE_CHECKING:
    from astropy.coordinates import SkyCoord

RA = ("ra", "ra_deg", "raj2000", "_raj2000", "ra_icrs", "ra (j2000)")
DEC = ("dec", "dec_deg", "dej2000", "_dej2000", "de_icrs", "decj2000", "dec (j2000)")
BRIGHTNESS = ("mag", "kepmag", "kp", "kpmag", "tmag", "tessmag")
KS = ("ks", "ksmag", "kmag", "k", "k_m")
W4 = ("w4", "w4mag", "w4mpro")
# Catalogues mark a missing magnitude with the likes of 99.99 and -999.
FURTHEST_MAG = 40


def numbers(table: Catalogue, names: Sequence[str]) -> Array:
    """The first of these columns that the table has; NaN if it has none."""
    present = [name for name in names if name in table.columns]
    return table.numbers(present[0]) if present else np.full(len(table.rows), np.nan)


def mags(table: Catalogue, names: Sequence[str]) -> Array:
    found = numbers(table, names)
    return np.where(np.abs(found) < FURTHEST_MAG, found, np.nan)


def positions(table: Catalogue) -> "SkyCoord":
    """From degrees, or from hours and degrees in sixtieths."""
    from astropy.coordinates import Angle, SkyCoord

    angles = []
    for names, unit, limit in ((RA, "hourangle", (0, 360)), (DEC, "deg", (-90, 90))):
        if not (name := next((name for name in names if name in table.columns), "")):
            raise UsageError(f"{table.name} needs a column '{names[0]}'")
        texts = table.texts(name)
        if any(len(text.replace(":", " ").replace("m", " ").split()) > 1 for text in texts):
            try:
                degrees = Angle(texts, unit=unit).deg
            except ValueError as error:
                raise UsageError(f"{table.name}: cannot read '{name}': {error}") from error
        else:
            degrees = table.numbers(name)
        for row in np.flatnonzero(~((limit[0] <= degrees) & (degrees <= limit[1])))[:1]:
            raise UsageError(f"{table.places[row]}: '{texts[row]}' is no valid {name}")
        angles.append(degrees)
    return SkyCoord(*angles, unit="deg")
