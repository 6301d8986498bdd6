"""`lcplug simulate`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from lcplug_core import LightCurve, Run, Table, UsageError, progress, replacing, unknown_name
from lcplug_simulate import ground_observing, ground_stars, observing
from lcplug_simulate.ground_surveys import SURVEYS
from lcplug_simulate.missions import MISSIONS

LABEL_COLUMNS = {"id": str, "label": str, "period_days": float, "mission": str}


def simulate(parser: ArgumentParser) -> Run:
    parser.add_argument(
        "-o", "--output", required=True, metavar="FOLDER", help="gets the curves and labels.csv"
    )
    parser.add_argument(
        "--classes", nargs="+", metavar="CLASS",
        help=f"default: all. From space: {', '.join(observing.CLASSES)}. "
        f"From the ground: {', '.join(ground_stars.CLASSES)}",
    )  # fmt: skip
    parser.add_argument(
        "-n", "--count", type=int, default=1, help="stars of each class (default 1)"
    )
    parser.add_argument(
        "--mission",
        choices=[*MISSIONS, *SURVEYS],
        default="kepler",
        help="a space mission or a ground survey (default kepler)",
    )
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same stars")

    def run(arguments: Namespace) -> int:
        if arguments.count < 1 or arguments.seed < 0:
            raise UsageError("--count must be at least 1, and --seed at least 0")
        in_space = arguments.mission in MISSIONS
        classes = list(observing.CLASSES if in_space else ground_stars.CLASSES)
        observe = observing.simulate if in_space else ground_observing.simulate
        chosen = dict.fromkeys(arguments.classes or classes)
        if unknown := [label for label in chosen if label not in classes]:
            raise UsageError(
                f"for {arguments.mission}: {unknown_name('class', unknown[0], classes)}"
            )
        folder = Path(arguments.output)
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty; name a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        stars = [(c, n) for c in chosen for n in range(arguments.count)]
        rows = []
        for label, number in progress(stars, unit="stars"):
            seed = (arguments.seed, classes.index(label), number)
            curve = observe(label, arguments.mission, seed)
            name = f"simulated_{label}_{arguments.seed}_{number:0{len(str(arguments.count - 1))}}"
            period = curve.meta["period_days"]
            truth = label if np.isnan(period) else f"{label}, period {period:.6g} d"
            _write(curve, folder / f"{name}.csv", f"Simulated by lcplug, not a real star: {truth}")
            rows.append(
                dict(zip(LABEL_COLUMNS, (name, label, period, arguments.mission), strict=True))
            )
        Table(LABEL_COLUMNS, rows).write(folder / "labels.csv")
        logging.getLogger("lcplug").info("wrote %d curves and labels.csv to %s", len(rows), folder)
        return 0

    return run


def _write(curve: LightCurve, path: Path, title: str) -> None:
    columns = {
        "time": (curve.time, "%.6f"),
        curve.kind: (curve.value, "%.7f"),
        f"{curve.kind}_err": (curve.error, "%.5f"),
        "band": (curve.band, "%s"),
    }
    cells = {name: np.char.mod(form, c) for name, (c, form) in columns.items() if c is not None}
    lines = map(",".join, zip(*cells.values(), strict=True))
    with replacing(path) as draft:
        draft.write_text("\n".join([f"# {title}", ",".join(cells), *lines, ""]), "utf-8")
