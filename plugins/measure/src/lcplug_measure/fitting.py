"""Least squares in correlated noise, and a check of its uncertainties against the data's parts."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lcplug_core import Array
from lcplug_measure.noise import Noise

# A fit has converged once a step would gain less than this in chi-squared.
LEAST_GAIN = 0.02
DAMPINGS = (1e-9, 1e-3, 3e-2, 0.3, 3.0, 30.0)


class Prior(NamedTuple):
    """A normal belief about each parameter. A sigma may be infinite."""

    centre: Array
    sigma: Array


class Solution(NamedTuple):
    """`pulls` and `weighed` are the residuals and the `jacobian` times the inverse covariance."""

    values: Array
    covariance: Array
    model: Array
    jacobian: Array
    weighed: Array
    pulls: Array
    misfit: float

    def error(self, gradient: Array) -> float:
        """The uncertainty of a quantity that has this gradient."""
        return math.sqrt(max(gradient @ self.covariance @ gradient, 0))

    @property
    def errors(self) -> Array:
        return np.sqrt(np.abs(np.diag(self.covariance)))


def least_squares(
    model: Callable[[Array], Array],
    jacobian: Callable[[Array], Array],
    start: Array,
    data: Array,
    noise: Noise,
    prior: Prior,
    rounds: int = 12,
) -> Solution:
    """Levenberg and Marquardt's method. `jacobian` gives a row for each parameter."""
    stiffness = prior.sigma**-2.0

    def judged(values: Array) -> tuple[float, Array, Array, Array]:
        fitted = model(values)
        pulls = noise.weigh(data - fitted)
        misfit = (data - fitted) @ pulls + stiffness @ (values - prior.centre) ** 2
        return float(misfit), values, fitted, pulls

    misfit, values, fitted, pulls = judged(start)
    for attempt in range(rounds + 1):
        weighed = noise.weigh(slopes := jacobian(values))
        normal = slopes @ weighed.T + np.diag(stiffness)
        scale = 1 / np.sqrt(np.abs(np.diag(normal)) + 1e-300)
        normal *= np.outer(scale, scale)
        force = scale * (slopes @ pulls - stiffness * (values - prior.centre))
        covariance = np.linalg.inv(normal + 1e-12 * np.eye(len(values)))
        if attempt == rounds or not force @ covariance @ force > LEAST_GAIN:
            break
        for damping in DAMPINGS:
            step = np.linalg.solve(normal + damping * np.eye(len(values)), force)
            # The linear model says little of a step beyond the prior's width.
            step *= scale / max(np.abs(scale * step / prior.sigma).max(), 1)
            if (trial := judged(values + step))[0] < misfit:
                break
        if not trial[0] < misfit - LEAST_GAIN:
            break
        misfit, values, fitted, pulls = trial
    covariance *= np.outer(scale, scale)
    return Solution(values, covariance, fitted, slopes, weighed, pulls, misfit)


class Shifts(NamedTuple):
    """How far each group of points would move a parameter by itself, and its uncertainty."""

    group: Array
    shift: Array
    error: Array

    @classmethod
    def of(cls, solution: Solution, parameter: int, group: Array) -> Shifts:
        slope = solution.jacobian[parameter]
        names, member = np.unique(group, return_inverse=True)
        sureness = np.bincount(member, slope * solution.weighed[parameter])
        seen = sureness > 1e-3 * max(sureness.max(), 0)
        pulls = np.bincount(member, slope * solution.pulls)[seen]
        return cls(names[seen], pulls / sureness[seen], sureness[seen] ** -0.5)

    def excess(self, fitted: int = 1) -> float:
        """The factor by which the groups disagree more than their noise explains, if plainly so."""
        if (free := len(self.shift) - fitted) < 1:
            return 1.0
        ratio = float(((self.shift / self.error) ** 2).sum() / free)
        return math.sqrt(ratio) if ratio > 1 + math.sqrt(2 / free) else 1.0
