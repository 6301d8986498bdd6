"""Where results may go: no input is ever replaced, and no output is read as an input."""

import os
import re
import stat
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from lcplug_core import LEADING_COLUMNS, LightCurve, UsageError
from lcplug_core.inputs import File

PAGE_SUFFIXES = (".html", ".htm")
TABLE_SUFFIXES = (".csv", ".parquet", ".ecsv", ".fits", ".vot", ".xml")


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


def file_stem(curve: LightCurve) -> str:
    """A name for a curve's own output: its id made safe, and a checksum, since ids may recur."""
    checksum = zlib.crc32(ascii((curve.id, curve.source)).encode() + curve.value.tobytes())
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', curve.id).strip('_')[:80] or 'curve'}_{checksum:08x}"


def cache_folder() -> Path:
    """Where things that can be made or fetched again are kept."""
    if (place := os.environ.get("LCPLUG_CACHE") or "off") == "off":
        place = os.path.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "lcplug")
    return Path(os.path.expanduser(place))
