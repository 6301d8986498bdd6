"""Keeps curves on disk until their turn comes."""

import os
import pickle
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

IN_MEMORY_BYTES = 32_000_000


class Waiting(NamedTuple):
    offset: int


class Spool:
    """The file has no name, so nothing else can write what is unpickled."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115

    def put(self, curve: Any) -> Waiting:
        waiting = Waiting(self._file.seek(0, os.SEEK_END))
        pickle.dump(curve, self._file, pickle.HIGHEST_PROTOCOL)
        return waiting

    def taken(self, unit: Any) -> Any:
        """The curve that was waiting, or any other unit as it is."""
        if not isinstance(unit, Waiting):
            return unit
        self._file.seek(unit.offset)
        return pickle.load(self._file)

    def close(self) -> None:
        self._file.close()
