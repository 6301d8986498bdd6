"""Time and memory to read a Parquet table of many stars. Each step has a process of its own."""

import resource
import sys
from pathlib import Path

from timing import Setup, apart, cpu, duration, figure, table

import lcplug

POINTS_PER_STAR = 300
BYTES_PER_ROW = 32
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


def stream_table(path: Path, stars: int) -> tuple[float, float]:
    """The CPU seconds, and the process's peak megabytes."""

    def count_stars() -> None:
        if sum(lcplug.map_curves(path, lambda curves: [len(curves)], jobs=1)) != stars:
            raise RuntimeError("some stars were not read")

    seconds, peak = cpu(count_stars)(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def main(setup: Setup) -> None:
    path, stars = setup.new_folder() / "stars.parquet", setup.size(10_000, 100_000)
    apart(write_table, path, stars)
    seconds, peak = apart(stream_table, path, stars)
    path.unlink()
    whole = stars * POINTS_PER_STAR * BYTES_PER_ROW / 1e6
    row = f"{stars:,}", f"{figure(whole)} MB", duration(seconds), f"{figure(peak)} MB"
    table((f"Stars of {POINTS_PER_STAR} points", "Their size", "CPU time", "Peak memory"), [row])
