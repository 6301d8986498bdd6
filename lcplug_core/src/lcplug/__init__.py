"""Classify the light curves of variable stars.

Each command is a function of the same name, which loads its plugin on first use.

>>> table = lcplug.classify("examples")
>>> table.to_pandas()
"""

import re
from pathlib import Path
from typing import Any

import lcplug_core

# The stub lists the names for editors. Whatever else a plugin exports can be asked for too.
_STUB = Path(__file__).with_suffix(".pyi").read_text("utf-8")
__all__ = re.findall(r"(?m)(?: as |^(?=\w+ =))(\w+)", _STUB)


def __getattr__(name: str) -> Any:
    return getattr(lcplug_core, name)


def __dir__() -> list[str]:
    return __all__
