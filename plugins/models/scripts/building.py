"""The command line that every model's build script has."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import lcplug
from lcplug_core import Example, Pipeline

MODELS = Path(__file__).parents[1] / "src" / "lcplug_models"


def parse(description: str, repeats: int | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--measure", action="store_true")
    if repeats is not None:
        parser.add_argument("--repeats", type=int, default=repeats, help="deals of the five folds")
    return parser.parse_args()


def build(name: str, pipeline: Pipeline, examples: Sequence[Example]) -> None:
    lcplug.save_model(lcplug.fit(pipeline, examples), file := MODELS / f"{name}.lcmodel")
    print(f"wrote {file.name}: {file.stat().st_size / 1e6:.1f} MB")
