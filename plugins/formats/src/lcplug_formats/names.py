"""What the name and unit of a column say about it."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from lcplug_core import ValueKind

BRACKETED = re.compile(r"\s*[(\[](.*)[)\]]\s*$")
PER_DAY = {
    **dict.fromkeys(("d", "day", "days"), 1.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 24.0),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 1440.0),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 86400.0),
    **dict.fromkeys(("yr", "year", "years"), 1 / 365.25),
    "ks": 86.4,
    "ms": 86400e3,
}
# Best first: a time at the barycentre is better than one at the Sun, or at the Earth.
CLOCKS = (
    "bjd|bkjd|btjd|bmjd|tbjd",
    "hjd|hmjd|mhjd",
    "jd|mjd|rjd|juliand(ate|ay)|midpoint(mjd)?tai",
    "time|times|t",
)
TIME = [
    re.compile(
        rf"(obs|mid|time|t)?({clock})(tdb|utc|tt|tcb|mid|obs|[bhm]?jd|b[kt]jd)?(\d{{5,}})?"
        rf"({'|'.join(unit for unit in PER_DAY if len(unit) > 1)})?"
    )
    for clock in CLOCKS
]
DATE = re.compile(r"(obs)?date(time|obs)?|timestamp|days?|time[dhs]")
ERROR = re.compile(r"errors?|errs?|uncertainty|unc|sigma|sig(?!nal)|stdev|std|^er?(?=mag|flux)")
MAGNITUDE = re.compile(r"(?<!^i)magnitudes?|mag(?!e(?!r))s?")
FLUX = re.compile(r"flux(es)?|counts|^rate$|^[mun]?jy$|^intensity$")
NOT_THE_STAR = re.compile(
    r"bkg|background|sky|lim|zp|zero|ref|model|flag|comp|check|snr|over|mean|median|5sig|min|max"
)
UNKNOWN_KIND = ("value", "values", "brightness", "signal", "y")
PASSBAND = re.compile(r"[ubvrigzyjhkco]|ks|bp|rp|w[1-4]|z[gri]")
BAND = "band|filter|passband|filtercode|filtername|phot_filter|bandpass|filt|flt|filterid|fid"
ID = (
    "object_id|source_id|star_id|target_id|objid|oid|diaobjectid|asas_sn_id|kepid|kic|kic_id"
    "|epic|epic_id|tic|tic_id|star|star_name|object|object_name|target|id|name"
)
SOME_ID = re.compile(
    r"(?i:[_ ](id|name)|^(source|src|obj|object|lc|curve|star|target|gaia)"
    r"_?(id|no|num|number|dr\d)?"
    r"|designation|identifier)$|[a-z]I[dD]$"
)
NOT_A_STAR_ID = re.compile(
    r"frame|exp|im(g|age)|obs|ccd|cam|tel|inst|field|visit|transit|orbit|prog|night|sector|quarter"
    r"|filt|band|file|site|run|epoch"
)


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A name without its case, punctuation or bracketed unit."""
    return re.sub(r"[^\w*]|_", "", BRACKETED.sub("", name).lower())


def matching(wanted: str, names: Sequence[str]) -> list[str]:
    """The columns that answer to one name. Its exact spelling comes before any other."""
    exact = [name for name in names if name == wanted]
    return exact or [name for name in names if fnmatchcase(key(name), key(wanted))]


@lru_cache(maxsize=4096)
def has_column(alternatives: str, names: tuple[str, ...]) -> bool:
    return any(matching(wanted, names) for wanted in alternatives.split("|"))


@lru_cache(maxsize=256)
def per_day(unit: str) -> float:
    """How many of a unit make a day. `BJD - 2457000` and its like are days."""
    return PER_DAY.get(re.split(r"\W", unit.lower())[0], 1.0)


def unit_in(name: str) -> str:
    """The unit in `flux (ppm)` or `time_s`."""
    if bracketed := BRACKETED.search(name):
        return bracketed[1].strip()
    last = re.split(r"[\s_/]", name.strip().lower())[-1]
    return last if last in (*PER_DAY, "ppm", "ppt", "percent", "mmag") else ""


def time_columns(names: Sequence[str]) -> list[str]:
    """The columns that are named as times, best first."""
    clocks = [name for clock in TIME for name in names if clock.fullmatch(key(name))]
    return list(dict.fromkeys(clocks)) or [name for name in names if DATE.fullmatch(key(name))]


def kind_named(name: str) -> ValueKind | None:
    if MAGNITUDE.search(key(name)):
        return "mag"
    if FLUX.search(key(name)):
        return "difference" if "diff" in key(name) else "flux"
    return None


def kind_of_unit(unit: str) -> ValueKind | None:
    kinds: dict[str, ValueKind] = {
        r"^(m|ab|vega)? ?mag": "mag",
        r"^ppm|parts per million": "ppm",
        r"^ppt|parts per thousand": "ppt",
        r"^%|^percent": "percent",
        r"^e-? ?/ ?s|electron|^adu|^c(oun)?ts?\b|jy$": "flux",
    }
    return next((kind for words, kind in kinds.items() if re.search(words, unit.lower())), None)


def value_columns(names: Sequence[str]) -> list[str]:
    """The columns that may hold the star's brightness: those of the plainest sort of name."""
    usable = [n for n in names if not ERROR.search(key(n)) and not NOT_THE_STAR.search(key(n))]
    sorts = (
        [name for name in usable if MAGNITUDE.fullmatch(key(name))],
        [name for name in usable if key(name) == "flux"],
        [name for name in usable if kind_named(name)],
        [name for name in usable if key(name) in UNKNOWN_KIND],
        [name for name in usable if PASSBAND.fullmatch(key(name))],
    )
    return next((columns for columns in sorts if columns), [])


def passband_in(name: str) -> str:
    """The band in `mag_g`, `Vmag` or `R`; empty if there is none."""
    rest = re.sub(r"(?i)magnitude|mag|flux|[\W_]", "", BRACKETED.sub("", name))
    return rest if PASSBAND.fullmatch(rest.lower()) else ""


def error_column(value: str, names: Sequence[str], *, alone: bool) -> str:
    """The errors of a value column. A plain `err` counts if the value is `alone` in the table."""
    errors = {name: ERROR.sub("", key(name)) for name in names if ERROR.search(key(name))}
    for name in names:
        if errors.get(name) == key(value) or key(name) in ("d" + key(value), "e" + key(value)):
            return name
    pattern = MAGNITUDE if kind_named(value) == "mag" else FLUX
    plain = [name for name, rest in errors.items() if not rest or pattern.fullmatch(rest)]
    return plain[0] if alone and len(plain) == 1 else ""


def may_name_stars(name: str) -> bool:
    """Whether a column is an identifier, and not plainly of an exposure or an instrument."""
    return bool(SOME_ID.search(name)) and not NOT_A_STAR_ID.search(key(name))


def is_familiar(name: str) -> bool:
    """Whether a word is a usual name for a time, a brightness or an error."""
    is_error = ERROR.fullmatch(key(name))
    return bool(time_columns([name]) or kind_named(name) or is_error or key(name) == "phase")
