"""The period, epoch, amplitude and shape of a star whose changes are smooth."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lcplug_core import LightCurve, once_per_curve
from lcplug_measure.fourier_fit import PHASES, Cycle, fit_cycle
from lcplug_measure.minima import timed_minima
from lcplug_measure.prewhitening import without_other_modes
from lcplug_measure.series import has_grid, series_of

CELLS_PER_CYCLE = 100
MOST_HARMONICS, MOST_UNSTEADY_HARMONICS = 20, 3
# A harmonic's phase means little below this many sigmas.
LEAST_SIGMAS = 3.0
RATIOS = {2: "21", 3: "31"}


@dataclass(frozen=True)
class Ephemeris:
    """Refines the period of any class but those `left_out`, which have eclipses to fit instead.

    The epoch is that of maximum light, or of the deeper minimum for `contact` classes. `radial`
    ones get their Fourier parameters, and `multiperiodic` ones lose their other modes first.
    """

    contact: tuple[str, ...] = ("eb_contact",)
    radial: tuple[str, ...] = (
        *("rr_lyrae", "rrab", "rrc", "rrd", "delta_scuti"),
        *("cepheid", "type2_cepheid", "anomalous_cepheid"),
    )
    multiperiodic: tuple[str, ...] = ("delta_scuti", "gamma_dor", "hybrid", "rrd")
    left_out: tuple[str, ...] = ("eb_detached", "planet")

    meanings: ClassVar = {
        name: meaning
        for order, k in RATIOS.items()
        for name, meaning in {
            f"r{k}": f"amplitude of harmonic {order} over that of the first, in magnitudes",
            f"r{k}_error": f"uncertainty of r{k}",
            f"phi{k}": f"phase of harmonic {order} less {order} times the first's, in cosines",
            f"phi{k}_error": f"uncertainty of phi{k}",
        }.items()
    }
    units: ClassVar = {name: "rad" for name in meanings if name.startswith("phi")}

    def measure(self, curve: LightCurve, row: Mapping[str, Any]) -> dict[str, Any]:
        label, period = row["label"], row["period_days"]
        if label in self.left_out or math.isnan(period):
            return {}
        is_steady = label in (*self.contact, *self.radial, *self.multiperiodic, "")
        if label in self.multiperiodic:
            curve = without_other_modes(curve, period)
        cycle = cycle_of(curve, period, MOST_HARMONICS if is_steady else MOST_UNSTEADY_HARMONICS)
        brightest, faintest = cycle.extreme(-1), cycle.extreme(1)
        epoch, epoch_error = cycle.time_of(faintest if label in self.contact else brightest)
        found = {"period_days": cycle.period_days, "period_error_days": cycle.period_error_days}
        found |= {"epoch": epoch, "epoch_error_days": epoch_error}
        more: dict[str, Any] = {"note": cycle.note}
        if curve.kind != "difference" and is_steady and label not in self.multiperiodic:
            by_terms = cycle.waves(faintest) - cycle.waves(brightest)
            found["amplitude_mag"] = float(by_terms @ cycle.terms.view(float))
            found["amplitude_error_mag"] = cycle.error(by_terms) * cycle.unsteadiness
        if label in self.radial:
            found |= _fourier_parameters(cycle)
        if label in self.contact:
            more |= _minima(cycle, brightest, faintest, has_level=curve.kind != "difference")
        return found | more


@once_per_curve
def cycle_of(curve: LightCurve, period_days: float, most_order: int) -> Cycle:
    series = series_of(curve, period_days / CELLS_PER_CYCLE).in_magnitudes()
    # Where the cells are few, a harmonic could be the alias of a lower one.
    if has_grid(curve) and series.step_days:
        most_order = min(most_order, max(int(period_days / series.step_days * 0.9), 2))
    return fit_cycle(series, period_days, most_order)


def _fourier_parameters(cycle: Cycle) -> dict[str, float]:
    """As Simon and Lee 1981 define them."""
    found, terms = dict[str, float](), cycle.terms
    for order, k in RATIOS.items():
        if order > len(terms) or not terms[0] * terms[order - 1]:
            break
        # The gradient of a term's logarithm gives those of its size and of its phase.
        first, own = np.zeros((2, len(terms)), complex)
        first[0], own[order - 1] = 1 / terms[0].conjugate(), 1 / terms[order - 1].conjugate()
        ratio = abs(terms[order - 1] / terms[0])
        share = cycle.error((own - first).view(float))
        found |= {f"r{k}": ratio, f"r{k}_error": ratio * share}
        if share < 1 / LEAST_SIGMAS:
            found[f"phi{k}"] = float(np.angle(terms[order - 1] / terms[0] ** order) % math.tau)
            found[f"phi{k}_error"] = cycle.error((1j * (own - order * first)).view(float))
    return found


def _minima(cycle: Cycle, brightest: float, primary: float, has_level: bool) -> dict[str, Any]:
    """Depths are below the brighter maximum, since such a star is never out of eclipse."""
    secondary = cycle.extreme(1, np.abs((PHASES - primary) % 1 - 0.5) < 0.2)
    slides = [cycle.waves(p, 1) / (cycle.shape(p, 2) or 1e-30) for p in (primary, secondary)]
    found: dict[str, Any] = {
        "secondary_phase": (secondary - primary) % 1,
        "secondary_phase_error": cycle.error(slides[0] - slides[1]),
        "events": [],
    }
    period, series = cycle.period_days, cycle.series
    for prefix, phase in (("", primary), ("secondary_", secondary)):
        by_terms = cycle.waves(phase) - cycle.waves(brightest)
        left = 10 ** (-0.4 * float(by_terms @ cycle.terms.view(float)))
        if has_level:
            found[f"{prefix}depth_ppm"] = 1e6 * (1 - left)
            error = cycle.error(by_terms) * cycle.unsteadiness
            found[f"{prefix}depth_error_ppm"] = 0.921e6 * left * error
        epoch = cycle.start + phase * period
        near = np.abs(((series.time - epoch) / period + 0.5) % 1 - 0.5) < 0.25
        slope = -cycle.slope * near / period
        slopes, which = (slope, cycle.noise.weigh(slope)), "secondary" if prefix else "primary"
        times = timed_minima(series, cycle.solution.pulls, *slopes, epoch, period, period / 2)
        found["events"] += [time | {"kind": "eclipse", "minimum": which} for time in times]
    return found
