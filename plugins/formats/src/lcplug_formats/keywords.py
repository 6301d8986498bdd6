"""What a file's header says of its star and its mission."""

import math
from typing import Any

from lcplug_formats.cells import number, word
from lcplug_formats.frame import Keywords

MISSIONS = ("kepler", "k2", "tess", "corot")
# Every product of a star gets the same id, so that they can be stitched.
CATALOGUE_NUMBERS = {
    "kepler": ("KIC", ("KEPLERID", "KIC")),
    "k2": ("EPIC", ("KEPLERID", "EPIC")),
    "tess": ("TIC", ("TICID", "TIC_ID", "TIC")),
    "corot": ("CoRoT", ("COROTID",)),
}
NAMES = ("OBJECT", "OBJNAME", "OBJECTID", "STAR_ID", "DESIG", "LABEL", "TARGETID")
OF_THE_STAR = {
    "mag": ("KEPMAG", "TESSMAG", "TMAG"),
    "ra_deg": ("RA_OBJ", "CEN_RA", "RA_DEG", "RA"),
    "dec_deg": ("DEC_OBJ", "CEN_DEC", "DEC_DEG", "DEC"),
    "teff_k": ("TEFF",),
    "logg": ("LOGG",),
    "crowding": ("CROWDSAP",),
}


def mission(keywords: Keywords) -> str:
    for keyword in ("MISSION", "TELESCOP"):
        if (name := word(keywords.get(keyword)).lower()) in MISSIONS:
            # K2's files name the telescope, which is Kepler.
            is_k2 = name == "kepler" and word(keywords.get("CAMPAIGN")).isdecimal()
            return "k2" if is_k2 else name
    # KASOC's text files name only the catalogue.
    return "kepler" if keywords.get("KIC") and keywords.get("KOI") else ""


def of_the_star(keywords: Keywords) -> dict[str, Any]:
    """The fields of an `Origin` that the header gives. Pipelines write 0 for what is unknown."""
    found: dict[str, Any] = dict.fromkeys(OF_THE_STAR, math.nan)
    for field, names in OF_THE_STAR.items():
        for name in names:
            if value := _number(keywords, name):
                found[field] = value
                break
    for name in ("SECTOR", "QUARTER", "CAMPAIGN"):
        if (sector := _number(keywords, name)) is not None:
            return found | {"sectors": (int(sector),)}
    return found


def time_zero(keywords: Keywords) -> float | None:
    """The Julian date at time 0, as the FITS standard and the missions give it."""
    for name, base in (("BJDREF", 0.0), ("JDREF", 0.0), ("MJDREF", 2400000.5)):
        if (whole := _number(keywords, f"{name}I")) is not None:
            return base + whole + (_number(keywords, f"{name}F") or 0)
        if (zero := _number(keywords, name)) is not None:
            return base + zero
    return None


def _number(keywords: Keywords, name: str) -> float | None:
    if (stated := keywords.get(name)) is None:
        return None
    value = stated if isinstance(stated, int | float) else number(stated, decimal_comma=False)
    return float(value) if math.isfinite(value) else None


def star_name(keywords: Keywords, survey: str) -> str:
    catalogue, numbers = CATALOGUE_NUMBERS.get(survey, ("", ()))
    for keyword in numbers:
        if (number := word(keywords.get(keyword))).isdecimal() and int(number):
            return f"{catalogue} {int(number)}"
    return next((name for keyword in NAMES if (name := word(keywords.get(keyword)))), "")
