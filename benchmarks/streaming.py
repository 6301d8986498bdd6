"""Time and memory to read a table of many stars. Each step has a process of its own."""

import resource
import sys
from pathlib import Path

from timing import Setup, apart, cpu, duration, figure, table

import lcplug

POINTS_PER_STAR = 300
STARS_PER_ROW_GROUP = 2500


def write_table(path: Path, stars: int) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    schema = pa.schema({"id": "int64", "time": "float64", "mag": "float64", "mag_err": "float64"})
    with pq.ParquetWriter(path, schema) as writer:
        for first in range(0, stars, STARS_PER_ROW_GROUP):
            ids = np.arange(first, min(first + STARS_PER_ROW_GROUP, stars))
            shape = len(ids), POINTS_PER_STAR
            columns = (
                np.repeat(ids, POINTS_PER_STAR),
                58000 + random.exponential(3, shape).cumsum(axis=1),
                random.normal(15, 0.1, shape),
                random.uniform(0.01, 0.05, shape),
            )
            writer.write_table(pa.table([column.ravel() for column in columns], schema=schema))


def write_by_time(path: Path, stars: int) -> None:
    """As a survey's nightly exposures give it, so that no star is complete before the end."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    random, ids = np.random.default_rng(0), np.char.add("star", np.arange(stars).astype(str))
    schema = pa.schema({"id": "string", "mjd": "float64", "mag": "float64", "mag_err": "float64"})
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    with pyarrow.csv.CSVWriter(path, schema, write_options=options) as writer:
        for mjd in 58000 + random.exponential(1, POINTS_PER_STAR).cumsum().round(5):
            mags = random.normal(15, 0.1, stars).round(4)
            writer.write(pa.table([ids, [mjd] * stars, mags, [0.1] * stars], schema=schema))


def stream_table(path: Path, stars: int) -> tuple[float, float]:
    """The CPU seconds, and the process's peak megabytes."""

    def count_stars() -> None:
        if sum(lcplug.map_curves(path, lambda curves: [len(curves)], jobs=1)) != stars:
            raise RuntimeError("some stars were not read")

    seconds, peak = cpu(count_stars)(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def main(setup: Setup) -> None:
    rows = []
    for name, write, stars in (
        ("Parquet, star by star", write_table, setup.size(10_000, 100_000)),
        ("CSV, sorted by time", write_by_time, setup.size(3000, 30_000)),
    ):
        apart(write, path := setup.new_folder() / "stars", stars)
        seconds, peak = apart(stream_table, path, stars)
        size = f"{figure(path.stat().st_size / 1e6)} MB"
        rows.append((name, f"{stars:,}", size, duration(seconds), f"{figure(peak)} MB"))
        path.unlink()
    table(("Table", f"Stars of {POINTS_PER_STAR} points", "File", "CPU time", "Peak memory"), rows)
