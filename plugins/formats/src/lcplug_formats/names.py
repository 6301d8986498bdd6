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
    "hjd|hmjd|mhjd|jdhel|heljd|heliocentricj(d|uliandate)",
    "jd|mjd|rjd|(modified)?juliand(ate|ay)|midpoint(mjd)?tai|expmidptmjd|jdgeo",
    "time|times|t|elapsed(time)?",
)
TIME = [
    re.compile(
        rf"(obs|mid|time|t)?({clock})(tdb|utc?|tt|tai|tcb|mid|obs|[bhm]?jd|b[kt]jd)?(\d{{5,}})?"
        rf"({'|'.join(unit for unit in PER_DAY if len(unit) > 1)})?"
    )
    for clock in CLOCKS
]
DATE = re.compile(
    r"(obs|observation|utc?|calendar)?date(time)?(obs|utc?)?|(unix)?timestamp|unix(time)?|utc?"
    r"|days?|time[dhs]|time(utc?)|epoch|(decimal|dec|j)?year|yr|sec(ond)?s?|minutes|hours"
)
CALENDAR_DATE = re.compile(r"(obs|observation|utc?|calendar)?date(obs|utc?)?|night")
TIME_OF_DAY = re.compile(r"(obs|utc?)?time(obs|utc?|ofday)?|utc?(mid|start|hours?)?|hours?")
# A date in several columns, as journals print it.
DATE_PARTS = {
    "year": "year|yr|yyyy|obsy",
    "month": "month|mon|mo|obsm",
    "day": "day|dd|obsd",
    "minute": "minute|min|none",
    "second": "second|sec|none",
}
# These complete the time or the flux.
AIDS = {
    "fraction": "frac|fraction|jdfrac|dayfrac|fractionofday|none",
    "day_of_year": "doy|dayofyear|yday|none",
    "minute": DATE_PARTS["minute"],
    "second": DATE_PARTS["second"],
    "zero_point": "zp|zpt|zeropoint|magzp|none",
}
ERROR = re.compile(
    r"errors?|errs?|uncertainty|unc|sigma|sig(?!nal)|stdd?ev|std|^er?(?=mag|flux)|^sd$|^dy$"
)
MAGNITUDE = re.compile(r"(?<!^i)magnitudes?|mag(?!e(?!r))s?")
FLUX = re.compile(r"flux(es)?|counts|^rate$|^[mun]?jy$|^intensity$")
NOT_THE_STAR = re.compile(
    r"bkg|background|sky|lim|zp|zero|ref|model|flag|comp|check|snr|over|mean|median|5sig|min|max"
)
UNKNOWN_KIND = ("value", "values", "brightness", "signal", "y")
PASSBAND = re.compile(r"[ubvrigzyjhkco]|ks|bp|rp|w[1-4]|z[gri]")
BAND = (
    "band|filter|passband|filtercode|filtername|phot_filter|bandpass|filt|flt|filterid|fid"
    "|band_name|waveband"
)
STAR_COLUMNS = {
    "ra_deg": "ra|ra_deg|raj2000|ra_icrs|coord_ra|ant_ra|none",
    "dec_deg": "dec|dec_deg|decl|dej2000|decj2000|de_icrs|dedeg|coord_dec|ant_dec|none",
    "teff_k": "teff|none",
    "logg": "logg|none",
    "bp_rp": "bp_rp|none",
    "parallax_mas": "parallax|plx|none",
    "sectors": "sector|quarter|campaign|none",
}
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
    # Fink puts `i:`, `d:` or `r:` before its names.
    return re.sub(r"^[a-z]:|[^\w*]|_", "", BRACKETED.sub("", name).lower())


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
    is_unit = last in (*PER_DAY, "ppm", "ppt", "percent", "mmag")
    return last if is_unit else ""


def time_columns(names: Sequence[str]) -> list[str]:
    """The columns that are named as times, best first."""
    clocks = [name for clock in TIME for name in names if clock.fullmatch(key(name))]
    others = [name for name in names if DATE.fullmatch(key(name))]
    # Beside a date, `epoch` or `year` counts something else.
    dates = [name for name in others if "date" in key(name) or "stamp" in key(name)]
    return list(dict.fromkeys(clocks)) or dates or others


def is_error(name: str) -> bool:
    """VizieR and the journals write `e_Vmag`."""
    return bool(ERROR.search(key(name))) or name.startswith(("e_", "E_"))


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
    # `l_Vmag`, `u_Vmag` and their kin qualify `Vmag`.
    qualifiers = {f"{letter}_{name}" for letter in "lunfqo" for name in names}
    usable = [
        name
        for name in names
        if not is_error(name) and not NOT_THE_STAR.search(key(name)) and name not in qualifiers
    ]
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
    plain = [name for name, rest in errors.items() if rest in "mfy" or pattern.fullmatch(rest)]
    return plain[0] if alone and len(plain) == 1 else ""


def may_name_stars(name: str) -> bool:
    """Whether a column is an identifier, and not plainly of an exposure or an instrument."""
    return bool(SOME_ID.search(name)) and not NOT_A_STAR_ID.search(key(name))


@lru_cache(maxsize=4096)
def is_familiar(name: str) -> bool:
    """Whether a word is a usual name for a time, a brightness or an error."""
    is_usual = ERROR.fullmatch(key(name)) or key(name) in ("phase", "vc", "s1")
    return bool(time_columns([name]) or kind_named(name) or is_usual)
