"""Keeps features between runs, so that trying a new one computes only that one.

An entry's key holds the detrended curve, the extractor's parameters and revision, and when its
code was last changed: an edit is seen even if the revision is not raised.
"""

import hashlib
import logging
import os
import pickle
import sqlite3
import sys
import sysconfig
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import lcplug_core
from lcplug_core import Batch, LightCurve, Pipeline
from lcplug_core.discovery import NOTEBOOK, STARTED
from lcplug_core.pipeline import Step
from lcplug_tables import cache_folder

MOST_BYTES = 2_000_000_000
_TABLE = "CREATE TABLE IF NOT EXISTS features (key BLOB UNIQUE, numbers BLOB)"


@dataclass(frozen=True)
class FeatureCache:
    """`versions` identifies the code and parameters of each extractor that can be cached."""

    file: Path
    versions: dict[str, bytes]

    @classmethod
    def of(cls, pipeline: Pipeline, place: str | os.PathLike[str] | None) -> FeatureCache | None:
        """In that folder or the usual one; none if `place`, or else `LCPLUG_CACHE`, is `off`."""
        if (place or os.environ.get("LCPLUG_CACHE")) == "off":
            return None
        versions = {s.name: version for s in pipeline.steps["features"] if (version := _version(s))}
        return cls(Path(os.path.expanduser(place or cache_folder()), "features.sqlite"), versions)

    def compute(self, batch: Batch) -> None:
        """Give the batch all its features, from the cache where it has them."""
        keys = {
            (segment, ("features", name)): hashlib.sha256(version + content).digest()
            for segment, content in zip(batch.segments, map(_content, batch.curves), strict=True)
            for name, version in self.versions.items()
            if content
        }
        with self._opened() as store:
            for (segment, step), key in list(keys.items()):
                for [numbers] in store.execute("SELECT numbers FROM features WHERE key = ?", [key]):
                    # SQLite does not notice a changed byte.
                    if isinstance(numbers, bytes) and numbers == _sealed(key, numbers[:-4]):
                        segment.results[step] = np.frombuffer(numbers[:-4])
                        del keys[segment, step]
        batch.features()
        rows = [
            (key, _sealed(key, segment.results[step].tobytes()))
            for (segment, step), key in keys.items()
            if step in segment.results and not segment.problem
        ]
        if rows:
            with self._opened() as store:
                store.executemany("INSERT OR REPLACE INTO features VALUES (?, ?)", rows)
                _trim(store)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """A cache that cannot be used costs only time, so its faults end the block quietly."""
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            store = sqlite3.connect(self.file)
        except OSError, sqlite3.Error:
            store = sqlite3.connect(":memory:")
        try:
            with closing(store), store:
                with suppress(sqlite3.Error):
                    store.execute(_TABLE)
                yield store
        except sqlite3.Error as error:
            logging.getLogger("lcplug").debug("the feature cache %s: %s", self.file, error)


def _sealed(key: bytes, numbers: bytes) -> bytes:
    return numbers + zlib.crc32(key + numbers).to_bytes(4)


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


def _version(step: Step) -> bytes:
    """Empty for code with no file, or whose files changed after it may have been loaded."""
    own = sys.modules.get(type(step.component).__module__.partition(".")[0])
    if step.plugin == NOTEBOOK or not (file := getattr(own, "__file__", None)):
        return b""
    # Installing or upgrading a library changes the folder that holds it.
    libraries = [folder for folder in sys.path if folder.endswith("-packages")]
    # It may import the user's modules from anywhere, so every one that is loaded counts.
    names = [name for name in list(sys.modules) if not name.startswith(("lcplug", "__"))]
    loaded = [getattr(sys.modules[name], "__dict__", {}).get("__file__") or "" for name in names]
    not_own = (sysconfig.get_path("stdlib"), *libraries)
    files = {*libraries, *(other for other in loaded if not other.startswith(not_own))}
    files |= {*_package_files(file), *_package_files(lcplug_core.__file__)}
    changed = [(path, os.stat(path).st_mtime) for path in sorted(files) if os.path.exists(path)]
    if any(moment > STARTED for _, moment in changed):
        return b""
    described = (changed, step.name, step.revision, step.component, [*step.component.meanings])
    return hashlib.sha256(ascii(described).encode()).digest()


def _package_files(file: str) -> list[str]:
    """A module's file or, for a package's `__init__`, all of the package's."""
    paths = Path(file).parent.rglob("*") if Path(file).stem == "__init__" else [Path(file)]
    return [str(path) for path in paths if "__pycache__" not in path.parts and path.is_file()]
