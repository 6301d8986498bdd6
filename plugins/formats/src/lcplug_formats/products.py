"""How a product is described: as data, the same for built-in ones and a user's."""

from dataclasses import dataclass, field
from typing import Literal

from lcplug_core import ValueKind

TimeUnit = Literal["days", "hours", "minutes", "seconds"]


@dataclass(frozen=True)
class Flag:
    """Drops the rows whose cell in `column` fails a test."""

    column: str
    drop_bits: int = 0
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    keep_above: float | None = None
    keep_below: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.drop_bits < 2**63:
            raise ValueError(f"drop_bits must be from 0 to 2**63 - 1, not {self.drop_bits}")
        bounded = self.keep_above is not None or self.keep_below is not None
        if not (self.drop_bits or self.keep or self.drop or bounded):
            raise ValueError("a flag needs drop_bits, keep, drop, keep_above or keep_below")


@dataclass(frozen=True, eq=False)
class Series:
    """The columns of one series of measurements.

    Each is given as `name` or `name|other name`, where `*` stands for anything and the name
    `none` for no column. One that is left out is found by the general rules.
    """

    time: str = ""
    value: str = ""
    error: str = ""
    signal_to_noise: str = "none"
    flags: tuple[Flag, ...] = ()


@dataclass(frozen=True)
class Difference:
    """The columns by which a value from a difference image becomes the star's own, best first.

    `whole` already is that. The reference image has the star at `reference_flux`, or at
    `reference_mag` if its `distance` in arcseconds is small. Counts need a `zero_point`, and
    magnitudes a `sign`.
    """

    whole: str = "none"
    whole_error: str = "none"
    reference_flux: str = "none"
    reference_mag: str = "none"
    distance: str = "none"
    zero_point: str = "none"
    sign: str = "none"


@dataclass(frozen=True, eq=False)
class Product(Series):
    """A kind of file. It is recognised by its time, value, `columns` and `keywords`.

    `bands` describes series that lie side by side, `missing` lists the values that stand for
    no measurement, and `trend` is a column to add back to a residual. `mission_quality` holds
    Kepler's or TESS's flags, and `name` stars' names as people type them. `targets` matches the
    values of stars that lie side by side. Rows that differ in `method` have unrelated zero points,
    and those that differ in one of the `instruments` may be a little offset.
    """

    kind: ValueKind | None = None
    survey: str = ""
    columns: tuple[str, ...] = ()
    keywords: dict[str, str] = field(default_factory=dict)
    time_unit: TimeUnit | None = None
    band: str = ""
    bands: dict[str, Series] = field(default_factory=dict)
    id: str = ""
    name: str = "none"
    missing: tuple[float, ...] = ()
    trend: str = "none"
    mission_quality: str = "none"
    note: str = ""
    difference: Difference | None = None
    targets: str = ""
    method: str = "none"
    instruments: tuple[str, ...] = ()
    band_names: dict[str, str] = field(default_factory=dict)
    time_zero: float | None = None
    time_system: str = ""
    errors_optional: bool = False

    def __post_init__(self) -> None:
        if self.value and self.bands:
            raise ValueError("give either value or bands, not both")
        if not all(series.value for series in self.bands.values()):
            raise ValueError("each of the bands needs a value column")

    @property
    def required(self) -> list[str]:
        """The columns by which it is recognised."""
        first = next(iter(self.bands.values()), self)
        return [name for name in (*self.columns, first.value, first.time or self.time) if name]
