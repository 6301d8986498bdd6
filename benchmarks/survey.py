"""Whole runs of `lcplug classify`: how they grow, and what a second core and Dask bring."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
from inputs import linked
from timing import LCPLUG, command, duration, figure, least, table

WORKERS = 2
SAMPLE_SECONDS = 0.5


def main(files: list[Path], scratch: Path, quick: bool) -> None:
    counts = (1000, 10_000) if quick else (10_000, 100_000)
    folders = [linked(scratch / str(count), files, count) for count in counts]
    classify = (*LCPLUG, "classify", "-o", scratch / "out.csv")
    command(*classify, files[0])()
    growth(classify, dict(zip(counts, folders, strict=True)))
    # Long enough that starting the workers, which takes a second, does not decide the ratios.
    count = 2 * counts[0]
    ways_to_run((*classify, linked(scratch / "ways", files, count)), count, scratch, quick)


def growth(classify: tuple[object, ...], folders: dict[int, Path]) -> None:
    rows, found = [], []
    for count, folder in folders.items():
        seconds, parent, worker, descriptors = watched(*classify, folder, "--jobs", WORKERS)
        found.append((seconds / count, worker, parent + WORKERS * worker))
        sizes = (f"{size / 1e6:.0f} MB" for size in found[-1][1:])
        rows.append([f"{count:,}", duration(seconds / count), *sizes, descriptors])
    rows.append(["ratio", *(figure(many / few) for few, many in zip(*found, strict=True)), ""])
    table(["Files", "Time a file", "Peak of a worker", "Peak of all", "Open files"], rows)


def watched(*words: object) -> tuple[float, int, int, int]:
    """The seconds, the peak bytes of the parent and of a worker, and the most open files."""
    started, parent, worker, descriptors = time.perf_counter(), 0, 0, 0
    with psutil.Popen(list(map(str, words)), stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                workers = run.children()
                parent = max(parent, run.memory_info().rss)
                worker = max([worker, *(process.memory_info().rss for process in workers)])
                descriptors = max(descriptors, *(p.num_fds() for p in [run, *workers]))
            with suppress(psutil.TimeoutExpired):
                run.wait(SAMPLE_SECONDS)
    if run.returncode:
        raise RuntimeError(f"{words} failed")
    return time.perf_counter() - started, parent, worker, descriptors


def ways_to_run(classify: tuple[object, ...], count: int, scratch: Path, quick: bool) -> None:
    timers = {f"`--jobs {jobs}`": command(*classify, "--jobs", jobs) for jobs in (1, WORKERS)}
    # What the machine itself gains from a second core, since two may share one's circuits.
    half = linked(scratch / "half", sorted(Path(str(classify[-1])).iterdir()), count // WORKERS)
    timers[f"{WORKERS} separate runs, each on its share"] = lambda: side_by_side(half, scratch)
    with ExitStack() as resources:
        if find_spec("distributed"):
            address = resources.enter_context(cluster(scratch))
            timers[f"Dask, {WORKERS} workers"] = command(*classify, "--scheduler", address)
        seconds = least(timers, 1 if quick else 3)
    one, local = list(seconds.values())[:2]
    table(
        [f"{count:,} files", "By the clock", "Speed over one job", f"Time over {WORKERS} jobs"],
        [
            [name, duration(took), figure(one / took), figure(took / local)]
            for name, took in seconds.items()
        ],
    )


def side_by_side(folder: Path, scratch: Path) -> float:
    started, words = time.perf_counter(), [*LCPLUG, "classify", folder, "--jobs", "1", "-o"]
    runs = [
        subprocess.Popen([*words, scratch / f"{number}.csv"], stderr=subprocess.DEVNULL)
        for number in range(WORKERS)
    ]
    if any([run.wait() for run in runs]):  # noqa: C419  Each must be waited for.
        raise RuntimeError(f"{words} failed")
    return time.perf_counter() - started


@contextmanager
def cluster(scratch: Path) -> Iterator[Path]:
    """A scheduler and its workers on loopback, started as the manual says."""
    from distributed import Client

    file = scratch / "scheduler.json"
    common = ["--scheduler-file", file, "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1"]] * WORKERS]
    with ExitStack() as resources:
        for role in roles:
            words = [sys.executable, "-m", "dask", *role, *common]
            process = resources.enter_context(subprocess.Popen(words, stderr=subprocess.DEVNULL))
            resources.callback(process.terminate)
        with Client(scheduler_file=os.fspath(file), timeout=60) as client:
            client.wait_for_workers(WORKERS, timeout=60)
        yield file
