"""The hooks that a plugin implements. They announce; they never compute.

A plugin is a module named in the `lcplug` entry-point group. Its hooks return
descriptions whose targets are imported on first use, so it should import nothing heavy.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pluggy

API_VERSION = 1

hookspec = pluggy.HookspecMarker("lcplug")
hookimpl = pluggy.HookimplMarker("lcplug")


def require_api(version: int) -> None:
    """Refuse to load a plugin that was written for another version of the hooks."""
    if version != API_VERSION:
        raise ImportError(f"written for plugin API {version}, but this core has {API_VERSION}")


@dataclass(frozen=True)
class Component:
    """Describes a frozen dataclass that fills a role. Its fields are its YAML parameters.

    `target` is `"module:Class"`, or the class, and `requires` names the modules that it imports.
    Raise `revision` whenever its numbers change, so that older models are refused.
    `extra` is the extra of the root distribution that brings those modules, if it takes one.

    The class may name fields in two attributes. Those in `adjustable` can be changed on a trained
    model. So can those in `local`, which describe the machine and are left out of the model file.
    """

    name: str
    target: str | type
    summary: str
    requires: tuple[str, ...] = ()
    revision: int = 1
    extra: str = ""


@dataclass(frozen=True)
class Command:
    """Describes a subcommand, a view or a panel. `target` is `"module:function"`."""

    name: str
    target: str
    summary: str


@dataclass(frozen=True)
class BundledModel:
    """Describes a model file that ships with a plugin."""

    name: str
    path: Path
    summary: str


class Hooks:
    """The specifications. A plugin implements any of them as plain functions."""

    @hookspec
    def lcplug_loaders(self) -> Iterable[Component]:
        """Announce loaders, which turn a `Path` or a Python object into light curves.

        The first loader that `recognises` a source reads it; those with a true `fallback`
        attribute are asked last. `read` raises `UnreadableError` with the cause, or yields
        an `Unread` for one bad star among many.

        A loader that fetches stars by name has `locates(name)`, which is asked only about a name
        that is no file, and `locate(name)`, which gives a `Path` or an `Unread` for each file.

        One that can read a file in pieces has `parts(path, options)`, which gives pairs of a small
        picklable part and its number of curves. On a cluster, workers then call `read(path,
        options, part)`. Together and in order, the parts must give the curves of the whole.

        >>> @dataclass(frozen=True)
        ... class NumpyFile:
        ...     def recognises(self, source):
        ...         return isinstance(source, Path) and source.suffix == ".npy"
        ...
        ...     def read(self, source, options):
        ...         time, flux = np.load(source)
        ...         yield LightCurve(time, flux, kind="flux", id=source.stem)
        >>> NumpyFile().recognises(Path("star.npy"))
        True
        """
        raise NotImplementedError

    @hookspec
    def lcplug_detrenders(self) -> Iterable[Component]:
        """Announce detrenders, which turn a curve into a new curve or a list of segments.

        Raising `SkipCurve` gives the curve a `skipped` row, and `UsageError` stops the run.
        Segments that are cut short for a network should keep the uncut curve in `meta["whole"]`,
        on which the period is then measured.

        >>> @dataclass(frozen=True)
        ... class DropStart:
        ...     settle_days: float = 1.0
        ...
        ...     def detrend(self, curve):
        ...         return curve.select(curve.time >= curve.time[0] + self.settle_days)
        >>> len(DropStart().detrend(LightCurve([0, 1, 2], [5, 6, 7], kind="flux")))
        2
        """
        raise NotImplementedError

    @hookspec
    def lcplug_features(self) -> Iterable[Component]:
        """Announce feature extractors, which turn a curve into named numbers.

        `meanings` gives each name a one-line meaning; NaN stands for "cannot be measured".
        One with a `summarise(curve, label)` method that returns a `Summary` also supplies
        the period and amplitude, once the class is known. One with an `extract_only(curve,
        names)` method is called that way when only some of its features are wanted, and
        `costs_ms` may give each feature's cost, for selection to prefer the cheap.

        >>> @dataclass(frozen=True)
        ... class Depth:
        ...     meanings = {"depth": "fraction of the light lost at the faintest point"}
        ...
        ...     def extract(self, curve):
        ...         return {"depth": -float(curve.relative_flux.min())}
        >>> Depth().extract(LightCurve([0, 1, 2], [8, 6, 8], kind="flux"))
        {'depth': 0.25}
        """
        raise NotImplementedError

    @hookspec
    def lcplug_imagers(self) -> Iterable[Component]:
        """Announce imagers, which turn curves into an array with one image for each.

        >>> @dataclass(frozen=True)
        ... class Density:
        ...     pixels: int = 8
        ...
        ...     def images(self, curves):
        ...         maps = [np.histogram2d(c.time, c.value, self.pixels)[0] for c in curves]
        ...         return np.stack(maps)
        >>> Density().images([LightCurve([0, 1, 2], [8, 6, 8], kind="flux")]).shape
        (1, 8, 8)
        """
        raise NotImplementedError

    @hookspec
    def lcplug_experts(self) -> Iterable[Component]:
        """Announce experts, which turn a `Batch` into one embedding for each segment.

        The batch holds only the segments that the classifier chose. The expert pulls what
        it needs from it: `images(name)`, `features()` or `curves`.

        >>> @dataclass(frozen=True)
        ... class Profile:
        ...     imager: str = "density"
        ...
        ...     def embed(self, batch):
        ...         return batch.images(self.imager).mean(axis=1)
        """
        raise NotImplementedError

    @hookspec
    def lcplug_classifiers(self) -> Iterable[Component]:
        """Announce classifiers, which pull what they need from a lazy `Batch`.

        `fit` gets a class number (from 0, each one present) and a weight for each segment,
        and returns named arrays: all that a model file keeps. `predict` returns a row of
        probabilities for each segment. A true `features_only` attribute lets training
        drop each curve once its features and embeddings are known.

        With a `columns(state, batch)` method, which gives a number for each segment under each
        name, it adds to the output. `novelty` is judged from the features that `predict` asks
        for, or from the short vectors of a `coordinates(state, batch)` method. For calibration,
        `fit` is called again on folds, unless it returns `held_out`: probabilities for whole stars
        that it kept out of training, and rows of NaN for the rest.

        >>> @dataclass(frozen=True)
        ... class Prior:
        ...     def fit(self, batch, targets, weights):
        ...         return {"share": np.bincount(targets, weights) / weights.sum()}
        ...
        ...     def predict(self, state, batch):
        ...         return np.tile(state["share"], (len(batch), 1))
        >>> Prior().fit(None, np.array([0, 1, 1, 1]), np.ones(4))
        {'share': array([0.25, 0.75])}
        """
        raise NotImplementedError

    @hookspec
    def lcplug_commands(self) -> Iterable[Command]:
        """Announce subcommands.

        The target adds its options to an `argparse` parser and returns the function to
        run, which takes the parsed arguments and returns the exit status.

        >>> def greet(parser):
        ...     parser.add_argument("star")
        ...
        ...     def run(arguments):
        ...         print("hello", arguments.star)
        ...         return 0
        ...
        ...     return run
        >>> parser = argparse.ArgumentParser()
        >>> greet(parser)(parser.parse_args(["Mira"]))
        hello Mira
        0
        """
        raise NotImplementedError

    @hookspec
    def lcplug_panels(self) -> Iterable[Command]:
        """Announce parts of each star's page in a report.

        The target is given the `Prepared` curve, its row from `classify` and the `Model`. It
        returns a `Panel`, or `None` if it has nothing to show for that star or model.

        >>> def first_day(prepared, row, model):
        ...     start = prepared.curves[0].time[0]
        ...     return Panel("settling", spans=[(start, start + 1, "first day")])
        """
        raise NotImplementedError

    @hookspec
    def lcplug_views(self) -> Iterable[Command]:
        """Announce the functions that the core asks to draw, by these names.

        `curve_plot(curve, ...)` and `table_plot(table, ...)` are the `plot` methods, and return
        matplotlib's axes. `curve_picture(curve)` gives a notebook the bytes of a PNG.
        `evaluation_page(path, evaluations)` writes the page of `--report`.

        >>> @hookimpl
        ... def lcplug_views():
        ...     return [Command("curve_plot", "my_plots:curve", "flux against time")]
        """
        raise NotImplementedError

    @hookspec
    def lcplug_models(self) -> Iterable[BundledModel]:
        """Announce trained models that `-m NAME` and the registry's `surveys` can use.

        >>> @hookimpl
        ... def lcplug_models():
        ...     return [BundledModel("flares", Path("flares.lcmodel"), "flare stars in TESS")]
        >>> lcplug_models()[0].name
        'flares'
        """
        raise NotImplementedError

    @hookspec
    def lcplug_executors(self) -> Iterable[Component]:
        """Announce ways to run on other machines. The first that `recognises` a scheduler is used.

        `pool(scheduler, orders, listener)` is a context manager. What it gives has `slots`, the
        number of calls that can run at once, and `submit(units, job)`, which starts one and returns
        the function that waits for it. The call is `Crew(orders).do(units, job, listener)`, with
        one crew kept on each machine; `listener` takes its log records.

        >>> @dataclass(frozen=True)
        ... class ThreadPools:
        ...     def recognises(self, scheduler):
        ...         return isinstance(scheduler, ThreadPoolExecutor)
        ...
        ...     @contextmanager
        ...     def pool(self, scheduler, orders, listener):
        ...         with closing(Crew(orders)) as crew:
        ...
        ...             def submit(units, job):
        ...                 return scheduler.submit(crew.do, units, job, listener).result
        ...
        ...             yield SimpleNamespace(slots=2, submit=submit)
        >>> ThreadPools().recognises("tcp://127.0.0.1:8786")
        False
        """
        raise NotImplementedError
