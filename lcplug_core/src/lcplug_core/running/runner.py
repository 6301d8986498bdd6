"""Deals the input out to a pool, and gives the rows back in input order."""

from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from lcplug_core.inputs import File, Reader
from lcplug_core.lightcurve import LightCurve
from lcplug_core.roles import Unread
from lcplug_core.running.bars import progress
from lcplug_core.running.pools import Pool, Running, pool_for
from lcplug_core.running.task import (
    BYTES_PER_POINT,
    CHUNK_POINTS,
    Curves,
    Done,
    Job,
    Star,
    Task,
    chunked,
    points_in,
)

# A larger file, or one of only a few, may hold many stars, so its curves are shared out.
WORKER_FILE_POINTS = 32_000_000 // BYTES_PER_POINT
FEW_SOURCES = 64
CALLS_AHEAD_PER_SLOT = 4
MOST_CHUNKS_A_CALL = 8


class Place(NamedTuple):
    """How far a run has come: through some sources, and some curves of the next."""

    sources: int = 0
    curves: int = 0


class Placed(NamedTuple):
    """A unit, about how many points it has, and the place reached once it is done."""

    unit: Any
    points: int
    place: Place


START = Place()


def run(
    task: Task, sources: list[Any], running: Running, start: Place = START
) -> Generator[tuple[Place, list[Done]], None, None]:
    """Yield what the task gives from `start` on, each time with the place that it has reached."""
    remote = running.scheduler is not None
    with pool_for(task, running, len(sources)) as pool:
        if running.stitch:
            sources = _stars(sources, task.reader, pool)
        units = _units(sources, start, task.reader, pool, remote)
        chunks = chunked(units, lambda placed: placed.points)
        chunks = _longer(chunks, len(sources), pool) if remote else chunks
        # A few sources say nothing of how many curves there are.
        total = len(sources) if len(sources) >= FEW_SOURCES else None
        unit, initial = ("sources", start.sources) if total else ("curves", 0)
        with progress(total=total, initial=initial, unit=unit) as bar:
            for place, done in _in_order(chunks, pool):
                bar.update(place.sources - bar.n if total else sum(part.curves for part in done))
                yield place, done


def _units(
    sources: list[Any], start: Place, reader: Reader, pool: Pool, remote: bool
) -> Iterator[Placed]:
    for number in range(start.sources, len(sources)):
        source, skipped = sources[number], start.curves if number == start.sources else 0
        is_file, points = isinstance(source, File), points_in(source)
        large = points > WORKER_FILE_POINTS
        whole = is_file and not (large or skipped or len(sources) < FEW_SOURCES)
        if whole or isinstance(source, Star | LightCurve | Unread):
            yield Placed(source, points, Place(number + 1))
            continue
        passed = 0
        for part, count in reader.parts(source) if remote and is_file else ():
            if passed >= skipped:
                yield Placed(part, CHUNK_POINTS, Place(number, passed + count))
            elif passed + count > skipped:
                yield from _dealt(reader.read(part), Place(number, passed), skipped)
            passed += count
        if passed:
            continue
        # A worker's answer is held whole, so a large file has to be read here.
        here = large or not is_file or not pool.slots
        curves = reader.read(source) if here else rows_of(pool.submit([source], list)())
        yield from _dealt(curves, Place(number), skipped)


def _dealt(curves: Iterable[Any], first: Place, skipped: int) -> Iterator[Placed]:
    for count, curve in enumerate(curves, first.curves + 1):
        if count > skipped:
            yield Placed(curve, points_in(curve), Place(first.sources, count))


def _longer(chunks: Iterator[list[Placed]], sources: int, pool: Pool) -> Iterator[list[Placed]]:
    """A scheduler costs some milliseconds a call, so calls are long, until few files are left."""
    for chunk in chunks:
        chunks_left = (sources - chunk[-1].place.sources) // len(chunk)
        more = min(chunks_left // (CALLS_AHEAD_PER_SLOT * pool.slots), MOST_CHUNKS_A_CALL - 1)
        # Curves are too heavy to send by the hundred, and a part of a table is long already.
        is_file = isinstance(last := chunk[-1].unit, File) and last.part is None
        yield chunk + list(chain.from_iterable(islice(chunks, more if is_file else 0)))


def _in_order(
    chunks: Iterable[list[Placed]], pool: Pool, job: Job[Any] | None = None
) -> Iterator[tuple[Place, list[Done]]]:
    pending: deque[tuple[Place, Any]] = deque()
    for chunk in chain(chunks, [[]]):
        if chunk:
            pending.append((chunk[-1].place, pool.submit([placed.unit for placed in chunk], job)))
        while len(pending) > (CALLS_AHEAD_PER_SLOT * pool.slots if chunk else 0):
            place, wait = pending.popleft()
            yield place, wait()


def rows_of(done: Iterable[Done]) -> Iterator[Any]:
    return chain.from_iterable(part.rows for part in done)


def _stars(sources: list[Any], reader: Reader, pool: Pool) -> list[Star]:
    """Group by id. A file of one curve is read again later, so that memory holds one star."""
    small = {
        s.path: s for s in sources if isinstance(s, File) and points_in(s) <= WORKER_FILE_POINTS
    }
    chunks = ([Placed(file, 0, START) for file in files] for files in chunked(small.values()))
    named = [name for _, done in _in_order(chunks, pool, _names) for name in rows_of(done)]
    counts = Counter(path for path, _ in named)
    # For a file of one curve: its star's id, or why it is unreadable.
    only = {path: name for path, name in named if counts[path] == 1}
    stars: dict[object, Star] = {}
    for source in sources:
        path = source.path if isinstance(source, File) else None
        if isinstance(name := only.get(path), str):
            members: Iterable[tuple[Any, Any]] = [(name, source)]
        elif path in small and not counts[path]:  # A companion file, already passed over.
            continue
        else:
            curves = reader.read(name or source)
            members = (
                (curve.id if isinstance(curve, LightCurve) else "", curve) for curve in curves
            )
        for star_id, member in members:
            stars.setdefault(star_id or object(), Star(star_id, [])).members.append(member)
    return list(stars.values())


def _names(curves: Curves) -> list[tuple[str, str | Unread]]:
    return [(curve.source, curve if isinstance(curve, Unread) else curve.id) for curve in curves]
