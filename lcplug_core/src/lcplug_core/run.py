"""A run: the user's inputs, read and handed to a job some curves at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from inspect import Parameter, signature
from os import PathLike
from typing import Any, TypedDict, Unpack

from lcplug_core.discovery import offered, provided
from lcplug_core.errors import UnreadableError, UsageError, unknown_name
from lcplug_core.inputs import Reader, list_sources
from lcplug_core.lightcurve import LightCurve, ValueKind
from lcplug_core.recipes.registry import Registry
from lcplug_core.roles import ReadOptions, Unread
from lcplug_core.signatures import redeclare

Curves = Sequence[LightCurve | Unread]
type Job[Row] = Callable[[Curves], list[Row]]

CHUNK_CURVES = 64
CHUNK_POINTS = 250_000


class Reading(TypedDict, total=False):
    """
    time_column : str, optional
        The column of times.
    value_column : str, optional
        The column of fluxes or magnitudes.
    error_column : str, optional
        The column of errors, or 'none'.
    band_column : str, optional
        The column of bands, or 'none'.
    id_column : str, optional
        The column that names each row's star, or 'none'.
    value_kind : {'flux', 'mag', 'relative', 'percent', 'ppt', 'ppm', 'difference'}, optional
        What the values are, where the file does not say.
    survey : str, optional
        The survey that the curves are from, which chooses the model.
    stitch : bool, default False
        Join the curves of each star.
    star : str, optional
        Take all the inputs for one star of this name, and join them.
    catalogue : path or table, optional
        Your own columns for each star.
    mask : str or list of pairs, optional
        Times to leave out, as START:STOP,... in the curves' own days or as Julian dates.
    registry : path or Registry, optional
        A file to lay over the built-in registry.
    jobs : int, optional
        The number of worker processes; by default, one for each core.
    timeout : float, optional
        Give up on a curve after this many seconds; by default, 120.
    scheduler : str, path or client, optional
        Run on the cluster that has this address or scheduler file.
    """

    time_column: str | None
    value_column: str | None
    error_column: str | None
    band_column: str | None
    id_column: str | None
    value_kind: ValueKind | None
    survey: str | None
    stitch: bool
    star: str | None
    catalogue: Any
    mask: Any
    registry: Registry | str | PathLike[str] | None
    jobs: int | None
    timeout: float | None
    scheduler: Any


def takes_reading[Function: Callable[..., Any]](function: Function) -> Function:
    """Spell out `**reading` in a function's signature and docstring, for `help` and completion."""
    *own, _ = signature(function).parameters.values()
    shared = [
        Parameter(
            name, Parameter.KEYWORD_ONLY, default=False if kind is bool else None, annotation=kind
        )
        for name, kind in Reading.__annotations__.items()
    ]
    redeclare(function, own + shared, Reading.__doc__ or "")
    return function


def registry_of(reading: Reading) -> Registry:
    for name in reading.keys() - Reading.__annotations__.keys():
        raise UsageError(unknown_name("option", name, Reading.__annotations__))
    return Registry.of(reading.get("registry"))


@dataclass(frozen=True)
class Inputs:
    """The files and objects of a run, what reads them, and the user's options."""

    sources: list[Any]
    reader: Reader
    reading: Any

    @classmethod
    def of(cls, inputs: Any, reading: Any) -> Inputs:
        registry, sources = registry_of(reading), list_sources(inputs)
        options = ReadOptions(**{name: reading.get(name) for name in ReadOptions.__annotations__})
        kinds = [source.kind for source in sources if isinstance(source, LightCurve)]
        if any(options.value_kind not in (None, kind) for kind in kinds):
            raise UsageError("value_kind cannot change a LightCurve: give it as its `kind`")
        reader = Reader([] if len(kinds) == len(sources) else registry.loaders(), options)
        return cls(list(reader.located(sources)), reader, reading)


def map_curves[Row](inputs: Any, job: Job[Row], **reading: Unpack[Reading]) -> Iterator[Row]:
    """Run a job, which takes a list of curves and returns a list of rows.

    The core does that in this process. Workers, stitching and catalogues take a plugin.
    """
    run = Inputs.of(inputs, reading)
    beyond = ("stitch", "star", "catalogue", "mask", "timeout", "scheduler")
    asked = [name for name in beyond if run.reading.get(name) is not None]
    if asked or reading.get("jobs") not in (None, 1) or "run_in_workers" in offered("exports"):
        return provided("exports", "run_in_workers")(run, job)
    curves = (curve for source in run.sources for curve in run.reader.read(source))
    return (row for chunk in chunked(curves) for row in job(chunk))


def points_of(curve: object) -> int:
    return len(curve) if isinstance(curve, LightCurve) else 0


def chunked(things: Iterable[Any], points: Callable[[Any], int] = points_of) -> Iterator[list[Any]]:
    """Lists that are long enough to be worth a call, and small enough to hold in memory."""
    chunk, held = [], 0
    for thing in things:
        chunk.append(thing)
        held += points(thing)
        if len(chunk) == CHUNK_CURVES or held >= CHUNK_POINTS:
            yield chunk
            chunk, held = [], 0
    if chunk:
        yield chunk


@takes_reading
def read(inputs: Any, **reading: Unpack[Reading]) -> list[LightCurve]:
    """Read light curves.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.

    Returns
    -------
    list of LightCurve

    Raises
    ------
    UnreadableError
        At the first input that cannot be read. The other functions give it an `error` row.
    """
    curves = []
    reading["jobs"] = reading.get("jobs") or 1
    for curve in map_curves(inputs, list, **reading):
        if isinstance(curve, Unread):
            raise UnreadableError(f"{curve.source or curve.id or 'input'}: {curve.reason}")
        curves.append(curve)
    return curves
