"""A pipeline: a recipe whose components have been made."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from lcplug_core.errors import UsageError, explain, unknown_name
from lcplug_core.roles import Reviser, Summariser, Traits

# The other columns of a table of features.
RESERVED = ("id", "source", "status", "note")


@dataclass(frozen=True)
class Step:
    """A component, with the name and revision that its plugin announced."""

    name: str
    component: Any
    revision: int
    plugin: str = ""

    @cached_property
    def traits(self) -> Traits:
        return Traits.of(self.component)

    @property
    def stored_name(self) -> str:
        return self.traits.stored_as or self.name

    def failure(self, error: Exception) -> str:
        return f"{self.name} of plugin {self.plugin} failed: {explain(error)}"

    def stored_parameters(self) -> dict[str, Any]:
        local = self.traits.local
        return {name: value for name, value in asdict(self.component).items() if name not in local}


class Pipeline:
    """The steps under each of a recipe's keys, in order. Features not in `only` are left out."""

    def __init__(self, name: str, steps: dict[str, list[Step]], only: Sequence[str] = ()) -> None:
        self.name = name
        self.steps = steps
        offered = Counter(name for step in steps["features"] for name in step.component.meanings)
        self.feature_names = list(dict.fromkeys(map(str, only)) or offered)
        self.only = [] if self.feature_names == list(offered) else self.feature_names
        for feature in self.feature_names:
            if feature not in offered:
                raise ValueError(unknown_name("feature", feature, offered))
            if offered[feature] > 1:
                raise ValueError(f"two extractors give the feature '{feature}'")
            if feature in RESERVED:
                raise ValueError(f"a feature cannot be called '{feature}'")

    @cached_property
    def summariser(self) -> Step | None:
        """The first extractor that gives periods."""
        steps = self.steps["features"]
        return next((step for step in steps if isinstance(step.component, Summariser)), None)

    @cached_property
    def revisers(self) -> list[Any]:
        return [s.component for s in self.steps["features"] if isinstance(s.component, Reviser)]

    @property
    def meanings(self) -> dict[str, str]:
        return {n: m for step in self.steps["features"] for n, m in step.component.meanings.items()}

    @property
    def classifier(self) -> Any:
        if not self.steps["classifier"]:
            raise UsageError(f"pipeline '{self.name}' has no classifier")
        return self.steps["classifier"][0].component

    def step(self, key: str, name: str) -> Step:
        steps = {step.name: step for step in self.steps[key]}
        if name not in steps:
            problem = unknown_name(key.removesuffix("s"), name, steps)
            raise UsageError(f"in pipeline '{self.name}': {problem}")
        return steps[name]

    def component(self, key: str, name: str) -> Any:
        return self.step(key, name).component

    def recipe(self) -> dict[str, Any]:
        """The recipe with every default written out, so that a later default cannot alter it."""
        recipe: dict[str, Any] = {
            key: [{step.stored_name: step.stored_parameters()} for step in steps]
            for key, steps in self.steps.items()
            if steps or key != "measurements"  # A model's file has no need of them.
        }
        return recipe | ({"only_features": self.only} if self.only else {})

    def revisions(self) -> dict[str, int]:
        return {
            f"{key}.{s.stored_name}": s.revision for key, steps in self.steps.items() for s in steps
        }
