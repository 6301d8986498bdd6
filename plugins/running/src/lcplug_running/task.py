"""What a worker is asked to do: read some units of input, and do a job on their curves.

A unit is a `File`, a `Star`, a `LightCurve` or an `Unread`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

from lcplug_core import LightCurve, Unread, UnreadableError
from lcplug_core.inputs import File, Reader, stem
from lcplug_core.run import Curves, Job, chunked, points_of
from lcplug_running.clocks import NotJoined
from lcplug_running.stitching import stitch

BYTES_PER_POINT = 100
# A worker's answer for any smaller file is held whole.
LARGE_FILE_BYTES = 32_000_000


class Chunk(NamedTuple):
    """What a job gave for a number of curves."""

    curves: int
    rows: list[Any]


@dataclass(frozen=True)
class Star:
    """The units to be stitched into one curve, which takes the id if the user named it."""

    id: str
    members: list[Any]
    is_named: bool = False


@dataclass(frozen=True)
class SlowJob[Row]:
    """A job of tens of milliseconds a curve, whose curves are shared out a few at a time."""

    job: Job[Row]

    def __call__(self, curves: Curves) -> list[Row]:
        return self.job(curves)


@dataclass(frozen=True)
class Task:
    """A worker is sent this once. A call may name another job, such as `list` just to read."""

    reader: Reader
    job: Job[Any]
    is_slow: bool = False

    def __call__(self, units: Sequence[Any], job: Job[Any] | None = None) -> Iterator[Chunk]:
        for curves in chunked(curve for unit in units for curve in self._read(unit)):
            yield Chunk(len(curves), (job or self.job)(curves))

    def _read(self, unit: Any) -> Iterable[LightCurve | Unread]:
        if not isinstance(unit, Star):
            return self.reader.read(unit)
        parts = [part for member in unit.members for part in self.reader.read(member)]
        if unit.is_named:
            parts = [replace(p, id=unit.id) if isinstance(p, LightCurve) else p for p in parts]
        curves = [part for part in parts if isinstance(part, LightCurve)]
        unread = [part for part in parts if isinstance(part, Unread)]
        try:
            if len(curves) > 1 and not unit.is_named and _only_share_a_file_name(curves):
                raise NotJoined(
                    "not stitched: files of this name overlap in time, as different stars would"
                )
            return [stitch(curves), *unread] if len(curves) > 1 else parts
        except NotJoined as why:
            return [*(replace(curve, notes=(*curve.notes, str(why))) for curve in curves), *unread]
        except UnreadableError as error:
            return [Unread(curves[0].id, str(error), curves[0].source)]


def _only_share_a_file_name(curves: list[LightCurve]) -> bool:
    """`a/lc.csv` and `b/lc.csv` may be two sectors, but not if they cover the same days."""
    spans = sorted((c.time[0], c.time[-1]) for c in curves if len(c) and c.band is None)
    overlap = any(later[0] < earlier[1] for earlier, later in pairwise(spans))
    return overlap and all(curves[0].id == stem(curve.source) for curve in curves)


def as_unread(unit: Any, reason: str) -> Unread:
    """The `Unread` for a unit that crashed or hung its worker."""
    if isinstance(unit, Star):
        return replace(as_unread(unit.members[0], reason), id=unit.id)
    if isinstance(unit, File):
        return Unread(stem(unit.path), reason, unit.path)
    return Unread(unit.id, reason, unit.source)


def points_in(unit: Any) -> int:
    if isinstance(unit, Star):
        return sum(map(points_in, unit.members))
    return unit.size // BYTES_PER_POINT if isinstance(unit, File) else points_of(unit)
