"""Arithmetic that plugins share. Import from its modules by name."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from numpy.typing import NDArray

Array = NDArray[Any]


def once_per_curve[Function: Callable[..., Any]](measure: Function) -> Function:
    """Keep a function's result on the curve, so that several extractors share the work.

    The function takes the curve, then any hashable positional arguments.
    """

    @wraps(measure)
    def shared(curve: object, *arguments: Any) -> Any:
        kept, key = vars(curve).setdefault("_shared", {}), (shared, *arguments)
        if key not in kept:
            kept[key] = measure(curve, *arguments)
        return kept[key]

    return cast(Function, shared)
