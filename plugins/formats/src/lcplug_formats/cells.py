"""Turns a column's cells into numbers or words."""

import math
import re
from contextlib import suppress

import numpy as np

from lcplug_core import BLANKS, Array, UnreadableError

# Visual observers write `(13.7` or `[13.7` for "fainter than".
LIMIT = re.compile(r"[<>\u2264\u2265]|[(\[\]][^)\]]*$")
# Grouped digits count as a number here, so that their row is found and refused by name.
NUMBER = re.compile(
    r"(?i)[<>]?\s*[-+\u2212]?(inf|nan|\d{1,3}([.,' \xa0\u202f]\d{3})+[.,]\d+|"
    r"(\d*[.,]?\d+|\d+\.)([ed][-+]?\d+)?)[:?]{0,2}"
)
BINARY = re.compile("[01]{0,32}")
MOST_UNREADABLE = 0.1
YES, NO = frozenset(("1", "true", "t", "yes", "y")), frozenset(("0", "false", "f", "no", "n"))
_SPELLINGS = {"\u2212": "-", "\uff0e": ".", "d": "e", "D": "e"}
_AS_PYTHON = {
    False: str.maketrans(_SPELLINGS),
    # A point becomes a comma, so that `1.234` among decimal commas is refused.
    True: str.maketrans(_SPELLINGS | {",": ".", ".": ","}),
}
# With a decimal mark after them, the marks between thousands are not in doubt.
_GROUPED = re.compile(r"[-+]?\d{1,3}([,' ]\d{3})+\.\d+")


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
    first = next((cell for cell in column if cell is not None), None)
    return isinstance(first, list | tuple) or getattr(first, "ndim", 0) > 0


def is_text(column: Array) -> bool:
    return column.dtype.kind in "OUS"


def numbers(column: Array, decimal_comma: bool) -> Array:
    """NaN stands for any cell that holds no number."""
    if not is_text(column):
        return column
    return np.array([number(cell, decimal_comma) for cell in column.tolist()], np.float64)


def number(cell: object, decimal_comma: bool) -> float:
    """A colon after a number marks it as uncertain."""
    if isinstance(cell, float):
        return cell
    text = word(cell).rstrip(":?").translate(_AS_PYTHON[decimal_comma])
    try:
        return float(text)
    except ValueError:
        return float(re.sub("[,' ]", "", text)) if _GROUPED.fullmatch(text) else math.nan


def without_numbers(column: Array, parsed: Array, name: str) -> tuple[Array, Array]:
    """Which of the cells that gave NaN are limits, as `>13.7` is, and which are unreadable.

    A column that is in some other notation is refused, since the rest would be no fair sample.
    """
    is_limit, is_unreadable = np.zeros((2, len(column)), bool)
    doubtful = []
    for row in np.flatnonzero(np.isnan(parsed)).tolist() if is_text(column) else ():
        text = word(column[row])
        is_limit[row] = bool(LIMIT.match(text))
        is_unreadable[row] = not is_limit[row] and text.lower() not in BLANKS
        if is_unreadable[row] and NUMBER.fullmatch(text):
            raise UnreadableError(
                f"'{text}' in '{name}' may have a decimal mark or a mark for thousands, unlike the "
                "other cells; save the numbers in one form"
            )
        # `#DIV/0!` and `untrusted` say that nothing was measured.
        if is_unreadable[row] and not text.startswith("#") and any(map(str.isdigit, text)):
            doubtful.append(text)
    is_all_words = is_unreadable.any() and np.isnan(parsed).all() and not is_limit.any()
    if is_all_words or len(doubtful) > max(MOST_UNREADABLE * len(column), 1):
        example = doubtful[0] if doubtful else word(column[is_unreadable][0])
        raise UnreadableError(f"'{example[:40]}' in '{name}', like many there, cannot be read")
    return is_limit, is_unreadable


def word(cell: object) -> str:
    """A cell as text: `7.0` is `7`, since one empty cell turns whole numbers into floats."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(int(cell) if cell.is_integer() else cell)
    if isinstance(cell, bytes):
        cell = cell.decode(errors="backslashreplace")
    # Fixed-width exports pad with nulls, and web pages with spaces of no width.
    text = "" if cell is None else str(cell).replace("\u200b", "").strip("\0")
    return " ".join(text.split())


def coded(column: Array) -> tuple[list[str], Array]:
    """The distinct words in order of first appearance, and each cell's number among them."""
    is_new = np.ones(len(column), bool)
    is_new[1:] = column[1:] != column[:-1]
    starts = is_new.nonzero()[0]
    if len(starts) == 1:
        return [word(column.item(0))], np.zeros(len(column), np.intp)
    words: dict[str, int] = {}
    if (
        column.dtype.kind in "Uiub"
        and len(starts) > 100
        and len(few := set(column[:100].tolist())) < 8
    ):
        codes = np.full(len(column), -1)
        for cell in sorted(few, key=column[:100].tolist().index):
            codes += (column == cell) * (words.setdefault(word(cell), len(words)) + 1)
        if codes.min() >= 0:
            return list(words), codes
        words.clear()
    heads = column[starts].tolist()
    code_of = {cell: words.setdefault(word(cell), len(words)) for cell in dict.fromkeys(heads)}
    codes = np.fromiter(map(code_of.__getitem__, heads), np.intp, len(heads))
    return list(words), np.repeat(codes, np.diff(starts, append=len(column)))


def among(column: Array, words: frozenset[str] | set[str]) -> Array:
    """Which cells are one of these words, which `plain_word` has been through."""
    own, codes = coded(column)
    return np.array([plain_word(text) in words for text in own], bool)[codes]


def plain_word(flag: str) -> str:
    """Flags compare without their case, and `0.0` is `0`."""
    return flag.lower().removesuffix(".0").removesuffix(",0")


def mission_flags(column: Array, decimal_comma: bool) -> Array:
    """Kepler's or TESS's flags as numbers. lightkurve's `to_csv` writes them in binary digits."""
    if column.dtype.kind in "iu" and not BINARY.fullmatch(str(column.max(initial=0))):
        return column
    words, codes = coded(column)
    if all(map(BINARY.fullmatch, words)):
        return np.array([int(digits or "0", 2) for digits in words], np.int64)[codes]
    return numbers(np.array(words, object), decimal_comma)[codes]


def has_bits(flags: Array, bits: int) -> Array:
    """Whether any of the bits is set. An empty cell has none."""
    if flags.dtype.kind == "i" and flags.itemsize >= 4 and bits < 2**31:
        return flags & bits != 0
    whole = np.nan_to_num(flags, posinf=0, neginf=0) if flags.dtype.kind == "f" else flags
    return whole.astype(np.int64) & bits != 0
