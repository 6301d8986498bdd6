"""Digests by which a resumed run knows that it is the same run."""

import hashlib
import json
import os
import pickle
import sys
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lcplug_core.inputs import File
from lcplug_core.trials import FILE_MODULE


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


def of_plugin_files() -> str:
    """A file of `--plugin` may be edited without a new revision."""
    files = sorted(
        str(module.__file__)
        for name, module in [*sys.modules.items()]
        if name.startswith(FILE_MODULE)
    )
    return digest([Path(file).read_bytes() for file in files if os.path.isfile(file)])
