"""The executor: sends a run's calls to a Dask scheduler."""

import logging
import os
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any
from uuid import uuid4

import cloudpickle
from dask.distributed import Client, KilledWorker, get_worker

from lcplug_core import LcplugError, UsageError
from lcplug_dask import cluster_plugins
from lcplug_running import Listener, WorkerSetup

cloudpickle.register_pickle_by_value(cluster_plugins)

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 5


@dataclass(frozen=True)
class Dask:
    def recognises(self, scheduler: object) -> bool:
        """An address, a scheduler file, a client, or a cluster such as dask-jobqueue's."""
        is_cluster = hasattr(scheduler, "scheduler_address")
        return is_cluster or isinstance(scheduler, str | os.PathLike | Client)

    @contextmanager
    def pool(self, scheduler: Any, setup: WorkerSetup, listener: Listener) -> Iterator[ClusterPool]:
        with ExitStack() as resources:
            is_own = not isinstance(scheduler, Client)
            client = resources.enter_context(_connected(scheduler)) if is_own else scheduler
            pool = ClusterPool(client, listener)
            resources.callback(pool.close)
            client.register_plugin(cluster_plugins.CleanupPlugin(pool.name, client.id), pool.name)
            client.register_plugin(cluster_plugins.PoolPlugin(pickle.dumps(setup)), pool.name)
            if not client.nthreads():
                logging.getLogger("lcplug").info("waiting for a worker to join the cluster")
            yield pool


def _connected(scheduler: Any) -> Any:
    place = {"address": scheduler}
    if isinstance(scheduler, os.PathLike) or str(scheduler).endswith(".json"):
        # Dask would wait for the file without a word.
        if not os.path.isfile(scheduler):
            raise UsageError(f"there is no scheduler file {scheduler}")
        place = {"scheduler_file": os.fspath(scheduler)}
    elif scheduler == "":
        # Dask would start a cluster of its own. A script's variable is likely unset.
        raise UsageError("the scheduler's address is empty")
    try:
        return Client(**place, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {scheduler}: {error}") from error


class ClusterPool:
    """Submits the calls of one run."""

    def __init__(self, client: Any, listener: Listener) -> None:
        self.name = f"lcplug-{uuid4().hex}"
        self._client, self._listener = client, listener
        self._pending: set[Any] = set()
        self._threads, self._counted = 0, -float("inf")

    @property
    def slots(self) -> int:
        """Workers come and go, as a batch system's jobs do."""
        if time.monotonic() - self._counted > RECOUNT_SECONDS:
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return max(self._threads, 1)

    def submit(self, units: Sequence[Any], job: Any) -> Callable[[], list[Any]]:
        # One file that is here must be there too, or every row would say that its file is absent.
        paths = (unit.path for unit in units if hasattr(unit, "path"))
        files = list(map(os.path.abspath, islice(filter(os.path.exists, paths), 1)))
        # As bytes, the units are not searched for futures. A lambda needs no import over there.
        call, name = cloudpickle.dumps((units, job)), self.name
        future = self._client.submit(
            lambda: get_worker().plugins[name].run(call, files), key=f"lcplug-{uuid4().hex}"
        )
        self._pending.add(future)
        return lambda: self._answer(future)

    def _answer(self, future: Any) -> list[Any]:
        try:
            answer = pickle.loads(future.result())
        except KilledWorker as error:
            raise LcplugError("the cluster's workers keep dying; see their logs") from error
        except Exception as error:
            if future.cancelled() or self._client.status != "running":
                raise LcplugError("the connection to the scheduler was lost") from error
            raise
        self._pending.remove(future)
        if isinstance(answer, str):
            raise UsageError(answer)
        done, records = answer
        for record in records:
            self._listener(record)
        return done

    def close(self) -> None:
        """Leave the cluster as it was found, if it is still there."""
        if self._client.status == "running":
            with suppress(OSError, ValueError):
                self._client.cancel(list(self._pending))
                self._client.unregister_scheduler_plugin(self.name)
                self._client.unregister_worker_plugin(self.name)
