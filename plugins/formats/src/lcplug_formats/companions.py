"""Knows the files that lie beside light curves, and are passed over in a folder."""

import re
from collections.abc import Sequence

from lcplug_core import LEADING_COLUMNS, CompanionFileError, UnreadableError
from lcplug_formats.names import key, time_columns

PAPERWORK = re.compile(r"(?i)(read_?me|index|manifest|licen[cs]e|md5sums?|checksums?)(\.\w+)?")


class NoTimesError(UnreadableError):
    """A file in which nothing looks like a time series."""


def refuse_companion_table(names: Sequence[str]) -> None:
    keys = [key(name) for name in names if key(name)]
    if tuple(keys[: len(LEADING_COLUMNS)]) == LEADING_COLUMNS:
        raise CompanionFileError("it is a table of lcplug's results, not a light curve")
    is_labels = "label" in keys and ("id" in keys or "file" in keys)
    is_index = keys[:1] == ["file"] and len(keys) > 2 and not {"flux", "mag"} & set(keys)
    if (is_labels or is_index) and not time_columns(names):
        raise CompanionFileError("it is a table of labels or files, with no time series")


def refuse_paperwork(file_name: str, error: UnreadableError) -> None:
    """For a file that could not be read as a light curve."""
    if PAPERWORK.fullmatch(file_name):
        raise CompanionFileError("it is a README or an index, with no time series")
    if file_name.lower().endswith(".json") and isinstance(error, NoTimesError):
        raise CompanionFileError(f"it is JSON with no time series: {error}")
