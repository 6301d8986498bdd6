"""What a component provides. It need not inherit these protocols, only have their methods.

Those that are `runtime_checkable` are optional. Experts and classifiers are in `batch_roles`.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from lcplug_core.discovery import ROLES
from lcplug_core.lightcurve import LightCurve, ValueKind
from lcplug_core.numerics import Array

State = Mapping[str, Array]
METHODS = ("read", "detrend", "extract", "images", "embed", "predict", "measure")
METHOD_OF_KIND = dict(zip(ROLES, METHODS, strict=True))


@dataclass(frozen=True)
class Traits:
    """The class attributes that a component may set, with their defaults."""

    #: Parameters that can be changed on a trained model.
    adjustable: Sequence[str] = ()
    #: Parameters that describe the machine. They are adjustable, and left out of a model file.
    local: Sequence[str] = ()
    #: The component that a model file names in its place.
    stored_as: str = ""
    #: A loader that is asked after all the others.
    fallback: bool = False
    #: The surveys that a loader can report, by which a mistyped one is known.
    surveys: Sequence[str] = ()
    #: An extractor's cost for each feature, so that selection can prefer the cheap.
    costs_ms: Mapping[str, float] = field(default_factory=dict)
    #: A classifier that needs no curve once its features and embeddings are known.
    features_only: bool = False
    #: Why a classifier's state cannot be saved, if it cannot.
    unsavable: str = ""
    #: A measurement's columns that have a unit, such as "d", or that hold `str`.
    units: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, component: object) -> Traits:
        declared = {trait.name for trait in fields(cls)}.intersection(dir(component))
        return cls(**{name: getattr(component, name) for name in declared})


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
    """A classified curve's period and amplitude, or NaN, and the other classes that it shows."""

    period_days: float = math.nan
    amplitude_mag: float = math.nan
    note: str = ""
    also: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Panel:
    """A plugin's part of a star's page. It holds no markup, so any page can draw it safely.

    `spans` shade the light curve: a start and an end in its own days, and a word for the legend.
    `images` are two-dimensional arrays by caption, and `bars` are fractions from 0 to 1 by name.
    `facts` are texts by name, and `frequencies_per_day` are marked on the spectrum.
    """

    title: str
    spans: Sequence[tuple[float, float, str]] = ()
    images: Mapping[str, Array] = field(default_factory=dict)
    bars: Mapping[str, float] = field(default_factory=dict)
    facts: Mapping[str, str] = field(default_factory=dict)
    frequencies_per_day: Sequence[float] = ()


class Loader(Protocol):
    """Turns a `Path` or an object into curves. The first that recognises a source reads it."""

    def recognises(self, source: object) -> bool: ...

    def read(self, source: Any, options: ReadOptions) -> Iterable[LightCurve | Unread]:
        """Raise `UnreadableError` with the cause, or yield `Unread` for one bad star of many."""


@runtime_checkable
class Locator(Protocol):
    """A loader that fetches the files of a star. It is asked only about a name that is no file."""

    def locates(self, name: str) -> bool: ...

    def locate(self, name: str) -> Iterable[Path | Unread]: ...


@runtime_checkable
class PartLoader(Protocol):
    """A loader whose files a cluster can read in parts, by `read(path, options, part)`."""

    def parts(self, path: Path, options: ReadOptions) -> Iterable[tuple[Any, int]]:
        """Small picklable parts with their numbers of curves, which in order make the whole."""


class Detrender(Protocol):
    """Turns a curve into a new curve or into segments. `SkipCurve` gives it a `skipped` row."""

    def detrend(self, curve: LightCurve) -> LightCurve | Sequence[LightCurve]:
        """Segments that are cut short should keep the curve as `whole`, for its period."""


class FeatureExtractor(Protocol):
    """Turns a curve into named numbers, with NaN for any that cannot be measured."""

    @property
    def meanings(self) -> Mapping[str, str]:
        """One line for each feature."""

    def extract(self, curve: LightCurve) -> Mapping[str, float]: ...


@runtime_checkable
class PartialExtractor(FeatureExtractor, Protocol):
    """An extractor that saves time when only some of its features are wanted."""

    def extract_only(self, curve: LightCurve, names: Sequence[str]) -> Mapping[str, float]: ...


@runtime_checkable
class Summariser(Protocol):
    """An extractor that gives the period and amplitude, once the class is known."""

    def summarise(self, curve: LightCurve, label: str) -> Summary: ...


@runtime_checkable
class Reviser(Protocol):
    """An extractor that rescales a `Prepared` star's probabilities: a row for each segment."""

    def revise(self, curve: Any, batch: Any, rows: Array, classes: Sequence[str]) -> Array: ...


class Imager(Protocol):
    """Turns curves into an array with one image for each."""

    def images(self, curves: Sequence[LightCurve]) -> Array: ...


class Measurement(Protocol):
    """Adds the columns of its `meanings` to a star's row, or raises `SkipCurve` with the reason."""

    @property
    def meanings(self) -> Mapping[str, str]: ...

    def measure(self, curve: LightCurve, row: Mapping[str, Any]) -> Mapping[str, Any]:
        """It may also give a `note`, and lists of rows as `events` and `frequencies`."""
