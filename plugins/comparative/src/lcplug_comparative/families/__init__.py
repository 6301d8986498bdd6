"""The library's operations, one family to a module. Lags and widths count a series' own steps."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from numpy.typing import ArrayLike

from lcplug_comparative.series import Series

Measure = Callable[[Series], ArrayLike]


@dataclass(frozen=True)
class Operation:
    """One piece of work, which gives a number for each of its `meanings`, in their order."""

    name: str
    meanings: Mapping[str, str]
    measure: Measure


@dataclass(frozen=True)
class Family:
    name: str
    operations: list[Operation] = field(default_factory=list)

    def operation(self, *meanings: Mapping[str, str]) -> Callable[[Measure], Measure]:
        """Add the decorated function to the family."""

        def add(measure: Measure) -> Measure:
            joined = {name: part[name] for part in meanings for name in part}
            self.operations.append(Operation(measure.__name__, joined, measure))
            return measure

        return add


def each(parameters: Iterable[Any], **meanings: str) -> dict[str, str]:
    """The meanings for each parameter in turn, which ends the name and fills each `{}`."""
    spread = [part if isinstance(part, tuple) else (part,) for part in parameters]
    return {
        "_".join([name, *(f"{number:g}" for number in numbers)]): re.sub(
            r"(?<= 1 )(step|main period)s", r"\1", meaning.format(*numbers)
        )
        for numbers, (name, meaning) in product(spread, meanings.items())
    }
