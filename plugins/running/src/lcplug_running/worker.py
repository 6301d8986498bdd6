"""A worker process, and the two ends of the pipes to it.

It is a fresh interpreter that never imports the caller's script, so it starts in the same way on
every platform, from a notebook too, and inside a daemon such as a Dask worker.

With loky's pool each start takes a quarter longer (benchmark `handwritten`), and one crash or
time-out fails the work of every worker in it.
"""

import ctypes
import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from logging.handlers import QueueHandler
from pkgutil import resolve_name
from queue import SimpleQueue
from threading import Event, Lock, Thread, Timer
from typing import IO, Any, NamedTuple, NoReturn

import cloudpickle
import psutil

from lcplug_core.errors import LcplugError, explain

Listener = Callable[[logging.LogRecord], None]

LIBRARIES = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "VECLIB_MAXIMUM")
ONE_THREAD = {f"{library}_THREADS": "1" for library in LIBRARIES}
# Importing and compiling may take this long, however short the limit for curves.
SETTING_UP_SECONDS = 300
PR_SET_PDEATHSIG = 1
# Ctrl-C reaches every process of a terminal, and is the parent's to act on.
START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    "sys.path[:] = sys.argv[1:]; from lcplug_running.worker import serve; serve()"
)


class WorkerLost(LcplugError):
    """The worker died, or hung and was killed."""


class Errand(NamedTuple):
    """A function, as `module:name`, that a worker wants called in the process that started it."""

    target: str
    arguments: tuple[Any, ...]

    def outcome(self) -> bytes:
        try:
            return cloudpickle.dumps((resolve_name(self.target)(*self.arguments), None))
        except Exception as error:
            return cloudpickle.dumps((None, _portable(error)))


# In a worker, this holds the function that sends an errand and waits for its outcome.
_couriers: list[Callable[[Errand], bytes]] = []


def in_main_process(target: str, *arguments: Any) -> Any:
    """Call `module:name` in the process that started this worker, or here if this is none.

    It is for what a machine should hold once, such as a GPU. The call comes on a thread of its
    own for each worker, and is not guarded against a crash or a hang.
    """
    if not _couriers:
        return resolve_name(target)(*arguments)
    value, error = pickle.loads(_couriers[0](Errand(target, arguments)))
    if error is not None:
        raise error
    return value


class Worker:
    """The parent's end. The first message is what to run, and each later one a call to it."""

    def __init__(self, folder: str | None) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=os.environ | ONE_THREAD,
        )

    def ask(self, message: bytes, seconds: float, listener: Listener) -> Iterator[Any]:
        """What the call yields, as it comes. The worker is killed if it is silent for `seconds`."""
        while (heard := self._exchange(message, seconds)) is not None:
            message = b""
            if isinstance(heard, Exception):
                raise heard
            if isinstance(heard, Errand):
                message = heard.outcome()
                continue
            if not isinstance(heard, logging.LogRecord):
                yield heard
                continue
            listener(heard)
            if heard.name == "lcplug.compiling":
                seconds = max(seconds, SETTING_UP_SECONDS)

    def _exchange(self, message: bytes, seconds: float) -> Any:
        calls, answers, hung = self._process.stdin, self._process.stdout, Event()
        assert calls is not None and answers is not None

        def give_up() -> None:
            hung.set()
            self.kill()

        watch = Timer(seconds, give_up)
        watch.start()
        try:
            if message:
                _send(message, calls)
            answer = pickle.load(answers)
        except OSError, EOFError, pickle.UnpicklingError:
            status = self.close()
            if hung.is_set():
                raise WorkerLost(f"no answer in {seconds:g} s; --timeout sets that limit") from None
            how = f"signal {-status}" if status < 0 else f"status {status}"
            raise WorkerLost(
                f"its worker died ({how}), from a crash or for lack of memory"
            ) from None
        finally:
            watch.cancel()
        return pickle.loads(answer)

    def kill(self) -> None:
        """Safe from any thread: the one that is waiting for an answer then gets `WorkerLost`."""
        if self._process.poll() is None:
            _kill_children_of(self._process.pid)
        self._process.kill()

    def close(self) -> int:
        with suppress(OSError), self._process:
            self.kill()
        return self._process.wait()


def _kill_children_of(process: int) -> None:
    """A plugin may have started programs of its own."""
    with suppress(psutil.Error):
        for child in psutil.Process(process).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def _send(message: bytes, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve() -> NoReturn:
    """The worker's end."""
    (calls, answers), lock, one_errand = _private_pipes(), Lock(), Lock()
    if sys.platform == "linux":  # `listen` cannot run while a hung library holds Python's lock.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    # Python would spend a tenth of a second on numba's objects as they load.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    waiting: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        """This is a thread, so that even a hung worker ends when its parent does."""
        try:
            while True:
                waiting.put(pickle.load(calls))
        finally:
            os._exit(0)

    def say(answer: Any) -> None:
        message = cloudpickle.dumps(answer)
        with lock, suppress(BrokenPipeError):
            _send(message, answers)

    def deliver(errand: Errand) -> bytes:
        with one_errand:
            say(errand)
            return waiting.get()

    class Forward(QueueHandler):
        def enqueue(self, record: logging.LogRecord) -> None:
            say(record)

    log = logging.getLogger("lcplug")
    log.addHandler(Forward(SimpleQueue()))
    log.setLevel(logging.DEBUG)
    log.propagate = False
    Thread(target=listen, daemon=True).start()
    _couriers.append(deliver)
    task = None
    while True:
        try:
            message = pickle.loads(waiting.get())
            if task is None:
                task = message()
            else:
                for answer in task(*message):
                    say(answer)
            say(None)
        except Exception as error:
            say(_portable(error))
        except BaseException as error:
            # A normal exit would wait for the pipe that the listener holds.
            log.debug("the worker ends", exc_info=error)
            os._exit(1)


def _private_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """What a plugin reads, prints or forks must touch neither the pipes nor the user's table."""
    calls, answers, nowhere = os.dup(0), os.dup(1), os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=lambda: [os.dup2(nowhere, p) for p in (calls, answers)])
    return os.fdopen(calls, "rb"), os.fdopen(answers, "wb")


def _portable(error: Exception) -> Exception:
    """The error if it survives pickling, else its text. The note is for `--debug`."""
    try:
        copy: Exception = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = LcplugError(explain(error))
    copy.add_note("In the worker:\n" + "".join(traceback.format_exception(error)))
    return copy
