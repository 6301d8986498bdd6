"""Where results may go: no file is left half-written, and no input is replaced."""

import os
import stat
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from lcplug_core.errors import UsageError
from lcplug_core.inputs import File

Columns = dict[str, NDArray[Any]]
# Whether each column is `str` or `float`.
Kinds = Mapping[str, type]

# Every table of results starts with these, and is known by them.
LEADING_COLUMNS = ("id", "source", "status")
PAGE_SUFFIXES = (".html", ".htm")
TABLE_SUFFIXES = (".csv", ".parquet", ".ecsv", ".fits")
# A spreadsheet would run a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def joined(kinds: Kinds, blocks: Sequence[Columns]) -> Columns:
    """The rows of all the blocks. Numbers that a block lacks are NaN."""
    blocks = [
        {name: np.empty(0, object if kinds[name] is str else float) for name in kinds},
        *blocks,
    ]
    blanks = [np.full(len(next(iter(block.values()))), np.nan) for block in blocks]
    return {
        name: np.concatenate([b.get(name, blank) for b, blank in zip(blocks, blanks, strict=True)])
        for name in kinds
    }


def check_destination(path: Path, suffixes: Collection[str] | None = None) -> None:
    """Refuse a place that cannot be written, before the work is done."""
    if suffixes is not None and path.suffix.lower() not in suffixes:
        raise UsageError(f"cannot write {path}: the extension must be {', '.join(suffixes)}")
    if path.exists() and not path.is_file():
        raise UsageError(f"cannot write {path}: it is not a regular file")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"cannot write {path}: {path.parent} is not a writable folder")


@contextmanager
def replacing(path: Path, mark: str = "") -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only if all goes well.

    With a `mark`, the draft has the same name each time, so one left by a kill is cleared away.
    """
    check_destination(path)
    target = path.resolve()
    name = f"{mark}-{zlib.crc32(os.fsencode(target.name)):08x}" if mark else uuid4().hex
    draft = target.with_name(f".{name}{path.suffix}")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def other_than(output: Path, sources: list[Any]) -> list[Any]:
    """The sources without an earlier result at `output`. Any other input there is refused."""
    if not output.exists():
        return sources
    others = _without(sources, [output.stat()])
    if len(others) < len(sources) and not (others and _is_result(output)):
        raise UsageError(f"cannot write {output}: it is one of the inputs")
    return others


def other_than_own_streams(sources: list[Any]) -> list[Any]:
    """The sources without the files that this process prints to, such as a batch job's log."""
    streams = []
    for descriptor in (1, 2):
        with suppress(OSError):
            streams.append(os.fstat(descriptor))
    files = [stream for stream in streams if stat.S_ISREG(stream.st_mode)]
    return _without(sources, files, keep_named=True) if files else sources


def _without(
    sources: list[Any], files: list[os.stat_result], keep_named: bool = False
) -> list[Any]:
    def is_one(source: Any) -> bool:
        if isinstance(source, File) and not (keep_named and source.named):
            with suppress(OSError):
                status = os.stat(source.path)
                return any(os.path.samestat(status, file) for file in files)
        return False

    return [source for source in sources if not is_one(source)]


def _is_result(path: Path) -> bool:
    """Whether a file is a table that one of our commands wrote."""
    try:
        if path.suffix.lower() == ".csv":
            with path.open(encoding="utf-8") as stream:
                names = stream.readline(100).split(",")
        elif path.suffix.lower() == ".parquet":
            import pyarrow.parquet as pq

            names = pq.read_schema(path).names
        else:
            from astropy.table import Table

            names = Table.read(path).colnames
    except Exception:
        return False
    return tuple(names[: len(LEADING_COLUMNS)]) == LEADING_COLUMNS
