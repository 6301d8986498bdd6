"""The hooks that a plugin implements. They announce; they never compute.

A plugin is a module named in the `lcplug` entry-point group. Its hooks return
descriptions whose targets are imported on first use, so it should import nothing heavy.
"""

from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import pluggy

API_VERSION = 1
# Runs a command on its parsed arguments, and returns the exit status.
Run = Callable[[Namespace], int]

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
    `extra` is the extra of the root distribution that brings those modules, if it takes one.

    Raise `revision` only if a number that a model learns from changes. `earlier` gives the target
    of each older revision, for the models that were trained with it; any other is refused.
    """

    name: str
    target: str | type
    summary: str
    requires: tuple[str, ...] = ()
    revision: int = 1
    extra: str = ""
    earlier: Mapping[int, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Command:
    """Describes a subcommand, an export, a view or a panel. `target` is `"module:function"`.

    `requires` names the modules that it imports, such as a service. A subcommand's `function` is
    the target that does the same in Python, which is exported under the subcommand's name.
    """

    name: str
    target: str
    summary: str = ""
    requires: tuple[str, ...] = ()
    function: str = ""


@dataclass(frozen=True)
class BundledModel:
    """Describes a model file that ships with a plugin."""

    name: str
    path: Path
    summary: str


class Hooks(Protocol):
    """The specifications. A plugin implements any of them as plain functions."""

    @hookspec
    def lcplug_loaders(self) -> Iterable[Component]:
        """Announce components that are a `Loader`."""

    @hookspec
    def lcplug_detrenders(self) -> Iterable[Component]:
        """Announce components that are a `Detrender`."""

    @hookspec
    def lcplug_features(self) -> Iterable[Component]:
        """Announce components that are a `FeatureExtractor`."""

    @hookspec
    def lcplug_imagers(self) -> Iterable[Component]:
        """Announce components that are an `Imager`."""

    @hookspec
    def lcplug_experts(self) -> Iterable[Component]:
        """Announce components that are an `Expert`."""

    @hookspec
    def lcplug_classifiers(self) -> Iterable[Component]:
        """Announce components that are a `Classifier`."""

    @hookspec
    def lcplug_measurements(self) -> Iterable[Component]:
        """Announce components that are a `Measurement`."""

    @hookspec
    def lcplug_commands(self) -> Iterable[Command]:
        """Announce subcommands. Each adds options to an `argparse` parser, and gives a `Run`."""

    @hookspec
    def lcplug_exports(self) -> Iterable[Command]:
        """Announce functions, classes and constants for `import lcplug` to offer."""

    @hookspec
    def lcplug_panels(self) -> Iterable[Command]:
        """Announce parts of each star's page in a report.

        The target takes the `Prepared` curve, its row from `classify` and the `Model`, and gives a
        `Panel` or `None`. If it is a class, one is made with the run's `Registry` and called so.
        """

    @hookspec
    def lcplug_views(self) -> Iterable[Command]:
        """Announce the functions that show a curve or a result in another form, by these names.

        `curve_plot(curve, ...)` and `table_plot(table, ...)` are the `plot` methods, and return
        matplotlib's axes. `curve_picture(curve)` gives a notebook the bytes of a PNG.
        `to_lightkurve(curve)` is that method. `evaluation_page(path, evaluations)` writes a page.
        """

    @hookspec
    def lcplug_models(self) -> Iterable[BundledModel]:
        """Announce trained models that `-m NAME` and the registry's `surveys` can use."""

    @hookspec
    def lcplug_executors(self) -> Iterable[Component]:
        """Announce components that are an `Executor`, which runs a job on other machines."""
