"""Turns a time column into days, and finds their zero and their system."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lcplug_core import Array, UnreadableError
from lcplug_core.numerics.robust import median
from lcplug_formats import cells, dates, keywords
from lcplug_formats.fillers import NO_TIME
from lcplug_formats.names import TIME_OF_DAY, key, per_day
from lcplug_formats.rows import Rows

MJD_ZERO = 2400000.5
ZERO_OF_NAME = {"bkjd": 2454833.0, "btjd": 2457000.0, "tbjd": 2457000.0, "mjd": MJD_ZERO}
ZERO_OF_MISSION = {"kepler": 2454833.0, "k2": 2454833.0, "tess": 2457000.0}
MOST_MISSION_DAYS = 20_000
JULIAN_DATES = (2.3e6, 3e6)
UNIX_ZERO_MJD = 40587
YEARS = (1600, 2200)
RECENT_YEARS = (1880, 2040)
# Nothing is watched at a steady pace for this many days, but for as many seconds a star is.
MOST_STEADY_DAYS = 10_000
MOST_FIRST_STEPS = 10
FEWEST_POINTS = 20
# Quarters of a day in hundredths, in full or written to one decimal.
QUARTERS = np.array([0, 20, 25, 30, 50, 75, 80])
# Sexagesimal columns that are no time of day.
NOT_A_CLOCK = re.compile(r"^(ra|de|ha|alpha|delta)|lst|sid|exp|dur|local|end")


class Times(NamedTuple):
    """`zero` is the Julian date at time 0, or NaN."""

    days: Array
    zero: float = math.nan
    system: str = ""


def times_of(rows: Rows, name: str) -> Times:
    if (mjd := _from_calendar(rows, name)) is not None:
        if len(mjd) >= FEWEST_POINTS and not np.count_nonzero(mjd % 1 > 0):
            rows.notes.append("the dates have no time of day, so short periods cannot be found")
        return Times(mjd, MJD_ZERO)
    if rows[name].dtype.kind == "m":
        return Times(rows[name] / np.timedelta64(1, "D"))
    if dates.are_clocks(rows[name]):
        return Times(_one_night(rows, name))
    time = rows.checked(name, rows.numbers(name))
    if time.ndim == 2:  # astropy stores a time in FITS as whole days and a fraction.
        time = time.sum(axis=1)
    plan = rows.plan
    if "fraction" in plan.aids and not np.count_nonzero(time % 1 > 0):
        time = time + rows.numbers(plan.aids["fraction"]).astype(np.float64)
    unit = plan.product.time_unit or plan.units[name]
    unit = unit or cells.word(rows.frame.keywords.get("TIMEUNIT"))
    typical = _typical(time)
    is_bare = not (unit or plan.product.value or "jd" in key(name))
    if per_day(unit) < 1 or is_bare:
        time = np.asarray(time, np.float64)
        if (mjd := _from_numbered_dates(rows, name, time, typical, unit)) is not None:
            return Times(mjd, MJD_ZERO)
    if is_bare and _are_seconds(rows, name, time):
        unit = "s"
    if (scale := per_day(unit)) != 1:
        time, typical = time.astype(np.float64) / scale, math.nan
        if scale == 24 and TIME_OF_DAY.fullmatch(key(name)):
            time = _past_midnight(np.zeros(len(time)), time)
    return Times(time, _zero(rows, f"{name} {unit}", typical), _system(rows, f"{name} {unit}"))


def _typical(time: Array) -> float:
    """The median of a few, which is enough to tell one sort of time from another."""
    some = sorted(
        day for day in time[:: len(time) // 16 + 1].tolist() if day and math.isfinite(day)
    )
    return some[len(some) // 2] if some else math.nan


def _from_calendar(rows: Rows, name: str) -> Array | None:
    """Dates in any spelling, with the time of day from another column if they have none."""
    plan = rows.plan
    if parts := plan.date_parts:
        mjd = dates.from_parts(*(rows.numbers(parts[part]) for part in ("year", "month", "day")))
    elif "day_of_year" in plan.aids and re.fullmatch("year|yr", key(name)):
        ones = np.ones(len(rows))
        mjd = dates.from_parts(rows.numbers(name), ones, ones) - 1
        mjd = mjd + rows.numbers(plan.aids["day_of_year"])
    elif dates.are_dates(rows[name]):
        mjd = rows.checked(name, dates.modified_julian(rows[name], name))
    elif plan.date and _is_time_of_day(rows, name):
        mjd = rows.checked(plan.date, _whole_days(rows, plan.date))
    elif "date" in key(name) and _are_digits_of_dates(digits := rows.numbers(name)):
        mjd = _from_digits(digits)
    else:
        return None
    if np.count_nonzero(mjd % 1 > 0):
        return mjd
    named = [other for other in rows.columns if TIME_OF_DAY.fullmatch(key(other))]
    others = [other for other in plan.extras if not NOT_A_CLOCK.search(key(other))]
    clocks = [other for other in (*named, *others) if dates.are_clocks(rows[other])]
    if clocks:
        return _past_midnight(mjd, rows.checked(clocks[0], dates.day_fractions(rows[clocks[0]])))
    for other in (other for other in named if _is_time_of_day(rows, other)):
        hours = _hours(rows.numbers(other))
        for part, per_hour in (("minute", 60), ("second", 3600)):
            hours += rows.numbers(plan.aids[part]) / per_hour if part in plan.aids else 0
        is_fraction = not (hours > 1).any() and per_day(plan.units[other]) == 1
        return _past_midnight(mjd, hours if is_fraction else hours / 24)
    return mjd


def _past_midnight(date: Array, clock: Array) -> Array:
    """Observers often keep the evening's date while the clock runs on through midnight."""
    steps, is_same_date = np.diff(clock), np.diff(date) == 0
    wraps = is_same_date & (steps < -0.5) & (clock[:-1] <= 1)
    if not wraps.any() or np.count_nonzero(is_same_date & (steps < 0)) > wraps.sum():
        return date + clock
    passed = np.r_[0, wraps.cumsum()]
    return date + clock + passed - np.maximum.accumulate(passed * np.r_[True, ~is_same_date])


def _hours(numbers: Array) -> Array:
    """Decimal hours stay as they are, and digits such as 0537 or 053713 become hours."""
    numbers = numbers.astype(np.float64)
    known = numbers[np.isfinite(numbers)]
    if not len(known) or known.max() < 100 or known.min() < 0:
        return numbers
    digits = numbers * 100 if known.max() < 2400 and not (known % 1).any() else numbers
    hours, minutes, seconds = digits // 10_000, digits // 100 % 100, digits % 100
    is_clock = not ((hours > 23) | (minutes > 59) | (seconds >= 60)).any()
    return hours + minutes / 60 + seconds / 3600 if is_clock else numbers


def _are_digits_of_dates(numbers: Array) -> bool:
    typical = _typical(numbers)
    if 1.6e7 < typical < 2.2e7 or 1.6e13 < typical < 2.2e13:
        return True
    # Two digits of the year could be a count of days, unless every one is a date.
    known = numbers[np.isfinite(numbers)]
    month, day = known // 100 % 100, known % 100
    return 1e5 < typical < 1e6 and bool(((month >= 1) & (month <= 12) & (day < 32)).all())


def _from_digits(digits: Array) -> Array:
    """As in 20180702.397, 180702.397 or 20180702093222."""
    digits, typical = digits.astype(np.float64), _typical(digits)
    if typical > 1e13:
        clock = digits % 1e6
        digits = digits // 1e6 + (clock // 1e4 + clock // 100 % 100 / 60 + clock % 100 / 3600) / 24
    elif typical < 1e6:
        digits = digits + np.where(digits < 5e5, 2e7, 1.9e7)
    return dates.from_parts(digits // 10_000, digits // 100 % 100, digits % 100)


def _whole_days(rows: Rows, name: str) -> Array:
    if dates.are_dates(rows[name]):
        return dates.modified_julian(rows[name], name)
    return _from_digits(rows.numbers(name))


def _is_time_of_day(rows: Rows, name: str) -> bool:
    """A clock, or hours. Days that keep pace with the date beside them are neither."""
    if dates.are_clocks(rows[name]):
        return True
    hours = rows.numbers(name)
    hours = _hours(hours) if key(name).startswith("ut") else hours
    if hours.dtype.kind not in "fiu" or not 0 <= _typical(hours) < 36 or (hours >= 36).any():
        return False
    if not rows.plan.date:
        return True
    lag = _whole_days(rows, rows.plan.date) - hours
    lag = lag[np.isfinite(lag)]
    return bool(len(lag)) and (np.ptp(lag) > 1.5 or key(name).startswith(("ut", "hour")))


def _one_night(rows: Rows, name: str) -> Array:
    time = rows.checked(name, dates.day_fractions(rows[name]))
    known = np.isfinite(time)
    time[known] = np.unwrap(time[known], period=1)
    if (np.diff(time[known]) < 0).any() or np.ptp(time[known]) > 1:
        raise UnreadableError(f"'{name}' has times of day on several days; add a 'date' column")
    return time


def _from_numbered_dates(
    rows: Rows, name: str, time: Array, typical: float, unit: str
) -> Array | None:
    """Unix times and decimal years."""
    if re.search("unix|stamp|epoch", key(name)):
        for ticks in (1, 1e3, 1e6, 1e9):
            if 1e8 < typical / ticks < 5e9:
                return UNIX_ZERO_MJD + time / ticks / 86400
    # The days of Kepler, TESS and Gaia have the same numbers.
    is_named = bool(unit or re.search("year|yr|date|epoch", key(name)))
    first, last = YEARS if is_named else RECENT_YEARS
    if not first < typical < last:
        return None
    known = np.isfinite(time) & ~np.isin(time, NO_TIME)
    if not first < time[known].min() <= time[known].max() < last:
        return None
    if not is_named:
        steps = np.diff(np.sort(time[known]))
        if not (step := median(steps)) < 0.1 or _are_even(steps, step):
            return None
    years = np.where(known, time, np.nan)
    starts, ends = (dates.from_parts(years // 1 + n, years * 0 + 1, years * 0 + 1) for n in (0, 1))
    readings = {
        "calendar": starts + years % 1 * (ends - starts),
        "Julian": 51544.5 + (years - 2000) * 365.25,
    }
    nightly = {sort: _nightliness(mjd[known]) for sort, mjd in readings.items()}
    sort = max(nightly, key=nightly.__getitem__)
    if nightly[sort] < 10:
        if not is_named:
            return None
        sort = "Julian" if re.search("jyear|epoch", key(name)) else "calendar"
    rows.notes.append(f"'{name}' was taken for {sort} years")
    return readings[sort]


def _nightliness(days: Array) -> float:
    """Rayleigh's statistic: about 1, unless the times keep to one part of the day."""
    days = days[np.unique(np.round(days), return_index=True)[1]]  # A night counts once.
    return float(abs(np.exp(2j * np.pi * days).sum()) ** 2 / max(len(days), 1))


def _are_even(steps: Array, step: float) -> bool:
    return bool(np.mean(np.abs(steps - step) < 0.2 * step) > 0.6)


def _are_seconds(rows: Rows, name: str, time: Array) -> bool:
    """For times with no unit that count from the start in large, even steps."""
    if len(time) < FEWEST_POINTS or not 0 <= time[0] < 2 * (time[1] - time[0]):
        return False
    steps = np.diff(time[np.isfinite(time)])
    step = median(steps)
    # A lone early time, such as padding, is no start to count from.
    if step < 2 or not steps[0] < MOST_FIRST_STEPS * step or not _are_even(steps, step):
        return False
    are_seconds = bool(steps.sum() > MOST_STEADY_DAYS)
    rows.notes.append(
        f"'{name}' ({time[0]:g}, {time[1]:g}, {time[2]:g}, ...) was taken for "
        f"{'seconds' if are_seconds else 'days'}; a name such as 'time (min)' gives another unit"
    )
    return are_seconds


def _zero(rows: Rows, described: str, typical: float) -> float:
    if JULIAN_DATES[0] < typical < JULIAN_DATES[1]:
        return 0.0
    stated = _zero_in(described)
    if stated is None and rows.frame.keywords:
        stated = keywords.time_zero(rows.frame.keywords)
    for zero in (stated, rows.plan.product.time_zero):
        # A header may be left over from the file that this one was made from.
        if zero is not None and not typical + zero < JULIAN_DATES[0]:
            return zero
    # Unlike a modified Julian date, one that has only lost its first two digits starts at noon.
    if MOST_MISSION_DAYS < typical < 100_000 and "jd" in described.lower():
        return 2_400_000.0
    return ZERO_OF_MISSION.get(rows.survey, math.nan) if typical < MOST_MISSION_DAYS else math.nan


@lru_cache(maxsize=256)
def _zero_in(described: str) -> float | None:
    """From a name or unit such as `HJD-2450000` or `bkjd`."""
    if digits := re.search(r"24\d{5}(\.\d+)?", described):
        return float(digits[0])
    plain = described.lower().replace("mhjd", "mjd")
    return next((zero for name, zero in ZERO_OF_NAME.items() if name in plain), None)


def _system(rows: Rows, described: str) -> str:
    place, scale = _system_in(described)
    if rows.survey in ZERO_OF_MISSION and place != "HJD" and not scale:
        return "BJD_TDB"
    header = rows.frame.keywords
    if (own := rows.plan.product.time_system) and own.endswith(scale) and place in ("", "JD"):
        return own
    place = place or _system_in(cells.word(header.get("DATE")) if header.get("TYPE") else "")[0]
    scale = scale or _system_in(cells.word(header.get("TIMESYS")))[1]
    return "_".join(filter(None, (place, scale))) if place else ""


@lru_cache(maxsize=256)
def _system_in(described: str) -> tuple[str, str]:
    """Where the clock is, and its scale."""
    plain = re.sub(r"[.\s_]", "", described.lower())
    places = {"BJD": "b[ktm]?jd", "HJD": "hm?jd|hel", "JD": "jd|julian"}
    place = next((place for place, words in places.items() if re.search(words, plain)), "")
    scale = re.search("tdb|tcb|tai|utc|tt$", plain)
    return place, scale[0].upper() if scale else ""


def refuse_rounded(rows: Rows, name: str, time: Array, value: Array, error: Array | None) -> None:
    """Single precision rounds a Julian date to six hours, which only a slow star survives."""
    if len(time) < FEWEST_POINTS or not JULIAN_DATES[0] < time[0] < JULIAN_DATES[1]:
        return
    hundredths = np.round(time.astype(np.float64) % 1 * 100, 3)
    if not np.isin(hundredths[:: len(time) // 8], QUARTERS).all():
        return
    if not np.isin(hundredths, QUARTERS).all() or not np.count_nonzero(hundredths % 50):
        return
    cause = f"the Julian dates in '{name}' are rounded to 0.25 d, as single precision does"
    value = value[np.argsort(time, kind="stable")].astype(np.float64)
    step = median(np.abs(np.diff(value)))
    is_fast = step > 0.8 * median(np.abs(value - median(value)))
    is_noise = error is not None and step < 3 * median(error.astype(np.float64))
    if is_fast and not is_noise and not rows.plan.options.time_column:
        raise UnreadableError(
            f"{cause}, and the star changes faster; save them again in double precision, "
            "or give --time-column to read them as they are"
        )
    rows.notes.append(f"{cause}, so short periods cannot be found")
