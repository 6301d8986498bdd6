"""With a real scheduler and two worker processes on loopback, started as the manual says."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest

import lcplug
from lcplug_core import Component
from lcplug_running import journal
from made import ROOT
from processes import FEATURES, measured, start, wait_until, write_stars, write_table

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("moods")


@contextmanager
def dask(folder, *words, **environment):
    command = [sys.executable, "-m", "dask", *words, "--scheduler-file", "scheduler.json"]
    command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=folder, env=os.environ | environment) as process:
        try:
            yield process
        finally:
            process.kill()


@dataclass
class Cluster:
    client: object
    folder: Path
    resources: ExitStack

    @property
    def option(self):
        return "--scheduler", self.client.scheduler.address

    def hire(self, count=1, **environment):
        wanted = len(self.client.nthreads()) + count
        words = "worker", "--nthreads", "1", "--no-nanny"
        hired = [
            self.resources.enter_context(dask(self.folder, *words, **environment))
            for _ in range(count)
        ]
        self.client.wait_for_workers(wanted, timeout=120)
        return hired

    def is_clean(self):
        held = self.client.run_on_scheduler(
            lambda dask_scheduler: [
                *dask_scheduler.worker_plugins,
                *dask_scheduler.plugins,
                *dask_scheduler.tasks,
            ]
        )
        children = self.client.run(lambda: len(psutil.Process().children())).values()
        return not any("lcplug" in str(name) for name in held) and not any(children)


@contextmanager
def started(folder):
    with ExitStack() as resources:
        resources.enter_context(dask(folder, "scheduler", "--port", "0"))
        file = str(folder / "scheduler.json")
        client = distributed.Client(scheduler_file=file, set_as_default=False, timeout=120)
        yield Cluster(resources.enter_context(client), folder, resources)


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with started(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.hire(2 - len(shared_cluster.client.nthreads()))
    yield shared_cluster
    wait_until(shared_cluster.is_clean)


def test_rows_equal_a_local_runs_though_a_worker_is_killed_midway(cli, cluster):
    inputs = [write_stars(600, {300: "waits"}), write_table("table.parquet", 200), "absent.csv"]
    cli("features", *inputs, *FEATURES, "-o", "local.csv")
    Path("wait").touch()
    run = start("features", *inputs, *FEATURES, "-o", "out.csv", *cluster.option)
    wait_until(lambda: Path("waiting").exists() and Path("waiting").read_text())
    victim = psutil.Process(int(Path("waiting").read_text() or 0))
    assert "worker" in victim.cmdline()
    victim.kill()
    Path("wait").unlink()
    assert "800 ok, 1 error" in run.communicate()[1]
    assert Path("out.csv").read_bytes() == Path("local.csv").read_bytes()
    assert len(cluster.client.nthreads()) == 1


def test_python_takes_a_client_and_leaves_it_open(cluster):
    curves = lcplug.read(ROOT / "examples")
    inputs = [ROOT / "examples", curves, (curves[0].time, curves[0].value)]
    for options in ({}, {"stitch": True, "model": "space", "priors": {"rr_lyrae": 0.5}}):
        there = lcplug.classify(inputs, scheduler=cluster.client, **options)
        np.testing.assert_equal(list(there), list(lcplug.classify(inputs, **options)))
    assert cluster.client.status == "running"


def test_measure_gives_the_rows_of_a_local_run(cli, cluster):
    local = cli("measure", ROOT / "examples")
    assert len(local.rows) == 11
    assert cli("measure", ROOT / "examples", *cluster.option).out == local.out


def test_dips_takes_a_scheduler_file(cli, cluster):
    there = cli("dips", ROOT / "examples", "--scheduler", cluster.folder / "scheduler.json")
    assert there.out == cli("dips", ROOT / "examples").out != ""


def test_the_job_reaches_each_worker_once(cluster):
    class Counted:
        def __init__(self):
            self.weights = np.zeros(10)

        def __setstate__(self, state):
            with open("measured", "a") as log:
                print(os.getppid(), file=log)

        def __call__(self, curves):
            return [os.getppid()]

    calls = list(lcplug.map_curves(write_stars(640), Counted(), scheduler=cluster.client))
    assert len(calls) == 10
    assert sorted(map(int, measured())) == sorted(set(calls))


def test_workers_read_the_row_groups(cli, cluster, monkeypatch):
    command = ["features", write_table("table.parquet", 400), *FEATURES]
    local = cli(*command).out
    # This process can neither read a curve nor receive one.
    monkeypatch.setattr("lcplug_formats.loader.Tables.read", None)
    monkeypatch.setattr(lcplug.LightCurve, "__setstate__", None, raising=False)
    assert cli(*command, *cluster.option).out == local


def test_a_local_run_is_resumed_on_the_cluster_in_the_midst_of_a_part(cli, cluster, monkeypatch):
    command = ["features", write_table("table.parquet", 400), *FEATURES]
    add = journal.Journal.add

    def add_twice(kept, *entry):
        add(kept, *entry)
        if kept.curves > 64:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(journal.Journal, "add", add_twice)
        assert cli(*command, "-o", "out.csv").status == 130
    assert "after 128" in cli(*command, "-o", "out.csv", "--resume", *cluster.option).err
    assert Path("out.csv").read_text() == cli(*command).out


def test_a_crash_or_a_hang_costs_one_row_and_no_dask_worker(cli, cluster):
    workers = cluster.client.nthreads()
    stars = write_stars(70, {3: "crashes", 66: "hangs"})
    outcome = cli("features", stars, *FEATURES, "--timeout", 3, *cluster.option)
    assert [n for n, row in enumerate(outcome.rows) if row["status"] != "ok"] == [3, 66]
    assert "its worker died" in outcome.err and "no answer in 3 s" in outcome.err
    assert cluster.client.nthreads() == workers


def test_a_killed_client_leaves_nothing_on_the_cluster(cluster):
    run = start("features", write_stars(70, {3: "hangs"}), *FEATURES, *cluster.option)
    wait_until(Path("hanging").exists)
    assert not cluster.is_clean()
    run.kill()
    run.communicate()
    wait_until(cluster.is_clean)


def test_a_worker_that_lacks_a_plugin_says_which(cli, cluster, install, tmp_path):
    (tmp_path / "lcplug_only_here.py").write_text(
        "from dataclasses import dataclass\n@dataclass(frozen=True)\nclass Same:\n"
        "    def detrend(self, curve): return curve\n"
    )
    sys.path.append(str(tmp_path))
    install("only_here", detrenders=[Component("same", "lcplug_only_here:Same", "a toy")])
    outcome = cli("features", write_stars(3), "--pipeline", "space+same", *cluster.option)
    assert (outcome.status, outcome.out) == (2, "")
    assert "lacks the plugin only_here; install it there" in outcome.err


def test_a_worker_with_another_revision_is_refused(cli, cluster, monkeypatch):
    from lcplug_running import worker_pool

    newer = {key: revision + 1 for key, revision in worker_pool._revisions().items()}
    monkeypatch.setattr(worker_pool, "_revisions", lambda: newer)
    outcome = cli("classify", write_stars(3), *cluster.option)
    assert (outcome.status, "another version of the plugin" in outcome.err) == (2, True)


def test_a_worker_that_cannot_see_the_files_says_so():
    from lcplug_dask.cluster_plugins import PoolPlugin

    assert b"cannot see /absent/a.fits" in PoolPlugin(b"").run(b"", ["/absent/a.fits"])


def test_a_run_waits_for_a_worker_and_names_one_without_lcplug(tmp_path):
    Path("bare").mkdir()
    for package in ("lcplug_core", "lcplug_dask"):
        Path("bare", f"{package}.py").write_text("raise ModuleNotFoundError")
    with started(tmp_path) as cluster:
        run = start("classify", write_stars(3), *cluster.option)
        assert "waiting for a worker" in run.stderr.readline()
        cluster.hire(PYTHONPATH=str(tmp_path / "bare"))
        assert "lacks lcplug; install it there" in run.communicate()[1]


def test_no_scheduler_is_a_wrong_call(cli, monkeypatch):
    monkeypatch.setattr("lcplug_dask.cluster.CONNECT_SECONDS", 0.2)
    write_stars(3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        for given, says in (
            (address, "no Dask scheduler"),
            ("a.json", "no scheduler file"),
            ("", "empty"),
        ):
            outcome = cli("classify", "stars", "-o", "out.csv", "--scheduler", given)
            assert (outcome.status, says in outcome.err) == (2, True)
    assert not list(Path().glob("out*"))
    with pytest.raises(lcplug.UsageError, match="no client"):
        lcplug.classify("stars", scheduler=8786)
