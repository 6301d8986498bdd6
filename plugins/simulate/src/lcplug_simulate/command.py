"""`lcplug simulate`."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tqdm import tqdm

from lcplug_core import Table, UsageError, replacing
from lcplug_simulate import observing
from lcplug_simulate.missions import MISSIONS

LABEL_COLUMNS = {"id": str, "label": str, "period_days": float, "mission": str}


def simulate(parser: ArgumentParser) -> Callable[[Namespace], int]:
    classes = list(observing.CLASSES)
    parser.add_argument(
        "-o", "--output", required=True, metavar="FOLDER", help="gets the curves and labels.csv"
    )
    parser.add_argument(
        "--classes", nargs="+", choices=classes, default=classes, metavar="CLASS",
        help=f"default: all of {', '.join(classes)}",
    )  # fmt: skip
    parser.add_argument(
        "-n", "--count", type=int, default=1, help="stars of each class (default 1)"
    )
    parser.add_argument(
        "--mission", choices=list(MISSIONS), default="kepler", help="default: kepler"
    )
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same stars")

    def run(arguments: Namespace) -> int:
        if arguments.count < 1 or arguments.seed < 0:
            raise UsageError("--count must be at least 1, and --seed at least 0")
        folder = Path(arguments.output)
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty; name a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        stars = [(c, n) for c in dict.fromkeys(arguments.classes) for n in range(arguments.count)]
        rows = []
        for label, number in tqdm(stars, unit=" stars", delay=2, leave=False, file=sys.stderr):
            seed = (arguments.seed, classes.index(label), number)
            curve = observing.simulate(label, arguments.mission, seed)
            name = f"simulated_{label}_{arguments.seed}_{number:0{len(str(arguments.count - 1))}}"
            period = curve.meta["period_days"]
            truth = label if np.isnan(period) else f"{label}, period {period:.6g} d"
            header = f"# Simulated by lcplug, not a real star: {truth}\ntime,flux"
            with replacing(folder / f"{name}.csv") as draft:
                points = np.column_stack([curve.time, curve.value])
                np.savetxt(draft, points, ("%.6f", "%.7f"), ",", header=header, comments="")
            rows.append(
                dict(zip(LABEL_COLUMNS, (name, label, period, arguments.mission), strict=True))
            )
        Table(LABEL_COLUMNS, rows).write(folder / "labels.csv")
        logging.getLogger("lcplug").info("wrote %d curves and labels.csv to %s", len(rows), folder)
        return 0

    return run
