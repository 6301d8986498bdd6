"""`LightCurve`: immutable, and valid by construction."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lcplug_core.discovery import provided
from lcplug_core.errors import NotInstalledError, UnreadableError, unknown_name
from lcplug_core.numerics.brightness import about_zero, has_level
from lcplug_core.numerics.robust import median

ValueKind = Literal["flux", "mag", "relative", "percent", "ppt", "ppm", "difference"]
Floats = NDArray[np.float64]

VALUE_KINDS = get_args(ValueKind)
MAX_POINTS = 20_000_000
FRACTION_PER_UNIT = {"relative": 1.0, "percent": 1e-2, "ppt": 1e-3, "ppm": 1e-6}
CLASH_NOTE = "many points share a time and were averaged; for several stars, give --id-column"
NO_LEVEL_NOTE = "flux has no positive level, so the amplitude is unknown"


class Origin(NamedTuple):
    """What a loader read, and what the file says of its star. NaN or empty where it is silent.

    `time_zero` is the Julian date at time 0, and `time_system` is such as `BJD_TDB` or `HJD`.
    `crowding` is the star's share of the light, and `sectors` may be quarters or campaigns.
    """

    product: str = ""
    time_column: str = ""
    value_column: str = ""
    error_column: str = ""
    mag: float = math.nan
    time_zero: float = math.nan
    time_system: str = ""
    ra_deg: float = math.nan
    dec_deg: float = math.nan
    teff_k: float = math.nan
    logg: float = math.nan
    bp_rp: float = math.nan
    parallax_mas: float = math.nan
    crowding: float = math.nan
    sectors: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False, init=False)
class LightCurve:
    """One star's brightness at sorted times in days.

    Points that are masked or not finite are dropped and counted in `dropped`, repeated
    times in a band are averaged, and unusable errors are left out. The arguments are copied.

    `kind` says what `value` is. Values about zero in `relative` (a fraction), `percent`,
    `ppt` or `ppm` become `flux` about one. Flux with no positive level becomes `difference`:
    brighter is up, but the amplitude is unknown.

    `catalogue` is the star's row of `--catalogue`, as text. A segment that was cut short has the
    uncut curve as `whole`, and one on an even grid has that `grid`'s step in days and its size.
    `meta` is the user's own: components tell each other nothing through it.
    """

    time: Floats = field(repr=False)
    value: Floats = field(repr=False)
    error: Floats | None = field(repr=False)
    kind: ValueKind
    id: str
    band: NDArray[np.str_] | None = field(repr=False)
    survey: str
    source: str
    meta: Mapping[str, Any] = field(repr=False)
    dropped: Mapping[str, int]
    notes: tuple[str, ...]
    origin: Origin = field(repr=False)
    catalogue: Mapping[str, str] = field(repr=False)
    whole: LightCurve | None = field(repr=False)
    grid: tuple[float, int] | None = field(repr=False)

    def __init__(
        self,
        time: ArrayLike,
        value: ArrayLike,
        error: ArrayLike | None = None,
        *,
        kind: ValueKind,
        id: str = "",
        band: ArrayLike | None = None,
        survey: str = "",
        source: str = "",
        meta: Mapping[str, Any] | None = None,
        dropped: Mapping[str, int] | None = None,
        notes: Sequence[str] = (),
        origin: Origin | None = None,
        catalogue: Mapping[str, str] | None = None,
        whole: LightCurve | None = None,
        grid: tuple[float, int] | None = None,
    ) -> None:
        if kind not in VALUE_KINDS:
            raise UnreadableError(unknown_name("kind of value", kind, VALUE_KINDS))
        counts = Counter(dropped)
        notes = list(notes)
        points = _clean(_columns(time, value, error, band), counts, notes)
        if kind in FRACTION_PER_UNIT:
            points["value"] = 1 + points["value"] * FRACTION_PER_UNIT[kind]
            if "error" in points:
                points["error"] *= FRACTION_PER_UNIT[kind]
            kind = "flux"
        if kind == "flux" and not has_level(points["value"]):
            kind = "difference"
        if kind == "difference":
            notes.append(NO_LEVEL_NOTE)
        for column in points.values():
            column.flags.writeable = False
        vars(self).update(
            {"error": None, "band": None} | points,
            kind=kind,
            id=str(id),
            survey=survey,
            source=source,
            meta=dict(meta or {}),
            dropped={reason: int(count) for reason, count in counts.items() if count},
            notes=tuple(dict.fromkeys(notes)),
            origin=origin or Origin(),
            catalogue=dict(catalogue or {}),
            # Detrenders that stored models name may give it in `meta`, as release 0.1 asked.
            whole=(meta or {}).get("whole") if whole is None else whole,
            grid=grid,
        )

    def __len__(self) -> int:
        return len(self.time)

    def __getstate__(self) -> dict[str, Any]:
        """Copies and pickles leave out what was computed from the curve."""
        own = vars(self)
        return {name: own[name] for name in self.__dataclass_fields__}

    @property
    def uncut(self) -> LightCurve:
        """The curve that this segment was cut from, or else itself."""
        return self if self.whole is None else self.whole

    @property
    def span_days(self) -> float:
        return float(self.time[-1] - self.time[0]) if len(self) else 0.0

    @property
    def cadence_days(self) -> float:
        """The median step between distinct times; NaN for fewer than two."""
        steps = np.diff(self.time)
        return median(steps[steps > 0])

    @cached_property
    def relative_flux(self) -> Floats:
        """Flux over its median, less one, in each band: zero is usual, and up is brighter."""
        flux = self._levelled[0]
        flux.flags.writeable = False
        return flux

    @property
    def relative_error(self) -> Floats | None:
        """The errors on the scale of `relative_flux`."""
        return self._levelled[1]

    @cached_property
    def _levelled(self) -> tuple[Floats, Floats | None]:
        if self.band is None:
            flux, scale = about_zero(self.value, self.kind)
        else:
            flux, scale = np.empty(len(self)), np.empty(len(self))
            for name in np.unique(self.band):
                chosen = self.band == name
                flux[chosen], scale[chosen] = about_zero(self.value[chosen], self.kind)
        return flux, None if self.error is None else self.error * scale

    def with_relative_flux(self, relative_flux: Floats) -> LightCurve:
        """The same points with new values, given as `relative_flux` gives them."""
        kind: ValueKind = "difference" if self.kind == "difference" else "relative"
        return replace(self, value=relative_flux, error=self.relative_error, kind=kind)

    def select(self, points: Any, **fields: Any) -> LightCurve:
        """The curve at a mask, slice or array of indices, with any new `notes` or `dropped`."""
        columns = {name: getattr(self, name) for name in ("time", "value", "error", "band")}
        chosen = {name: column[points] for name, column in columns.items() if column is not None}
        if isinstance(points, slice) or np.asarray(points).dtype != bool:
            return replace(self, **chosen, **fields)
        # What a mask leaves is still sorted and clean.
        for column in chosen.values():
            column.flags.writeable = False
        return self._unchecked(**chosen, **fields)

    def plot(self, *arguments: Any, **options: Any) -> Any:
        """Draw it with matplotlib, folded if given `period_days`, and return the axes."""
        return provided("views", "curve_plot")(self, *arguments, **options)

    def to_lightkurve(self) -> Any:
        """The same points as a `lightkurve.LightCurve`. Magnitudes become flux about one."""
        return provided("views", "to_lightkurve")(self)

    def _repr_png_(self) -> bytes | None:
        """A notebook shows the curve itself, where something can draw it."""
        try:
            return provided("views", "curve_picture")(self)
        except NotInstalledError:
            return None

    def renamed(self, id: str, source: str, survey: str) -> LightCurve:
        return self._unchecked(id=id, source=source, survey=survey)

    def _unchecked(self, **changes: Any) -> LightCurve:
        twin = object.__new__(LightCurve)
        vars(twin).update(self.__getstate__(), **changes)
        return twin


def _columns(
    time: ArrayLike, value: ArrayLike, error: ArrayLike | None, band: ArrayLike | None
) -> dict[str, Any]:
    if np.size(time) > MAX_POINTS:
        raise UnreadableError(f"{np.size(time):,} points, over the limit of {MAX_POINTS:,}")
    if hasattr(time, "to_value") and hasattr(time, "unit"):
        time = time.to_value("day")
    columns: dict[str, Any] = {}
    for name, column in (("time", time), ("value", value), ("error", error)):
        if column is not None:
            columns[name] = np.array(column, dtype=np.float64)
            # Masked arrays of both NumPy and astropy; a pandas `mask` is a method.
            if isinstance(mask := getattr(column, "mask", None), np.ndarray):
                columns[name][mask] = np.nan
    if band is not None:
        columns["band"] = np.array(band, dtype=np.str_)
    shapes = {name: column.shape for name, column in columns.items()}
    if len(set(shapes.values())) > 1 or columns["time"].ndim != 1:
        raise UnreadableError(f"columns must be one-dimensional and equally long, not {shapes}")
    return columns


def _clean(points: dict[str, Any], dropped: Counter[str], notes: list[str]) -> dict[str, Any]:
    finite = np.isfinite(points["time"]) & np.isfinite(points["value"])
    if lost := _failures(finite):
        dropped["not_finite"] += lost
        points = {name: column[finite] for name, column in points.items()}
    if "error" in points:
        usable = (points["error"] > 0) & (points["error"] < np.inf)
        if 2 * (unusable := _failures(usable)) >= len(usable):
            del points["error"]
        elif unusable:
            points["error"][~usable] = median(points["error"][usable])
    if not _failures(points["time"][1:] > points["time"][:-1]):
        return points
    # Sorting on every column makes even the rounding independent of the rows' order.
    order = np.lexsort([points[k] for k in ("error", "value", "band", "time") if k in points])
    return _average_repeats(
        {name: column[order] for name, column in points.items()}, dropped, notes
    )


def _failures(passed: NDArray[np.bool_]) -> int:
    """The number of false entries. Counting is several times quicker than `all`."""
    return len(passed) - int(np.count_nonzero(passed))


def _average_repeats(
    points: dict[str, Any], dropped: Counter[str], notes: list[str]
) -> dict[str, Any]:
    time = points["time"]
    is_new = np.r_[True, time[1:] != time[:-1]]
    if "band" in points:
        is_new[1:] |= points["band"][1:] != points["band"][:-1]
    if is_new.all():
        return points
    starts = np.flatnonzero(is_new)
    if len(starts) < 0.8 * len(time):
        _refuse_single_precision(time)
    if np.count_nonzero(~is_new[1:] & (np.diff(points["value"]) != 0)) > 0.2 * len(time):
        notes.append(CLASH_NOTE)
    dropped["repeated_time"] += len(time) - len(starts)
    counts = np.diff(starts, append=len(time))
    return {
        name: column[starts]
        if name in ("time", "band")
        else np.add.reduceat(column, starts) / counts
        for name, column in points.items()
    }


def _refuse_single_precision(time: Floats) -> None:
    resolution = float(np.spacing(np.float32(np.abs(time).max())))
    steps = np.diff(time)
    if (time == time.astype(np.float32)).all() and median(steps[steps > 0]) <= resolution:
        raise UnreadableError(
            f"times were stored in single precision, which rounds them to {resolution:.2g} d and "
            "makes them collide; save them again in double precision or with an offset removed"
        )
