"""Times the `ground` model beside the expert's stack, from a cold start, and on odd samplings.

    python benchmarks/ground.py DATA/catalina --baseline-python PATH

`expert_stack.py` says what its own environment needs. Run this on an idle machine. Each figure is
the fastest of several rounds. Ours is from file to row; the baseline's stops at the features.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.csv
import pyarrow.parquet
from speed import LCPLUG, ONE_THREAD, cpu_seconds, wall_seconds

import lcplug_core as lcplug

STARS = 150
ROUNDS = 3
BASELINE = """
import pathlib, sys, time, expert_stack, numpy
expert_stack.features(*numpy.random.default_rng(0).uniform(1, 9, (3, 50)))
started = time.process_time()
expert_stack.table(pathlib.Path(sys.argv[1]))
print(time.process_time() - started)
"""
# Nights, points a night, and years.
SAMPLINGS = {
    "30 points in 3 years": (30, 1, 3),
    "1,000 points in 6 years": (1000, 1, 6),
    "1,000 points in 30 years": (1000, 1, 30),
    "100,000 points in 4 years": (500, 200, 4),
}


def sample(catalina: Path, folder: Path) -> Path:
    """Stars drawn at random, in the layout that both programs read."""
    as_text = pyarrow.csv.ConvertOptions(column_types={"id": pyarrow.string()})
    labels = pyarrow.csv.read_csv(catalina / "labels.csv", convert_options=as_text)
    labels = labels.take(np.random.default_rng(0).permutation(len(labels))[:STARS])
    chosen = [("id", "in", labels["id"].to_pylist())]
    points = pyarrow.parquet.read_table(catalina / "photometry.parquet", filters=chosen)
    points = points.set_column(0, "id", points["id"].cast(pyarrow.string()))
    pyarrow.csv.write_csv(labels, folder / "labels.csv")
    pyarrow.parquet.write_table(points, folder / "photometry.parquet")
    return folder / "photometry.parquet"


def against_baseline(file: Path, python: str, model: lcplug.Model) -> None:
    command, ours, theirs = [python, "-c", BASELINE, file.parent], [], []
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": str(Path(__file__).parent)}
    cpu_seconds(file, model)
    for _ in range(ROUNDS):
        ours.append(cpu_seconds(file, model) / STARS)
        theirs.append(float(subprocess.check_output(command, env=environment)) / STARS)
    print(
        f"a Catalina star: {1e3 * min(ours):.1f} ms of CPU, "
        f"baseline {1e3 * min(theirs):.1f} ms, ratio {min(ours) / min(theirs):.3f}"
    )


def start_up(file: Path) -> None:
    script = f"import lcplug_core; lcplug_core.classify({str(file)!r}, 'ground')"
    command = (LCPLUG, "classify", file, "-m", "ground")
    for name, words in {"command line": command, "Python": (sys.executable, "-c", script)}.items():
        print(f"one star, {name}: {min(wall_seconds(*words) for _ in range(ROUNDS)):.2f} s")
    first = wall_seconds(*command, NUMBA_CACHE_DIR=str(file.with_name("cache")))
    print(f"one star, compiling the kernels: {first:.1f} s")


def star(nights: int, each: int, years: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    starts = random.integers(365 * years, size=nights) + random.normal(0, 0.08, nights)
    when = np.sort((starts[:, None] + np.arange(each) / 1440).ravel())
    return when, random.normal(1.3, 0.02, len(when)) - 0.6 * (when / 0.57 % 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("catalina", type=Path, help="holds labels.csv and photometry.parquet")
    parser.add_argument("--baseline-python", required=True, metavar="PATH")
    arguments, model = parser.parse_args(), lcplug.load_model("ground")
    with TemporaryDirectory() as name:
        against_baseline(sample(arguments.catalina, Path(name)), arguments.baseline_python, model)
        points = np.column_stack(star(250, 1, 8))
        np.savetxt(Path(name, "one.csv"), points, delimiter=",", header="time,flux", comments="")
        start_up(Path(name, "one.csv"))
    for name, sampling in SAMPLINGS.items():
        seconds = min(cpu_seconds(star(*sampling), model) for _ in range(ROUNDS))
        print(f"{name}, from arrays: {1e3 * seconds:.1f} ms")


if __name__ == "__main__":
    main()
