"""A checksum of registered code, so that a model is refused once what it was trained on changes.

Stored models hold these numbers, so the way they are made must never change. But Python's own idea
of the names that a function uses has, so a model may hold the number of an earlier Python.
"""

import ast
import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from textwrap import dedent
from typing import Any

Uses = Callable[[Any], dict[str, Any]]


def revision_of(thing: Any, uses: Uses = lambda f: dict(inspect.getclosurevars(f).globals)) -> int:
    members = vars(thing) if isinstance(thing, type) else {"": thing}
    # What Python and `dataclass` write into a class says nothing of the numbers.
    functions = [member for name, member in members.items() if not name.startswith("__")]
    module = getattr(thing, "__module__", "")
    return zlib.crc32("".join(_text(f, module, set(), uses) for f in functions).encode())


def earlier_revisions(thing: Any) -> list[int]:
    return [revision_of(thing, uses) for uses in (_in_python_312, _in_python_311)]


def _in_python_312(function: Any) -> dict[str, Any]:
    """An attribute passed for the global of its name."""
    known = function.__globals__
    return {name: known[name] for name in function.__code__.co_names if name in known}


def _in_python_311(function: Any) -> dict[str, Any]:
    """A comprehension was a function of its own, and so unseen but for its first iterable."""
    seen, waiting = set(), list[ast.AST]()
    with suppress(OSError, SyntaxError):
        waiting.append(ast.parse(dedent(inspect.getsource(function))))
    while waiting:
        match node := waiting.pop():
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                waiting.append(node.generators[0].iter)
            case _:
                seen.add(getattr(node, "id", getattr(node, "attr", "")))
                waiting += ast.iter_child_nodes(node)
    return {name: value for name, value in _in_python_312(function).items() if name in seen}


def _text(value: Any, module: str, seen: set[int], uses: Uses) -> str:
    """The text of a constant, or of a function and of all that it uses from its own module."""
    value = getattr(value, "py_func", value)
    if isinstance(value, Number | str):
        return repr(value)
    if isinstance(value, tuple):
        return "".join(_text(part, module, seen, uses) for part in value)
    if not inspect.isfunction(value) or value.__module__ != module or id(value) in seen:
        return ""
    seen.add(id(value))
    try:
        code = inspect.getsource(value)
    except OSError:
        code = value.__code__.co_code.hex() + str(value.__code__.co_names)
        code += "".join(_text(own, module, seen, uses) for own in value.__code__.co_consts)
    named = sorted({**uses(value), **inspect.getclosurevars(value).nonlocals}.items())
    return code + "".join(_text(other, module, seen, uses) for _, other in named)
