"""Keeps features between runs, so that trying a new one computes only that one.

An entry's key holds the detrended curve, the extractor's parameters and revision, and the source
of its plugin and of whatever that imports: an edit is seen even if the revision is not raised.
"""

import hashlib
import logging
import os
import pickle
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from lcplug_core.batch import Batch
from lcplug_core.discovery import NOTEBOOK, STARTED
from lcplug_core.lightcurve import LightCurve
from lcplug_core.pipeline import Pipeline, Step

MOST_BYTES = 2_000_000_000
_IMPORTS = re.compile(rb"^\s*(?:from\s+(\w+)|import\s+([\w., ]+))", re.MULTILINE)
_TABLE = "CREATE TABLE IF NOT EXISTS features (key BLOB UNIQUE, numbers BLOB)"


def cache_folder() -> Path:
    """Where things that can be made or fetched again are kept."""
    if (place := os.environ.get("LCPLUG_CACHE") or "off") == "off":
        place = os.path.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "lcplug")
    return Path(os.path.expanduser(place))


@dataclass(frozen=True)
class FeatureCache:
    """`marks` has a digest for each extractor whose source is known."""

    file: Path
    marks: dict[str, bytes]

    @classmethod
    def of(cls, pipeline: Pipeline, place: str | os.PathLike[str] | None) -> "FeatureCache | None":
        """In that folder or the usual one; none if `place`, or else `LCPLUG_CACHE`, is `off`."""
        if (place or os.environ.get("LCPLUG_CACHE")) == "off":
            return None
        marks = {step.name: mark for step in pipeline.steps["features"] if (mark := _mark(step))}
        return cls(Path(os.path.expanduser(place or cache_folder()), "features.sqlite"), marks)

    def compute(self, batch: Batch) -> None:
        """Give the batch all its features, from the cache where it has them."""
        keys = {
            (segment, ("features", name)): hashlib.sha256(mark + content).digest()
            for segment, content in zip(batch.segments, map(_content, batch.curves), strict=True)
            for name, mark in self.marks.items()
            if content
        }
        with self._opened() as store:
            for (segment, step), key in list(keys.items()):
                for [numbers] in store.execute("SELECT numbers FROM features WHERE key = ?", [key]):
                    segment.results[step] = np.frombuffer(numbers)
                    del keys[segment, step]
        batch.features()
        rows = [
            (key, segment.results[step].tobytes())
            for (segment, step), key in keys.items()
            if step in segment.results and not segment.problem
        ]
        if rows:
            with self._opened() as store:
                store.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", rows)
                _trim(store)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """A cache that cannot be used costs only time, so its faults end the block quietly."""
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            store = sqlite3.connect(self.file)
        except (OSError, sqlite3.Error):
            store = sqlite3.connect(":memory:")
        try:
            with closing(store), store:
                with suppress(sqlite3.Error):
                    store.execute(_TABLE)
                yield store
        except sqlite3.Error as error:
            logging.getLogger("lcplug").debug("the feature cache %s: %s", self.file, error)


def _trim(store: sqlite3.Connection) -> None:
    """Past the limit, drop the older half. Its pages are then used again."""
    pages, free, size = (
        store.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    if (pages - free) * size > MOST_BYTES:
        middle = "(SELECT (min(rowid) + max(rowid)) / 2 FROM features)"
        store.execute(f"DELETE FROM features WHERE rowid <= {middle}")


def _content(curve: LightCurve) -> bytes:
    """All that an extractor can see but the file's name; empty if that cannot be told."""
    try:
        return hashlib.sha256(pickle.dumps(curve.__getstate__() | {"source": ""})).digest()
    except Exception:
        return b""


def _mark(step: Step) -> bytes:
    package = type(step.component).__module__.partition(".")[0]
    if step.plugin == NOTEBOOK or not (source := _source_digest(package)):
        return b""
    return (
        source
        + ascii((step.name, step.revision, step.component, [*step.component.meanings])).encode()
    )


def _source_digest(package: str) -> bytes:
    """Empty for code with no file, or whose files changed since it was loaded."""
    digest, waiting, seen = hashlib.sha256(), [package], {package}
    while waiting:
        if (origin := _origin(name := waiting.pop())) is None:
            if name == package:
                return b""
        elif name != package and not name.startswith("lcplug") and _is_library(origin):
            # Every upgrade writes a library's first file afresh.
            digest.update(ascii((origin, origin.stat().st_mtime)).encode())
        else:
            for file in _files(origin):
                if not file.is_file() or "__pycache__" in file.parts:
                    continue
                if file.stat().st_mtime > STARTED:
                    return b""
                digest.update(hashlib.sha256(text := file.read_bytes()).digest())
                for named in _IMPORTS.findall(text) if file.suffix == ".py" else ():
                    tops = re.findall(r"(?:^|,)\s*(\w+)", b"".join(named).decode())
                    waiting += sorted(set(tops) - seen - sys.stdlib_module_names)
                    seen.update(tops)
    return digest.digest()


def _origin(module: str) -> Path | None:
    with suppress(ValueError):  # A module that is loaded need not have a spec.
        if spec := find_spec(module):
            # A folder with no `__init__.py` has only its place.
            places = [spec.origin] if spec.has_location else spec.submodule_search_locations or ()
            return next((Path(place) for place in places if place), None)
    return None


def _files(origin: Path) -> list[Path]:
    if origin.is_dir():
        return sorted(origin.rglob("*.py"))
    return sorted(origin.parent.rglob("*")) if origin.stem == "__init__" else [origin]


def _is_library(file: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
