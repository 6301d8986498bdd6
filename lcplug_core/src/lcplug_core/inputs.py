"""Turns what the user pointed at into light curves, by way of the loaders."""

import logging
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from glob import glob
from numbers import Number
from pathlib import Path
from typing import Any

from lcplug_core.errors import (
    CompanionFileError,
    LcplugError,
    UnreadableError,
    UsageError,
    explain,
    is_full_disk,
)
from lcplug_core.lightcurve import LightCurve
from lcplug_core.pipeline import Step
from lcplug_core.roles import Locator, ReadOptions, Unread

log = logging.getLogger("lcplug")
_warn_once = cache(log.warning)

JOURNAL_SUFFIX = ".partial"
# In a folder everything else is tried, since survey files have all manner of extensions.
NOT_DATA = frozenset(
    {".md", ".rst", ".pdf", ".png", ".jpg", ".jpeg", ".svg", ".html", ".log", ".yaml", ".yml"}
    | {".toml", ".py", ".pyc", ".ipynb", ".sh", ".lcmodel", JOURNAL_SUFFIX}
)


@dataclass(frozen=True, slots=True)
class File:
    """A file to read. One that the user did not name may turn out to be a companion file.

    `size` is its bytes when the run began, and `part` one of those into which its loader cut it.
    """

    path: str
    named: bool
    size: int
    part: Any = None

    @classmethod
    def at(cls, path: str, named: bool) -> File:
        try:
            return cls(path, named, os.stat(path).st_size)
        except OSError, ValueError:  # Reading it will give the error its row.
            return cls(path, named, 0)


def _require_unchanged(file: File | None) -> None:
    if file and (size := File.at(file.path, file.named).size) != file.size:
        raise UnreadableError(f"it went from {file.size:,} to {size:,} bytes during the run")


def list_sources(inputs: Any) -> list[Any]:
    """Replace paths with the `File`s under them, in sorted order. Other objects pass through."""
    if isinstance(inputs, str | os.PathLike):
        path = os.path.expanduser(inputs)
        if os.path.isdir(path):
            if files := list(_files_under(path)):
                return files
            raise UsageError(f"no light curves in the folder {path}")
        # Windows' shells leave wildcards as they are, and any shell does in quotation marks.
        matches = [] if os.path.lexists(path) else sorted(glob(path, recursive=True))
        files = list_sources(matches) if matches else [File.at(path, named=True)]
        return list({getattr(file, "path", file): file for file in files}.values())
    # A tuple or list of columns is one star; lightkurve's collections hold many.
    if isinstance(inputs, list | tuple) and inputs and _is_numeric(inputs[0]):
        return [inputs if isinstance(inputs, tuple) else tuple(inputs)]
    if isinstance(inputs, list | tuple | Iterator) or type(inputs).__name__.endswith("Collection"):
        return [source for entry in inputs for source in list_sources(entry)]
    return [inputs]


def _is_numeric(entry: Any) -> bool:
    """A column, or a number where one should be."""
    if isinstance(entry, Number):
        return True
    if isinstance(entry, list | tuple):
        return bool(entry) and isinstance(entry[0], Number)
    return getattr(entry, "ndim", 0) == 1 and not getattr(getattr(entry, "dtype", 0), "names", 0)


def _files_under(folder: str) -> Iterator[File | Unread]:
    visited = set()
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith((".", "__"))
            and os.path.realpath(os.path.join(parent, name)) not in visited
        )
        for name in sorted(names):
            if not name.startswith(".") and os.path.splitext(name)[1].lower() not in NOT_DATA:
                yield File.at(os.path.join(parent, name), named=False)
    for error in closed:
        yield Unread(stem(error.filename), explain(error), error.filename)


def stem(path: str | Path) -> str:
    """A file's name without its extension, or its compression's."""
    return os.path.splitext(os.path.basename(path).removesuffix(".gz"))[0]


def _recognises(loader: Step, source: Any) -> bool:
    """One loader's fault must not keep a file from the others."""
    try:
        return bool(loader.component.recognises(source))
    except Exception as error:
        _warn_once(loader.failure(error))
        return False


@dataclass(frozen=True)
class Reader:
    loaders: Sequence[Step]
    options: ReadOptions

    def locator(self, path: str) -> Step | None:
        """The loader that takes this for a star's name, unless a file has that name."""
        able = (loader for loader in self.loaders if isinstance(loader.component, Locator))
        found = (loader for loader in able if loader.component.locates(path))
        return None if os.path.lexists(path) else next(found, None)

    def located(self, sources: Sequence[Any]) -> Iterator[Any]:
        """The sources, with each name of a star replaced by its files."""
        for source in sources:
            named = isinstance(source, File) and source.named
            if not named or (loader := self.locator(source.path)) is None:
                yield source
                continue
            for found in loader.component.locate(source.path):
                yield found if isinstance(found, Unread) else File.at(str(found), named=True)

    def read(self, source: Any) -> Iterator[LightCurve | Unread]:
        """The curves of one source. A failure is yielded, never raised."""
        if isinstance(source, Unread):
            yield source
            return
        if isinstance(source, LightCurve):
            yield self._labelled(source, "")
            return
        name = source.path if isinstance(source, File) else ""
        has_others = bool(name) and source.part is not None
        try:
            for curve in self._load(source):
                yield self._labelled(curve, name)
                has_others = True
        except Exception as error:
            if is_full_disk(error):
                raise
            if isinstance(error, CompanionFileError) and name and not source.named:
                log.warning("passed over %s: %s", name, error)
            else:
                log.debug("reading %s failed", name, exc_info=error)
                lost = "; some of its stars are missing" if has_others else ""
                yield Unread(stem(name), explain(error) + lost, name)

    def loader_for(self, source: Any) -> Step:
        if isinstance(source, Path):
            try:
                status = source.stat()
            except FileNotFoundError, NotADirectoryError:
                raise UnreadableError("no such file") from None
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError("not a regular file")
            if not status.st_size:
                raise UnreadableError("the file is empty")
        loader = next((loader for loader in self.loaders if _recognises(loader, source)), None)
        if loader is None:
            what = "this file" if isinstance(source, Path) else f"a {type(source).__name__}"
            raise UnreadableError(f"no installed loader reads {what}")
        return loader

    def _load(self, source: Any) -> Iterator[LightCurve | Unread]:
        file, curve = source if isinstance(source, File) else None, None
        parts = [] if file is None or file.part is None else [file.part]
        loader = self.loader_for(source := Path(file.path) if file else source)
        try:
            for curve in loader.component.read(source, self.options, *parts):
                if not isinstance(curve, LightCurve | Unread):
                    raise TypeError(f"it gave a {type(curve).__name__}, not a LightCurve")
                _require_unchanged(file)
                yield curve
        except Exception as error:
            _require_unchanged(file)  # A file that has changed explains any fault.
            if isinstance(error, LcplugError | OSError):
                raise
            raise UnreadableError(loader.failure(error)) from error
        if curve is None:
            raise UnreadableError("it holds no light curve")

    def _labelled(self, curve: LightCurve | Unread, name: str) -> LightCurve | Unread:
        star_id, source = curve.id or stem(name), name or curve.source
        if isinstance(curve, Unread):
            return Unread(star_id, curve.reason, source)
        return curve.renamed(star_id, source, self.options.survey or curve.survey)
