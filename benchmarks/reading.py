"""Times the reading of Kepler files against lightkurve, and streams a table of 100,000 stars.

    python benchmarks/reading.py FOLDER_OF_KEPLER_FILES --lightkurve-python PATH

Each measurement runs in a process of its own, so lightkurve can live in another environment.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

POINTS_PER_STAR = 300
BYTES_PER_ROW = 32
STARS_PER_ROW_GROUP = 2500
ROUNDS = 7


def best_milliseconds(read: Callable[[Path], object], folder: str) -> float:
    """CPU time for each file, in the fastest round."""
    files = sorted(Path(folder).rglob("kplr*_llc.fits"))
    rounds = []
    for _ in range(ROUNDS):
        started = time.process_time()
        for file in files:
            read(file)
        rounds.append(time.process_time() - started)
    return 1000 * min(rounds) / len(files)


def time_lcplug(folder: str) -> float:
    from lcplug_core import ReadOptions
    from lcplug_formats.loader import Tables

    loader, options = Tables(), ReadOptions()
    return best_milliseconds(lambda file: list(loader.read(file, options)), folder)


def time_lightkurve(folder: str) -> float:
    import lightkurve

    return best_milliseconds(lambda file: lightkurve.read(str(file)), folder)


def write_table(path: str, stars: str) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    schema = pa.schema({"id": "int64", "time": "float64", "mag": "float64", "mag_err": "float64"})
    with pq.ParquetWriter(path, schema) as writer:
        for first in range(0, int(stars), STARS_PER_ROW_GROUP):
            ids = np.arange(first, min(first + STARS_PER_ROW_GROUP, int(stars)))
            shape = len(ids), POINTS_PER_STAR
            columns = (
                np.repeat(ids, POINTS_PER_STAR),
                58000 + random.exponential(3, shape).cumsum(axis=1),
                random.normal(15, 0.1, shape),
                random.uniform(0.01, 0.05, shape),
            )
            writer.write_table(pa.table([column.ravel() for column in columns], schema=schema))


def stream_table(path: str) -> tuple[int, float, float]:
    """The number of curves, the CPU seconds, and the process's peak megabytes."""
    from lcplug_core import ReadOptions
    from lcplug_formats.loader import Tables

    started = time.process_time()
    curves = sum(1 for _ in Tables().read(Path(path), ReadOptions()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return curves, time.process_time() - started, peak / (1e6 if sys.platform == "darwin" else 1e3)


STEPS = {step.__name__: step for step in (time_lcplug, time_lightkurve, write_table, stream_table)}


def apart(step: Callable[..., object], *arguments: object, python: str = sys.executable):
    command = [python, __file__, step.__name__, *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of Kepler long-cadence files")
    parser.add_argument("--lightkurve-python", default=sys.executable, metavar="PATH")
    parser.add_argument("--stars", type=int, default=100_000)
    arguments = parser.parse_args()
    if not any(arguments.folder.rglob("kplr*_llc.fits")):
        parser.error(f"no kplr*_llc.fits under {arguments.folder}")

    ours = apart(time_lcplug, arguments.folder)
    theirs = apart(time_lightkurve, arguments.folder, python=arguments.lightkurve_python)
    print(f"Kepler quarter: {ours:.2f} ms, lightkurve {theirs:.1f} ms: 1/{theirs / ours:.0f}")

    with TemporaryDirectory() as folder:
        path = Path(folder, "stars.parquet")
        apart(write_table, path, arguments.stars)
        curves, seconds, peak = apart(stream_table, path)
    whole = arguments.stars * POINTS_PER_STAR * BYTES_PER_ROW / 1e6
    print(
        f"{curves:,} stars of {POINTS_PER_STAR} points: {seconds:.1f} s, peak {peak:.0f} MB, "
        f"{peak / whole:.2f} of the table's {whole:.0f} MB"
    )


if __name__ == "__main__":
    if len(sys.argv) > 1 and sys.argv[1] in STEPS:
        print(json.dumps(STEPS[sys.argv[1]](*sys.argv[2:])))
    else:
        main()
