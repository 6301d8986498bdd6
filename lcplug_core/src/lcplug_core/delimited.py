"""Cells and headers of delimited text, for tables of photometry and tables of stars alike."""

import csv
from collections.abc import Callable, Sequence

# Spaces come last, so that a title which speaks of "id" and "label" is no header.
SEPARATORS = ",;\t| "
# What people and programs write in a cell that holds nothing, in lower case.
BLANKS = frozenset(
    {"", "nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "none", "indef"}
    | {"-", "--", "---", "..."}
)


def split_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    """One row for each line, so that a stray quotation mark cannot swallow those after it."""
    if separator == " ":
        return [_spaced(line) if '"' in line or "#" in line else line.split() for line in lines]
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return rows if len(rows) == len(lines) else [split_rows([one], separator)[0] for one in lines]


def _spaced(line: str) -> list[str]:
    words = " ".join(line.split()).partition(" #")[0]
    return next(csv.reader([words], delimiter=" "))


def find_header(
    lines: Sequence[str], is_header: Callable[[list[str]], object], separators: str = SEPARATORS
) -> tuple[int, str, list[str]] | None:
    """The number, separator and cells of the first line that splits into the names wanted."""
    for separator in separators:
        for number, cells in enumerate(split_rows([s.lstrip("# ") for s in lines], separator)):
            if len(cells) > 1 and is_header([cell.strip().lower() for cell in cells]):
                return number, separator, cells
    return None
