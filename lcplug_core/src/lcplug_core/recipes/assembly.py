"""Makes the components that a recipe names, or says how to get those that are missing."""

from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from lcplug_core.discovery import ROLES, import_component, installed_plugins, offered, owners
from lcplug_core.errors import NotInstalledError, UsageError, unknown_name
from lcplug_core.pipeline import Pipeline, Step
from lcplug_core.recipes.settings import Word, build, expect_mapping, located, parse_yaml
from lcplug_core.roles import METHOD_OF_KIND

BUILT_IN = Path(__file__).parents[1] / "registry.yaml"
ROLE_OF_KEY = {
    "detrenders": "detrenders",
    "features": "features",
    "imagers": "imagers",
    "experts": "experts",
    "classifier": "classifiers",
}


def build_pipeline(name: str, recipe: dict[str, Any]) -> Pipeline:
    """Make the components of a recipe that inherits nothing."""
    steps: dict[str, list[Step]] = {key: [] for key in ROLE_OF_KEY}
    missing: list[NotInstalledError] = []
    for key, entries in recipe.items():
        for step, parameters in listed_steps(entries, key) if key in ROLE_OF_KEY else ():
            try:
                steps[key].append(build_step(ROLE_OF_KEY[key], step, parameters))
            except NotInstalledError as error:
                missing.append(error)
        if key == "classifier" and len(steps[key]) > 1:
            raise UsageError(located(key, "a pipeline has one classifier"))
    if missing:
        raise missing[0]
    only = [feature for feature, _ in listed_steps(recipe.get("only_features"), "only_features")]
    try:
        return Pipeline(str(name), steps, only)
    except ValueError as error:
        raise UsageError(located(name, f"in {name}: {error}")) from error


def adjust(pipeline: Pipeline, settings: Mapping[str, Any]) -> Pipeline:
    """A trained pipeline with new values for parameters that its components let change."""
    recipe, changeable = pipeline.recipe(), set()
    for key, steps in pipeline.steps.items():
        for step, entry in zip(steps, recipe[key], strict=True):
            names = {n for k in ("adjustable", "local") for n in getattr(step.component, k, ())}
            entry[step.stored_name] |= {name: settings[name] for name in names & settings.keys()}
            changeable |= names
    for name in settings.keys() - changeable:
        raise UsageError(unknown_name("setting", name, changeable))
    return build_pipeline(pipeline.name, recipe)


def build_step(role: str, name: str, parameters: Any) -> Step:
    require_offered(role, name)
    kind = import_component(role, name)
    if not is_dataclass(kind) or not hasattr(kind, METHOD_OF_KIND[role]):
        raise NotInstalledError(
            f"'{name}' of plugin {owners(role, name)[0]} must be a dataclass with the method "
            f"`{METHOD_OF_KIND[role]}`"
        )
    component = build(kind, parameters, name)
    return Step(str(name), component, offered(role)[name].revision, owners(role, name)[0])


def require_offered(kind: str, name: str) -> None:
    """Refuse a name that no plugin offers, with the way to get it or the nearest that exists."""
    if name in offered(kind):
        return
    if provider := providers_by_name().get((kind, name)):
        if (plugin := installed_plugins().get(provider)) and plugin.error:
            remedy = f"its plugin {provider} is broken: {plugin.error}"
        else:
            remedy = install_command([provider])
        raise NotInstalledError(located(name, f"'{name}' is not installed: {remedy}"))
    valid = {
        *offered(kind),
        *(known for its_kind, known in providers_by_name() if its_kind == kind),
    }
    what = "feature extractor" if kind == "features" else kind.removesuffix("s")
    # A name that was not typed into a registry comes from a model, so it is not misspelt.
    if kind in ROLES and not isinstance(name, Word):
        raise UsageError(
            f"it needs the {what} '{name}': install its plugin, or give --plugin{broken_hint()}"
        )
    raise UsageError(located(name, unknown_name(what, name, valid) + broken_hint()))


def broken_hint() -> str:
    """A name may be unknown because its plugin is broken."""
    broken = [plugin for plugin in installed_plugins().values() if plugin.error]
    return "".join(f" (the plugin {plugin.name} is broken: {plugin.error})" for plugin in broken)


def plugins_needed(recipe: dict[str, Any]) -> list[str]:
    """The plugins that offer a recipe's components, whether they are installed or not."""
    providers = providers_by_name() | {
        (kind, offer.name): plugin.name
        for plugin in installed_plugins().values()
        for kind, offers in plugin.offers.items()
        for offer in offers
    }
    steps = [
        (role, step)
        for k, role in ROLE_OF_KEY.items()
        for step, _ in listed_steps(recipe.get(k), k)
    ]
    return list(dict.fromkeys(providers[step] for step in steps if step in providers))


def install_command(plugins: Iterable[str]) -> str:
    folders = " ".join(f"./plugins/{plugin}" for plugin in plugins)
    return f"in a checkout of lcplug, run: pip install {folders}"


@cache
def built_in() -> Any:
    return parse_yaml(BUILT_IN.read_bytes(), str(BUILT_IN))


@cache
def providers_by_name() -> dict[tuple[str, str], str]:
    return {
        (kind, name): str(plugin)
        for plugin, offers in built_in()["plugins"].items()
        for kind, names in offers.items()
        for name in names
    }


def listed_steps(entries: Any, key: str) -> list[tuple[str, Any]]:
    """Names and parameters from `name`, `name: {...}` or a list of those."""
    steps: list[tuple[str, Any]] = []
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, str):
            steps.append((entry, None))
        else:
            steps += expect_mapping(entry, key).items()
    return steps
