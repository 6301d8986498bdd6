"""Tools that say what lcplug can run. A method's docstring is what the assistant reads."""

from dataclasses import MISSING, dataclass
from typing import Any

import yaml

import lcplug_core as lcplug
from lcplug_mcp.folder import Folder
from lcplug_running import models

STEPS = ("detrenders", "features", "imagers", "experts", "classifiers", "measurements")
MOST_MEANINGS = 200


@dataclass(frozen=True)
class Recipes:
    folder: Folder

    def components(self, name: str | None = None) -> str:
        """List the steps that a pipeline can have; with a name, its parameters and features."""
        found: dict[str, dict[str, Any]] = {}
        for offer in (offer for plugin in lcplug.plugins(name) for offer in plugin["offers"]):
            if offer["kind"] in STEPS:
                found.setdefault(offer["kind"], {})[offer["name"]] = _detailed(offer)
        return yaml.safe_dump(found, sort_keys=False, allow_unicode=True)

    def pipelines(self) -> str:
        """List the built-in pipelines, as a registry in YAML, and the bundled models' classes."""
        registry = lcplug.Registry()
        recipes = {name: _plain(registry.recipe(name)) for name in registry.pipeline_names}
        classes = {row["name"]: " ".join(row.get("class_mix", ())) for row in models()}
        return yaml.safe_dump(
            {"pipelines": recipes, "models": classes}, sort_keys=False, default_flow_style=None
        )

    def check_registry(self, path: str) -> str:
        """Check a registry that you saved with write_text, and list the pipelines that it adds.

        It has one section. A pipeline lists its steps, or `extends` another and replaces some:

        pipelines:
          mine:
            extends: space
            classifier:
              random_forest: {trees: 300}
        """
        registry, built_in = lcplug.Registry(self.folder.registry(path)), lcplug.Registry()
        added = [name for name in registry.pipeline_names if name not in built_in.pipeline_names]
        counts = (
            f"{name}: {len(registry.pipeline(name).feature_names)} features" for name in added
        )
        return "\n".join([f"{path} is valid", *counts])


def _detailed(offer: dict[str, Any]) -> Any:
    if "parameters" not in offer:
        return offer["summary"]
    parameters = {
        name: "required" if own is MISSING else own for name, own in offer["parameters"].items()
    }
    meanings = list(offer.get("meanings", {}).items())
    more = {"features_in_all": len(meanings), "features": dict(meanings[:MOST_MEANINGS])}
    return _plain(
        {"summary": offer["summary"], "parameters": parameters} | (more if meanings else {})
    )


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(own) for own in value]
    return value if isinstance(value, int | float | None) else str(value)
