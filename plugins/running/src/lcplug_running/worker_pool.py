"""The worker processes of one machine, which outlast any crash or hang."""

import logging
import os
import pickle
import platform
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any

import cloudpickle

from lcplug_core.discovery import ROLES, installed_plugins
from lcplug_core.errors import LcplugError, NotInstalledError
from lcplug_core.run import Job
from lcplug_running.task import Chunk, Task, as_unread
from lcplug_running.worker import SETTING_UP_SECONDS, Listener, Worker, WorkerLost

STARTS_TRIED = 3
# A call on many curves cannot say which one hangs, so it gets only this share of the timeout; but
# at least some seconds, and some times as long as any sound call has taken.
FIRST_TRY_SHARE, FIRST_TRY_SECONDS, FIRST_TRY_MARGIN = 0.1, 8.0, 4.0


@dataclass(frozen=True)
class WorkerSetup:
    """The pickled task and its limits, for any machine. `folder` is where paths start from."""

    task: bytes
    timeout_seconds: float
    folder: str

    @classmethod
    def of(cls, task: Task, timeout_seconds: float) -> WorkerSetup:
        opening = partial(_load_task, cloudpickle.dumps(task), _revisions())
        return cls(pickle.dumps(opening), timeout_seconds, os.getcwd())


def _revisions() -> dict[tuple[str, str, str], int]:
    return {
        (plugin.name, role, offer.name): offer.revision
        for plugin in installed_plugins().values()
        for role in ROLES
        for offer in plugin.offers.get(role, ())
    }


def _load_task(task: bytes, revisions: dict[tuple[str, str, str], int]) -> Task:
    """Unpickle the task in the worker, unless its plugins would give other numbers."""
    for key, revision in _revisions().items():
        if revisions.get(key, revision) != revision:
            raise NotInstalledError(
                f"the worker on {platform.node()} has another version of the plugin {key[0]}: "
                f"its {key[2]} is revision {revision}, not {revisions[key]}"
            )
    try:
        return pickle.loads(task)
    except ModuleNotFoundError as error:
        module = str(error.name).partition(".")[0]
        what = module.replace("lcplug_", "the plugin ")
        raise NotInstalledError(
            f"the worker on {platform.node()} lacks {what}; install it there"
        ) from error


class WorkerPool:
    """Starts a worker for each thread that calls `run`, and replaces any that is lost."""

    def __init__(self, setup: WorkerSetup) -> None:
        self._setup = setup
        self._lock = Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._closed = False
        self._longest_seconds = 0.0

    def run(self, units: Sequence[Any], job: Job[Any] | None, listener: Listener) -> list[Chunk]:
        """What the task gives for these units. One that ends its worker counts as unreadable."""
        timeout = self._setup.timeout_seconds
        patience = max(
            FIRST_TRY_SHARE * timeout, FIRST_TRY_SECONDS, FIRST_TRY_MARGIN * self._longest_seconds
        )
        sound_seconds = 0.0

        def ask(units: Sequence[Any], job: Job[Any] | None, seconds: float) -> list[Chunk]:
            nonlocal sound_seconds
            started = time.perf_counter()
            done = list(self.answers(units, job, seconds, listener))
            sound_seconds += time.perf_counter() - started
            self._longest_seconds = max(self._longest_seconds, sound_seconds)
            return done

        try:
            return ask(units, job, min(patience, timeout))
        except WorkerLost as lost:
            logging.getLogger("lcplug").debug("trying each curve alone: %s", lost)

        def alone(unit: Any, job: Job[Any] | None) -> list[Chunk]:
            try:
                return ask([unit], job, timeout)
            except WorkerLost as lost:
                return ask([as_unread(unit, str(lost))], job, timeout)

        # Reading comes first, so that one star of a table does not cost the others.
        curves = (curve for unit in units for read in alone(unit, list) for curve in read.rows)
        return [done for curve in curves for done in alone(curve, job)]

    def answers(
        self, units: Sequence[Any], job: Job[Any] | None, seconds: float, listener: Listener
    ) -> Generator[Chunk]:
        """One try, whose worker waits while an answer is not taken. It may raise `WorkerLost`."""
        call = cloudpickle.dumps((units, job))
        worker = self._ready(listener)
        yield from self._answer(worker, call, seconds, listener)
        with self._lock:
            self._busy.remove(worker)
            self._idle.append(worker)
        if self._closed:  # The pool was closed just as this call ended.
            self.close()

    def _ready(self, listener: Listener) -> Worker:
        folder = self._setup.folder
        for _ in range(STARTS_TRIED):
            with self._lock:
                if self._closed:
                    raise LcplugError("the run was stopped")
                if self._idle:
                    self._busy.add(worker := self._idle.pop())
                    return worker
                self._busy.add(worker := Worker(folder if os.path.isdir(folder) else None))
            try:
                list(self._answer(worker, self._setup.task, SETTING_UP_SECONDS, listener))
                return worker
            except WorkerLost as lost:
                cause = str(lost)
        raise LcplugError(f"the run cannot start: {cause}")

    def _answer(
        self, worker: Worker, message: bytes, seconds: float, to: Listener
    ) -> Iterator[Chunk]:
        try:
            yield from worker.ask(message, seconds, to)
        except BaseException:
            worker.close()
            with self._lock:
                self._busy.remove(worker)
            raise

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.kill()
            while self._idle:
                self._idle.pop().close()
