"""Lists a star's flares: brightenings of several points that rise faster than they fade."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve, require_positive
from lcplug_core.numerics.robust import median, robust_sigma
from lcplug_measure.masks import without_eclipses
from lcplug_measure.noise import RedNoise
from lcplug_measure.series import Series, has_grid, series_of

FINEST_DAYS = 1 / 1440
# The filter's times of decay, in cells.
DECAYS = (1.5, 4.0, 10.0)
LONGEST_DAYS, LONGEST_CELLS = 0.5, 100
# From this cadence on, two points make a flare.
SLOW_CADENCE_DAYS = 15 / 1440
POINT_SIGMAS, PEAK_SIGMAS, EDGE_SIGMAS = 1.8, 3.5, 0.7
FLARES_OF_ACTIVE_STAR, LOWEST_SNR, FALSE_SHARE = 3, 3.5, 0.35
ROUNDS = 3
SIDE_CELLS, NEAR_CELLS, USUAL_UNREST = 5, 16, 1.15
MOST_FLARES = 2000


@dataclass(frozen=True)
class FlareList:
    """Searches continuous curves of any class but those `left_out`, whose own peaks would pass."""

    left_out: tuple[str, ...] = (
        *("rr_lyrae", "cepheid", "delta_scuti", "hybrid", "lpv", "eb_contact"),
        *("cv", "transient", "burster", "instrumental", ""),
    )
    least_snr: float = 5.5

    meanings: ClassVar = {
        "flares": "number of flares, each of which is in the table of events",
        "flares_per_day": "that number over the time observed",
    }
    units: ClassVar = {"flares_per_day": "1/d"}

    def __post_init__(self) -> None:
        require_positive(self, "least_snr")

    def measure(self, curve: LightCurve, row: Mapping[str, Any]) -> dict[str, Any]:
        if row["label"] in self.left_out:
            return {}
        series = series_of(without_eclipses(curve, row), FINEST_DAYS) if has_grid(curve) else None
        if series is None or series.cell is None:
            if row["label"] == "flare":
                raise SkipCurve("flares are sought only in continuous curves")
            return {}
        events = find_flares(series, self.least_snr, curve.kind != "difference")
        rate = len(events) / (len(series) * series.step_days)
        return {"flares": len(events), "flares_per_day": rate, "events": events}


def find_flares(series: Series, least_snr: float, has_level: bool) -> list[dict[str, Any]]:
    assert series.cell is not None
    flux, cell = series.value - series.value.mean(), series.cell
    noise = RedNoise.of(cell, flux)
    spans = [(start, stop) for _, start, stop in _seeds(noise, flux, least_snr)]
    if not spans:
        return []
    longest = int(min(LONGEST_DAYS / series.step_days, LONGEST_CELLS))
    for attempt in range(ROUNDS):
        hidden = np.zeros(len(flux), bool)
        for start, stop in spans:
            hidden[max(start - 1, 0) : stop + 1 + (stop - start) // 2] = True
        hidden[[0, -1]] = False
        if attempt < 2 and hidden.mean() < 0.5:
            # Flares had passed for part of the noise, and hidden the smaller ones.
            products = RedNoise.of(cell[~hidden], flux[~hidden]).products
            noise = RedNoise(noise.place, products)
        calm = noise.without(hidden)
        baseline = calm.filled(flux[None, ~hidden])[0, noise.place]
        surprises = calm.surprises(flux[~hidden])
        sigma = robust_sigma(surprises) / math.sqrt(noise.products.max())
        sigmas = (excess := flux - baseline) / sigma
        spans = [_grown(sigmas, hidden, cell, *span, longest) for span in spans]
        if attempt == 0:
            bar = _fair_bar(noise, baseline, len(spans), least_snr)
            spans += [(start, stop) for _, start, stop in _seeds(noise, baseline, bar)]
    flares, scale = [], 1.0 if has_level else math.nan
    for start, stop in _merged(spans):
        if flare := _flare(series, noise, excess, sigma, start, stop, bar < least_snr):
            # Scattered light comes in noisy stretches, where the usual noise is no guide.
            place = np.count_nonzero(~hidden[:start])
            near = surprises[max(place - NEAR_CELLS, 0) : place + NEAR_CELLS]
            unrest = math.sqrt((np.minimum(near, 3) ** 2).mean()) / robust_sigma(surprises)
            flare["snr"] /= max(unrest / USUAL_UNREST, 1) ** 2
            sizes = {n: scale * flare[n] for n in flare if "ppm" in n or "equivalent" in n}
            flares += [flare | sizes] * bool(flare["snr"] > bar)
    return flares


def _fair_bar(noise: RedNoise, rest: Array, sure: int, least_snr: float) -> float:
    """Where flares are common, a fainter brightening is likely to be one too.

    The bar comes down while the curve, turned upside down, passes it few times beside itself.
    """
    if sure < FLARES_OF_ACTIVE_STAR:
        return least_snr
    up, down = (np.array([s for s, *_ in _seeds(noise, way * rest, LOWEST_SNR)]) for way in (1, -1))
    bars = np.arange(LOWEST_SNR, least_snr, 0.1).tolist()
    fair = (b for b in bars if (down > b).sum() + 1 < FALSE_SHARE * (up > b).sum())
    return next(fair, least_snr)


def _seeds(noise: RedNoise, flux: Array, least_snr: float) -> list[tuple[float, int, int]]:
    """Stretches where a sudden rise and a slower fall match the curve."""
    pulls, spans = np.zeros(noise.place[-1] + 1), []
    pulls[noise.place] = noise.weigh(flux)
    for decay in DECAYS:
        fading = np.exp(-np.arange(int(4 * decay)) / decay)
        matches = np.correlate(np.append(pulls, 0 * fading[1:]), fading)[noise.place]
        sigmas = matches / (robust_sigma(matches) or math.inf)
        high = np.flatnonzero(sigmas > least_snr)
        for start in high[np.argsort(-sigmas[high], kind="stable")][:MOST_FLARES].tolist():
            if (
                sigmas[start]
                >= sigmas[max(start - int(2 * decay), 0) : start + int(4 * decay)].max()
            ):
                spans.append((sigmas[start], start, min(start + int(2 * decay), len(flux))))
    taken, chosen = np.zeros(len(flux), bool), []
    for snr, start, stop in sorted(spans, reverse=True):
        if not taken[max(start - 2, 0) : start + 3].any():
            taken[start:stop] = True
            chosen.append((snr, start, stop))
    return chosen


def _grown(
    sigmas: Array, hidden: Array, cell: Array, start: int, stop: int, longest: int
) -> tuple[int, int]:
    """The run of bright points about the peak. Its tail may pass over one faint point."""
    first = last = peak = start + int(sigmas[start:stop].argmax())
    while (
        first > 0 and sigmas[first - 1] > 2 * EDGE_SIGMAS and cell[peak] - cell[first - 1] < longest
    ):
        first -= 1
    while last < len(sigmas) - 1 and cell[last + 1] - cell[peak] < longest:
        if not hidden[last + 1] or sigmas[last + 1 : last + 3].mean() < EDGE_SIGMAS:
            break
        last += 1
    return first, last + 1


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, stop = merged[-1][0], max(stop, merged.pop()[1])
        merged.append((start, stop))
    return merged


def _flare(
    series: Series,
    noise: RedNoise,
    excess: Array,
    sigma: float,
    start: int,
    stop: int,
    is_active: bool,
) -> dict[str, Any] | None:
    assert series.cell is not None
    light, step, cell = excess[start:stop], series.step_days, series.cell
    peak = int(light.argmax())
    least = 2 if is_active or step > SLOW_CADENCE_DAYS else 3
    if (
        np.count_nonzero(light > POINT_SIGMAS * sigma) < least
        or light[peak] < (PEAK_SIGMAS - is_active) * sigma
    ):
        return None
    # Beside a gap, the rise or the fall is unseen, and scattered light is common.
    before, after = max(start - 3, 0), min(stop + 2, len(excess) - 1)
    if cell[after] - cell[before] > 1.3 * (after - before) + 2 or start < 3 or after < stop + 2:
        return None
    if light[peak + 1 :].sum() < light[:peak].sum() + sigma * (-2 if is_active else 1):
        return None
    # The shoulder of a dip stands above the baseline too, but not above its other side.
    sides = series.value[max(start - SIDE_CELLS, 0) : start], series.value[stop : stop + SIDE_CELLS]
    if (
        series.value[start : start + peak + 2].mean() - max(map(median, sides))
        < 0.3 * light[: peak + 2].mean()
    ):
        return None
    order = len(noise.products) // 2
    lags = np.minimum(np.abs(np.subtract.outer(cell[start:stop], cell[start:stop])), order + 1)
    precision = np.append(noise.products[order:], 0)[lags]
    covariance, seconds = np.linalg.inv(precision), 86400 * step
    # The brightest point does not vouch for the rest, since it may be a cosmic ray.
    others = np.arange(len(light)) != peak
    rest = light[others] @ np.linalg.solve(covariance[others][:, others], light[others])
    if rest < len(light) + 10 and not is_active:
        return None
    return {
        "kind": "flare",
        "time": series.time[start + peak],
        "time_error_days": step / 2,
        "start": series.time[start] - step / 2,
        "end": series.time[stop - 1] + step / 2,
        "amplitude_ppm": 1e6 * light[peak],
        "amplitude_error_ppm": 1e6 * math.sqrt(covariance[peak, peak]),
        "duration_hours": 24 * (series.time[stop - 1] - series.time[start] + step),
        "equivalent_duration_s": seconds * light.sum(),
        "equivalent_duration_error_s": seconds * math.sqrt(covariance.sum()),
        "snr": math.sqrt(light @ precision @ light),
    }
