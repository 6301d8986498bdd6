"""What a file's header says of its star and its mission."""

import math

from lcplug_formats.cells import word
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


def mission(keywords: Keywords) -> str:
    for keyword in ("MISSION", "TELESCOP"):
        if (name := word(keywords.get(keyword)).lower()) in MISSIONS:
            # K2's files name the telescope, which is Kepler.
            is_k2 = name == "kepler" and word(keywords.get("CAMPAIGN")).isdecimal()
            return "k2" if is_k2 else name
    # KASOC's text files name only the catalogue.
    return "kepler" if keywords.get("KIC") and keywords.get("KOI") else ""


def catalogue_mag(keywords: Keywords) -> float:
    """The star's magnitude in the mission's band, if the header gives it."""
    stated = (keywords.get(keyword) for keyword in ("KEPMAG", "TESSMAG"))
    return next((float(mag) for mag in stated if isinstance(mag, int | float)), math.nan)


def star_name(keywords: Keywords, survey: str) -> str:
    catalogue, numbers = CATALOGUE_NUMBERS.get(survey, ("", ()))
    for keyword in numbers:
        if (number := word(keywords.get(keyword))).isdecimal() and int(number):
            return f"{catalogue} {int(number)}"
    return next((name for keyword in NAMES if (name := word(keywords.get(keyword)))), "")
