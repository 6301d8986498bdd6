"""The registry: built-in recipes, a user's file over them, and `--set` over both."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from lcplug_core.discovery import broken_hint, is_known, offered, providers, require_offered
from lcplug_core.errors import NotInstalledError, Scalar, UsageError, located, unknown_name
from lcplug_core.pipeline import Pipeline, Step
from lcplug_core.recipes.assembly import ROLE_OF_KEY, build_pipeline, build_step, listed_steps
from lcplug_core.recipes.settings import MAX_YAML_BYTES, expect_mapping, parse_yaml
from lcplug_core.roles import Locator

# In a wheel it lies in the package, and in a checkout at the top.
BUILT_IN = next(filter(Path.is_file, (up / "registry.yaml" for up in Path(__file__).parents)))
SECTIONS = ("pipelines", "surveys", "loaders")
PIPELINE_KEYS = ("summary", "extends", "only_features", *ROLE_OF_KEY)


@cache
def built_in() -> Any:
    return parse_yaml(BUILT_IN.read_bytes(), str(BUILT_IN), trusted=True)


class Registry:
    """Pipelines, the model for each survey, and the loaders' parameters.

    Parameters
    ----------
    file : path, optional
        A YAML file to lay over the built-in registry. It is checked here, before any data is read.
    settings : iterable of str, optional
        Single values to change, each as ``"path.to.key=value"``.
    """

    def __init__(self, file: str | PathLike[str] | None = None, settings: Iterable[str] = ()):
        self._sections: dict[str, dict[str, Any]] = {section: {} for section in SECTIONS}
        self._lay_over(BUILT_IN, built_in())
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
        # The built-in entries only say which loaders a pipeline is taken to need.
        self._loaders = {
            name: parameters
            for name, parameters in self._sections["loaders"].items()
            if parameters or name not in built_in()["loaders"]
        }
        for name, parameters in self._loaders.items():
            with suppress(NotInstalledError):
                build_step("loaders", name, parameters)
        self.surveys: list[Any] = list(self._sections["surveys"])
        self.survey_models = {survey.lower(): self._model_of(survey) for survey in self.surveys}

    @classmethod
    def of(cls, given: Registry | str | PathLike[str] | None) -> Registry:
        return given if isinstance(given, Registry) else cls(given)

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
                name = _part_of(name, name.rpartition("+")[0].strip())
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
            last = _part_of(member, member.rpartition("+")[2].strip())
            recipe |= _one_more(recipe, last) if entry is None else entry
        return deepcopy({key: recipe[key] for key in recipe if key != "extends"})

    def pipeline(self, name: str) -> Pipeline:
        return build_pipeline(name, self.recipe(name))

    def loaders(self) -> list[Step]:
        """Every loader that imports, with its parameters, in the order that they are asked."""
        parameters = self._loaders
        loaders = [build_step("loaders", name, parameters[name]) for name in parameters]
        for name in offered("loaders"):
            if name not in parameters:
                try:
                    loaders.append(build_step("loaders", name, None))
                except UsageError as error:
                    logging.getLogger("lcplug").warning("left out a loader: %s", error)
        if all(isinstance(loader.component, Locator) for loader in loaders):
            for name in built_in()["loaders"]:
                require_offered("loaders", name)
            raise NotInstalledError("no loader of files can be used")
        return sorted(loaders, key=lambda loader: loader.traits.fallback)

    def _lay_over(self, file: Path, content: Any) -> list[str]:
        layer = expect_mapping(content, Scalar.at("the registry", str(file), 1), SECTIONS)
        for section, entries in layer.items():
            valid = {"pipelines": PIPELINE_KEYS, "surveys": ("model",)}.get(section)
            for name, entry in expect_mapping(entries, section).items():
                key = name.lower() if section == "surveys" else name
                below = self._sections[section].pop(key, {})
                if "extends" in expect_mapping(entry, name, valid) and entry["extends"] != name:
                    below = {}
                key = name if key == name else Scalar.at(key, name.place)
                self._sections[section][key] = below | (entry or {})
        return list(layer.get("pipelines") or ())

    def _set(self, setting: str) -> None:
        path, equals, text = setting.partition("=")
        place = f"--set {path}"
        keys = [Scalar.at(key.strip(), place) for key in path.split(".")]
        if not equals or len(keys) < 3:
            raise UsageError(f"--set takes SECTION.NAME.KEY=VALUE, not '{setting}'")
        section, name, key = keys[:3]
        expect_mapping({section: None}, "the registry", SECTIONS)
        if section == "pipelines":
            expect_mapping({key: None}, name, PIPELINE_KEYS)
            recipe = self.recipe(name)
            self._sections[section].setdefault(name, recipe).setdefault(key, recipe.get(key))
            self._edited.append(name)
        elif section == "surveys":
            expect_mapping({key: None}, name, ("model",))
        # Entries share their parts with the built-in registry until they are edited.
        node = self._sections[section][name] = deepcopy(self._sections[section].get(name, {}))
        if section == "pipelines" and key in ROLE_OF_KEY and len(keys) > 3:
            steps = listed_steps(node[key], key)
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
        if not isinstance(model, Scalar):
            raise UsageError(located(survey, f"survey '{survey}' needs a model's name or file"))
        if model in offered("models") or model.file == str(BUILT_IN):
            return str(model)
        folder = Path(model.file).parent if model.file != model.place else Path()
        beside_registry = folder / Path(model).expanduser()
        if not beside_registry.is_file() and beside_registry.suffix:
            raise UsageError(located(model, f"there is no file {beside_registry}"))
        if not beside_registry.is_file():
            raise UsageError(located(model, unknown_name("model", model, offered("models"))))
        return str(beside_registry)


def _part_of(name: str, part: str) -> str:
    """A part of a name, which keeps the name's place in its file."""
    return Scalar.at(part, name.place) if isinstance(name, Scalar) else part


def _one_more(recipe: dict[str, Any], component: str) -> dict[str, Any]:
    keys = [key for key, role in ROLE_OF_KEY.items() if is_known(role, component)]
    if not keys:
        names = {name for role in ROLE_OF_KEY.values() for name in offered(role) | providers(role)}
        problem = unknown_name("component", component, names) + broken_hint()
        raise UsageError(located(component, problem))
    if len(keys) > 1:
        problem = f"'{component}' is among the {' and the '.join(keys)}; list it under one"
        raise UsageError(located(component, problem))
    [key] = keys
    earlier = [dict([step]) for step in listed_steps(recipe.get(key), key) if key != "classifier"]
    added: dict[str, Any] = {key: [*earlier, component]}
    if key == "features" and recipe.get("only_features"):
        kept = [name for name, _ in listed_steps(recipe["only_features"], key)]
        added["only_features"] = [*kept, *build_step(key, component, None).component.meanings]
    return added
