"""`similar` and `odd` on the index of a large run, whose stars are blurred copies of a few."""

import resource
from pathlib import Path

import inputs
import numpy as np
from timing import LCPLUG, Setup, apart, command, duration, least, table

import lcplug
from lcplug_likeness import Index, writing_index

BLUR = 30


def write_index(path: Path, seeds: Path, count: int) -> None:
    [((model, _), (_, blocks))] = Index(seeds).spaces.items()
    vectors, random = np.concatenate(blocks), np.random.default_rng(0)
    with writing_index(path, "") as add:
        for number in range(count):
            vector = vectors[number % len(vectors)] + random.normal(0, BLUR, vectors.shape[1])
            add({"id": f"TIC {number}", "status": "ok", "model": model, "vector": vector})


def seconds_and_peak(*words: object) -> str:
    seconds = least({"": command(*LCPLUG, *words)}, 2)[""]
    peak_kb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return f"{duration(seconds)}, {peak_kb / 1e3:.0f} MB"


def main(setup: Setup) -> None:
    seeds, index = (setup.new_folder() / "stars.lcindex" for _ in range(2))
    lcplug.odd(inputs.stars(setup, "space", setup.size(20, 500)), "space", save_index=seeds)
    rows = []
    for count in setup.size((1000, 10_000), (100_000, 1_000_000)):
        write_index(index, seeds, count)
        runs = (
            ("similar", index, "--to", "TIC 12", "-n", 100),
            ("similar", index, "--to", "TIC 12", "-o", "all.parquet"),
            ("odd", index, "-o", "all.parquet"),
        )
        size = f"{index.stat().st_size / 1e6:.0f} MB"
        rows.append((f"{count:,}", size, *(apart(seconds_and_peak, *words) for words in runs)))
    table(("Stars", "Index", "`similar -n 100`", "`similar`, all", "`odd`"), rows)
