"""Where the calls of a run are made: in this process, in workers, or through a scheduler."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from lcplug_core.discovery import offered, provided, providers, require_offered
from lcplug_core.errors import UsageError
from lcplug_core.run import Job
from lcplug_running.precompiling import helpers_once_compiling
from lcplug_running.task import Chunk, Task

TIMEOUT_SECONDS = 120
# Starting workers takes about this long, which a shorter run would not win back.
SERIAL_SECONDS = 0.7
SERIAL_CURVES, SERIAL_SLOW_CURVES = 1000, 30
# A crash on a run's only curve loses nothing else, so that one is not worth a worker.
UNGUARDED_CURVES = 1


@dataclass(frozen=True)
class RunOptions:
    """The user's options. In a `guarded` run, no input can end or hold up this process."""

    jobs: int | None = None
    stitch: bool = False
    timeout: float | None = None
    scheduler: Any = None
    guarded: bool = False
    star: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"jobs must be at least 1, not {self.jobs}")
        if self.star is not None and not self.star.strip():
            raise UsageError("the star's name is empty")
        if self.timeout is not None and not 0 < self.timeout <= 1e6:
            raise UsageError(f"timeout must be above 0 and at most 1e6 s, not {self.timeout}")

    @classmethod
    def of(cls, reading: Any, guarded: bool = False) -> RunOptions:
        given = {name: reading.get(name) for name in ("jobs", "star", "timeout", "scheduler")}
        return cls(**given, stitch=bool(reading.get("stitch")), guarded=guarded)

    @property
    def timeout_seconds(self) -> float:
        return self.timeout or TIMEOUT_SECONDS


class Pool(Protocol):
    """`slots` is how many calls it can make at once, or 0 while it makes them in this process."""

    @property
    def slots(self) -> int: ...

    def submit(self, units: Sequence[Any], job: Job[Any] | None) -> Callable[[], list[Chunk]]:
        """Start a call of the task, and give the function that waits for it."""


class Executor(Protocol):
    """Runs calls on other machines. The first that recognises the user's scheduler is used."""

    def recognises(self, scheduler: object) -> bool: ...

    def pool(self, scheduler: Any, setup: Any, listener: Any) -> AbstractContextManager[Pool]:
        """Each call is `WorkerPool(setup).run(units, job, listener)`, with one pool a machine."""


@contextmanager
def pool_for(task: Task, running: RunOptions, sources: int) -> Iterator[Pool]:
    with ExitStack() as resources:
        if running.scheduler is None:
            resources.enter_context(helpers_once_compiling(running.jobs))
            yield LocalPool(task, running, sources, resources)
            return
        from lcplug_running.worker_pool import WorkerSetup

        executors: list[Executor] = [provided("executors", name)() for name in offered("executors")]
        for name in providers("executors") if not executors else ():
            require_offered("executors", name)
        chosen = next((e for e in executors if e.recognises(running.scheduler)), None)
        if chosen is None:
            raise UsageError(f"{running.scheduler!r} is no scheduler's address, and no client")
        setup = WorkerSetup.of(task, running.timeout_seconds)
        yield resources.enter_context(chosen.pool(running.scheduler, setup, log_listener()))


def log_listener() -> Callable[[logging.LogRecord], None]:
    """Log the workers' records in this process, without repeats."""

    recent: deque[tuple[str, str]] = deque(maxlen=256)

    def listen(record: logging.LogRecord) -> None:
        logger, said = logging.getLogger(record.name), (record.name, record.getMessage())
        if said not in recent and logger.isEnabledFor(record.levelno):
            recent.append(said)
            logger.handle(record)

    return listen


class LocalPool:
    """Works in this process for as long as that is allowed and quicker, and then in workers."""

    def __init__(self, task: Task, running: RunOptions, sources: int, resources: ExitStack) -> None:
        self._task, self._running, self._resources = task, running, resources
        self.slots = 0
        self._curves_left: float = SERIAL_SLOW_CURVES if task.is_slow else SERIAL_CURVES
        self._seconds_left = SERIAL_SECONDS
        self._warm = False
        if running.timeout is not None:
            self._curves_left = 0
        elif running.guarded or (running.jobs or 1) > 1:
            self._curves_left = UNGUARDED_CURVES
        elif running.jobs == 1:
            self._curves_left = self._seconds_left = math.inf
        if sources > self._curves_left:
            self._start_workers()

    def submit(self, units: Sequence[Any], job: Job[Any] | None) -> Callable[[], list[Chunk]]:
        self._curves_left -= len(units) if job is None else 0
        if not self.slots and (self._curves_left < 0 or self._seconds_left < 0):
            self._start_workers()
        if self.slots:
            return self._threads.submit(self._workers.run, units, job, self._listener).result
        started = time.perf_counter()
        done = list(self._task(units, job))
        # The first call is not timed: it loads or compiles the kernels.
        self._seconds_left -= time.perf_counter() - started if self._warm else 0
        self._warm |= job is None
        return lambda: done

    def _start_workers(self) -> None:
        # Unlike the standard library, loky knows of a container's or a batch job's quota.
        from loky import cpu_count

        from lcplug_running.worker_pool import WorkerPool, WorkerSetup

        self.slots = self._running.jobs or cpu_count()
        self._workers = WorkerPool(WorkerSetup.of(self._task, self._running.timeout_seconds))
        self._threads, self._listener = ThreadPoolExecutor(self.slots), log_listener()
        self._resources.callback(self._threads.shutdown, cancel_futures=True)
        self._resources.callback(self._workers.close)
