"""What a star's events add up to: duty cycle, morphology and the criteria of Ansdell et al."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve, require_positive
from lcplug_core.numerics.robust import median
from lcplug_core.numerics.smooth import gaussian_smooth
from lcplug_dippers.events import Events, find_events
from lcplug_dippers.indices import asymmetry, quasi_periodicity
from lcplug_dippers.periodogram import periodogram
from lcplug_dippers.series import GROUP_DAYS, half_hourly, highest_in

# A Gaussian of this width passes half the amplitude at one cycle a day.
ONE_DAY_FILTER = math.sqrt(2 * math.log(2)) / (2 * math.pi)
ANSDELL_DEEPEST = 3
ANSDELL_SIGMAS = 3.0

_events = once_per_curve(find_events)


@dataclass(frozen=True)
class DipSummary:
    """Its fields define an event, the morphology classes, and the criteria of Ansdell et al."""

    sigmas: float = 3.0
    shortest_days: float = GROUP_DAYS
    gap_days: float = 0.25
    asymmetric_m: float = 0.25
    periodic_q: float = 0.15
    aperiodic_q: float = 0.7
    ansdell_dips: int = 5
    ansdell_depth: float = 0.07
    ansdell_ratio: float = 5.0
    ansdell_period_days: float = 10.0

    meanings: ClassVar = {
        "dips": "number of dips",
        "bursts": "number of bursts",
        "duty_cycle": "share of the observed time that is spent in dips",
        "deepest_dip": "share of the light lost in the deepest dip",
        "median_depth": "share of the light lost in the median dip",
        "five_deepest": "mean depth of the five deepest dips",
        "median_duration_days": "median duration of the dips",
        "highest_burst": "share of the light gained in the highest burst",
        "N_dip": "number of dips beyond 3 sigma, once changes slower than a day are removed",
        "D_dip": "mean depth of the three deepest dips",
        "R_dip": "mean depth of the three deepest of N_dip, over the scatter of that curve",
        "P_rot": "period of the highest Lomb-Scargle peak, in days",
    }

    def __post_init__(self) -> None:
        require_positive(self, "sigmas", "shortest_days", "gap_days", "asymmetric_m")
        if self.periodic_q > self.aperiodic_q:
            raise ValueError("periodic_q must not be above aperiodic_q")

    def events(self, curve: LightCurve) -> Events:
        return _events(curve, self.sigmas, self.shortest_days, self.gap_days)

    def extract(self, curve: LightCurve) -> dict[str, float]:
        return self._counts([curve])

    def of_star(self, segments: Sequence[LightCurve]) -> dict[str, Any]:
        """The features over all of a star's segments, and what they make it."""
        found: dict[str, Any] = self._counts(segments)
        series = [half_hourly(segment) for segment in segments]
        mag = np.concatenate([part.mag - median(part.mag) for part in series])
        q, period = quasi_periodicity(_longest(segments))
        m = asymmetry(np.sort(mag))
        varies = not math.isnan(q) or found["dips"] or found["bursts"]
        period = period if q <= self.aperiodic_q else math.nan
        meets = (
            found["N_dip"] > self.ansdell_dips
            and found["D_dip"] > self.ansdell_depth
            and found["R_dip"] > self.ansdell_ratio
            and found["P_rot"] < self.ansdell_period_days
        )
        return found | {
            "period_days": period,
            "M": m,
            "Q": q,
            "morphology": self.morphology(m, q) if varies else "non_variable",
            "ansdell_dipper": "true" if meets else "false",
        }

    def morphology(self, m: float, q: float) -> str:
        recurs = q <= self.aperiodic_q
        if q < self.periodic_q:
            return "periodic"
        if m < -self.asymmetric_m:
            return "burster"
        if m > self.asymmetric_m:
            return "quasi_periodic_dipper" if recurs else "aperiodic_dipper"
        return "quasi_periodic_symmetric" if recurs else "stochastic"

    def _counts(self, segments: Sequence[LightCurve]) -> dict[str, float]:
        each = [self.events(segment) for segment in segments]
        events = [event for part in each for event in part.found]
        dips = [event for event in events if event.kind == "dip"]
        depths = np.sort([dip.depth for dip in dips])
        in_dips = sum(_cells_in_dips(s, part) for s, part in zip(segments, each, strict=True))
        ratios = np.sort(np.concatenate([_quick_dips(segment) for segment in segments]))
        return {
            "dips": len(dips),
            "bursts": len(events) - len(dips),
            "duty_cycle": in_dips / sum(len(part.series.mag) for part in each),
            "deepest_dip": _mean_of_last(depths, 1),
            "median_depth": median(depths),
            "five_deepest": _mean_of_last(depths, 5),
            "median_duration_days": median(np.array([dip.duration_days for dip in dips])),
            "highest_burst": max((e.depth for e in events if e.kind == "burst"), default=math.nan),
            "N_dip": len(ratios),
            "D_dip": _mean_of_last(depths, ANSDELL_DEEPEST),
            "R_dip": _mean_of_last(ratios, ANSDELL_DEEPEST),
            "P_rot": periodogram(_longest(segments)).period_days,
        }


def _longest(segments: Sequence[LightCurve]) -> LightCurve:
    """Phase is lost between visits, so periods are those of the longest."""
    return max(segments, key=lambda segment: segment.span_days)


def _cells_in_dips(curve: LightCurve, events: Events) -> int:
    bounds = [(event.start, event.end) for event in events.found if event.kind == "dip"]
    return int(np.diff(np.searchsorted(curve.time[0] + events.series.time, bounds)).sum())


@once_per_curve
def _quick_dips(curve: LightCurve) -> Array:
    """The depths, in standard deviations, of the dips that a one-day high-pass leaves."""
    series = half_hourly(curve)
    quick = series.mag - gaussian_smooth(series.time, series.mag, ONE_DAY_FILTER)
    quick /= quick.std()
    # One excursion is one dip, however often noise takes it across the threshold.
    depths = highest_in(quick, *series.groups(quick, 2 * series.grid.step_days))
    return depths[depths > ANSDELL_SIGMAS]


def _mean_of_last(ordered: Array, count: int) -> float:
    return float(ordered[-count:].mean()) if len(ordered) else math.nan
