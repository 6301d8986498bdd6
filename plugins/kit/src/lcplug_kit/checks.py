"""Checks that a plugin's components keep the rules of their roles."""

import json
import logging
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from importlib.metadata import entry_points
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from lcplug_core import load_model
from lcplug_core.discovery import ROLES, installed_plugins, offered, provided
from lcplug_core.errors import NotInstalledError, UsageError, explain, unknown_name
from lcplug_core.recipes.assembly import build_step
from lcplug_kit.exercises import Fault, Unchecked, exercise
from lcplug_kit.registration import load_plugin

HEAVY = {
    "numpy", "scipy", "numba", "sklearn", "astropy", "pandas", "pyarrow", "matplotlib", "torch"
}  # fmt: skip
IMPORT_PROBE = """
import importlib, json, sys, time, lcplug_core
started = time.perf_counter()
importlib.import_module(sys.argv[1])
print(json.dumps([time.perf_counter() - started, list(sys.modules)]))
"""


@dataclass(frozen=True)
class Finding:
    """`status` is `ok`, `failed`, or `skipped` for a check that could not be made."""

    component: str
    check: str
    status: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.status:8}{self.component:20}{self.check:18}{self.detail}".rstrip()


def check_plugin(name: str, samples: Sequence[str | PathLike[str]] = ()) -> list[Finding]:
    """Check that a plugin keeps the rules of its roles.

    Parameters
    ----------
    name : str
        An installed plugin, or a `.py` file.
    samples : list of path, optional
        Files for its loader to read.

    Returns
    -------
    list of Finding

    Raises
    ------
    AssertionError
        If any check fails, so that this serves as a test.
    """
    found = list(findings(name, samples))
    if failed := [finding for finding in found if finding.status == "failed"]:
        raise AssertionError("\n".join([f"the plugin {name} fails:", *map(str, failed)]))
    return found


def findings(name: str, samples: Sequence[str | PathLike[str]] = ()) -> Iterator[Finding]:
    """Check an installed plugin by its name, or a `.py` file."""
    if name.endswith(".py") and Path(name).is_file():
        name = load_plugin(name)
    plugins = installed_plugins()
    name = name if name in plugins else name.lower().removeprefix("lcplug-").replace("-", "_")
    if name not in plugins:
        raise UsageError(
            unknown_name("plugin", name, plugins) + " (a folder must be installed first)"
        )
    if plugins[name].error or not plugins[name].offers:
        yield Finding(name, "loads", "failed", plugins[name].error or "it offers nothing")
        return
    for entry in entry_points(group="lcplug", name=name):
        yield _finding(name, "import cost", partial(_import_cost, entry.module))
    for kind, offers in plugins[name].offers.items():
        for offer in offers:
            if kind in ROLES:
                yield from _of_component(kind, offer.name, [Path(sample) for sample in samples])
            else:
                yield _finding(offer.name, "opens", partial(_opens, kind, offer.name))


def _finding(component: str, check: str, make: Callable[[], str | None]) -> Finding:
    try:
        return Finding(component, check, "ok", make() or "")
    except Unchecked as reason:
        return Finding(component, check, "skipped", str(reason))
    except Exception as error:
        logging.getLogger("lcplug").debug("%s failed %s", component, check, exc_info=error)
        return Finding(
            component, check, "failed", str(error) if isinstance(error, Fault) else explain(error)
        )


def _import_cost(module: str) -> str:
    printed = subprocess.check_output([sys.executable, "-c", IMPORT_PROBE, module], text=True)
    seconds, modules = json.loads(printed.splitlines()[-1])
    if heavy := sorted(HEAVY.intersection(modules)):
        raise Fault(f"{module} imports {', '.join(heavy)}, which slows every command")
    return f"{1e3 * seconds:.1f} ms"


def _opens(kind: str, name: str) -> None:
    needs = () if kind == "models" else offered(kind)[name].requires
    if absent := [need for need in needs if need.startswith("lcplug_") and not find_spec(need)]:
        raise Unchecked(f"it needs {', '.join(absent)}")
    if kind == "commands":
        if not callable(provided(kind, name)(ArgumentParser())):
            raise Fault("it must return the function to run")
        return
    if kind != "models":
        provided(kind, name)
        return
    try:
        load_model(name)
    except NotInstalledError as error:
        raise Unchecked(str(error)) from error


def _of_component(kind: str, name: str, samples: Sequence[Path]) -> Iterator[Finding]:
    yield (declared := _finding(name, "declaration", partial(_declaration, kind, name)))
    if declared.status == "ok":
        for check, make in exercise(kind, build_step(kind, name, None), samples).items():
            yield (found := _finding(name, check, make))
            # The later checks would only repeat a fault in the first.
            if check == "shapes" and found.status != "ok":
                return


def _declaration(kind: str, name: str) -> None:
    """Parameters must survive a model file, and the component being sent to a worker."""
    import cloudpickle

    declared = provided(kind, name)
    if is_dataclass(declared) and any(
        f.default is f.default_factory for f in fields(declared) if f.init
    ):
        raise Unchecked("a parameter has no default")
    step = build_step(kind, name, None)
    if not step.component.__dataclass_params__.frozen:
        raise Fault("it must be a frozen dataclass")
    stored = json.loads(json.dumps(step.stored_parameters()))
    if build_step(kind, name, stored).component != step.component:
        raise Fault("its parameters change when they are stored and read again")
    cloudpickle.loads(cloudpickle.dumps(step.component))
