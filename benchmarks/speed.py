"""Times lcplug from file to row, beside the expert's stack, and from a cold start.

    python benchmarks/speed.py FOLDER_OF_KEPLER_FILES --baseline-python PATH

`expert_stack.py` says what its own environment needs. Run this on an idle machine.
Each figure is the fastest of several rounds, and the baseline is held to one thread, which is
its best case: idle threads would add to its CPU time.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import lcplug_core as lcplug
from lcplug_core.kit.scaffold import new_plugin

ROUNDS = 9
COPIES = 10
MANY_FILES = 10_000
MORE_PLUGINS = 20
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
LCPLUG = str(Path(sys.executable).with_name("lcplug"))
# Days, and minutes between points.
SAMPLINGS = {
    "TESS sector, 30 min": (27, 30),
    "TESS sector, 2 min": (27, 2),
    "TESS sector, 20 s": (27, 1 / 3),
    "Kepler, four years": (1460, 29.4244),
    "four years, 1 min": (1460, 1),
}


def wall_seconds(*command: object, **environment: str) -> float:
    # Users' installs keep their bytecode.
    inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    subprocess.run(
        list(map(str, command)), env=inherited | environment, check=True, capture_output=True
    )
    return time.perf_counter() - started


def cpu_seconds(inputs: object, model: lcplug.Model) -> float:
    started = time.process_time()
    table = lcplug.classify(inputs, model, jobs=1)
    assert set(table["status"]) == {"ok"}
    return time.process_time() - started


def linked(folder: Path, files: list[Path], count: int) -> Path:
    folder.mkdir()
    for number in range(count):
        (folder / f"{number:06}.fits").symlink_to(files[number % len(files)].resolve())
    return folder


def against_baseline(folder: Path, python: str, model: lcplug.Model) -> None:
    command = [python, Path(__file__).with_name("expert_stack.py"), "time", folder]
    count, ours, theirs = len(list(folder.iterdir())), [], []
    cpu_seconds(folder, model)
    for _ in range(ROUNDS):
        ours.append(cpu_seconds(folder, model) / count)
        theirs.append(float(subprocess.check_output(command, env=os.environ | ONE_THREAD)))
    print(
        f"Kepler quarter, file to row: {1e3 * min(ours):.2f} ms of CPU, "
        f"baseline {1e3 * min(theirs):.2f} ms, ratio {min(ours) / min(theirs):.3f}"
    )


def start_up(file: Path, scratch: Path) -> None:
    script = f"import lcplug_core; lcplug_core.classify({str(file)!r})"
    for name, command in {
        "lcplug --help": (LCPLUG, "--help"),
        "one file, command line": (LCPLUG, "classify", file),
        "one file, Python": (sys.executable, "-c", script),
    }.items():
        print(f"{name}: {min(wall_seconds(*command) for _ in range(ROUNDS)):.2f} s")
    first = wall_seconds(LCPLUG, "classify", file, NUMBA_CACHE_DIR=str(scratch / "cache"))
    print(f"one file, compiling the kernels: {first:.1f} s")


def more_plugins(scratch: Path) -> None:
    for number in range(MORE_PLUGINS):
        source = new_plugin(name := f"more_{number}", "features", scratch) / "src"
        source.joinpath(f"lcplug_{name}").rename(scratch / f"lcplug_{name}")
        (record := scratch / f"lcplug_{name}-1.dist-info").mkdir()
        (record / "METADATA").write_text(f"Name: lcplug-{name}\nVersion: 1\n")
        (record / "entry_points.txt").write_text(f"[lcplug]\n{name} = lcplug_{name}\n")
    rounds = [
        [wall_seconds(LCPLUG, "--help", **more) for more in ({}, {"PYTHONPATH": str(scratch)})]
        for _ in range(ROUNDS)
    ]
    print(f"{MORE_PLUGINS} more plugins add {1e3 * np.diff(np.min(rounds, axis=0))[0]:.0f} ms")


def many_files(folder: Path, output: Path) -> None:
    one, every = (
        min(wall_seconds(LCPLUG, "classify", folder, "-o", output, *jobs) for _ in range(3))
        for jobs in (("--jobs", 1), ())
    )
    print(
        f"{MANY_FILES:,} files: {one:.1f} s on one core, "
        f"{every:.1f} s on {os.cpu_count()}: {one / every:.2f}x"
    )


def sizes(model: lcplug.Model) -> None:
    for name, (days, minutes) in SAMPLINGS.items():
        when = np.arange(0, days, minutes / 1440)
        flux = np.random.default_rng(0).normal(1, 1e-3, len(when)) - 0.1 * (when % 3.3 < 0.15)
        seconds = min(cpu_seconds((when, flux), model) for _ in range(ROUNDS))
        print(f"{name}, {len(when):,} points from arrays: {1e3 * seconds:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of Kepler long-cadence files")
    parser.add_argument("--baseline-python", required=True, metavar="PATH")
    arguments = parser.parse_args()
    if not (files := sorted(arguments.folder.rglob("kplr*_llc.fits"))):
        parser.error(f"no kplr*_llc.fits under {arguments.folder}")
    model = lcplug.load_model("space")
    with TemporaryDirectory() as name:
        scratch = Path(name)
        against_baseline(
            linked(scratch / "few", files, COPIES * len(files)), arguments.baseline_python, model
        )
        start_up(files[0], scratch)
        more_plugins(scratch / "plugins")
        many_files(linked(scratch / "many", files, MANY_FILES), scratch / "out.csv")
    sizes(model)


if __name__ == "__main__":
    main()
