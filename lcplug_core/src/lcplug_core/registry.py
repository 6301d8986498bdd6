"""The registry: built-in recipes, a user's file over them, and `--set` over both."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import is_dataclass
from difflib import get_close_matches
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from lcplug_core.discovery import ROLES, import_component, installed_plugins, offered, owners
from lcplug_core.errors import NotInstalledError, UsageError, unknown_name
from lcplug_core.pipeline import Pipeline, Step
from lcplug_core.roles import METHOD_OF_KIND
from lcplug_core.settings import MAX_YAML_BYTES, Word, build, expect_mapping, located, parse_yaml

BUILT_IN = Path(__file__).with_name("registry.yaml")
SECTIONS = ("pipelines", "surveys", "loaders")
ROLE_OF_KEY = {
    "detrenders": "detrenders",
    "features": "features",
    "imagers": "imagers",
    "experts": "experts",
    "classifier": "classifiers",
}
PIPELINE_KEYS = ("summary", "extends", "only_features", *ROLE_OF_KEY)


class Registry:
    """Pipelines, the model for each survey, and the loaders' parameters.

    Everything that `file` and `settings` (each `"path.to.key=value"`) touch is checked here,
    before any data is read.
    """

    def __init__(self, file: str | PathLike[str] | None = None, settings: Iterable[str] = ()):
        self._sections: dict[str, dict[str, Any]] = {section: {} for section in SECTIONS}
        self._lay_over(BUILT_IN, {key: _built_in()[key] for key in _built_in() if key in SECTIONS})
        self._edited: list[str] = []
        if file is not None:
            with open(file, "rb") as stream:
                content = parse_yaml(stream.read(MAX_YAML_BYTES + 1), str(file))
            self._edited += self._lay_over(Path(file), content)
        for setting in settings:
            self._set(setting)
        for name in dict.fromkeys(self._edited):
            # A registry may be shared with machines that have other plugins.
            with suppress(NotInstalledError):
                self.pipeline(name)
        for name, parameters in self._sections["loaders"].items():
            with suppress(NotInstalledError):
                build_step("loaders", name, parameters)
        for survey in self._sections["surveys"].keys() - _built_in()["surveys"].keys():
            for near in get_close_matches(survey, _built_in()["surveys"], cutoff=0.8):
                logging.getLogger("lcplug").warning(
                    located(survey, f"is the survey '{survey}' meant for '{near}'?")
                )
        self.survey_models = {
            survey.lower(): self._model_of(survey) for survey in self._sections["surveys"]
        }

    @property
    def pipeline_names(self) -> list[str]:
        return [str(name) for name in self._sections["pipelines"]]

    def lineage(self, name: str) -> list[str]:
        """A pipeline, and those that it extends."""
        pipelines = self._sections["pipelines"]
        names: list[str] = []
        while True:
            if name not in pipelines and "+" in name:
                names.append(name)
                name = _beside(name, name.rpartition("+")[0].strip())
                continue
            if name not in pipelines:
                raise UsageError(located(name, unknown_name("pipeline", name, pipelines)))
            if name in names:
                circle = " -> ".join([*names, name])
                raise UsageError(located(name, f"'extends' goes in a circle: {circle}"))
            names.append(name)
            if (parent := pipelines[name].get("extends")) is None:
                return names
            if not isinstance(parent, str):
                raise UsageError(located(name, "'extends' takes the name of one pipeline"))
            name = parent

    def recipe(self, name: str) -> dict[str, Any]:
        """A pipeline's entry, with the keys that it inherits filled in.

        `PIPELINE+COMPONENT` is that pipeline with one more step, or with another classifier.
        """
        recipe: dict[str, Any] = {}
        for member in reversed(self.lineage(name)):
            entry = self._sections["pipelines"].get(member)
            recipe |= (
                _one_more(recipe, _beside(member, member.rpartition("+")[2].strip()))
                if entry is None
                else entry
            )
        return {key: recipe[key] for key in recipe if key != "extends"}

    def pipeline(self, name: str) -> Pipeline:
        return build_pipeline(name, self.recipe(name))

    def loaders(self) -> list[Step]:
        """Every loader that imports, with its parameters, in the order that they are asked."""
        parameters = self._sections["loaders"]
        loaders = [build_step("loaders", name, parameters[name]) for name in parameters]
        for name in offered("loaders"):
            if name not in parameters:
                try:
                    loaders.append(build_step("loaders", name, None))
                except UsageError as error:
                    logging.getLogger("lcplug").warning("left out a loader: %s", error)
        if all(hasattr(loader.component, "locates") for loader in loaders):
            raise NotInstalledError(f"no loader is installed: {install_command(['formats'])}")
        return sorted(loaders, key=lambda loader: getattr(loader.component, "fallback", False))

    def _lay_over(self, file: Path, content: Any) -> list[str]:
        layer = expect_mapping(content, Word.at("the registry", str(file), 1), SECTIONS)
        for section, entries in layer.items():
            valid = {"pipelines": PIPELINE_KEYS, "surveys": ("model",)}.get(section)
            for name, entry in expect_mapping(entries, section).items():
                key = name.lower() if section == "surveys" else name
                below = self._sections[section].pop(key, {})
                if "extends" in expect_mapping(entry, name, valid) and entry["extends"] != name:
                    below = {}
                merged = below | deepcopy(entry or {})
                self._sections[section][name if key == name else Word.at(key, name.place)] = merged
        return list(layer.get("pipelines") or ())

    def _set(self, setting: str) -> None:
        path, equals, text = setting.partition("=")
        place = f"--set {path}"
        keys = [Word.at(key.strip(), place) for key in path.split(".")]
        if not equals or len(keys) < 3:
            raise UsageError(f"--set takes SECTION.NAME.KEY=VALUE, not '{setting}'")
        section, name, key = keys[:3]
        expect_mapping({section: None}, "the registry", SECTIONS)
        if section == "pipelines":
            expect_mapping({key: None}, name, PIPELINE_KEYS)
            inherited = deepcopy(self.recipe(name).get(key))
            self._sections[section].setdefault(name, deepcopy(self.recipe(name))).setdefault(
                key, inherited
            )
            self._edited.append(name)
        elif section == "surveys":
            expect_mapping({key: None}, name, ("model",))
        node = self._sections[section].setdefault(name, {})
        if section == "pipelines" and key in ROLE_OF_KEY and len(keys) > 3:
            steps = _steps(node[key], key)
            if keys[3] not in dict(steps):
                raise UsageError(located(key, unknown_name("component", keys[3], dict(steps))))
            node[key] = [{step: parameters} for step, parameters in steps]
            node, keys = next(step for step in node[key] if keys[3] in step), keys[1:]
        for key in keys[2:-1]:
            node[key] = expect_mapping(node.get(key), key)
            node = node[key]
        node.pop(keys[-1], None)
        node[keys[-1]] = parse_yaml(text, place, numbered=False)

    def _model_of(self, survey: str) -> str:
        model = self._sections["surveys"][survey].get("model")
        if not isinstance(model, Word):
            raise UsageError(located(survey, f"survey '{survey}' needs a model's name or file"))
        if model in offered("models") or model.file == str(BUILT_IN):
            return str(model)
        beside_registry = (Path(model.file).parent if model.file != model.place else Path()) / model
        if not beside_registry.is_file() and beside_registry.suffix:
            raise UsageError(located(model, f"there is no file {beside_registry}"))
        if not beside_registry.is_file():
            raise UsageError(located(model, unknown_name("model", model, offered("models"))))
        return str(beside_registry)


def _beside(word: str, part: str) -> str:
    """A part of a word, which keeps its place in the file."""
    return Word.at(part, word.place) if isinstance(word, Word) else part


def _one_more(recipe: dict[str, Any], component: str) -> dict[str, Any]:
    known = [*_providers(), *((role, name) for role in ROLES for name in offered(role))]
    keys = [key for key, role in ROLE_OF_KEY.items() if (role, component) in known]
    if not keys:
        names = {name for role, name in known if role in ROLE_OF_KEY.values()}
        raise UsageError(located(component, unknown_name("component", component, names) + _hint()))
    if len(keys) > 1:
        problem = f"'{component}' is among the {' and the '.join(keys)}; list it under one"
        raise UsageError(located(component, problem))
    [key] = keys
    earlier = [] if key == "classifier" else [dict([step]) for step in _steps(recipe.get(key), key)]
    added: dict[str, Any] = {key: [*earlier, component]}
    if key == "features" and recipe.get("only_features"):
        kept = [name for name, _ in _steps(recipe["only_features"], key)]
        added["only_features"] = [*kept, *build_step(key, component, None).component.meanings]
    return added


def build_pipeline(name: str, recipe: dict[str, Any]) -> Pipeline:
    """Make the components of a recipe that inherits nothing."""
    steps: dict[str, list[Step]] = {key: [] for key in ROLE_OF_KEY}
    missing: list[NotInstalledError] = []
    for key, entries in recipe.items():
        for step, parameters in _steps(entries, key) if key in ROLE_OF_KEY else ():
            try:
                steps[key].append(build_step(ROLE_OF_KEY[key], step, parameters))
            except NotInstalledError as error:
                missing.append(error)
        if key == "classifier" and len(steps[key]) > 1:
            raise UsageError(located(key, "a pipeline has one classifier"))
    if missing:
        raise missing[0]
    only = [feature for feature, _ in _steps(recipe.get("only_features"), "only_features")]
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
    if provider := _providers().get((kind, name)):
        if (plugin := installed_plugins().get(provider)) and plugin.error:
            remedy = f"its plugin {provider} is broken: {plugin.error}"
        else:
            remedy = install_command([provider])
        raise NotInstalledError(located(name, f"'{name}' is not installed: {remedy}"))
    valid = {*offered(kind), *(known for its_kind, known in _providers() if its_kind == kind)}
    what = "feature extractor" if kind == "features" else kind.removesuffix("s")
    # A name that was not typed into a registry comes from a model, so it is not misspelt.
    if kind in ROLES and not isinstance(name, Word):
        raise UsageError(
            f"it needs the {what} '{name}': install its plugin, or give --plugin{_hint()}"
        )
    raise UsageError(located(name, unknown_name(what, name, valid) + _hint()))


def _hint() -> str:
    """A name may be unknown because its plugin is broken."""
    broken = [plugin for plugin in installed_plugins().values() if plugin.error]
    return "".join(f" (the plugin {plugin.name} is broken: {plugin.error})" for plugin in broken)


def plugins_needed(recipe: dict[str, Any]) -> list[str]:
    """The plugins that offer a recipe's components, whether they are installed or not."""
    providers = _providers() | {
        (kind, offer.name): plugin.name
        for plugin in installed_plugins().values()
        for kind, offers in plugin.offers.items()
        for offer in offers
    }
    steps = [
        (role, step) for k, role in ROLE_OF_KEY.items() for step, _ in _steps(recipe.get(k), k)
    ]
    return list(dict.fromkeys(providers[step] for step in steps if step in providers))


def install_command(plugins: Iterable[str]) -> str:
    folders = " ".join(f"./plugins/{plugin}" for plugin in plugins)
    return f"in a checkout of lcplug, run: pip install {folders}"


@cache
def _built_in() -> Any:
    return parse_yaml(BUILT_IN.read_bytes(), str(BUILT_IN))


@cache
def _providers() -> dict[tuple[str, str], str]:
    return {
        (kind, name): str(plugin)
        for plugin, offers in _built_in()["plugins"].items()
        for kind, names in offers.items()
        for name in names
    }


def _steps(entries: Any, key: str) -> list[tuple[str, Any]]:
    """Names and parameters from `name`, `name: {...}` or a list of those."""
    steps: list[tuple[str, Any]] = []
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, str):
            steps.append((entry, None))
        else:
            steps += expect_mapping(entry, key).items()
    return steps
