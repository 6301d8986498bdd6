"""What a run keeps on the cluster.

This file's code is sent along with it, and imports lcplug only when there is work. A machine
without lcplug can then say so, where it would otherwise fail to join the cluster.
"""

import logging
import os
import pickle
import platform
from threading import Lock
from typing import Any

import cloudpickle
from dask.distributed import SchedulerPlugin, WorkerPlugin


class PoolPlugin(WorkerPlugin):  # type: ignore[misc]
    """The scheduler gives this to each worker once, late ones too. It holds the model.

    The work is done in a process for each of the worker's threads. So threads do not wait on
    Python's lock, and a file that crashes or hangs cannot take a Dask worker with it.
    """

    def __init__(self, setup: bytes) -> None:
        self._setup = setup

    def setup(self, worker: Any) -> None:
        self._lock = Lock()
        self._pool: Any = None
        self._is_over = False

    def teardown(self, worker: Any) -> None:
        with self._lock:
            self._is_over = True
            if self._pool is not None:
                self._pool.close()

    def run(self, call: bytes, files: list[str]) -> bytes:
        """The pickled results and log records, or a message that says what this machine lacks."""
        here = f"the worker on {platform.node()}"
        try:
            from lcplug_running import WorkerPool
        except ImportError:
            return pickle.dumps(f"{here} lacks lcplug; install it there, with the plugins in use")
        for file in files:
            if not os.path.exists(file):
                return pickle.dumps(f"{here} cannot see {file}; it needs the same file system")
        with self._lock:
            if self._is_over:  # A pool that started now would never be closed.
                return pickle.dumps("the run was stopped")
            self._pool = self._pool or WorkerPool(pickle.loads(self._setup))
        records: list[logging.LogRecord] = []
        units, job = pickle.loads(call)
        return cloudpickle.dumps((self._pool.run(units, job, records.append), records))


class CleanupPlugin(SchedulerPlugin):  # type: ignore[misc]
    """Removes a `PoolPlugin` if its client is killed before it can do so."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self.name)
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)
