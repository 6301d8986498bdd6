"""One rise and fall on a steady level, fitted as a gravitational lens and as a supernova.

The lens is Paczyński's, with blended light. The supernova is the curve of Bazin et al. 2009.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_core.numerics.robust import median
from lcplug_ground.nights import Nights, nights_of
from lcplug_ground.points import TINY, amplitude_unit
from lcplug_ground.walks import walks_of

LEAST_NIGHTS = 6
# With less memory than this and no night so far above the rest, there is no event to fit.
LEAST_WALK_ODDS, LEAST_SIGMAS = 1.0, 4.5
REFINEMENTS, MOST_ROUNDS = 3, 24
# The least and greatest logs of a lens's half-width in days and its impact parameter, then those
# of a supernova's times of rise and fall.
LIMITS = np.log(np.array([[[0.3, 600], [0.005, 2.0]], [[0.7, 40], [6, 300]]]))
LENS_STARTS = [[2, 0.1], [7, 0.3], [25, 0.3], [90, 0.5]]
STARTS = np.log(np.array([LENS_STARTS, [[2, 12], [4, 25], [5, 70], [20, 100]]]))


@dataclass(frozen=True)
class SingleEvent:
    meanings: ClassVar = {
        "event_odds": "log likelihood of the better fit over a constant, compressed by asinh",
        "event_gain": "that log likelihood for each night",
        "event_over_walk": "log likelihood, by asinh, of the better fit over a random wandering",
        "lens_over_supernova": "log likelihood, by asinh, of the lens over the supernova",
        "lens_gain": "that log likelihood for each night",
        "log_lens_days": "log10 of the lens's Einstein time multiplied by its impact parameter",
        "log_lens_impact": "log10 of the lens's impact parameter",
        "lens_source_share": "share of the steady light that the lens would have to magnify",
        "log_rise_days": "log10 of the supernova's time of rise",
        "log_fall_days": "log10 of the supernova's time of fall",
        "log_event_mag": "log10 of the height that the better fit reaches at the times observed",
        "event_steady_share": "the steady light over that at the peak",
        "event_night_share": "share of the nights on which the event adds a fifth of its peak",
        "log_event_nights": "log10 of their number",
        "log_event_residual": "log10 of the scatter about the fit in magnitudes",
        "log_event_residual_to_errors": "log10 of that scatter over a night's error bar",
        "event_residual_memory": "correlation of successive nights' residuals",
        "log_unsteady_event": "log10 of the residuals during the event over those outside it",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        nights, unit = nights_of(curve), amplitude_unit(curve)
        wandering = max(walk.odds for walk in walks_of(curve))
        level = median(nights.mag)
        sigmas = (level - nights.mag) / (nights.noise * np.sqrt(nights.variance))
        quiet = wandering < LEAST_WALK_ODDS and sigmas.max() < LEAST_SIGMAS
        if quiet or len(nights.mag) < LEAST_NIGHTS:
            return dict.fromkeys(self.meanings, math.nan)
        lens, supernova = (_Fit.of(nights, level, kind) for kind in (0, 1))
        best, count = max(lens, supernova, key=lambda fit: fit.odds), len(nights.mag)
        squares, light = best.residuals**2 / nights.variance, best.light
        scatter, during = math.sqrt(squares.mean()) + TINY, light > light.max() / 5
        inside, outside = (squares @ part / (part.sum() or math.nan) for part in (during, ~during))
        values = (
            math.asinh(best.odds),
            best.odds / count,
            math.asinh(best.odds - wandering),
            math.asinh(lens.odds - supernova.odds),
            (lens.odds - supernova.odds) / count,
            *lens.logs / math.log(10),
            math.asinh(lens.size / (lens.steady + 1e-3)),
            *supernova.logs / math.log(10),
            math.log10(np.ptp(nights.mag - best.residuals) * unit + TINY),
            best.steady / (best.steady + light.max() + TINY),
            during.mean(),
            math.log10(during.sum() + 1),
            math.log10(scatter * unit),
            math.log10(scatter / nights.error),
            best.residuals[1:] @ best.residuals[:-1] / (best.residuals @ best.residuals + TINY),
            math.log10((inside + TINY) / (outside + TINY)) / 2,
        )
        return dict(zip(self.meanings, values, strict=True))


@dataclass(frozen=True, eq=False)
class _Fit:
    """`light` is what the event adds to the `steady` flux, and `residuals` are in magnitudes."""

    logs: Array
    steady: float
    size: float
    light: Array
    residuals: Array
    odds: float

    @classmethod
    def of(cls, nights: Nights, level: float, kind: int) -> _Fit:
        flux = 10 ** (-0.4 * np.clip(nights.mag - level, -12, 12))
        # Between equal errors in flux and in magnitudes, so that neither end rules the fit.
        weight = 1 / (nights.variance * np.maximum(flux, 1) ** 1.5)
        place, steady, size, shape = _search(
            nights.time, flux, weight, kind, STARTS[kind], LIMITS[kind]
        )
        model = level - 2.5 * np.log10(np.maximum(steady + size * shape, flux.min() / 2))
        residuals = nights.mag - model
        return cls(place[1:], steady, size, size * shape, residuals, nights.odds_of(residuals))


@subroutine
def _misfit(
    time: Array, flux: Array, weight: Array, kind: int, place: Array, shape: Array
) -> tuple[float, float, float]:
    """Fill in the shape, and give the misfit, less a constant, the steady flux and the size."""
    first, second = math.exp(place[1]), math.exp(place[2])
    if kind == 0:
        for night in range(len(time)):
            square = second**2 * (1 + ((time[night] - place[0]) / first) ** 2)
            shape[night] = (square + 2) / math.sqrt(square * (square + 4)) - 1
    else:
        rise = min(first, second / 1.5)
        onset = place[0] - rise * math.log(second / rise - 1)
        for night in range(len(time)):
            since, shape[night] = time[night] - onset, 0.0
            if -25 * rise < since < 12 * second:
                shape[night] = math.exp(-since / second) / (1 + math.exp(-since / rise))
    mass = mean = own = product = squares = 0.0
    for night in range(len(time)):
        mass += weight[night]
        mean += weight[night] * flux[night]
        own += weight[night] * shape[night]
        product += weight[night] * shape[night] * flux[night]
        squares += weight[night] * shape[night] ** 2
    size = max((product - own * mean / mass) / (squares - own**2 / mass + 1e-9 * mass), 0.0)
    steady = (mean - size * own) / mass
    if steady < 0:
        steady, size = 0.0, product / squares
    return -steady * mean - size * product, steady, size


@kernel
def _search(
    time: Array, flux: Array, weight: Array, kind: int, starts: Array, limits: Array
) -> tuple[Array, float, float, Array]:
    """A pattern search over the time of the peak and two logs. Gives those, and the fit."""
    shape, place, trial = np.empty(len(time)), np.empty(3), np.empty(3)
    # The brightest night may be a wild one, so the brightest three in a row are tried too.
    top, broad, brightest = 0, 1, 0.0
    for night in range(len(time)):
        top = night if flux[night] > flux[top] else top
    for night in range(1, len(time) - 1):
        dimmest = min(flux[night - 1], flux[night], flux[night + 1])
        if dimmest > brightest:
            broad, brightest = night, dimmest
    least = np.inf
    for attempt in range(2):
        peak = broad if attempt else top
        for start in range(len(starts)):
            trial[0], trial[1], trial[2] = time[peak], starts[start, 0], starts[start, 1]
            here = _misfit(time, flux, weight, kind, trial, shape)[0]
            if here < least:
                least, place[0], place[1], place[2] = here, trial[0], trial[1], trial[2]
    step, refined = 0.7, 0
    for _ in range(MOST_ROUNDS):
        moved = False
        for axis in range(3):
            for sign in (-1, 1):
                trial[0], trial[1], trial[2] = place[0], place[1], place[2]
                if axis == 0:
                    trial[0] += sign * step * math.exp(place[1])
                else:
                    low, high = limits[axis - 1, 0], limits[axis - 1, 1]
                    trial[axis] = min(max(place[axis] + sign * step, low), high)
                here = _misfit(time, flux, weight, kind, trial, shape)[0]
                if here < least:
                    least, place[axis], moved = here, trial[axis], True
                    break
        if not moved:
            step, refined = step / 3, refined + 1
            if refined == REFINEMENTS:
                break
    _, steady, size = _misfit(time, flux, weight, kind, place, shape)
    return place, steady, size, shape
