"""How every section measures and prints. It imports nothing heavy."""

import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

# Does a job once, and gives the seconds that it took: NaN if its library is absent.
Timer = Callable[[], float]

# One thread is each library's best case: idle threads would add to its CPU time.
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
LCPLUG = (sys.executable, "-m", "lcplug_core")


class Skipped(Exception):
    """A section cannot run here, for the reason given."""


@dataclass(frozen=True)
class Setup:
    """What the command line asked for. `scratch` is shared by the sections of a run."""

    scratch: Path
    quick: bool
    real_kepler_files: list[Path]
    data: Path | None
    peers_python: str
    device: str

    def size[Size](self, quick: Size, full: Size) -> Size:
        return quick if self.quick else full

    def new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.scratch))


def least[Key](
    timers: Mapping[Key, Timer], rounds: int, patience_seconds: float = math.inf
) -> dict[Key, float]:
    """Each job's least time. They take turns, so that a slow spell of the machine falls on all.

    After two rounds, a job is not repeated once it has used up the patience.
    """
    found: dict[Key, list[float]] = {key: [] for key in timers}
    for number in range(rounds):
        for key, timer in timers.items():
            if number < 2 or sum(found[key][1:]) < patience_seconds:
                found[key].append(timer())
    return {key: min(times) for key, times in found.items()}


def cpu(
    work: Callable[[], object], count: int = 1, clock: Callable[[], float] = time.process_time
) -> Timer:
    """Times work in this process, for each of its `count` items."""

    def timer() -> float:
        started = clock()
        work()
        return (clock() - started) / count

    return timer


def per_curve(
    work: Callable[[list[Any]], object],
    curves: Sequence[Any],
    clock: Callable[[], float] = time.process_time,
) -> Timer:
    """The work is given copies, since what was computed from a curve stays with it."""
    return cpu(lambda: work(list(map(copy, curves))), len(curves), clock)


def one_by_one(measure: Callable[[Any], object], curves: Sequence[Any]) -> Timer:
    return per_curve(lambda fresh: list(map(measure, fresh)), curves)


def command(*words: object, **environment: str) -> Timer:
    """Times a new process by the clock, in an empty folder and with a user's threads.

    If it had to compile kernels, and was not given an empty cache to that end, it is run again.
    """
    inherited = {name: value for name, value in os.environ.items() if name not in ONE_THREAD}

    def run() -> tuple[float, str]:
        with TemporaryDirectory() as folder:
            started = time.perf_counter()
            done = subprocess.run(
                list(map(str, words)),
                cwd=folder,
                env=inherited | environment,
                capture_output=True,
                text=True,
            )
            seconds = time.perf_counter() - started
        if done.returncode:
            raise RuntimeError(f"{' '.join(done.args)} failed:\n{done.stderr}")
        return seconds, done.stderr

    def timer() -> float:
        seconds, messages = run()
        by_chance = "compiling kernels" in messages and "NUMBA_CACHE_DIR" not in environment
        return run()[0] if by_chance else seconds

    return timer


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """Call in a new process, so that no imports, caches or peak of memory carry over."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@contextmanager
def peers(setup: Setup) -> Iterator[Callable[..., Timer]]:
    """Starts `peers.py`. Yields a function that gives the timer of one of its jobs."""
    words = [setup.peers_python, str(Path(__file__).with_name("peers.py"))]
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def ask(*job: object) -> float:
            print(json.dumps(job, default=str), file=server.stdin, flush=True)
            if not (answer := server.stdout.readline()):
                raise RuntimeError(f"the peers' job {job[0]} failed")
            return float(answer)

        yield lambda *job: lambda: ask(*job)


def figure(number: float) -> str:
    """Three significant figures, and no exponent."""
    if math.isnan(number):
        return ""
    return f"{number:,.{max(2 - math.floor(math.log10(abs(number) or 1)), 0)}f}"


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "not installed"
    return f"{figure(seconds)} s" if seconds >= 0.1 else f"{figure(1e3 * seconds)} ms"


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
