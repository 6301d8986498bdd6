"""Works out a text table's separator, header and decimal mark from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from lcplug_core import BLANKS, UnreadableError, find_header, split_rows
from lcplug_formats.cells import NUMBER
from lcplug_formats.companions import refuse_companion_table
from lcplug_formats.dates import CLOCK, DATE
from lcplug_formats.frame import numbered
from lcplug_formats.headerless import known_names
from lcplug_formats.names import (
    BRACKETED,
    PER_DAY,
    has_column,
    is_familiar,
    key,
    time_columns,
    value_columns,
)

# A spreadsheet's errors are cells. It puts comments in quotation marks, with no number after them.
COMMENT_MARK = re.compile(
    r'#(?!N/A\b|NAME\?|(?:NUM|DIV/0|VALUE|REF|NULL)!)|[%!]|//|"#(?!(?:[^"\n]|"")*+".*\d)'
)
# A line of only these is empty, or a rule drawn across the table.
FILLER = ' \t\n,;|"-=+:\x1a'
SPACES = " "
SAMPLE_ROWS = 40
TITLE_LINES = 6
PROSE = frozenset(("and", "vs", "vs.", "versus", "of", "in", "the", "for", "is", "are", "against"))
# In a header split by spaces, `time (d)` and `BJD - 2457000` are one name each.
SPACED_NAME = re.compile(r'"[^"]*"|\S+(?:\s+-\s+\d+)?(?:\s+[(\[][^)\]]*[)\]])?')
LISTED = re.compile(r"(?:col(?:umn)?\.?\s*)?(\d+)(?:\s+-|\s*[:=.)])\s+(.+?)(?:\s+-\s+\D.*)?", re.I)
KEYWORD = re.compile(r"\s*(\w+)\s*[=:]\s*(.*?)\s*")
# As ZTF's forced-photometry service states it.
POSITION = re.compile(r"Requested input (R\.A\.|Dec\.) = (\S+) degrees")
QUOTED = re.compile(r'"[^"]*"')
# Where spaces separate the cells, one of these may hold spaces too.
WORDY = re.compile(
    "date(time|obs)?|timestamp|name|star(name)?|object|target|(comment|remark|note)s?"
)


@dataclass(frozen=True)
class Layout:
    """`start` counts the lines before the data, and `shortest` the cells that a row must have.

    `wordy` is the column, if any, that takes the cells that a row has too many.
    """

    separator: str
    names: tuple[str, ...]
    start: int
    shortest: int
    header_line: str
    units: dict[str, str]
    keywords: dict[str, str]
    decimal_comma: bool
    sample: Sequence[Sequence[str]] = ()
    wordy: int | None = None

    def rows(self, lines: Sequence[str]) -> list[list[str]]:
        rows = split_rows(lines, self.separator)
        for row in rows if self.wordy is not None else ():
            if self.wordy is not None and (surplus := len(row) - len(self.names)) > 0:
                merged = slice(self.wordy, self.wordy + surplus + 1)
                row[merged] = [" ".join(row[merged])]
        return rows


def is_content(line: str) -> bool:
    if line[:1].isdigit():
        return True
    stripped = line.lstrip()
    return not COMMENT_MARK.match(stripped) and bool(stripped.strip(FILLER))


def plain_layout(lines: Sequence[str]) -> Layout | None:
    """The usual case, at a tenth of the cost: a line of names, then numbers, all with commas."""
    if len(lines) < 3 or not (names := _plain_names(lines[0])):
        return None
    rows = [line.rstrip("\n").split(",") for line in lines[1:]]
    place = names.index(time_columns(names)[0])
    times = (row[place] for row in rows)
    is_plain = all(len(row) == len(names) for row in rows) and all(map(_DIGITS.fullmatch, times))
    if not is_plain or not all(map(_PLAIN_LINE.fullmatch, lines[1:])):
        return None
    is_last_numeric = 2 * sum(is_number(row[-1]) for row in rows) > len(rows)
    shortest = len(names) - (not is_last_numeric and _may_end_early(names))
    return Layout(",", names, 1, shortest, lines[0], {}, {}, False, rows)


_DIGITS = re.compile(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?")
_PLAIN_LINE = re.compile(r'[^#%!/\s;|"][^;|"\t\0]*')


@lru_cache(maxsize=64)
def _plain_names(line: str) -> tuple[str, ...]:
    line = re.sub(r'"([^",]*)"', r"\1", line)
    names = tuple(name.strip() for name in line.split(","))
    is_header = all(names) and time_columns(names) and sum(map(is_familiar, names)) > 1
    return names if is_header and _PLAIN_LINE.fullmatch(line) and "#" not in line else ()


def find_layout(lines: Sequence[str], expected: Sequence[str]) -> Layout:
    content = [number for number, line in enumerate(lines) if is_content(line)]
    # Tables of words have too few numbers for their layout to be found, so their names go first.
    top = [lines[number] for number in content[:TITLE_LINES]]
    find_header(top, refuse_companion_table, ",;\t|")
    sample = [lines[number] for number in content[-SAMPLE_ROWS:]]
    separator = _separator(sample or lines[-1:])
    rows = [row for row in split_rows(sample, separator) if _is_data(row)]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    rows = [row for row in rows if len(row) == width]
    numeric = [n for n in range(width) if 2 * sum(is_number(row[n]) for row in rows) > len(rows)]
    filled = max((len(_trimmed(row)) for row in rows), default=0)
    start = next(
        (
            n
            for n in content
            if numeric and _fits(split_rows([lines[n]], separator)[0], numeric, width)
        ),
        len(lines),
    )
    above = [line.rstrip("\n") for line in lines[:start]]
    remarks = [line.strip().lstrip("#%!/ ").rstrip(",;\t") for line in above]
    header = _Header(above, separator, range(filled, width + 1), tuple(expected))
    place, names, units = header.find()
    keywords, wordy = _keywords(remarks), None
    if place is not None:
        # Some programs put a line of settings between the names and the data.
        start = start if "s1" in names else place + 1 + bool(units)
        wordy = _wordy(names) if separator == SPACES else None
    elif not rows:
        raise UnreadableError("it is text with no table of numbers")
    else:
        known = known_names(rows, keywords)
        names = _listed_names(remarks, filled) or [*known, *numbered(filled)[len(known) :]]
        start = _above_faulty_rows(lines, start, separator, width)
        # pandas heads unnamed columns with their numbers.
        start += [line.strip() for line in lines[start : start + 1]] == [
            separator.join(map(str, range(filled)))
        ]
    measured = (row[n].strip() for row in rows for n in numeric)
    marks = Counter(max(".,", key=cell.rfind) for cell in measured if _has_decimal_mark(cell))
    if separator == "," and place is None and filled > 3 and not marks:
        raise UnreadableError("commas seem to be both separator and decimal mark; use semicolons")
    # A strange first name, where every row is a cell short, may head no column.
    is_shifted = 0 in numeric and len(names) > width and not is_familiar(names[0])
    may_end_early = _may_end_early(tuple(names)) and not (is_shifted and is_familiar(names[-1]))
    layout = Layout(
        separator,
        tuple(names),
        start,
        len(names) - (len(names) - 1 not in numeric and may_end_early),
        "" if place is None else lines[place],
        dict(zip(names, units, strict=False)),
        keywords,
        marks[","] > marks["."],
        wordy=wordy,
    )
    padded = (row + [""] * len(names) for row in layout.rows(sample) if _is_data(row))
    return replace(layout, sample=[row[: len(names)] for row in padded])


@lru_cache(maxsize=64)
def _may_end_early(names: tuple[str, ...]) -> bool:
    """A last column of remarks is often left off, but a row with no time or value has shifted."""
    return len(names) > 2 and names[-1] not in (*time_columns(names)[:1], *value_columns(names)[:1])


def _above_faulty_rows(lines: Sequence[str], start: int, separator: str, width: int) -> int:
    """With no header, first rows that are faulty must not pass for titles, and go uncounted."""
    first = split_rows([lines[start]], separator)[0][0].strip() if lines[start:] else ""
    for number in reversed(range(start)):
        cells = split_rows([lines[number].lstrip("#%!/ ")], separator)[0] or [""]
        cell = cells[0].strip()
        is_alike = _has_decimal_mark(cell) and len(first) > 2 and cell[:2] == first[:2]
        if is_alike and (is_content(lines[number]) or len(cells) == width):
            start = number
        elif is_content(lines[number]):
            break
    return start


def _has_decimal_mark(cell: str) -> bool:
    return ("." in cell or "," in cell) and bool(NUMBER.fullmatch(cell))


def _wordy(names: Sequence[str]) -> int | None:
    """With two such columns, nothing says which has the spaces."""
    places = [n for n, name in enumerate(names) if WORDY.fullmatch(key(name))]
    return places[0] if len(places) == 1 else None


# Each separator that is tried asks about the same cells.
@lru_cache(1024)
def is_number(cell: str) -> bool:
    return any(form.fullmatch(cell.strip()) for form in (NUMBER, DATE, CLOCK))


def _is_empty(cell: str) -> bool:
    return cell.strip().lower() in BLANKS


def _is_data(row: Sequence[str]) -> bool:
    return len(row) > 1 and any(map(is_number, row))


def _fits(row: Sequence[str], numeric: Sequence[int], width: int) -> bool:
    measured = [row[number] for number in numeric if number < len(row)]
    found = [cell for cell in measured if is_number(cell)]
    if len(measured) < len(numeric) or not found:
        return False
    # A row with one damaged cell is data to be refused, not a title to be passed over.
    is_damaged = len(row) == width and len(found) >= len(measured) - 1 and "." in "".join(found)
    return is_damaged or all(is_number(cell) or _is_empty(cell) for cell in measured)


def _trimmed(row: Sequence[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _separator(sample: Sequence[str]) -> str:
    def digits(separator: str) -> int:
        """How much of the sample becomes numbers, if most rows have some."""
        rows = [row for row in split_rows(sample, separator) if _is_data(row)]
        found = sum(sum(map(str.isdigit, c)) for row in rows for c in row if is_number(c))
        return found if 2 * len(rows) >= len(sample) else 0

    unquoted = [QUOTED.sub("", line) for line in sample]
    for separator in "\t;|":
        if any(separator in line for line in unquoted) and digits(separator):
            return separator
    by_commas, by_spaces = digits(","), digits(SPACES)
    if by_commas or by_spaces:
        return "," if by_commas >= by_spaces else SPACES
    return next((mark for mark in "\t;|," if sample and mark in sample[-1]), SPACES)


@dataclass(frozen=True)
class _Header:
    """Finds the line of names among the titles and comments above the data."""

    above: Sequence[str]
    separator: str
    widths: range
    expected: tuple[str, ...]

    def find(self) -> tuple[int | None, list[str], list[str]]:
        """Its place, its names, and the units on the line below."""
        found = []
        for place, line in enumerate(self.above):
            names = self._names(line)
            is_wordy = not any(map(is_number, names)) or self._is_full_header(line, names)
            if sum(map(bool, names)) > 1 and is_wordy:
                found.append((self._merit(line, names), place, names))
        merit, place, names = max(found, default=(0, 0, []))
        if not merit:
            return None, [], []
        by_place = {entry[1]: entry[2] for entry in found if entry[0]}
        if _are_units(names) and self._familiar(by_place.get(place - 1, [])) > 1:
            place, names = place - 1, by_place[place - 1]
        below = self._names(self.above[place + 1]) if place + 1 < len(self.above) else []
        units = [cell.strip("()[]") for cell in below] if _are_units(below) else []
        if not is_content(self.above[place]):
            names += numbered(self.widths.start)[len(names) :]
        return place, names, units

    def _names(self, line: str) -> list[str]:
        names = self._cells(line)
        # An indent, or a mark such as `*` before the names, heads no column.
        is_marked = len(names) == self.widths.stop > 1 and not re.search(r"\w", names[0])
        return names[1:] if is_marked else names

    def _cells(self, line: str) -> list[str]:
        text = line if is_content(line) else line.lstrip(" ").lstrip("#%!/")
        if self.separator != SPACES and self.separator in text:
            return [name.strip("# ") for name in _trimmed(split_rows([text], self.separator)[0])]
        if "," in text and not is_content(line):
            return _trimmed(text.split(","))
        # ZTF's forced photometry has commas in its header alone.
        return [name.strip('",') for name in SPACED_NAME.findall(text)]

    def _familiar(self, names: list[str]) -> int:
        own = sum(has_column(wanted, tuple(names)) for wanted in self.expected)
        return own + sum(map(is_familiar, names))

    def _is_full_header(self, line: str, names: list[str]) -> bool:
        """Between separators, a name such as `2020` or `in` does not make a line a title."""
        is_separated = self.separator != SPACES and self.separator in line
        return is_separated and len(names) in self.widths and self._familiar(names) > 1

    def _merit(self, line: str, names: list[str]) -> int:
        """Familiar names beat others, and a line of its own beats a comment. Zero is no header."""
        if not PROSE.isdisjoint(map(str.lower, names)) and not self._is_full_header(line, names):
            return 0
        familiar, fits = self._familiar(names), len(names) in self.widths
        if not is_content(line):
            names_the_first = familiar == len(names) < self.widths.start
            return 3 if familiar > 1 and (fits or names_the_first) else 0
        is_separated = self.separator == SPACES or self.separator in line
        if familiar > 1 and (fits or is_separated):
            return 5 if fits else 2
        return (4 if familiar else 1) if fits and is_separated else 0


def _are_units(cells: Sequence[str]) -> bool:
    filled = [cell.lower() for cell in cells if cell]
    is_bracketed = all(BRACKETED.fullmatch(cell) for cell in filled)
    return bool(filled) and (is_bracketed or not PER_DAY.keys().isdisjoint(filled))


def _listed_names(remarks: Sequence[str], width: int) -> list[str]:
    """Names from comments such as `Column 2: Flux (ppm)` or `016 - aim_000 - raw magnitude`."""
    names: list[str] = []
    previous = None
    for entry in filter(None, map(LISTED.fullmatch, remarks)):
        names = [*names, entry[2]] if int(entry[1]) - 1 == previous else [entry[2]]
        previous = int(entry[1])
    return names if len(names) == width and sum(map(is_familiar, names)) else []


def _keywords(remarks: Sequence[str]) -> dict[str, str]:
    keywords = {"COMMENT": "\n".join(remarks)}
    for remark in remarks:
        for entry in [LISTED.fullmatch(remark), *map(KEYWORD.fullmatch, remark.split(";"))]:
            if entry:
                keywords.setdefault(entry[1].upper(), entry[2].strip("'\""))
    for axis, degrees in POSITION.findall(keywords["COMMENT"]):
        keywords[f"{key(axis).upper()}_OBJ"] = degrees
    return keywords
