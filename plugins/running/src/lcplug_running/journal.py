"""The rows of an unfinished run, in a file that a kill or a full disk leaves readable.

It is JSON, one object a line. The first says which run this is. Each later one holds some rows of
each table, by column, and the place reached. A line that is cut off or damaged ends the journal.
From format 2, a tab and the line's CRC-32 follow each object.
"""

import json
import logging
import re
import time
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

import numpy as np

from lcplug_core import LcplugError, UsageError
from lcplug_running.runner import START, Position
from lcplug_tables.writers import Columns, Kinds, joined

FORMAT_VERSION = 2
OPENING = b'{"lcplug_run":'
CHECKSUM = re.compile(rb"\t[0-9a-f]{8}$")


def packed(columns: Columns) -> dict[str, Any]:
    """Text as a list, and numbers as their bytes, which is exact and quick."""
    return {
        name: column.tolist()
        if column.dtype == object
        else b64encode(column.astype("<f8").data).decode()
        for name, column in columns.items()
    }


def _unpacked(block: Mapping[str, Any]) -> Columns:
    return {
        name: np.frombuffer(b64decode(cells), "<f8")
        if isinstance(cells, str)
        else np.array(cells, object)
        for name, cells in block.items()
    }


class Journal:
    """`kinds` grows to hold every column that was seen, and `statuses` counts each table's rows."""

    def __init__(self, file: IO[bytes], name: str, kinds: Sequence[Kinds]) -> None:
        self._file, self._name = file, name
        self.kinds = [dict(table) for table in kinds]
        self.statuses = [Counter[str]() for _ in kinds]
        self.position, self.curves = START, 0
        self._format = FORMAT_VERSION

    def heading(self) -> dict[str, Any] | None:
        """The first line, unless the run was killed before it was written."""
        self._file.seek(0)
        line = self._file.readline(1 << 16).rstrip(b"\0")
        is_cut = not line.endswith(b"\n") and b'{"place":' not in line
        if is_cut and line[: len(OPENING)] == OPENING[: len(line)]:
            return None
        with suppress(ValueError, TypeError, KeyError):
            self._format = json.loads(line.partition(b"\t")[0])["lcplug_run"]
            # A changed digit must not pass for a later format.
            heading = self._entry(line) if CHECKSUM.search(line) else None
            if self._format not in range(1, FORMAT_VERSION + 1):
                raise UsageError(
                    f"{self._name} has format {self._format}; upgrade lcplug to resume it"
                )
            match heading or self._entry(line):
                case {"began": float(), "identity": dict(), "inputs": [_, _]} as found:
                    return {name: found[name] for name in ("began", "identity", "inputs")}
        raise UsageError(f"{self._name} is in the way: it is damaged, or no run of lcplug")

    def begin(self, identity: Mapping[str, str], inputs: tuple[int, str]) -> None:
        self._file.seek(0)
        self._file.truncate()
        self._format = FORMAT_VERSION
        heading = {"lcplug_run": FORMAT_VERSION, "began": time.time()}
        self._write(heading | {"identity": identity, "inputs": inputs})

    def resume(self) -> None:
        """Go on from the last whole and sound line."""
        self._file.seek(0)
        end = len(self._file.readline())
        try:
            while (line := self._file.readline()).endswith(b"\n"):
                entry = self._entry(line)
                if not CHECKSUM.search(line):
                    self._require_shape(entry)
                self._note(entry)
                end += len(line)
        except ValueError, TypeError, KeyError, AttributeError:
            logging.getLogger("lcplug").warning(
                "%s is damaged after %s curves; the rest are done again", self._name, self.curves
            )
        self._file.seek(end)
        self._file.truncate()

    def add(
        self, position: Position, curves: int, blocks: Sequence[Sequence[Mapping[str, Any]]]
    ) -> None:
        """Each of `blocks` has packed columns for every table."""
        self._write(entry := {"place": position, "curves": curves, "blocks": blocks})
        self._note(entry)

    def _write(self, entry: Mapping[str, Any]) -> None:
        text = json.dumps(entry, separators=(",", ":")).encode()
        self._file.write(b"%s\t%08x\n" % (text, zlib.crc32(text)))
        self._file.flush()

    def _entry(self, line: bytes) -> Any:
        text, tab, checksum = line.removesuffix(b"\n").partition(b"\t")
        if (tab or self._format > 1) and checksum != b"%08x" % zlib.crc32(text):
            raise ValueError("the checksum differs")
        return json.loads(text)

    def _require_shape(self, entry: Mapping[str, Any]) -> None:
        """All that can be checked of a line of format 1, which has no checksum."""
        for tables in entry["blocks"]:
            for block, kinds in zip(map(_unpacked, tables), self.kinds, strict=True):
                for name, cells in block.items():
                    is_text = kinds.get(name) is str
                    if cells.shape != block["status"].shape or is_text != (cells.dtype == object):
                        raise ValueError(f"the cells of {name} are damaged")
        if not all(type(count) is int for count in (*Position(*entry["place"]), entry["curves"])):
            raise ValueError("the place is damaged")

    def _note(self, entry: Mapping[str, Any]) -> None:
        for tables in entry["blocks"]:
            for block, kinds, statuses in zip(tables, self.kinds, self.statuses, strict=True):
                if not block.keys() <= kinds.keys():
                    kinds.update({name: float for name in block if name not in kinds})
                statuses.update(block["status"])
        self.position, self.curves = Position(*entry["place"]), self.curves + entry["curves"]

    def blocks(self, table: int) -> Iterator[Columns]:
        """One table's rows, some at a time, each time with all its columns."""
        self._file.seek(0)
        self._file.readline()
        while (line := self._file.readline()).endswith(b"\n"):
            try:
                blocks = [_unpacked(tables[table]) for tables in self._entry(line)["blocks"]]
            except ValueError:
                raise LcplugError(f"{self._name} was damaged during the run") from None
            yield joined(self.kinds[table], blocks)
