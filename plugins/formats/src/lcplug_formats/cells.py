"""Turns a column's cells into numbers or words."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np

from lcplug_core import BLANKS, Array, UnreadableError

LIMIT_MARKS = ("<", ">")
# Grouped digits count as a number here, so that their row is found and refused by name.
NUMBER = re.compile(
    r"(?i)[<>]?\s*[-+\u2212]?(inf|nan|\d{1,3}([.,\xa0]\d{3})+[.,]\d+|"
    r"(\d*[.,]?\d+|\d+\.)([ed][-+]?\d+)?)"
)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:|$)")
BINARY = re.compile("[01]{0,32}")
MJD_ZERO = datetime(1858, 11, 17, tzinfo=UTC)
_SPELLINGS = {"\u2212": "-", "d": "e", "D": "e"}
_AS_PYTHON = {
    False: str.maketrans(_SPELLINGS),
    # A point becomes a comma, so that `1.234` among decimal commas is refused.
    True: str.maketrans(_SPELLINGS | {",": ".", ".": ","}),
}


def compact(column: Array, decimal_comma: bool) -> Array:
    """Text that is all plain numbers as floats, which take an eighth of the memory."""
    if column.dtype == object and not decimal_comma and not is_nested(column):
        with suppress(ValueError, TypeError):
            return np.where(column == "", np.nan, column).astype(np.float64)
    return column


def is_nested(column: Array) -> bool:
    """Whether each cell holds a list."""
    if column.dtype != object:
        return column.ndim > 1
    return np.ndim(next((cell for cell in column if cell is not None), 0)) > 0


def numbers(column: Array, name: str, decimal_comma: bool) -> Array:
    """NaN stands for an empty cell or a limit, and a calendar date becomes its MJD."""
    if column.dtype.kind in "fiub":
        return column
    if column.dtype.kind == "M":
        return (column - np.datetime64(MJD_ZERO.date())) / np.timedelta64(1, "D")
    if column.dtype.kind == "m":
        return column / np.timedelta64(1, "D")
    return np.array([_number(cell, name, decimal_comma) for cell in column.tolist()], np.float64)


def limits(column: Array) -> Array | None:
    """Which cells are limits, as `>13.7` is; `None` for a column that is not text."""
    if column.dtype.kind not in "OUS":
        return None
    return np.array([word(cell).startswith(LIMIT_MARKS) for cell in column.tolist()], bool)


def word(cell: object) -> str:
    """A cell as text: `7.0` is `7`, since one empty cell turns whole numbers into floats."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(int(cell) if cell.is_integer() else cell)
    if isinstance(cell, bytes):
        cell = cell.decode(errors="backslashreplace")
    return "" if cell is None else str(cell).strip()


def mission_flags(column: Array, name: str, decimal_comma: bool) -> Array:
    """Kepler's or TESS's flags as numbers. lightkurve's `to_csv` writes them in binary digits."""
    if column.dtype.kind in "iu" and not BINARY.fullmatch(str(column.max(initial=0))):
        return column
    words, lengths = runs(column)
    if all(map(BINARY.fullmatch, words)):
        return np.repeat(np.array([int(digits or "0", 2) for digits in words], np.int64), lengths)
    return numbers(column, name, decimal_comma)


def has_bits(flags: Array, bits: int) -> Array:
    """Whether any of the bits is set. An empty cell has none."""
    whole = np.nan_to_num(flags, posinf=0, neginf=0) if flags.dtype.kind == "f" else flags
    return whole.astype(np.int64) & bits != 0


def runs(column: Array) -> tuple[list[str], Array]:
    """The word and the length of each run of equal cells, which spares converting them all."""
    starts = np.flatnonzero(np.r_[True, column[1:] != column[:-1]][: len(column)])
    return list(map(word, column[starts].tolist())), np.diff(starts, append=len(column))


def _number(cell: object, name: str, decimal_comma: bool) -> float:
    if isinstance(cell, float):
        return cell
    text = word(cell)
    if text.lower() in BLANKS or text.startswith(LIMIT_MARKS):
        return math.nan
    try:
        if ISO_DATE.match(text):
            moment = datetime.fromisoformat(text)
            return (moment.replace(tzinfo=moment.tzinfo or UTC) - MJD_ZERO) / timedelta(days=1)
        return float(text.translate(_AS_PYTHON[decimal_comma]))
    except ValueError:
        mark = "comma" if decimal_comma else "point"
        raise UnreadableError(
            f"'{text[:40]}' in '{name}' is neither a number with a decimal {mark} nor an ISO date"
        ) from None
