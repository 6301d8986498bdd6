"""A binary's eclipses and a planet's transits: the search, the fit and the usual tests."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lcplug_core import LightCurve, SkipCurve
from lcplug_measure import eclipse_model as shape
from lcplug_measure.cycle_count import IN_DOUBT
from lcplug_measure.eclipse_model import DEPTH, EPOCH, LOG_DAYS, PERIOD, PHASE, SECOND_DEPTH
from lcplug_measure.fitting import Shifts
from lcplug_measure.masks import dip_bottoms, without_spikes
from lcplug_measure.minima import timed_minima
from lcplug_measure.orbit_fit import Orbit, Start, deepest_in_fold, fit_orbit
from lcplug_measure.prewhitening import without_modes
from lcplug_measure.series import LEAST_FILLED, Series, has_grid, series_of
from lcplug_measure.transit_search import CELL_DAYS, FEW_EVENTS_SNR, Search, Signal, search

# A period from the search is the classifier's, or its multiple, if they part by less than this.
SAME_PERIOD = 0.004
RATIOS = (1, 2, 1 / 2, 3, 1 / 3)
# Alternate dips that differ by this many sigmas, and by this share, are two stars' eclipses.
UNLIKE_SIGMAS, UNLIKE_SHARE = 5.0, {False: 0.1, True: 0.015}
# A V-shaped eclipse takes a star of like size, whose own eclipse would be at least this deep.
V_FLATNESS, FAINTEST_COMPANION, SHALLOWEST_TWINS = 0.56, 0.03, 0.01
CIRCULAR_DAYS = 5.0
# K2 fired its thrusters at multiples of this, each time with a dip or a lost point.
THRUSTER_DAYS = 0.2452
ALTERNATE = "alternate dips differ, so they are taken for the two eclipses of a binary"
TWINS = "the eclipses are taken for those of two like stars, so the period may be half this"
TWO_DIPS = "only two dips were seen, so the period may be a fraction of this"
DEEPEST_TRANSIT = 0.04
# What a star that has no class of eclipses must show: its dips' share of the orbit, and their
# lead over the highest brightening.
WIDEST_SHARE, LEAD_OVER_BUMP = 0.13, 1.6
# The signal to noise that must be left once the dips' disagreement counts as noise.
LEAST_AGREEMENT = 5.0
# No star has quite the shape that is fitted, so no depth is known to better than this share.
SHAPE_ERROR = 0.001
# A fit finds about this much more than the search, whose noise includes the dips.
FIT_GAIN = 0.7
# An eclipse lasts up to about this many times the width of the box that finds it.
WIDER_THAN_BOX = 3.0
# The depth's relative error, with the eclipses' scatter, that confirms or refutes an orbit.
LIKE_DEPTHS, UNLIKE_DEPTHS, FEW_ECLIPSES = 0.08, 0.28, 12
SHORTEST_DAYS = 0.02
SHORTEST_SEARCH_DAYS = 1.5


@dataclass(frozen=True)
class EclipseFit:
    """Searches every continuous curve. A signal needs `least_snr`, or less in a known `planet`.

    It gives the star its period and epoch, but for `restless` classes, which may mimic transits.
    """

    binaries: tuple[str, ...] = ("eb_detached",)
    planets: tuple[str, ...] = ("planet",)
    restless: tuple[str, ...] = (
        *("eb_contact", "rr_lyrae", "cepheid", "lpv", "delta_scuti", "hybrid"),
        *("cv", "transient", "dipper", "burster", "instrumental"),
    )
    least_snr: float = 7.5

    meanings: ClassVar = {
        "depth_ppm": "light lost at the middle of the primary eclipse or the transit",
        "depth_error_ppm": "uncertainty of depth_ppm",
        "duration_hours": "time from first to last contact",
        "duration_error_hours": "uncertainty of duration_hours",
        "secondary_depth_ppm": "light lost in the second eclipse, or at phase 0.5 if none is seen",
        "secondary_depth_error_ppm": "uncertainty of secondary_depth_ppm",
        "secondary_duration_hours": "the second eclipse's time from first to last contact",
        "secondary_duration_error_hours": "uncertainty of secondary_duration_hours",
        "secondary_phase": "phase of the second eclipse, where the first is at 0",
        "secondary_phase_error": "uncertainty of secondary_phase",
        "secondary_sigmas": "secondary_depth_ppm over its uncertainty; a planet's is under 3 or so",
        "odd_even_sigmas": "difference of alternate depths over its uncertainty; likewise",
        "transit_snr": "signal to noise of all the primary eclipses or transits together",
        "transits": "number of primary eclipses or transits that were seen",
        "transit_period_days": "their period, which is period_days unless the star has its own",
        "transit_epoch": "their epoch, which is epoch unless the star has its own",
    }
    units: ClassVar = {
        name: unit
        for name in meanings
        for end, unit in (("_ppm", "1e-6"), ("_hours", "h"), ("_days", "d"), ("_epoch", "d"))
        if name.endswith(end)
    }

    def measure(self, curve: LightCurve, row: Mapping[str, Any]) -> dict[str, Any]:
        label, period = row["label"], row["period_days"]
        is_binary, is_known = label in self.binaries, label in (*self.binaries, *self.planets)
        if not has_grid(curve) or curve.span_days < SHORTEST_SEARCH_DAYS:
            if is_known and math.isnan(period):
                raise SkipCurve("eclipses cannot be fitted without a period")
            return _columns(_from_period(curve, period, is_binary), "", curve) if is_known else {}
        if row["modes"] > 0 and label != "lpv":
            curve = without_modes(curve)
        curve = without_spikes(curve, series_of(curve, CELL_DAYS))
        series = series_of(curve, CELL_DAYS).fullest()
        if series.cell is None:
            return {}
        searched = search(series)
        is_vetted = "period" in row.get("vetted", "")
        if is_known and is_vetted:
            # The search may sharpen the user's period, but never replace, halve or double it.
            if (signal := searched.periodic) and (ratio := _ratio(period, signal)):
                return _columns(_from_signal(curve, signal, ratio, is_binary), "", curve)
            return _columns(_from_period(curve, period, is_binary, LEAST_FILLED), "", curve)
        if is_known:
            found = self._of_known(curve, period, searched, is_binary)
            return (
                _from_like_dips(curve, series, searched.single)
                if is_binary and _is_refuted(found)
                else found
            )
        if (signal := searched.periodic) is None or not self._is_sound(signal, period):
            return {}
        orbit = fit_orbit(curve, Start(*signal[:3]), False, LEAST_FILLED)
        orbit, note = _whole_orbit(orbit, curve, may_guess=False)
        if not self._holds_up(orbit):
            return {}
        found = _columns(orbit, note, curve)
        own = [name for name in found if name.startswith("amplitude")]
        if label in self.restless or is_vetted:
            own += [name for name in found if name.startswith(("period", "epoch"))]
            own += [name for name in found if row["depth_ppm"] > 0 and name[:7] != "transit"]
        else:
            is_planet = orbit.values[DEPTH] < DEEPEST_TRANSIT and not orbit.is_binary
            also = [*row["also"].split(), "planet" if is_planet else "eb_detached"]
            found["also"] = " ".join(dict.fromkeys(also))
        return {name: value for name, value in found.items() if name not in own}

    def _holds_up(self, orbit: Orbit) -> bool:
        snr, period = _snr(orbit), orbit.values[PERIOD]
        firings = period / THRUSTER_DAYS
        return bool(
            len(orbit.depths.group) >= 3
            and snr > self.least_snr + FEW_EVENTS_SNR / len(orbit.depths.group)
            and snr > LEAST_AGREEMENT * orbit.depths.excess()
            and SHORTEST_DAYS < orbit.duration_days < 1.5 * WIDEST_SHARE * period
            and not (firings < 8.5 and abs(firings - round(firings)) < 0.012 and snr < 20)
        )

    def _is_sound(self, signal: Signal, own_period: float) -> bool:
        turns = signal.period_days / own_period
        in_step = abs(turns - round(turns)) < 0.02 * turns and turns < 4.5 if turns > 0.9 else False
        return (
            signal.snr > self.least_snr - FIT_GAIN
            and signal.events >= 3
            and signal.width_days < WIDEST_SHARE * signal.period_days
            and signal.snr > LEAD_OVER_BUMP * (2 if in_step else 1) * signal.bump
        )

    def _of_known(
        self, curve: LightCurve, period: float, found: Search, is_binary: bool
    ) -> dict[str, Any]:
        """`period` is the classifier's, which the search confirms, replaces or supplies."""
        signal, single = found
        if signal is not None and signal.snr > max(self.least_snr - 1.5, 0.6 * single.snr):
            ratio = _ratio(period, signal)
            # No orbit has three like eclipses, so then the two periods must be tried.
            ratio = 0 if ratio == 3 and signal.events > 3 else ratio
            if ratio and (is_binary or signal.events < 3):
                orbit = _from_signal(curve, signal, ratio, is_binary)
                return _columns(*_whole_orbit(orbit, curve, may_guess=ratio <= 1), curve)
            if signal.events >= 3 or math.isnan(period):
                orbit = fit_orbit(curve, Start(*signal[:3]), is_binary, LEAST_FILLED)
                if period > 0 and not ratio:
                    orbit = max(orbit, _from_period(curve, period, is_binary), key=_snr)
                orbit, note = _whole_orbit(orbit, curve, may_guess=signal.events >= 3)
                return _columns(orbit, note or TWO_DIPS * (signal.events == 2), curve)
        if not math.isnan(period):
            return _columns(_from_period(curve, period, is_binary), "", curve)
        if not single.snr > self.least_snr:
            raise SkipCurve("no eclipse or transit stands out from the noise")
        return _of_one_dip(curve, single, is_binary)


def _of_one_dip(curve: LightCurve, dip: Signal, is_binary: bool) -> dict[str, Any]:
    orbit = fit_orbit(curve, Start(*dip[:3]), is_binary, LEAST_FILLED)
    columns = _columns(orbit, "the fit is of the deepest dip alone", curve, is_single=True)
    return {name: math.nan if "period" in name else value for name, value in columns.items()}


def _is_refuted(columns: Mapping[str, Any]) -> bool:
    """Whether a few eclipses, which should be alike, differ by about as much as they are deep."""
    is_few = 1 < columns["transits"] <= FEW_ECLIPSES
    return bool(is_few and columns["depth_error_ppm"] > UNLIKE_DEPTHS * columns["depth_ppm"])


def _from_like_dips(curve: LightCurve, series: Series, deepest: Signal) -> dict[str, Any]:
    """The orbit from the deepest dip to the nearest that repeats it, else that dip alone."""
    bottoms = dip_bottoms(series)
    depth = bottoms[1, np.abs(bottoms[0] - deepest.epoch).argmin()] if bottoms.size else math.nan
    alike = bottoms[0, np.abs(bottoms[1] / depth - 1) < 0.5]
    spacings = np.sort(np.abs(alike - deepest.epoch))
    for period in spacings[spacings > deepest.width_days / WIDEST_SHARE][:3]:
        orbit = fit_orbit(curve, Start(period, *deepest[1:3]), True, LEAST_FILLED)
        orbit = _deeper_first(orbit, curve, LEAST_FILLED)
        with suppress(SkipCurve):
            found = _columns(orbit, TWO_DIPS * (len(orbit.depths.group) == 2), curve)
            if (
                found["transits"] > 1
                and found["depth_error_ppm"] < LIKE_DEPTHS * found["depth_ppm"]
            ):
                return found
    return _of_one_dip(curve, deepest, True)


def _ratio(period: float, signal: Signal) -> float:
    """Which of `RATIOS` the period is to the signal's; zero if none."""
    return next((r for r in RATIOS if abs(period / signal.period_days / r - 1) < SAME_PERIOD), 0)


def _from_period(curve: LightCurve, period: float, is_binary: bool, filled: float = 1.0) -> Orbit:
    series = series_of(curve, min(CELL_DAYS, period / 100)).fullest(filled)
    return _deeper_first(
        fit_orbit(curve, deepest_in_fold(series, period), is_binary, filled), curve, filled
    )


def _from_signal(curve: LightCurve, signal: Signal, ratio: float, is_binary: bool) -> Orbit:
    """The fold's deepest box may be a spot that turns with the orbit, which the search ignores."""
    start = Start(ratio * signal.period_days, signal.epoch, signal.width_days)
    orbit = _from_period(curve, start.period_days, is_binary, LEAST_FILLED)
    if orbit.duration_days < WIDER_THAN_BOX * start.width_days:
        return orbit
    narrow = _deeper_first(fit_orbit(curve, start, is_binary, LEAST_FILLED), curve, LEAST_FILLED)
    return max(orbit, narrow, key=_snr)


def _whole_orbit(orbit: Orbit, curve: LightCurve, may_guess: bool) -> tuple[Orbit, str]:
    """The orbit or, where its dips are the eclipses of two like stars, that of twice the period."""
    if orbit.has_secondary:
        return _deeper_first(orbit, curve, LEAST_FILLED), ""
    depth, period = orbit.values[DEPTH], orbit.values[PERIOD]
    differences = (orbit.odd_even(DEPTH), depth), (orbit.odd_even(EPOCH), orbit.duration_days)
    least = UNLIKE_SHARE[orbit.is_binary]
    note = ""
    if any(sigmas > UNLIKE_SIGMAS and size > least * of for (sigmas, size), of in differences):
        note = ALTERNATE if len(orbit.depths.group) > 3 - orbit.is_binary else ""
    elif may_guess and orbit.is_binary and _suggests_twins(orbit):
        note = TWINS
    return (_from_period(curve, 2 * period, True, LEAST_FILLED), note) if note else (orbit, "")


def _suggests_twins(orbit: Orbit) -> bool:
    """A wide, eccentric orbit may hide its second eclipse, and many eclipses rule out twins."""
    depth, (second, error) = orbit.values[DEPTH], orbit.copy_at(0.5)
    is_open = orbit.values[PERIOD] < CIRCULAR_DAYS or len(orbit.depths.group) <= 4
    is_grazing = orbit.flatness < V_FLATNESS and depth > SHALLOWEST_TWINS
    return bool(is_open and is_grazing and second + 2 * error < FAINTEST_COMPANION * depth)


def _deeper_first(orbit: Orbit, curve: LightCurve, filled: float) -> Orbit:
    values = orbit.values
    if not orbit.has_secondary or values[SECOND_DEPTH] <= values[DEPTH]:
        return orbit
    width = shape.duration_of(values[shape.SECOND_LOG_DAYS]) / 1.5
    start = Start(values[PERIOD], values[EPOCH] + values[PHASE] * values[PERIOD], width)
    return fit_orbit(curve, start, True, filled)


def _snr(orbit: Orbit) -> float:
    dip = orbit.solution.jacobian[DEPTH]
    return float(orbit.values[DEPTH] * math.sqrt(max(dip @ orbit.solution.weighed[DEPTH], 0)))


def _columns(orbit: Orbit, note: str, curve: LightCurve, is_single: bool = False) -> dict[str, Any]:
    values, errors, period = orbit.values, orbit.solution.errors, float(orbit.values[PERIOD])
    if not (values[DEPTH] > 0 and len(orbit.depths.group) and orbit.duration_days < period):
        raise SkipCurve("no eclipse could be fitted")
    ppm = 1e6 if curve.kind != "difference" else math.nan
    level = orbit.level_at(0)
    depth_error = math.hypot(errors[DEPTH] * orbit.depths.excess(), SHAPE_ERROR * values[DEPTH])
    left = max(1 - values[DEPTH] / level, 1e-3) if ppm > 0 else math.nan
    found: dict[str, Any] = {
        "period_days": period,
        "transit_period_days": period,
        "transit_epoch": values[EPOCH],
        "period_error_days": orbit.period_error_days,
        "epoch": values[EPOCH],
        "epoch_error_days": errors[EPOCH] * orbit.timing_excess,
        "depth_ppm": ppm * values[DEPTH] / level,
        "depth_error_ppm": ppm * depth_error / level,
        "duration_hours": 24 * orbit.duration_days,
        "duration_error_hours": 24 * orbit.duration_days * errors[LOG_DAYS],
        "transit_snr": _snr(orbit),
        "transits": len(orbit.depths.group),
        "odd_even_sigmas": orbit.odd_even()[0],
        "note": "; ".join(filter(None, [note, IN_DOUBT * bool(orbit.spread_days)])),
    }
    if not is_single:
        found |= _secondary(orbit, ppm)
    if len(orbit.noise.terms) > len(orbit.series.levels):
        top = max(orbit.level_at(phase) for phase in np.arange(16) / 16)
        left *= level / top
    found["amplitude_mag"] = -2.5 * math.log10(left) if left > 0 else math.nan
    found["amplitude_error_mag"] = 1.086 * depth_error / left
    is_planet = values[DEPTH] < DEEPEST_TRANSIT
    return found | {
        "events": _events(orbit, "transit" if is_planet and not orbit.is_binary else "eclipse")
    }


def _secondary(orbit: Orbit, ppm: float) -> dict[str, float]:
    values, errors, found = orbit.values, orbit.solution.errors, {}
    if orbit.has_secondary:
        phase, days = values[PHASE], shape.duration_of(values[shape.SECOND_LOG_DAYS])
        excess = Shifts.of(orbit.solution, SECOND_DEPTH, orbit.turns(phase)).excess()
        depth, error = values[SECOND_DEPTH], errors[SECOND_DEPTH] * excess
        found = {"secondary_phase": phase, "secondary_duration_hours": 24 * days}
        found["secondary_phase_error"] = errors[PHASE] * orbit.timing_excess
        found["secondary_duration_error_hours"] = 24 * days * errors[shape.SECOND_LOG_DAYS]
    else:
        phase, (depth, error) = 0.5, orbit.copy_at(0.5)
    scale = ppm / orbit.level_at(phase)
    found |= {"secondary_depth_ppm": scale * depth, "secondary_depth_error_ppm": scale * error}
    return found | {"secondary_sigmas": depth / error}


def _events(orbit: Orbit, kind: str) -> list[dict[str, Any]]:
    solution, (epoch, period) = orbit.solution, orbit.values[:2].tolist()
    slopes = solution.jacobian[EPOCH], solution.weighed[EPOCH]
    minima = [(epoch, orbit.duration_days, kind, "primary")]
    if orbit.has_secondary:
        days = shape.duration_of(orbit.values[shape.SECOND_LOG_DAYS])
        minima.append((epoch + orbit.values[PHASE] * period, days, "eclipse", "secondary"))
    return [
        time | {"kind": kind, "minimum": which}
        for centre, days, kind, which in minima
        for time in timed_minima(orbit.series, solution.pulls, *slopes, centre, period, days)
    ]
