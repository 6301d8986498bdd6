"""Every command, and the Python function behind it, on the same inputs."""

from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import inputs
from timing import LCPLUG, Setup, command, cpu, duration, figure, least, table

import lcplug
from lcplug_core.discovery import offered

Inputs = dict[str, Path]
Times = dict[str, float]


@dataclass(frozen=True)
class Entry:
    """A command's words and its function, if it has each. Both run in an empty folder.

    The function is given the input, for which `{}` stands in the words. One that needs even
    sampling is not timed on sparse curves, which it would only decline.
    """

    words: str = ""
    function: Callable[[Path], object] | None = None
    needs_even_sampling: bool = False

    def suits(self, input_name: str) -> bool:
        return not (self.needs_even_sampling and "sparse" in input_name)


def with_labels(function: Callable[..., object], *arguments: str) -> Callable[[Path], object]:
    return lambda stars: function(stars / "curves", stars / "labels.csv", *arguments, jobs=1)


def features(pipeline: str, *, needs_even_sampling: bool) -> Entry:
    function = partial(lcplug.features, pipeline=pipeline, jobs=1)
    return Entry(f"features {{}} --pipeline {pipeline} -o out.csv", function, needs_even_sampling)


STARS = "{}/curves --labels {}/labels.csv"
ON_CURVES = {
    "read": Entry(function=lcplug.read),
    "map_curves": Entry(function=lambda path: list(lcplug.map_curves(path, list, jobs=1))),
    "inspect": Entry("inspect {}", partial(lcplug.inspect, jobs=1)),
    "classify": Entry("classify {} -o out.csv", partial(lcplug.classify, jobs=1)),
    "features": features("space", needs_even_sampling=True),
    "features, ground": features("ground", needs_even_sampling=False),
    "measure": Entry("measure {} -o out.csv", partial(lcplug.measure, jobs=1)),
    "dips": Entry("dips {} -o out.csv", partial(lcplug.dips, jobs=1), True),
    "candidates": Entry("candidates {} -o out.csv", partial(lcplug.candidates, jobs=1), True),
    "images": Entry("images {} -o out", partial(lcplug.images, folder="out", jobs=1), True),
    "odd": Entry("odd {} -o out.csv", partial(lcplug.odd, jobs=1)),
    "report": Entry("report {} -o out.html", partial(lcplug.report, path="out.html", jobs=1)),
}
ON_LABELS = {
    "train": Entry(
        f"train {STARS} --pipeline space -o m.lcmodel", with_labels(lcplug.train, "space")
    ),
    "adapt": Entry(f"train {STARS} --adapt space -o m.lcmodel", with_labels(lcplug.adapt, "space")),
    "evaluate": Entry(f"evaluate {STARS} --pipeline space", with_labels(lcplug.evaluate, "space")),
    "rank": Entry(f"rank {STARS} --pipeline space", with_labels(lcplug.rank, "space")),
    "select": Entry(f"select {STARS} --no-plot -o out.yaml", with_labels(lcplug.select)),
    "compare": Entry(
        "compare {}/labels.csv {}/labels.csv",
        lambda stars: lcplug.compare(*[stars / "labels.csv"] * 2),
    ),
    "population": Entry(
        "population {}/labels.csv --catalogue {}/labels.csv",
        lambda stars: lcplug.population(*[stars / "labels.csv"] * 2),
    ),
}
ON_NOTHING = {
    "simulate": Entry("simulate -o out", lambda _: lcplug.simulate("out")),
    "plugins": Entry("plugins", lambda _: lcplug.plugins()),
    "pipelines": Entry("pipelines", lambda _: lcplug.pipelines()),
    "models": Entry("models", lambda _: lcplug.models()),
    "new-plugin": Entry(
        "new-plugin made --role features", lambda _: lcplug.new_plugin("made", "features")
    ),
    "check-plugin": Entry("check-plugin detrend", lambda _: lcplug.check_plugin("detrend")),
}
LEFT_OUT = {
    "similar": "it costs what `odd` does, and the section `likeness` times it",
    "download": "its time is that of the network and of MAST",
    "mcp": "it only runs the other commands",
}


def grids(setup: Setup) -> Iterator[tuple[dict[str, Entry], Inputs]]:
    """Entries, and the inputs that each of them is timed on."""
    many, few = setup.size(10, 40), 40
    curves = inputs.single_files(setup) | {
        f"{many} quarters": inputs.many_quarters(setup, many),
        f"{many} sparse": inputs.stars(setup, "catalina", many),
    }
    yield ON_CURVES, curves
    counts = setup.size([few], [few, 3 * few])
    yield ON_LABELS, {f"{count} K2 stars": inputs.labelled(setup, count) for count in counts}
    yield ON_NOTHING, {"no input": Path()}


def tables(setup: Setup, title: str, part: str, measure: Callable[[Entry, Inputs], Times]) -> None:
    """A row for each entry that has that `part`."""

    def row(name: str, entry: Entry, paths: Inputs) -> list[str]:
        times = measure(entry, {size: path for size, path in paths.items() if entry.suits(size)})
        return [f"`{name}`", *(duration(times[size]) if size in times else "" for size in paths)]

    for entries, paths in grids(setup):
        having = {name: entry for name, entry in entries.items() if getattr(entry, part)}
        table((title, *paths), (row(name, entry, paths) for name, entry in having.items()))


def cpu_seconds(setup: Setup, entry: Entry, path: Path) -> float:
    with chdir(setup.new_folder()):
        return cpu(partial(entry.function, path))()


def more_curves(setup: Setup) -> None:
    def row(name: str, entry: Entry, paths: list[Path]) -> list[str]:
        timers = {path: partial(cpu_seconds, setup, entry, path) for path in paths}
        few, many = least(timers, 2).values()
        return [f"`{name}`", duration(few), duration(many), figure(many / few)]

    # These are distinct stars, since `measure` would join the links to one file.
    for entries, inside, count in ((ON_CURVES, "curves", setup.size(4, 13)), (ON_LABELS, "", 40)):
        paths = [inputs.labelled(setup, size) / inside for size in (count, 10 * count)]
        head = ("In Python, CPU time", f"{count} curves", f"{10 * count} curves", "Growth")
        table(head, (row(name, entry, paths) for name, entry in entries.items()))


def python(setup: Setup) -> None:
    def measure(entry: Entry, paths: Inputs) -> Times:
        timers = {size: partial(cpu_seconds, setup, entry, path) for size, path in paths.items()}
        return least(timers, setup.size(2, 5), 0.3)

    tables(setup, "In Python, CPU time", "function", measure)


def commands(setup: Setup) -> None:
    def seconds(entry: Entry, path: Path) -> float:
        words = [word.replace("{}", str(path)) for word in entry.words.split()]
        return command(*LCPLUG, *words)()

    def measure(entry: Entry, paths: Inputs) -> Times:
        return {size: seconds(entry, path) for size, path in paths.items()}

    tables(setup, "Command, by the clock", "words", measure)
    for name in untimed_commands():
        print(f"`{name}` is left out: {LEFT_OUT.get(name, 'it is not in this benchmark')}.\n")


def untimed_commands() -> list[str]:
    timed = {
        entry.words.partition(" ")[0] for entry in (ON_CURVES | ON_LABELS | ON_NOTHING).values()
    }
    return [name for name in ["plugins", *offered("commands")] if name not in timed]
