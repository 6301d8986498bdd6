"""`lcplug simulate`, and the function behind it."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from lcplug_core import (
    LightCurve,
    Run,
    UsageError,
    progress,
    replacing,
    unknown_name,
)
from lcplug_simulate import ground_observing, ground_stars, observing
from lcplug_simulate.ground_surveys import SURVEYS
from lcplug_simulate.missions import MISSIONS
from lcplug_tables import Table, add_parameters

LABEL_COLUMNS: dict[str, type | str] = {"id": str, "label": str, "period_days": "d", "mission": str}


def simulate(
    output: str | PathLike[str],
    *,
    classes: Sequence[str] | None = None,
    count: int = 1,
    mission: str = "kepler",
    seed: int = 0,
) -> Table:
    """Write simulated light curves, with their classes and periods in `labels.csv`.

    Parameters
    ----------
    output : path
        A new or empty folder.
    classes : list of str, optional
        By default, every class of the model for that mission.
    count : int, default 1
        The number of stars of each class.
    mission : str, default 'kepler'
        A space mission or a ground survey.
    seed : int, default 0
        The same seed gives the same stars.

    Returns
    -------
    Table
        The rows of `labels.csv`.
    """
    if count < 1 or seed < 0:
        raise UsageError("the count must be at least 1, and the seed at least 0")
    if mission not in MISSIONS | SURVEYS:
        raise UsageError(unknown_name("mission", mission, MISSIONS | SURVEYS))
    known = list(observing.CLASSES if mission in MISSIONS else ground_stars.CLASSES)
    observe = observing.simulate if mission in MISSIONS else ground_observing.simulate
    chosen = dict.fromkeys([classes] if isinstance(classes, str) else classes or known)
    if unknown := [label for label in chosen if label not in known]:
        raise UsageError(f"for {mission}: {unknown_name('class', unknown[0], known)}")
    if (folder := Path(output)).exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for label, number in progress([(c, n) for c in chosen for n in range(count)], unit="stars"):
        curve = observe(label, mission, (seed, known.index(label), number))
        name = f"simulated_{label}_{seed}_{number:0{len(str(count - 1))}}"
        period = curve.meta["period_days"]
        truth = label if np.isnan(period) else f"{label}, period {period:.6g} d"
        _write(curve, folder / f"{name}.csv", f"Simulated by lcplug, not a real star: {truth}")
        rows.append(dict(zip(LABEL_COLUMNS, (name, label, period, mission), strict=True)))
    (labels := Table(LABEL_COLUMNS, rows)).write(folder / "labels.csv")
    return labels


def command(parser: ArgumentParser) -> Run:
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FOLDER", help="gets the curves and labels.csv")
    add("-n", "--count", type=int, default=1, help="stars of each class (default: 1)")
    own = add_parameters(parser, simulate, classes="CLASS", mission="NAME", seed="N")
    parser.epilog = (
        f"Space missions ({', '.join(MISSIONS)}) have the classes {', '.join(observing.CLASSES)}. "
        f"Ground surveys ({', '.join(SURVEYS)}) have {', '.join(ground_stars.CLASSES)}."
    )

    def run(arguments: Namespace) -> int:
        count = len(simulate(folder := arguments.output, count=arguments.count, **own(arguments)))
        logging.getLogger("lcplug").info("wrote %d curves and labels.csv to %s", count, folder)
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
