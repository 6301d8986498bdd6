"""Digests by which a resumed run knows that it is the same run."""

import hashlib
import json
import os
import pickle
from collections.abc import Iterable, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from lcplug_core import Model
from lcplug_core.discovery import installed_plugins, offered
from lcplug_core.inputs import File
from lcplug_core.modelfile import members_of
from lcplug_core.routing import Router


def digest(described: Any) -> str:
    """The SHA-256 of a value as JSON. What JSON cannot hold goes by its `repr`."""
    return hashlib.sha256(json.dumps(described, default=repr).encode()).hexdigest()


def of_sources(sources: Iterable[Any]) -> str:
    """Files go by name, size and time of change, since reading a survey twice takes too long."""
    total = hashlib.sha256()
    for source in sources:
        if not isinstance(source, File):
            pickle.dump(source, SimpleNamespace(write=total.update))
            continue
        try:
            status = os.stat(source.path)
            total.update(ascii((source.path, status.st_size, status.st_mtime_ns)).encode())
        except OSError:
            total.update(ascii(source.path).encode())
    return total.hexdigest()


def outline(sources: Sequence[Any]) -> tuple[int, str]:
    """The number of sources and the first path, which are kept to explain a refusal to resume."""
    return len(sources), next((source.path for source in sources if isinstance(source, File)), "")


def change_in(sources: Sequence[Any], outlined: Sequence[Any], began: float) -> str:
    """Say how the inputs differ from those that a run began with."""
    (count, first), (count_then, first_then) = outline(sources), outlined
    for source in sources:
        with suppress(OSError):
            if isinstance(source, File) and os.stat(source.path).st_ctime > began:
                return f"{source.path} is newer"
    if count != count_then:
        return f"there were {count_then:,}, and are {count:,}"
    return f"the first was {first_then}" if first != first_then else "one was renamed or replaced"


def of_plugin_files() -> str:
    """A file of `--plugin` may be edited without a new revision."""
    files = [plugin.file for _, plugin in sorted(installed_plugins().items()) if plugin.file]
    return digest([file.read_bytes() for file in files if file.is_file()])


def of_router(router: Router) -> list[object]:
    """The models and priors that decide the rows of `classify`."""
    digests = {source: _of_model(source) for source in set(router.sources.values())}
    by_survey = sorted((survey, digests[source]) for survey, source in router.sources.items())
    return [by_survey, sorted(router.priors.items())]


def _of_model(source: Model | str | PathLike[str]) -> str:
    """Differs between any two models that could give different rows."""
    if isinstance(source, Model):
        parts = [source.name.encode(), np.asarray(source.odds).tobytes()]
        storable = not source.pipeline.steps["classifier"][0].traits.unsavable
        parts += members_of(source).values() if storable else [pickle.dumps(source.state)]
    else:
        bundled = offered("models").get(source) if isinstance(source, str) else None
        path = Path(bundled.path if bundled else source)
        parts = [path.read_bytes()] if path.is_file() else []
    return hashlib.sha256(b"".join(parts)).hexdigest()
