"""For tests that run lcplug as a process, with a plugin that misbehaves on request."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

LCPLUG = [sys.executable, "-m", "lcplug_core"]
# What a curve does to its worker goes by its id. Each curve that is measured is logged.
PLUGIN = """
import ctypes, multiprocessing, os, signal, sys, time
from dataclasses import dataclass
from pathlib import Path
import lcplug_core as lcplug

def act(name):
    if name.endswith("crashes"):
        ctypes.string_at(0)
    elif name.endswith("exits"):
        sys.exit(0)
    elif name.endswith("hangs"):
        Path("hanging").touch()
        time.sleep(600)
    elif name.endswith("forks"):
        child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[600])
        child.start()
        Path("child").write_text(str(child.pid))
        child.join()
    elif name.endswith("locks"):
        Path("hanging").touch()
        ctypes.PyDLL(None).sleep(600)
    elif name.endswith("freezes"):
        os.kill(os.getpid(), signal.SIGSTOP)
    elif name.endswith("prints"):
        print("a plugin's chatter")
    elif name.endswith("dies_once") and not Path("died").exists():
        Path("died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    while name.endswith("waits") and Path("wait").exists():
        Path("waiting").write_text(str(os.getppid()))
        time.sleep(0.02)

@lcplug.register
def mean(curve):
    act(curve.id)
    if curve.id != "trial":
        with open("measured", "a") as log:
            print(curve.id, file=log)
    return float(curve.value.mean())

@lcplug.register
@dataclass(frozen=True)
class Fragile:
    def recognises(self, source):
        return isinstance(source, Path) and source.suffix == ".bad"

    def read(self, source, options):
        # The file may say how many stars to give first.
        for number in range(int(count) if (count := source.read_text().strip()).isdigit() else 0):
            yield lcplug.LightCurve(range(12), range(1, 13), kind="flux", id=f"inside_{number}")
        act(source.stem)

@lcplug.register
@dataclass(frozen=True)
class Moody:
    meanings = {"level": "the mean flux"}

    def measure(self, curve, row):
        act(curve.id)
        return {"level": float(curve.value.mean())}
"""
FEATURES = ["--plugin", "moods.py", "--registry", "moods.yaml", "--pipeline", "moods"]


def set_up(folder):
    (folder / "moods.py").write_text(PLUGIN)
    (folder / "moods.yaml").write_text("pipelines:\n  moods:\n    features: [mean]\n")


def write_stars(count, named=None, folder="stars"):
    """Small files, of which those numbered in `named` have that word in their name."""
    Path(folder).mkdir()
    for number in range(count):
        rows = "".join(f"{day},{1 + number + np.sin(day):.6f}\n" for day in range(12))
        name = f"{number:04}_{(named or {}).get(number, 'star')}.csv"
        Path(folder, name).write_text("time,flux\n" + rows)
    return folder


def write_table(path, count, named=None, group_rows=1000):
    """Many stars in one file, some of which lie across two row groups."""
    ids = np.repeat([f"t{n}_{(named or {}).get(n, 'star')}" for n in range(count)], 13)
    flux = np.random.default_rng(0).normal(10, 1, len(ids))
    table = pa.table({"id": ids, "time": np.arange(len(ids)) % 13.0, "flux": flux})
    pq.write_table(table, path, row_group_size=group_rows)
    return path


def start(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*LCPLUG, *map(str, words)], start_new_session=True, **pipes | options)


def wait_until(condition):
    """The limit only keeps a failing test from hanging."""
    for _ in range(24_000):
        if condition():
            return
        time.sleep(0.005)
    raise TimeoutError


def measured():
    return Path("measured").read_text().split() if Path("measured").exists() else []


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
