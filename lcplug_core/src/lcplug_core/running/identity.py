"""Digests by which a resumed run knows that it is the same run."""

import hashlib
import json
import os
import pickle
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lcplug_core.discovery import installed_plugins
from lcplug_core.inputs import File
from lcplug_core.recipes.trials import FILE_MODULE


def digest(described: Any) -> str:
    """Of anything that JSON or `repr` tells in full."""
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
    """Their number and the first path, which are kept to explain a refusal."""
    return len(sources), next((source.path for source in sources if isinstance(source, File)), "")


def change_in(sources: Sequence[Any], outlined: Sequence[Any], began: float) -> str:
    """What can be told of how the inputs differ from those that a run began with."""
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
    names = sorted(name for name in installed_plugins() if name.endswith(".py"))
    files = [Path(str(sys.modules[FILE_MODULE + name[:-3]].__file__)) for name in names]
    return digest([file.read_bytes() for file in files if file.is_file()])
