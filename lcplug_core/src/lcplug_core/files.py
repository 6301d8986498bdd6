"""Writes a file so that it is never left half-written."""

import os
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from lcplug_core.errors import UsageError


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
