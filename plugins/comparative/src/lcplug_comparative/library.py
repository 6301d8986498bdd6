"""The feature library: every operation of every family, on every view of the curve."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_comparative.costs import stored_costs
from lcplug_comparative.families import (
    Operation,
    distribution,
    entropy,
    fits,
    fourier,
    linear,
    nonlinear,
    stationarity,
    wavelets,
)
from lcplug_comparative.periods import WithPeriods
from lcplug_comparative.regrid import KEPLER_STEP_DAYS
from lcplug_comparative.views import VIEWS, view_of
from lcplug_core import LightCurve, require_positive

FAMILIES = [
    module.family
    for module in (distribution, linear, nonlinear, entropy, stationarity, fits, fourier, wavelets)
]


@dataclass(frozen=True, eq=False)
class Task:
    """One operation on one view: the least that can be computed."""

    view: str
    family: str
    operation: Operation
    names: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.view}_{self.operation.name}"

    @property
    def cost_ms(self) -> float:
        """Its stored time for a Kepler quarter, with whatever it needs to have made."""
        return stored_costs()["library"].get(self.name, math.inf)


TASKS = [
    Task(view, family.name, operation, tuple(f"{view}_{name}" for name in operation.meanings))
    for view in VIEWS
    for family in FAMILIES
    for operation in family.operations
    if (view, operation.name) != ("mag", "share")  # Always one.
]
TASK_OF = {name: task for task in TASKS for name in task.names}


@dataclass(frozen=True)
class Library(WithPeriods):
    """Lags and widths count steps of `step_days`, to which any other cadence is brought."""

    step_days: float = KEPLER_STEP_DAYS

    meanings: ClassVar = {
        name: f"{meaning}, in {VIEWS[task.view].meaning} [{task.family}, {task.cost_ms:g} ms]"
        for task in TASKS
        for name, meaning in zip(task.names, task.operation.meanings.values(), strict=True)
    }
    costs_ms: ClassVar = {name: task.cost_ms for name, task in TASK_OF.items()}

    def __post_init__(self) -> None:
        require_positive(self, "step_days")

    def extract(self, curve: LightCurve) -> Mapping[str, float]:
        return self._run(curve, TASKS)

    def extract_only(self, curve: LightCurve, names: Iterable[str]) -> Mapping[str, float]:
        return self._run(curve, dict.fromkeys(TASK_OF[name] for name in names))

    def _run(self, curve: LightCurve, tasks: Iterable[Task]) -> dict[str, float]:
        found: dict[str, float] = {}
        # What cannot be measured becomes NaN or infinite, which the batch treats as missing.
        with np.errstate(all="ignore"):
            for task in tasks:
                if (series := view_of(curve, self.step_days, task.view)) is None:
                    found.update(dict.fromkeys(task.names, math.nan))
                else:
                    values = np.ravel(task.operation.measure(series)).tolist()
                    found.update(zip(task.names, values, strict=True))
        return found
