"""Lets parameters that many functions share be declared and described once."""

import re
from collections.abc import Sequence
from inspect import Parameter, cleandoc, getdoc, signature
from typing import Any

PARAMETERS = re.compile(r"(Parameters\n-+\n)(.*?)(?=\n\n|\Z)", re.DOTALL)


def described(numpydoc: str) -> dict[str, str]:
    """The lines on each parameter of a list, by its name."""
    return {name: lines for lines, name in re.findall(r"(?m)^((\w+) : .*(?:\n +.*)+)", numpydoc)}


def redeclare(function: Any, parameters: Sequence[Parameter], numpydoc: str) -> None:
    """Give a function these parameters. `numpydoc` describes those that its docstring does not."""
    function.__signature__ = signature(function).replace(parameters=parameters)
    known = described(cleandoc(numpydoc)) | described(manual := getdoc(function) or "")
    listed = "\n".join(known.get(parameter.name, parameter.name) for parameter in parameters)
    function.__doc__ = PARAMETERS.sub(lambda found: found[1] + listed, manual)
