"""Components that are not installed: a single file, or a function or estimator in a notebook."""

import dataclasses
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from importlib.util import module_from_spec, spec_from_file_location
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from lcplug_core import Component, LightCurve, SkipCurve, UsageError, unknown_name
from lcplug_core.discovery import (
    NOTEBOOK,
    ROLES,
    Plugin,
    describe_plugin,
    installed_plugins,
    provided,
)
from lcplug_core.errors import explain
from lcplug_core.roles import METHOD_OF_KIND
from lcplug_kit.revisions import earlier_revisions, revision_of

# Each role as users name it, and its hook.
Role = Literal["loader", "detrender", "features", "imager", "expert", "classifier", "measurement"]
KIND_OF_ROLE: dict[str, str] = dict(zip(get_args(Role), ROLES, strict=True))
# What a measurement is tried on. Any other column is NaN.
TRIAL_ROW = defaultdict[str, Any](
    lambda: np.nan, label="rotational", also="", period_days=2 * np.pi / 3, epoch=np.pi / 6
)
FILE_MODULE = "lcplug_file_"
# Whatever is registered while a file runs belongs to that file.
_loading = [NOTEBOOK]


def register[Thing](thing: Thing, name: str | None = None, role: str | None = None) -> Thing:
    """Make a function, a component's class or a scikit-learn estimator usable by name.

    Parameters
    ----------
    thing : function, dataclass or estimator
        A function takes a curve. Unless it has a `role`, it gives a feature or a dict of them.
    name : str, optional
        By default its own, in lower case. Registering a name again replaces it.
    role : {'features', 'detrender', 'imager', 'expert', 'measurement'}, optional
        What a function does. A measurement is like a feature, but is given the star's row too.

    Returns
    -------
    object
        `thing`, so that this serves as a decorator.
    """
    if not callable(thing) and not hasattr(thing, "get_params"):
        raise UsageError(f"register takes the function first, then any name, not {thing!r}")
    name = name or str(getattr(thing, "__name__", type(thing).__name__)).lower()
    if not name.isidentifier():
        raise UsageError(f"'{name}' cannot name a component; give register a name")
    if role is not None and role not in KIND_OF_ROLE:
        raise UsageError(unknown_name("role", role, KIND_OF_ROLE))
    summary = (inspect.getdoc(thing) or name).splitlines()[0]
    if hasattr(thing, "get_params"):
        kind, made = "classifiers", provided("classifiers", "scikit_learn").around(thing)
        revision = 1
    elif isinstance(thing, type):
        kinds = [kind for kind, method in METHOD_OF_KIND.items() if hasattr(thing, method)]
        if not kinds or not dataclasses.is_dataclass(thing):
            methods = ", ".join(METHOD_OF_KIND.values())
            raise UsageError(f"{name} must be a dataclass with one of the methods {methods}")
        kind, made, revision = KIND_OF_ROLE.get(role or "", kinds[0]), thing, revision_of(thing)
    else:
        kind, revision = KIND_OF_ROLE[role or "features"], revision_of(thing)
        made = _around_function(thing, kind, name, summary)  # type: ignore[arg-type]
    earlier: Any = dict.fromkeys(
        () if hasattr(thing, "get_params") else earlier_revisions(thing), made
    )
    owner = _loading[-1]
    plugin = installed_plugins().setdefault(owner, Plugin(owner))
    others = [offer for offer in plugin.offers.get(kind, []) if offer.name != name]
    plugin.offers[kind] = [
        *others,
        Component(name, made, summary, revision=revision, earlier=earlier),
    ]
    return thing


def load_plugin(path: str | PathLike[str]) -> str:
    """Run a file that has a plugin's hooks, or that calls `register`.

    Parameters
    ----------
    path : path
        A `.py` file.

    Returns
    -------
    str
        The plugin's name.
    """
    import cloudpickle

    file = Path(path).expanduser().resolve()
    if file.suffix != ".py" or not file.is_file():
        raise UsageError(f"there is no Python file {path}")
    spec = spec_from_file_location(FILE_MODULE + file.stem.replace(".", "_"), file)
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    name = spec.name.removeprefix(FILE_MODULE) + ".py"
    # Workers cannot import it, so they are sent its code.
    cloudpickle.register_pickle_by_value(module)
    sys.path += [str(file.parent)] if str(file.parent) not in sys.path else []
    plugin = installed_plugins()[name] = Plugin(name, file=file)
    _loading.append(name)
    try:
        # Bytecode is told from its source only by size and second, which a quick edit may keep.
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
        hooked = describe_plugin(name, module)
    except Exception as error:
        del installed_plugins()[name]
        raise UsageError(f"the plugin {path} fails to load: {explain(error)}") from error
    finally:
        _loading.pop()
    for kind, offers in hooked.offers.items():
        plugin.offers.setdefault(kind, []).extend(
            _pointed_at(module, file, offer) for offer in offers
        )
    if not plugin.offers:
        raise UsageError(f"the plugin {path} offers nothing: it needs a hook, or `register`")
    return name


def _pointed_at(module: Any, file: Path, offer: Any) -> Any:
    """A target may name the file as the module that it would be if it were installed."""
    target = getattr(offer, "target", None)
    if isinstance(target, str) and target.startswith(f"{file.stem}:"):
        return dataclasses.replace(offer, target=module.__name__ + target.removeprefix(file.stem))
    return offer


def _around_function(function: Callable[..., Any], kind: str, name: str, summary: str) -> type:
    members: dict[str, Any]
    if kind in ("features", "measurements"):
        names = _names_given(function, name, *[TRIAL_ROW] * (kind == "measurements"))

        def extract(self: Any, curve: LightCurve, *row: Any) -> Any:
            if not isinstance(found := function(curve, *row), Mapping):
                found = {} if np.ndim(found) == 0 and found != found else {name: found}
            for other in found.keys() - names:
                raise ValueError(
                    f"it gives '{other}', but gave {names} for a made-up curve; "
                    "give every key for every curve, with NaN where it cannot be measured"
                )
            return dict.fromkeys(names, np.nan) | dict(found)

        members = {METHOD_OF_KIND[kind]: extract, "meanings": dict.fromkeys(names, summary)}
    elif kind == "detrenders":
        members = {"detrend": lambda self, curve: function(curve)}
    elif kind == "imagers":
        members = {"images": lambda self, curves: [function(curve) for curve in curves]}
    elif kind == "experts":
        members = {"embed": lambda self, batch: [function(curve) for curve in batch.curves]}
    else:
        raise UsageError(f"{name}: a loader or a classifier has two methods, so it takes a class")
    made = dataclasses.make_dataclass(name, [], namespace=members, frozen=True)
    made.__module__ = FILE_MODULE + _loading[-1].removesuffix(".py")
    return made


def _names_given(function: Callable[..., Any], name: str, *row: Any) -> list[str]:
    """Columns must be known before any data is read, so the function is tried on a made-up star."""
    time = np.arange(0, 27, 1 / 48)
    flux = 1 + 0.01 * np.sin(3 * time) + np.random.default_rng(0).normal(0, 1e-3, len(time))
    try:
        curve = LightCurve(time, flux, np.full(len(time), 1e-3), kind="flux", id="trial")
        found = function(curve, *row)
    except SkipCurve:
        return [name]
    except Exception as error:
        raise UsageError(f"{name} fails on a made-up curve: {explain(error)}") from error
    if isinstance(found, Mapping):
        return list(found)
    if not isinstance(found, Real | np.bool_):
        raise UsageError(
            f"{name} must give a number or a dict of them, not a {type(found).__name__}"
        )
    return [name]
