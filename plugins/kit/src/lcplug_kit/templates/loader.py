"""Reads NumPy archives that hold the arrays `time` and `flux`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from lcplug_core import LightCurve, ReadOptions, UnreadableError


@dataclass(frozen=True)
class Template:
    """Its fields are its parameters in the registry."""

    survey: str = ""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and source.suffix.lower() == ".npz"

    def read(self, source: Path, options: ReadOptions) -> Iterator[LightCurve]:
        try:
            with np.load(source) as archive:
                time = archive[options.time_column or "time"]
                value = archive[options.value_column or "flux"]
        except (BadZipFile, EOFError, KeyError, ValueError) as error:
            raise UnreadableError(f"not an archive of time and flux: {error}") from error
        yield LightCurve(time, value, kind=options.value_kind or "flux", survey=self.survey)
