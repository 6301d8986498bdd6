"""What a component of each role provides. The manual for each is its hook in `hookspecs`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import NDArray

from lcplug_core.lightcurve import LightCurve, ValueKind

if TYPE_CHECKING:
    from lcplug_core.batch import Batch

Array = NDArray[Any]
State = Mapping[str, Array]

# A role as users name it, its hook, and the method that marks a class as filling it.
KIND_OF_ROLE = {
    "loader": "loaders",
    "detrender": "detrenders",
    "features": "features",
    "imager": "imagers",
    "expert": "experts",
    "classifier": "classifiers",
}
METHOD_OF_KIND = dict(
    zip(
        KIND_OF_ROLE.values(),
        ("read", "detrend", "extract", "images", "embed", "predict"),
        strict=True,
    )
)


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about their files. `None` leaves the choice to the loader."""

    time_column: str | None = None
    value_column: str | None = None
    error_column: str | None = None
    band_column: str | None = None
    id_column: str | None = None
    value_kind: ValueKind | None = None
    survey: str | None = None


@dataclass(frozen=True)
class Unread:
    """Stands in for a curve that could not be read."""

    id: str
    reason: str
    source: str = ""


@dataclass(frozen=True)
class Summary:
    """The period and amplitude of a curve whose class is known. NaN where there is none."""

    period_days: float = math.nan
    amplitude_mag: float = math.nan
    note: str = ""


class Loader(Protocol):
    def recognises(self, source: object) -> bool: ...

    def read(self, source: Any, options: ReadOptions) -> Iterable[LightCurve | Unread]: ...


class Detrender(Protocol):
    def detrend(self, curve: LightCurve) -> LightCurve | Sequence[LightCurve]: ...


class FeatureExtractor(Protocol):
    @property
    def meanings(self) -> Mapping[str, str]: ...

    def extract(self, curve: LightCurve) -> Mapping[str, float]: ...


class Imager(Protocol):
    def images(self, curves: Sequence[LightCurve]) -> Array: ...


class Expert(Protocol):
    def embed(self, batch: Batch) -> Array: ...


class Classifier(Protocol):
    def fit(self, batch: Batch, targets: Array, weights: Array) -> State: ...

    def predict(self, state: State, batch: Batch) -> Array: ...
