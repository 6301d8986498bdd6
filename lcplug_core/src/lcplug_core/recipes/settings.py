"""Makes dataclasses from YAML, in which every scalar remembers its file and line."""

import dataclasses
import math
from collections.abc import Iterable
from functools import cache, partial
from itertools import count
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import yaml

from lcplug_core.errors import Scalar, UsageError, located, unknown_name

MAX_YAML_BYTES = 1_000_000
MAX_YAML_DEPTH = 20
MAX_YAML_NODES = 100_000
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def parse_yaml(
    text: str | bytes, file: str, *, numbered: bool = True, trusted: bool = False
) -> Any:
    """Parse into dicts, lists, `Scalar`s and `None`. Tags build nothing, so no code can run."""
    budget = count()
    # libyaml is ten times quicker, but deep nesting overflows its stack.
    loader = yaml.CSafeLoader if trusted and yaml.__with_libyaml__ else yaml.SafeLoader

    def convert(node: yaml.Node, depth: int) -> Any:
        here = Scalar.at("", file, node.start_mark.line + 1 if numbered else None)
        if depth > MAX_YAML_DEPTH or next(budget) > MAX_YAML_NODES:
            limits = f"{MAX_YAML_DEPTH} levels or {MAX_YAML_NODES:,} values"
            raise UsageError(located(here, f"over the limit of {limits}"))
        if isinstance(node, yaml.SequenceNode):
            return [convert(child, depth + 1) for child in node.value]
        if isinstance(node, yaml.ScalarNode):
            scalar = Scalar(node.value)
            vars(scalar).update(vars(here))
            return None if node.tag.endswith(":null") else scalar
        mapping: dict[Scalar, Any] = {}
        for key_node, value_node in node.value:
            key = convert(key_node, depth + 1)
            if not isinstance(key, Scalar):
                raise UsageError(located(here, "a key must be a name"))
            if key in mapping:
                raise UsageError(located(key, f"duplicate key '{key}'"))
            mapping[key] = convert(value_node, depth + 1)
        return mapping

    if len(text) > MAX_YAML_BYTES:
        raise UsageError(f"{file}: over the limit of {MAX_YAML_BYTES:,} bytes")
    try:
        root = yaml.compose(text, loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"{file}:{mark.line + 1}" if mark and numbered else file
        start = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
        context = f" ({error.context}{start})" if error.context else ""
        raise UsageError(f"{place}: {error.problem}{context}") from error
    except yaml.YAMLError as error:
        raise UsageError(f"{file}: not UTF-8 text: {error}") from error
    except RecursionError as error:
        raise UsageError(f"{file}: over the limit of {MAX_YAML_DEPTH} levels") from error
    return None if root is None else convert(root, 0)


def expect_mapping(value: Any, owner: str, valid: Iterable[str] | None = None) -> dict[Any, Any]:
    """The value under `owner` as a mapping, whose keys must be among `valid` if that is given."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise UsageError(located(owner, f"'{owner}' takes 'name: value' pairs, not {value!r}"))
    for key in value:
        if valid is not None and key not in valid:
            raise UsageError(located(key, f"in {owner}: {unknown_name('key', key, valid)}"))
    return value


_field_types = cache(get_type_hints)


def build(kind: Any, parameters: Any, owner: str, stored: bool = False) -> Any:
    """Make a dataclass from parsed parameters. A `ValueError` that it raises gets a place too.

    A parameter that a `stored` recipe lacks takes `metadata["before"]`, if its field has that.
    """
    fields = {field.name: field for field in dataclasses.fields(kind) if field.init}
    given = expect_mapping(parameters, owner, fields)
    for name, field in fields.items():
        if name not in given and field.default is field.default_factory:
            raise UsageError(located(owner, f"'{owner}' needs the parameter '{name}'"))
    values = {
        n: f.metadata["before"] for n, f in fields.items() if stored and "before" in f.metadata
    }
    values |= {str(k): _typed(_field_types(kind)[k], given[k], k, stored) for k in given}
    try:
        return kind(**values)
    except ValueError as error:
        culprit = next((key for key in given if key in str(error)), owner)
        raise UsageError(located(culprit, f"in {owner}: {error}")) from error


def require_positive(component: object, *names: str) -> None:
    """For a component's `__post_init__`: refuse parameters that are zero or negative."""
    for name in names:
        if getattr(component, name) <= 0:
            raise ValueError(f"{name} must be positive, not {getattr(component, name)}")


def _typed(kind: Any, value: Any, key: str, stored: bool) -> Any:
    origin, options, typed = get_origin(kind), get_args(kind), partial(_typed, stored=stored)
    if origin is Union:
        if value is None and type(None) in options:
            return None
        return typed(next(option for option in options if option is not type(None)), value, key)
    if dataclasses.is_dataclass(kind):
        return build(kind, value, key, stored)
    if origin in (tuple, list):
        entries = value if isinstance(value, list | tuple) else [] if value is None else [value]
        return origin(typed(options[0], entry, key) for entry in entries)
    if len(options) == 2 and origin is not Literal:
        return {str(k): typed(options[1], v, k) for k, v in expect_mapping(value, key).items()}
    if origin is Literal:
        choices = {str(option): option for option in options}
        if str(value) not in choices:
            raise UsageError(located(key, unknown_name(key, str(value), choices)))
        return choices[str(value)]
    try:
        return _scalar(kind, value)
    except KeyError, ValueError:
        wanted = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
        message = f"'{key}' takes {wanted.get(kind, kind)}, not {value!r}"
        raise UsageError(located(key, message)) from None


def _scalar(kind: Any, value: Any) -> Any:
    if value is None or isinstance(value, list | dict):
        raise ValueError
    typed = _TRUTH[str(value).lower()] if kind is bool else kind(str(value))
    if kind is float and not math.isfinite(typed):
        raise ValueError
    return typed
