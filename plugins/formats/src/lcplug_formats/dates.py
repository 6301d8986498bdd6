"""Calendar dates and times of day, as modified Julian dates and fractions of a day."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np

from lcplug_core import Array, UnreadableError
from lcplug_formats import cells

MJD_ZERO = datetime(1858, 11, 17, tzinfo=UTC)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
# The day, with any fraction, and what follows it.
DATE = re.compile(
    rf"(?i)(?P<day>\d{{4}}(?P<mark>[-/. ])\d\d?(?P=mark)\d\d?"
    rf"|(?P<first>\d\d?)(?P<between>[-/.])(?P<second>\d\d?)(?P=between)(?P<year>\d{{4}}|\d\d)"
    rf"|\d{{4}}[- ]?{_MONTH}[- ]?\d\d?|\d\d?[-/. ]*{_MONTH}[-/ ]*(?:\d{{4}}|\d\d)"
    rf"|{_MONTH} \d\d?,? \d{{4}}|\d{{8}}(?=[T_]\d))"
    r"(?P<fraction>\.\d+)?(?:(?:T|,? +|_)(?P<clock>\d\d?:\d.*|\d{6}\S*)| *UTC?)?"
)
CLOCK = re.compile(r"(?i)(\d\d?)[:h] ?(\d\d)(?:[:m] ?(\d\d(?:[.,]\d+)?)s?|m)? ?(?:([ap])m|utc?|z)?")


def are_dates(column: Array) -> bool:
    return column.dtype.kind == "M" or _mostly(DATE, column)


def are_clocks(column: Array) -> bool:
    return _mostly(CLOCK, column)


def _mostly(pattern: re.Pattern[str], column: Array) -> bool:
    if not cells.is_text(column):
        return False
    words = [text for cell in column[:: len(column) // 20 + 1] if (text := cells.word(cell))]
    return 2 * sum(bool(pattern.fullmatch(text)) for text in words) > len(words)


def day_fractions(column: Array) -> Array:
    """From cells such as `21:03:22` or `9:03 PM`; NaN for any other."""
    return np.array([_day_fraction(cells.word(cell)) for cell in column.tolist()])


def _day_fraction(text: str) -> float:
    if not (found := CLOCK.fullmatch(text)):
        return math.nan
    hours = int(found[1]) % 12 + 12 * (found[4].lower() == "p") if found[4] else int(found[1])
    return (hours + (int(found[2]) + float((found[3] or "0").replace(",", ".")) / 60) / 60) / 24


def modified_julian(column: Array, name: str) -> Array:
    """NaN stands for a cell that is no date."""
    if column.dtype.kind == "M":
        return (column - np.datetime64(MJD_ZERO.date())) / np.timedelta64(1, "D")
    words, codes = cells.coded(column)
    found = [DATE.fullmatch(text) for text in words]
    day_first = _is_day_first([date for date in found if date and date["first"]], name)
    return np.array([_mjd(date, day_first) if date else math.nan for date in found])[codes]


def from_parts(year: Array, month: Array, day: Array) -> Array:
    """The day may have a fraction."""
    is_date = (year > 1600) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 0) & (day < 33)
    months = np.where(is_date, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    firsts = modified_julian(months.astype("M8[M]").astype("M8[D]"), "")
    return np.where(is_date, firsts + day - 1, np.nan)


def _is_day_first(dates: Sequence[re.Match[str]], name: str) -> bool:
    """For dates such as `02/07/2018`, of which some must fit only one order."""
    if not dates:
        return False
    firsts, seconds = (max(int(date[part]) for date in dates) for part in ("first", "second"))
    # Only those who put the day first write dates with points.
    is_day_first = firsts > 12 or (dates[0]["between"] == "." and seconds <= 12)
    if len(dates[0]["year"]) == 2 and seconds <= 12:
        doubt = "its year first or last"
    elif is_day_first == (seconds > 12):
        doubt = "its day or its month first"
    else:
        return is_day_first
    raise UnreadableError(
        f"'{dates[0]['day']}' in '{name}' may have {doubt}; write dates as in 2018-07-02"
    )


def _mjd(date: re.Match[str], day_first: bool) -> float:
    text = f"{date['day']} {date['clock']}" if date["clock"] else date["day"]
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        from dateutil import parser

        moment = None
        with suppress(ValueError, OverflowError):
            moment = parser.parse(text, dayfirst=day_first and bool(date["first"]), tzinfos=_zone)
    if moment is None:
        return math.nan
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - MJD_ZERO
    return since / timedelta(days=1) + float(date["fraction"] or 0)


def _zone(name: str | None, seconds: int | None) -> int:
    if seconds is None and name not in (None, "UT"):
        raise UnreadableError(f"the time zone '{name}' may mean several; give UTC, or as in +02:00")
    return seconds or 0
