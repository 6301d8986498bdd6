"""Runs a job over every curve, in input order, with progress and on all cores."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from typing import Any, Generic, TypeVar

from lcplug_core.bars import progress
from lcplug_core.errors import LcplugError, UnreadableError
from lcplug_core.inputs import File, Reader, stem
from lcplug_core.lightcurve import LightCurve, stitch
from lcplug_core.roles import Unread

Row = TypeVar("Row")
Job = Callable[[Sequence[LightCurve | Unread]], list[Row]]

CHUNK_CURVES = 64
CHUNK_POINTS = 250_000
BYTES_PER_POINT = 100
# A larger file may hold many stars, so it is read here and its curves are shared out.
WORKER_FILE_BYTES = 32_000_000
# Starting workers takes about a second, which shorter jobs would not win back.
SERIAL_SECONDS = 0.4
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


@dataclass(frozen=True)
class Star:
    """The sources to be stitched into one curve."""

    sources: list[Any]


@dataclass(frozen=True)
class Task(Generic[Row]):
    """Reads a chunk of sources and does the job. A worker is sent this once."""

    reader: Reader
    job: Job[Row]

    def __call__(self, sources: Sequence[Any]) -> list[Row]:
        curves = (curve for source in sources for curve in self._read(source))
        return [row for chunk in _chunks(curves) for row in self.job(chunk)]

    def _read(self, source: Any) -> Iterable[LightCurve | Unread]:
        if not isinstance(source, Star):
            return self.reader.read(source)
        parts = [part for member in source.sources for part in self.reader.read(member)]
        curves = [part for part in parts if isinstance(part, LightCurve)]
        unread = [part for part in parts if isinstance(part, Unread)]
        if len(curves) > 1 and _only_share_a_file_name(curves):
            note = "not stitched: files of this name overlap in time, as different stars would"
            return [*(replace(curve, notes=(*curve.notes, note)) for curve in curves), *unread]
        try:
            return [stitch(curves), *unread] if len(curves) > 1 else parts
        except UnreadableError as error:
            return [Unread(curves[0].id, str(error), curves[0].source)]


def run(
    job: Job[Row], sources: list[Any], reader: Reader, jobs: int | None, stitched: bool = False
) -> Iterator[Row]:
    """Yield the job's rows. `jobs` is the most processes to use; `None` is one for each core."""
    if stitched:
        sources = _stars(sources, reader)
    few = len(sources) < CHUNK_CURVES
    read_here = [
        not isinstance(source, Star | LightCurve)
        and (few or not isinstance(source, File) or _bytes(source) > WORKER_FILE_BYTES)
        for source in sources
    ]
    units = chain.from_iterable(
        reader.read(source) if here else [source]
        for source, here in zip(sources, read_here, strict=True)
    )
    total = None if any(read_here) else len(sources)
    with progress(total=total, unit="curves") as bar:
        for rows in _map(Task(reader, job), _chunks(units), jobs):
            bar.update(len(rows))
            yield from rows


def _stars(sources: list[Any], reader: Reader) -> list[Star]:
    """Group by id. A file of one curve is read again later, so that memory holds one star."""
    stars: dict[object, Star] = {}
    for source in sources:
        curves = list(reader.read(source))
        for curve in curves:
            named = isinstance(curve, LightCurve) and curve.id
            star = stars.setdefault(curve.id if named else object(), Star([]))
            star.sources.append(source if len(curves) == 1 and isinstance(source, File) else curve)
    return list(stars.values())


def _only_share_a_file_name(curves: list[LightCurve]) -> bool:
    """`a/lc.csv` and `b/lc.csv` may be two sectors, but not if they cover the same days."""
    spans = sorted((c.time[0], c.time[-1]) for c in curves if len(c) and c.band is None)
    overlap = any(later[0] < earlier[1] for earlier, later in pairwise(spans))
    return overlap and all(curve.id == stem(curve.source) for curve in curves)


def _bytes(file: File) -> int:
    try:
        return os.path.getsize(file.path)
    except OSError:  # Reading it will give the error its row.
        return 0


def _points(unit: Any) -> int:
    if isinstance(unit, Star):
        return sum(map(_points, unit.sources))
    if isinstance(unit, File):
        return _bytes(unit) // BYTES_PER_POINT
    return len(unit) if isinstance(unit, LightCurve) else 0


def _chunks(units: Iterable[Any]) -> Iterator[list[Any]]:
    chunk, points = [], 0
    for unit in units:
        chunk.append(unit)
        points += _points(unit)
        if len(chunk) == CHUNK_CURVES or points >= CHUNK_POINTS:
            yield chunk
            chunk, points = [], 0
    if chunk:
        yield chunk


def _map(task: Task[Row], chunks: Iterator[list[Any]], jobs: int | None) -> Iterator[list[Row]]:
    # The first chunk is not timed: it loads or compiles the kernels, once for all workers.
    yield from map(task, islice(chunks, 1))
    started, done = time.perf_counter(), 0
    for chunk in chunks:
        yield task(chunk)
        done += 1
        if jobs != 1 and time.perf_counter() - started > SERIAL_SECONDS:
            break
    ahead = list(islice(chunks, 4 * done))
    if not ahead or len(ahead) < 4 * done:
        yield from map(task, ahead)
    else:
        yield from _map_in_workers(task, chain(ahead, chunks), jobs)


def _map_in_workers(
    task: Task[Row], chunks: Iterable[list[Any]], jobs: int | None
) -> Iterator[list[Row]]:
    # loky's workers start afresh on every platform, and need no main guard in the caller.
    import loky

    workers = jobs or loky.cpu_count()
    if workers == 1:
        yield from map(task, chunks)
        return
    pool = loky.ProcessPoolExecutor(workers, initializer=_receive, initargs=(task,), env=ONE_THREAD)
    pending: deque[Any] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(_work, chunk))
            if len(pending) > 3 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except loky.BrokenProcessPool as error:
        raise LcplugError("a worker died, perhaps for lack of memory; try --jobs 1") from error
    finally:
        pool.shutdown(kill_workers=bool(pending))


_received: list[Task[Any]] = []


def _receive(task: Task[Any]) -> None:
    _received.append(task)


def _work(chunk: list[Any]) -> list[Any]:
    return _received[0](chunk)
