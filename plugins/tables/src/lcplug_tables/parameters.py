"""Makes a command's options from its function's signature and numpydoc, so each is written once."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from inspect import Parameter, getdoc, signature
from typing import Any, Literal, Union, get_args, get_origin

from lcplug_core.signatures import described


def add_parameters(parser: Any, function: Any, **metavars: str) -> Callable[[Namespace], Any]:
    """Add an option for each parameter that is named, and return what collects their values."""
    texts = described(getdoc(function) or "")
    for name, metavar in metavars.items():
        parameter = signature(function).parameters[name]
        kind, default = parameter.annotation, parameter.default
        kind = get_args(kind)[0] if get_origin(kind) is Union else kind
        text = (
            " ".join(texts.get(name, "").partition("\n")[2].split()).rstrip(".").replace("%", "%%")
        )
        option: dict[str, Any] = {"help": text[:1].lower() + text[1:], "metavar": metavar or None}
        option |= {"required": True} if default is Parameter.empty else {"default": default}
        if kind is bool:
            option = {"help": option["help"], "action": "store_true"}
        elif kind in (int, float):
            option["type"] = kind
        elif get_origin(kind) is Literal:
            option["choices"] = get_args(kind)
        elif get_origin(kind) is Sequence:
            option["nargs"] = "+"
        if isinstance(option.get("default"), str | int | float):
            option["help"] += " (default: %(default)s)"
        parser.add_argument("--" + name.replace("_", "-"), **option)
    return lambda arguments: {name: getattr(arguments, name) for name in metavars}
