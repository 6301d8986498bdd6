"""Reads a large file in a worker of its own, whose curves are taken as they are needed."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from lcplug_core import LightCurve, Unread
from lcplug_core.inputs import File, Reader
from lcplug_running.pools import log_listener
from lcplug_running.task import LARGE_FILE_BYTES, Task, as_unread
from lcplug_running.worker import WorkerLost
from lcplug_running.worker_pool import WorkerPool, WorkerSetup

TRIES = 2


def read_in_a_worker(file: File, reader: Reader, timeout: float) -> Iterator[LightCurve | Unread]:
    """A worker that is killed by chance costs nothing, since the next passes over what was read."""
    # A table that is sorted by time gives no star until all of it is read.
    seconds, given = timeout * max(file.size / LARGE_FILE_BYTES, 1), 0
    with closing(WorkerPool(WorkerSetup.of(Task(reader, list), seconds))) as pool:
        for _ in range(TRIES):
            try:
                with closing(pool.answers([file], None, seconds, log_listener())) as chunks:
                    for curve in islice((c for chunk in chunks for c in chunk.rows), given, None):
                        given += 1
                        yield curve
                return
            except WorkerLost as lost:
                cause = str(lost)
    yield as_unread(file, f"{cause}; some of its stars may be missing" if given else cause)
