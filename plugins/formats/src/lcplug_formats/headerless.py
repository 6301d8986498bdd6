"""The columns of well-known files that do not name them."""

import re
from collections.abc import Mapping, Sequence

AAVSO_REPORTS = {
    "EXTENDED": "NAME,DATE,MAG,MERR,FILT,TRANS,MTYPE,CNAME,CMAG,KNAME,KMAG,AMASS,GROUP,CHART,NOTES",
    "VISUAL": "NAME,DATE,MAG,COMMENTCODE,COMP1,COMP2,CHART,NOTES",
}
AAVSO_DOWNLOAD = (
    "JD,Magnitude,Uncertainty,HQuncertainty,Band,Observer Code,Comment Code(s),Comp Star 1,"
    "Comp Star 2,Charts,Comments,Transformed,Airmass,Validation Flag,Cmag,Kmag,HJD,Star Name,"
    "Observer Affiliation,Measurement Method,Grouping Method,ADS Reference,Digitizer,Credit"
)
VAST = "JD,mag,mag_err,x,y,aperture,image"
JULIAN_DATE = re.compile(r"2[34]\d{5}(\.\d*)?")


def known_names(rows: Sequence[Sequence[str]], keywords: Mapping[str, str]) -> list[str]:
    """Empty unless the header's keywords or the cells show whose file it is."""
    if names := AAVSO_REPORTS.get(keywords.get("TYPE", "").upper()):
        return names.split(",")[: len(rows[0])]
    if not all(JULIAN_DATE.fullmatch(row[0].strip()) for row in rows):
        return []
    if len(rows[0]) >= 18 and all(map(_is_aavso_row, rows)):
        return AAVSO_DOWNLOAD.split(",")[: len(rows[0])]
    if len(rows[0]) >= 7 and all(re.search(r"(?i)\.f(its?|ts)(\.fz)?$", row[6]) for row in rows):
        return VAST.split(",")
    return []


def _is_aavso_row(row: Sequence[str]) -> bool:
    band, observer, validation, star = (row[place].strip() for place in (4, 5, 13, 17))
    return bool(band[:1].isalpha() and observer.isupper() and len(validation) <= 1 and star)
