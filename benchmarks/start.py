"""Cold starts, by the clock."""

import sys
from pathlib import Path

import inputs
from timing import LCPLUG, Setup, command, duration, least, table

from lcplug_kit.scaffold import new_plugin

MORE_PLUGINS = 20


def more_plugins(folder: Path) -> str:
    """A folder for `PYTHONPATH`, in which that many plugins count as installed."""
    for number in range(MORE_PLUGINS):
        source = new_plugin(name := f"more_{number}", "features", folder) / "src"
        source.joinpath(f"lcplug_{name}").rename(folder / f"lcplug_{name}")
        (record := folder / f"lcplug_{name}-1.dist-info").mkdir()
        (record / "METADATA").write_text(f"Name: lcplug-{name}\nVersion: 1\n")
        (record / "entry_points.txt").write_text(f"[lcplug]\n{name} = lcplug_{name}\n")
    return str(folder)


def main(setup: Setup) -> None:
    quarter, *_, sparse = inputs.single_files(setup).values()
    script = f"import lcplug; lcplug.classify({str(quarter)!r})"
    crowded = more_plugins(setup.new_folder())
    timers = {
        "`lcplug --help`": command(*LCPLUG, "--help"),
        f"the same with {MORE_PLUGINS} more plugins": command(
            *LCPLUG, "--help", PYTHONPATH=crowded
        ),
        "a Kepler quarter, `lcplug classify`": command(*LCPLUG, "classify", quarter),
        "the same from a new Python process": command(sys.executable, "-c", script),
        "a sparse curve, `lcplug classify`": command(*LCPLUG, "classify", sparse),
    }
    times = least(timers, setup.size(3, 5))
    firsts = {
        "the examples": Path(__file__).resolve().parents[1] / "examples",
        "a Kepler quarter": quarter,
    }
    for name, file in setup.size({}, firsts).items():
        first = command(*LCPLUG, "classify", file, NUMBA_CACHE_DIR=str(setup.new_folder()))
        times[f"{name} on the first run, which compiles the kernels"] = first()
    table(("From a cold start", "Time"), [(name, duration(time)) for name, time in times.items()])
