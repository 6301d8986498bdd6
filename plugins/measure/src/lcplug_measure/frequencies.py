"""A pulsator's modes, with its harmonics, combinations and Nyquist aliases marked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve
from lcplug_core.numerics.nonuniform import power_spectrum
from lcplug_core.numerics.sinusoids import phasors
from lcplug_measure.cycle_count import IN_DOUBT
from lcplug_measure.prewhitening import MOST_MODES, Modes, modes_of
from lcplug_measure.series import has_grid

# Among many modes most sums would match by chance, so only the strongest may be parents.
PARENTS, HIGHEST_HARMONIC = 5, 30
MIXTURES = [(1, 1), (1, -1), (2, 1), (1, 2), (2, -1), (-1, 2), (3, 1), (3, -1), (2, 2), (4, 1)]
# A combination matches within this share of the resolution, beyond three sigmas.
LEEWAY = 0.1
# No common pulsator is faster than this, so a mirror beyond it is not suspected.
FASTEST_PER_DAY = 100.0
DECISIVE_CHI_SQUARED = 16.0
LEAST_CYCLES = 1.5
FROM_SINUSOID = "the period is the strongest sinusoid's; a binary's orbit would be twice as long"


@dataclass(frozen=True)
class Frequencies:
    """For the `classes` named, and for a run that is too short to have a class."""

    classes: tuple[str, ...] = (
        *("delta_scuti", "gamma_dor", "hybrid", "rr_lyrae", "rrab", "rrc", "rrd"),
        *("cepheid", "type2_cepheid", "anomalous_cepheid", "lpv"),
    )

    meanings: ClassVar = {
        "modes": "number of significant frequencies, all of which are in the table of frequencies",
        "independent_modes": "number of those that are no harmonic or combination",
    }

    def measure(self, curve: LightCurve, row: Mapping[str, Any]) -> dict[str, Any]:
        if row["label"] not in self.classes and (row["label"] or not has_grid(curve)):
            return {}
        modes = modes_of(curve, row["period_days"])
        if not len(modes.frequency):
            raise SkipCurve("no frequency stands out from the noise")
        rows, errors = _rows(modes, has_level=curve.kind != "difference"), _with_aliases(modes)
        for listed, error in zip(rows, errors.tolist(), strict=True):
            listed["frequency_error_per_day"] = error
        notes = [f"only the strongest {MOST_MODES} frequencies are listed"] * (
            len(rows) == MOST_MODES
        )
        if (span := modes.series.span_days) < 0.9 * curve.span_days:
            notes.append(f"the frequencies are of the best-covered {span:.0f} days")
        notes += [IN_DOUBT] * bool(errors[0] > modes.errors[0, 0])
        found = {"modes": len(rows), "frequencies": rows}
        found["independent_modes"] = sum(not listed["combination"] for listed in rows)
        seen = modes.frequency[0] * modes.series.span_days
        if not row["label"] and math.isnan(row["period_days"]) and seen > LEAST_CYCLES:
            found["period_days"] = 1 / float(modes.frequency[0])
            notes.append(FROM_SINUSOID)
        return found | {"note": "; ".join(notes)}


def _rows(modes: Modes, has_level: bool) -> list[dict[str, Any]]:
    rate = 1 / modes.series.step_days if modes.series.step_days else math.nan
    ppm, rows = 1e6 if has_level else math.nan, []
    names = name_combinations(modes.frequency, modes.errors[0], modes.series.span_days, rate)
    for number, name in enumerate(names):
        frequency, (_, amplitude_error, phase_error) = (
            modes.frequency[number],
            modes.errors[:, number],
        )
        row = {"name": f"f{number + 1}", "frequency_per_day": frequency, "combination": name}
        row |= {"amplitude_ppm": ppm * modes.amplitude[number], "snr": modes.snr[number]}
        row |= {"amplitude_error_ppm": ppm * amplitude_error, "phase": modes.phase[number]}
        row |= {"phase_error": phase_error, "reference_time": modes.start}
        if "fs" in name:
            row |= {"nyquist": "alias", "mirror_per_day": rate - frequency}
        elif frequency > rate / 2:
            row |= {"nyquist": "above", "mirror_per_day": rate - frequency}
        elif not name and rate - frequency < FASTEST_PER_DAY and frequency > 0.08 * rate:
            row |= _against_its_mirror(modes, number, rate)
        rows.append(row)
    return rows


def name_combinations(frequency: Array, error: Array, span_days: float, rate: float) -> list[str]:
    """Each frequency as a sum of stronger, independent ones, and perhaps the sampling `rate`."""
    names: list[str] = []
    parents: list[int] = []
    sums: list[dict[int, int]] = []
    for number, own in enumerate(frequency.tolist()):
        names.append("")
        if sums:
            factors = np.array([[one.get(parent, 0) for parent in parents] for one in sums])
            values = factors @ frequency[parents]
            reach = 3 * np.sqrt(factors**2 @ error[parents] ** 2 + error[number] ** 2)
            reach = np.minimum(reach + LEEWAY / span_days, 0.7 / span_days)
            for trial, mirrored in ((np.abs(values), False), (np.abs(rate - np.abs(values)), True)):
                matches = np.flatnonzero(np.abs(trial - own) < reach)
                if len(matches) and not names[-1]:
                    best = matches[np.abs(factors[matches]).sum(axis=1).argmin()]
                    sign = int(np.sign(values[best])) * (-1 if mirrored else 1)
                    beyond = mirrored and abs(values[best]) > rate
                    names[-1] = _spelt(sums[best], -sign if beyond else sign, mirrored, beyond)
        if not names[-1] and len(parents) < PARENTS:
            parents.append(number)
            highest = HIGHEST_HARMONIC if len(parents) == 1 else 3
            sums += [{number: order} for order in range(2, highest + 1)]
            pairs = [pair for pair in combinations(parents, 2) if number in pair]
            mixtures = MIXTURES if len(parents) == 2 else MIXTURES[:2]
            sums += [dict(zip(pair, m, strict=True)) for pair in pairs for m in mixtures]
    return names


def _spelt(factors: dict[int, int], sign: int, mirrored: bool, beyond: bool) -> str:
    terms = [(sign * factor, f"f{mode + 1}") for mode, factor in factors.items()]
    terms += [(-1 if beyond else 1, "fs")] * mirrored
    terms.sort(key=lambda term: term[0] < 0)
    text = "".join(f"{'-+'[k > 0]}{abs(k) if abs(k) > 1 else ''}{name}" for k, name in terms)
    return text.removeprefix("+")


def _against_its_mirror(modes: Modes, number: int, rate: float) -> dict[str, Any]:
    """Barycentric corrections make the times a little uneven, which may tell the two apart."""
    days, own = modes.series.time - modes.start, float(modes.frequency[number])
    flux = modes.residuals + modes.at(modes.series.time, np.arange(len(modes.frequency)) == number)
    shifts = np.linspace(-0.3, 0.3, 7) / modes.series.span_days

    def height(frequency: float) -> float:
        heights = np.array(
            [math.hypot(*np.dot(phasors(days, f), flux)) for f in frequency + shifts]
        )
        top = int(np.clip(heights.argmax(), 1, len(shifts) - 2))
        before, peak, after = heights[top - 1 : top + 2]
        bend = before - 2 * peak + after
        return float(peak - (before - after) ** 2 / (8 * bend) if bend < 0 else peak)

    lead = (height(rate - own) / height(own)) ** 2 - 1
    # Unresolved neighbours can favour either by a little.
    is_decisive = abs(lead) * modes.snr[number] ** 2 > DECISIVE_CHI_SQUARED and abs(lead) > 0.02
    verdict = ("alias" if lead > 0 else "") if is_decisive else "possible"
    return {"nyquist": verdict, "mirror_per_day": rate - own} if verdict else {}


def _with_aliases(modes: Modes) -> Array:
    """The frequencies' errors, widened where gaps let the next cycle count fit as well."""
    series, errors = modes.series, modes.errors[0]
    if len(series.visits()[0]) == 1:
        return errors
    step = 0.1 / series.span_days
    window = power_spectrum(
        series.time - modes.start, np.ones(len(series)), step, int(0.02 / step) + 30
    )
    rises = np.flatnonzero(np.diff(window) > 0)
    if not len(rises):
        return errors
    alias = rises[0] + int(window[rises[0] :].argmax())
    lead = math.pi / 2 * modes.snr**2 * (1 - window[alias] / window[0])
    return np.where(lead < DECISIVE_CHI_SQUARED / 2, np.maximum(errors, alias * step), errors)
