"""Makes the components that a recipe names."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

from lcplug_core.discovery import offered, owners, provided
from lcplug_core.errors import NotInstalledError, UsageError, located, unknown_name
from lcplug_core.pipeline import Pipeline, Step
from lcplug_core.recipes.settings import build, expect_mapping
from lcplug_core.roles import METHOD_OF_KIND

ROLE_OF_KEY = {
    "detrenders": "detrenders",
    "features": "features",
    "imagers": "imagers",
    "experts": "experts",
    "classifier": "classifiers",
    "measurements": "measurements",
}


def build_pipeline(
    name: str, recipe: dict[str, Any], revisions: Mapping[str, int] | None = None
) -> Pipeline:
    """Make the components of a recipe that inherits nothing; a stored one has its `revisions`."""
    steps: dict[str, list[Step]] = {key: [] for key in ROLE_OF_KEY}
    missing: list[NotInstalledError] = []
    for key, entries in recipe.items():
        for step, parameters in listed_steps(entries, key) if key in ROLE_OF_KEY else ():
            revision = None if revisions is None else revisions[f"{key}.{step}"]
            try:
                steps[key].append(build_step(ROLE_OF_KEY[key], step, parameters, revision))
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
        for step, entry in zip(steps, recipe.get(key, ()), strict=True):
            names = {*step.traits.adjustable, *step.traits.local}
            entry[step.stored_name] |= {name: settings[name] for name in names & settings.keys()}
            changeable |= names
    for name in settings.keys() - changeable:
        raise UsageError(unknown_name("setting", name, changeable))
    return build_pipeline(pipeline.name, recipe, pipeline.revisions())


def build_step(role: str, name: str, parameters: Any, revision: int | None = None) -> Step:
    kind, [plugin] = provided(role, name, revision), owners(role, name)
    if not hasattr(kind, method := METHOD_OF_KIND[role]) or not is_dataclass(kind):
        raise NotInstalledError(f"'{name}' of plugin {plugin} must be a dataclass with `{method}`")
    component = build(kind, parameters, name, stored=revision is not None)
    revision = offered(role)[name].revision if revision is None else revision
    return Step(str(name), component, revision, plugin)


def listed_steps(entries: Any, key: str) -> list[tuple[str, Any]]:
    """Names and parameters from `name`, `name: {...}` or a list of those."""
    steps: list[tuple[str, Any]] = []
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, str):
            steps.append((entry, None))
        else:
            steps += expect_mapping(entry, key).items()
    return steps
