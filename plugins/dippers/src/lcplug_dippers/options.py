"""Options that are the fields of a dataclass."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import Any


def add_fields(parser: ArgumentParser, title: str, kind: Any) -> Callable[[Namespace], Any]:
    """Add an option for each field, and return what makes the dataclass from the arguments."""
    group = parser.add_argument_group(title)
    for field in fields(kind):
        group.add_argument(
            "--" + field.name.replace("_", "-"),
            type=type(field.default),
            default=field.default,
            metavar="X",
            help="default: %(default)s",
        )
    return lambda arguments: kind(**{f.name: getattr(arguments, f.name) for f in fields(kind)})
