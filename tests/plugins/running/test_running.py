"""Workers, and what a run needs of its machine."""

import gc
import logging
import os
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path
from threading import Timer

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest

import lcplug
import processes
from lcplug_running import SlowJob, pools, runner, tabulation, worker, worker_pool
from made import ROOT, STARS, eclipsing, observe, sampling, write_curve
from processes import FEATURES, has_ended, start, wait_until, write_stars, write_table

pytestmark = pytest.mark.usefixtures("moods")


def failed(outcome):
    return [row["id"] for row in outcome.rows if row["status"] != "ok"]


@pytest.mark.parametrize(("count", "jobs"), [(3, []), (150, ["--jobs", 1]), (150, ["--jobs", 2])])
def test_a_crash_costs_one_row(cli, count, jobs):
    outcome = cli("features", write_stars(count, {0: "crashes", 2: "exits"}), *FEATURES, *jobs)
    assert (outcome.status, failed(outcome)) == (1, ["0000_crashes", "0002_exits"])
    assert [row["id"][:4] for row in outcome.rows] == [f"{n:04}" for n in range(count)]
    assert f"its worker died (signal {signal.SIGSEGV.value})" in outcome.err


@pytest.mark.parametrize("mood", ["hangs", "freezes", "forks"])
def test_a_hang_costs_one_row(cli, mood):
    outcome = cli("features", write_stars(4, {1: mood}), *FEATURES, "--timeout", 3)
    assert (len(outcome.rows), failed(outcome)) == (4, [f"0001_{mood}"])
    assert "no answer in 3 s" in outcome.err
    if mood == "forks":
        with suppress(psutil.NoSuchProcess):
            wait_until(lambda: has_ended(psutil.Process(int(Path("child").read_text()))))


def test_a_hang_is_waited_for_in_full_only_once(cli, monkeypatch):
    expired = []

    def timer(seconds, give_up):
        return Timer(seconds, lambda: [expired.append(seconds), give_up()])

    monkeypatch.setattr(worker, "Timer", timer)
    monkeypatch.setattr(worker_pool, "FIRST_TRY_SECONDS", 0)
    monkeypatch.setattr(worker_pool, "FIRST_TRY_MARGIN", 0)
    monkeypatch.setattr(worker_pool, "FIRST_TRY_SHARE", 0.25)
    outcome = cli("features", write_stars(4, {1: "hangs"}), *FEATURES, "--timeout", 4)
    assert (failed(outcome), expired) == (["0001_hangs"], [1, 4])


@pytest.mark.parametrize("stitch", [[], ["--stitch"]])
@pytest.mark.parametrize(
    ("mood", "lost"), [("crashes", True), ("hangs", True), ("dies_once", False)]
)
def test_a_large_file_cannot_end_the_run(cli, monkeypatch, stitch, mood, lost):
    monkeypatch.setattr(runner, "WORKER_FILE_POINTS", 5)
    Path(write_stars(2), f"0000_{mood}.bad").write_text(" " * 1000 + "100")
    outcome = cli("features", "stars", *FEATURES, *stitch, "--timeout", 3)
    ids = [row["id"] for row in outcome.rows]
    assert failed(outcome) == [f"0000_{mood}"] * lost
    # The last few stars were read but not yet sent.
    assert len(ids) == len(set(ids)) == (2 + 64 + 1 if lost else 2 + 100)
    assert ("some of its stars may be missing" in outcome.err) == lost


def test_a_long_run_prints_its_rows_before_it_ends():
    Path("wait").touch()
    with start("features", write_stars(1500, {1499: "waits"}), *FEATURES) as run:
        early = [run.stdout.readline() for _ in range(1100)]
        Path("wait").unlink()
        lines = early + run.stdout.readlines()
    assert [line[:4] for line in lines[1:]] == [f"{n:04}" for n in range(1500)]


def test_rows_that_are_printed_early_have_the_columns_of_a_later_model(cli, monkeypatch):
    monkeypatch.setattr("lcplug_core.run.CHUNK_CURVES", 2)
    monkeypatch.setattr(pools, "UNGUARDED_CURVES", 1000)
    files = [write_curve(f"{label}.csv", observe(star)) for star, label, _ in STARS]
    files.append(write_curve("sparse.csv", observe(eclipsing, sampling(900, 4001))))
    held_back = cli("classify", *files).out
    monkeypatch.setattr(tabulation, "HELD_BACK_CURVES", 1)
    assert "p_rrab" in held_back
    assert cli("classify", *files).out == held_back


@pytest.mark.parametrize("stitch", [[], ["--stitch"]])
@pytest.mark.parametrize("count", [2, 70])
def test_a_crash_in_a_loader_costs_one_row(cli, count, stitch):
    Path(write_stars(count), "0000_crashes.bad").write_text("text")
    outcome = cli("features", "stars", *FEATURES, *stitch)
    assert (len(outcome.rows), failed(outcome)) == (count + 1, ["0000_crashes"])


@pytest.mark.parametrize("beside", [0, 70])
def test_one_star_of_a_table_does_not_cost_the_others(cli, beside):
    write_table(Path(write_stars(beside), "table.parquet"), 100, {70: "crashes"})
    outcome = cli("features", "stars", *FEATURES)
    assert (len(outcome.rows), failed(outcome)) == (100 + beside, ["t70_crashes"])


def test_a_worker_that_is_killed_by_chance_costs_nothing(cli):
    outcome = cli("features", write_stars(100, {70: "dies_once"}), *FEATURES)
    assert Path("died").exists()
    assert (len(outcome.rows), failed(outcome)) == (100, [])


def test_compiling_does_not_count_against_the_timeout():
    def slow_to_compile(curves):
        logging.getLogger("lcplug.compiling").warning("compiling")
        time.sleep(3)
        return [type(curve) for curve in curves]

    assert list(lcplug.map_curves(write_stars(1), slow_to_compile, timeout=2)) == [
        lcplug.LightCurve
    ]


def test_what_a_plugin_prints_stays_out_of_the_table():
    out, err = start("features", write_stars(3, {1: "prints"}), *FEATURES).communicate()
    assert (len(out.splitlines()), err) == (4, "a plugin's chatter\n")


def test_what_is_printed_into_the_input_folder_is_no_input():
    write_stars(3)
    with open("stars/out.csv", "w") as out, open("stars/job.out", "w") as err:
        assert start("features", "stars", *FEATURES, stdout=out, stderr=err).wait() == 0
    assert len(Path("stars/out.csv").read_text().splitlines()) == 4


def test_a_table_that_is_damaged_midway_says_that_stars_are_missing(monkeypatch):
    monkeypatch.setattr("lcplug_formats.parquet.BATCH_POINTS", 500)
    flux = pq.read_metadata(write_table("t.parquet", 400)).row_group(3).column(2)
    with open("t.parquet", "r+b") as file:
        file.seek(flux.dictionary_page_offset)
        file.write(bytes(20))
    *sound, last = lcplug.inspect("t.parquet", jobs=1)
    assert (len(sound) > 100, last["status"]) == (True, "error")
    assert "some of its stars are missing" in last["note"]


def test_progress_in_a_log_is_whole_lines(capsys):
    with lcplug.progress(total=9, unit="curves") as bar:
        bar.refresh()
    [line, end] = capsys.readouterr().err.split("\n")
    assert ("0/9" in line, "\r" in line, end) == (True, False, "")


def test_a_wrong_call_in_a_worker_stops_the_run_with_its_message():
    def refuse(curves):
        raise lcplug.UsageError("no such thing")

    before = psutil.Process().children()
    with pytest.raises(lcplug.UsageError, match="no such thing"):
        list(lcplug.map_curves(write_stars(3), refuse, jobs=2))
    assert set(psutil.Process().children()) <= set(before)


@pytest.mark.parametrize("mood", ["hangs", "locks"] if sys.platform == "linux" else ["hangs"])
def test_a_hung_worker_ends_with_its_parent(mood):
    run = start("features", write_stars(3, {1: mood}), *FEATURES)
    wait_until(Path("hanging").exists)
    [worker] = psutil.Process(run.pid).children()
    run.kill()
    run.communicate()
    wait_until(lambda: has_ended(worker))


def test_workers_and_batches_give_identical_numbers(monkeypatch):
    monkeypatch.setattr("lcplug_core.run.CHUNK_CURVES", 4)
    paths = [write_curve(f"{label}.csv", observe(star)) for star, label, _ in STARS]
    alone = [lcplug.classify(path, jobs=1)[0] for path in paths]
    np.testing.assert_equal(list(lcplug.classify(paths * 4, jobs=2)), alone * 4)


def test_python_stays_in_its_process_until_a_run_proves_long(monkeypatch):
    def processes_used(**options):
        return set(lcplug.map_curves("stars", lambda curves: [os.getpid()], **options))

    write_stars(200)
    monkeypatch.setattr(pools, "SERIAL_SECONDS", 1e9)
    assert processes_used() == {os.getpid()}
    monkeypatch.setattr(pools, "SERIAL_SECONDS", 0)
    assert processes_used() > {os.getpid()}
    assert processes_used(jobs=1) == {os.getpid()}
    assert os.getpid() not in processes_used(jobs=1, timeout=60)


def test_a_slow_job_gets_a_few_curves_at_a_time():
    def count(curves):
        return [len(curves)]

    assert list(lcplug.map_curves(write_stars(25), count, jobs=1)) == [25]
    assert list(lcplug.map_curves("stars", SlowJob(count), jobs=1)) == [10, 10, 5]


def test_workers_do_not_multiply_threads(monkeypatch):
    def threads(curves):
        import pyarrow
        import threadpoolctl

        return [pyarrow.cpu_count(), *(p["num_threads"] for p in threadpoolctl.threadpool_info())]

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "4")
    counts = list(lcplug.map_curves(write_stars(2), threads, jobs=2))
    assert (len(counts) > 1, set(counts)) == (True, {1})


@pytest.mark.parametrize("as_a_notebook", [False, True])
def test_a_script_or_notebook_needs_no_main_guard_and_no_scikit_learn(as_a_notebook):
    code = f"""
import multiprocessing, sys, lcplug_core
multiprocessing.set_start_method("spawn")
print("began")
table = lcplug_core.classify([{str(ROOT / "examples")!r}] * 2, "space", jobs=2)
def lengths(curves): return [len(curve) for curve in curves]
print(len(table), set(lcplug_core.map_curves("stars", lengths, jobs=2)), "sklearn" in sys.modules)
"""
    write_stars(3)
    Path("script.py").write_text(code)
    command = [sys.executable, *(["-c", code] if as_a_notebook else ["script.py"])]
    assert subprocess.check_output(command, text=True) == "began\n22 {12} False\n"


def test_reading_leaks_neither_descriptors_nor_memory():
    """Good and bad files of each container. `benchmarks/` measures a whole survey."""
    from astropy.table import Table

    Path("mixed").mkdir()
    curve = observe(STARS[0][0])
    for suffix in (".csv", ".fits", ".parquet", ".fits.gz"):
        Table({"time": curve.time, "flux": curve.value}).write(path := Path(f"mixed/a{suffix}"))
        Path(f"mixed/cut{suffix}").write_bytes(path.read_bytes()[:3000])

    def in_use(rounds):
        for _ in lcplug.map_curves(["mixed"] * rounds, lcplug.router("space"), jobs=1):
            pass
        # Without a collection first, so that nothing is closed only by luck.
        descriptors = psutil.Process().num_fds()
        gc.collect()
        return descriptors, tracemalloc.get_traced_memory()[0]

    in_use(8)
    tracemalloc.start()
    try:
        before, after = in_use(8), in_use(50)
    finally:
        tracemalloc.stop()
    assert after[0] <= before[0]
    assert after[1] - before[1] < 100_000


def test_rows_are_not_held_in_memory():
    def peak(count):
        folder = write_stars(count, folder=str(count))
        tracemalloc.start()
        try:
            lcplug.features_to(folder, "out.csv", "moods", registry=registry, jobs=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    lcplug.register(lambda curve: {f"f{n}": 1.0 for n in range(300)}, "mean")
    registry = lcplug.Registry("moods.yaml")
    few = peak(400)
    assert peak(1600) - few < 1200 * 300 * 8 / 3


def test_a_read_only_install_and_home_still_run(tmp_path):
    """Root can write anywhere, so files stand where the folders for caches would be made."""
    for package in (ROOT / "lcplug_core", ROOT / "plugins/variability"):
        shutil.copytree(
            package / "src", "site", dirs_exist_ok=True, ignore=lambda *_: ["__pycache__"]
        )
    shutil.copy(ROOT / "registry.yaml", "site/lcplug_core")
    for folder in Path("site").glob("*/**/"):
        (folder / "__pycache__").touch()
    Path("home").touch()
    files = sorted(ROOT.glob("examples/*.csv"))[:2]
    Path("scratch").mkdir()
    places = {"PYTHONPATH": "site", "HOME": "home", "XDG_CACHE_HOME": "home", "TMPDIR": "scratch"}
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    environment |= {name: str(tmp_path / place) for name, place in places.items()}
    command = [
        *processes.LCPLUG,
        "features",
        *files,
        "--pipeline",
        "space",
        "--cache",
        "home/cache",
    ]
    runs = [subprocess.run(command, env=environment, capture_output=True, text=True) for _ in "12"]
    assert [run.stdout.count(",ok,") for run in runs] == [2, 2]
    assert ["compiling" in run.stderr for run in runs] == [True, False]
    assert runs[0].stdout == runs[1].stdout, "fresh and cached kernels must give the same digits"
    assert list(Path("scratch").rglob("*.nbi"))
