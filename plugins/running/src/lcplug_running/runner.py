"""Hands the input out to a pool, and gives the rows back in input order."""

import logging
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from lcplug_core import LightCurve, Unread, progress
from lcplug_core.inputs import File, Reader
from lcplug_core.roles import PartLoader
from lcplug_core.run import CHUNK_POINTS, Curves, Inputs, Job, chunked
from lcplug_running.masking import masked, ranges_of
from lcplug_running.matching import Sighting, first_ids
from lcplug_running.pools import Pool, RunOptions, pool_for
from lcplug_running.spool import Spool
from lcplug_running.surveys import check_surveys
from lcplug_running.task import (
    BYTES_PER_POINT,
    LARGE_FILE_BYTES,
    Chunk,
    SlowJob,
    Star,
    Task,
    points_in,
)
from lcplug_tables import Catalogue
from lcplug_tables.destinations import other_than_own_streams

# A larger file, or one of only a few, may hold many stars, so its curves are shared out.
WORKER_FILE_POINTS = LARGE_FILE_BYTES // BYTES_PER_POINT
FEW_SOURCES = 64
CALLS_AHEAD_PER_SLOT = 4
MOST_CHUNKS_A_CALL = 8
SLOW_CHUNK_CURVES = 10


class Position(NamedTuple):
    """How far a run has come: through some sources, and some curves of the next."""

    sources: int = 0
    curves: int = 0


class Queued(NamedTuple):
    """A unit, about how many points it has, and the position reached once it is done."""

    unit: Any
    points: int
    position: Position


START = Position()
Read = Callable[[Any], Iterable[Any]]
Divide = Callable[[File], list[tuple[File, int]]]


def run_in_workers[Row](inputs: Inputs, job: Job[Row]) -> Iterator[Row]:
    """What the core's `map_curves` does once this plugin is installed."""
    task, sources = task_for(inputs, job)[0], other_than_own_streams(inputs.sources)
    work = run(task, sources, RunOptions.of(inputs.reading))

    def rows() -> Iterator[Row]:
        with closing(work):
            for _, done in work:
                yield from rows_of(done)

    return rows()


def task_for(inputs: Inputs, job: Job[Any]) -> tuple[Task, Catalogue | None]:
    check_surveys(inputs)
    table, ranges = inputs.reading.get("catalogue"), ranges_of(inputs.reading.get("mask"))
    catalogue = None if table is None else Catalogue(table)
    task = Task(inputs.reader, job, isinstance(job, SlowJob))
    if catalogue is None and not ranges:
        return task, None
    attach = list if catalogue is None else catalogue.attach
    return replace(task, job=lambda curves: job(masked(attach(curves), ranges))), catalogue


def run(
    task: Task, sources: list[Any], running: RunOptions, start: Position = START
) -> Generator[tuple[Position, list[Chunk]]]:
    """Yield what the task gives from `start` on, each time with the position reached."""
    remote = running.scheduler is not None
    if running.star and sources:
        sources = [Star(running.star, sources, is_named=True)]
    with pool_for(task, running, len(sources)) as pool, closing(Spool()) as spool:
        read = partial(_read, task.reader, pool, running)
        if running.stitch and not running.star:
            sources = _stars(sources, read, pool, spool)
        divide: Divide = partial(_parts, task.reader) if remote else lambda file: []
        units = _units(sources, start, read, divide, spool)
        least_points = CHUNK_POINTS // SLOW_CHUNK_CURVES * task.is_slow
        chunks = chunked(units, lambda queued: max(queued.points, least_points))
        chunks = _longer(chunks, len(sources), pool) if remote else chunks
        # A few sources say nothing of how many curves there are.
        total = len(sources) if len(sources) >= FEW_SOURCES else None
        unit, initial = ("sources", start.sources) if total else ("curves", 0)
        with closing(units), progress(total=total, initial=initial, unit=unit) as bar:
            for position, done in _in_order(chunks, pool):
                bar.update(position.sources - bar.n if total else sum(part.curves for part in done))
                yield position, done


def _read(reader: Reader, pool: Pool, running: RunOptions, source: Any) -> Iterable[Any]:
    """A source's curves, in this process. A file is read by a worker, if the run has any."""
    if not isinstance(source, File):
        return reader.read(source)
    if points_in(source) > WORKER_FILE_POINTS and (pool.slots or running.guarded):
        from lcplug_running.large_files import read_in_a_worker

        return read_in_a_worker(source, reader, running.timeout_seconds)
    return rows_of(pool.submit([source], list)()) if pool.slots else reader.read(source)


def _units(
    sources: list[Any],
    start: Position,
    read: Read,
    divide: Divide,
    spool: Spool,
) -> Generator[Queued]:
    for number in range(start.sources, len(sources)):
        source, skipped = sources[number], start.curves if number == start.sources else 0
        if isinstance(source, Star):
            source = replace(source, members=list(map(spool.taken, source.members)))
        is_file, points = isinstance(source, File), points_in(source)
        large = points > WORKER_FILE_POINTS
        whole = is_file and not (large or skipped or len(sources) < FEW_SOURCES)
        if whole or isinstance(source, Star | LightCurve | Unread):
            yield Queued(source, points, Position(number + 1))
            continue
        passed = 0
        for part, count in divide(source) if is_file else ():
            if passed >= skipped:
                yield Queued(part, CHUNK_POINTS, Position(number, passed + count))
            elif passed + count > skipped:
                yield from _queued(read(part), Position(number, passed), skipped)
            passed += count
        if not passed:
            yield from _queued(read(source), Position(number), skipped)


def _parts(reader: Reader, file: File) -> list[tuple[File, int]]:
    """Pieces that can be read apart, each with its number of curves, if there are several."""
    try:
        loader = reader.loader_for(path := Path(file.path)).component
        parts = [*loader.parts(path, reader.options)] if isinstance(loader, PartLoader) else []
    except Exception as error:  # Reading it whole will give the error its row.
        logging.getLogger("lcplug").debug("dividing %s failed", file.path, exc_info=error)
        return []
    return [(replace(file, part=part), count) for part, count in parts if len(parts) > 1]


def _queued(curves: Iterable[Any], first: Position, skipped: int) -> Iterator[Queued]:
    for count, curve in enumerate(curves, first.curves + 1):
        if count > skipped:
            yield Queued(curve, points_in(curve), Position(first.sources, count))


def _longer(chunks: Iterator[list[Queued]], sources: int, pool: Pool) -> Iterator[list[Queued]]:
    """A scheduler costs some milliseconds a call, so calls are long, until few files are left."""
    for chunk in chunks:
        chunks_left = (sources - chunk[-1].position.sources) // len(chunk)
        more = min(chunks_left // (CALLS_AHEAD_PER_SLOT * pool.slots), MOST_CHUNKS_A_CALL - 1)
        # Curves are too heavy to send by the hundred, and a part of a table is long already.
        is_file = isinstance(last := chunk[-1].unit, File) and last.part is None
        yield chunk + list(chain.from_iterable(islice(chunks, more if is_file else 0)))


def _in_order(
    chunks: Iterable[list[Queued]], pool: Pool, job: Job[Any] | None = None
) -> Iterator[tuple[Position, list[Chunk]]]:
    pending: deque[tuple[Position, Any]] = deque()
    for chunk in chain(chunks, [[]]):
        if chunk:
            pending.append(
                (chunk[-1].position, pool.submit([queued.unit for queued in chunk], job))
            )
        while len(pending) > (CALLS_AHEAD_PER_SLOT * pool.slots if chunk else 0):
            position, wait = pending.popleft()
            yield position, wait()


def rows_of(done: Iterable[Chunk]) -> Iterator[Any]:
    return chain.from_iterable(part.rows for part in done)


def _stars(sources: list[Any], read: Read, pool: Pool, spool: Spool) -> list[Star]:
    """Group by star. Files are read again later, or wait on disk, so memory holds one star."""
    small = {
        s.path: s for s in sources if isinstance(s, File) and points_in(s) <= WORKER_FILE_POINTS
    }
    chunks = (
        [Queued(file, 0, START) for file in files] for files in chunked(small.values(), points_in)
    )
    named = [name for _, done in _in_order(chunks, pool, _names) for name in rows_of(done)]
    counts = Counter(path for path, _ in named)
    # For a file of one curve: what it says of its star, or why it is unreadable.
    only = {path: name for path, name in named if counts[path] == 1}
    members: list[tuple[Sighting, Any]] = []
    for source in sources:
        path = source.path if isinstance(source, File) else None
        if isinstance(name := only.get(path), Sighting):
            members.append((name, source))
        elif path not in small or counts[path]:  # Else a companion file, already passed over.
            members += [
                (
                    Sighting.of(curve) if isinstance(curve, LightCurve) else Sighting(""),
                    spool.put(curve) if path else curve,
                )
                for curve in read(name or source)
            ]
    star_of = first_ids([sighting for sighting, _ in members])
    stars: dict[object, Star] = {}
    for sighting, member in members:
        star = star_of.get(sighting.id, sighting.id) or object()
        stars.setdefault(star, Star(sighting.id, [])).members.append(member)
    return list(stars.values())


def _names(curves: Curves) -> list[tuple[str, Sighting | Unread]]:
    return [(c.source, c if isinstance(c, Unread) else Sighting.of(c)) for c in curves]
