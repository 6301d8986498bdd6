"""Observes a simulated star, or observes a real one again as another mission would have."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lcplug_core import Array, LightCurve, UsageError, unknown_name
from lcplug_core.numerics.grid import even_grid
from lcplug_core.numerics.robust import quantiles, robust_sigma
from lcplug_simulate import binaries, events, giants, pulsators, spots, young
from lcplug_simulate.missions import (
    HALF_HOUR_DAYS,
    MISSIONS,
    Mission,
    large_faults,
    observed_points,
    overcorrected,
    rough_pipeline,
    scattered_light,
    systematics,
    white_noise,
    wild_points,
)
from lcplug_simulate.pulsators import Modes
from lcplug_simulate.sky import Signal, Sky

CLASSES: dict[str, Callable[..., Signal]] = {
    star.__name__: star
    for star in (
        *(binaries.eb_detached, binaries.eb_contact, spots.rotational),
        *(pulsators.delta_scuti, pulsators.gamma_dor, pulsators.hybrid),
        *(pulsators.rr_lyrae, pulsators.cepheid, giants.lpv, giants.solar_like),
        *(young.dipper, young.burster, young.irregular, spots.non_variable),
        *(events.planet, events.flare, events.cv, events.transient, spots.instrumental),
    )
}
# The stars whose own fast, large changes mislead a pipeline.
OVERCORRECTED_SHARE = {"rr_lyrae": 0.4, "eb_contact": 0.3, "eb_detached": 0.2}
PLACEMENT_TRIES = 8
BRIGHTENING = ("cv", "transient")


def simulate(
    label: str,
    mission: str = "kepler",
    seed: int | Sequence[int] = 0,
    *,
    host: LightCurve | None = None,
    modes: Sequence[Modes] = (),
    raw: bool = False,
) -> LightCurve:
    """One star of a class. Its `meta` holds `label` and `period_days`.

    A quiet real curve as `host` lends its sampling and noise in place of the mission's.
    `modes` are measured delta Scuti spectra, drawn on beside the theoretical ones.
    A `raw` curve has scattered light and wild points.
    """
    if label not in CLASSES:
        raise UsageError(unknown_name("class", label, CLASSES))
    star = CLASSES[label]
    if label in ("delta_scuti", "hybrid"):
        star = partial(star, measured=modes)
    random, telescope = np.random.default_rng(seed), _mission(mission)
    if host is None:
        step = random.choice(telescope.cadences_minutes) / 1440
        sky = Sky(random, int(random.choice(telescope.spans_days) / step), step)
        seen = observed_points(sky, telescope)
    else:
        grid = even_grid(host, 0.0)
        sky, seen = Sky(random, grid.size, grid.step_days), grid.filled > 0
    signal = star(sky)
    # A short or gapped look may miss every eclipse or dip, and then shows no such star.
    for _ in range(PLACEMENT_TRIES):
        if np.ptp(signal.flux[seen]) >= 0.7 * np.ptp(signal.flux):
            break
        signal = star(sky)
    quietest, noisiest = telescope.noise
    noisiest = min(noisiest, signal.noise_ceiling)
    if label in (*BRIGHTENING, "flare", "planet") and sky.chance(0.6):
        # Most of these are found near the limit.
        quietest, noisiest = signal.noise_ceiling / 12, signal.noise_ceiling
    noise = sky.log_between(min(quietest, noisiest / 3), noisiest)
    if host is None:
        drift = noise * sky.log_between(0.03, 0.7)
        if math.isfinite(signal.noise_ceiling) and sky.chance(0.4):
            drift = max(drift, min(signal.noise_ceiling, 0.01) * sky.log_between(0.01, 0.35))
        disturbance = white_noise(sky, noise) + systematics(sky, telescope, drift)
        if sky.chance(0.6 if telescope.survey == "k2" else 0.25):
            disturbance += rough_pipeline(sky, telescope, noise)
    else:
        own = robust_sigma(np.diff(grid.flux)) * math.sqrt(grid.step_days / HALF_HOUR_DAYS / 2)
        disturbance = grid.spread(grid.flux * noise / own)
    if label == "instrumental":
        disturbance += large_faults(sky, telescope, noise)
    if raw and telescope.survey == "tess":
        disturbance += scattered_light(sky, noise)
    flux = (1 + signal.flux + disturbance)[seen]
    return LightCurve(
        sky.time[seen],
        wild_points(sky, flux) if raw else flux,
        kind="flux",
        id=f"simulated_{label}",
        survey=telescope.survey if host is None else host.survey,
        meta={"label": label, "period_days": signal.period_days},
    )


def reobserve(curve: LightCurve, mission: str, seed: int | Sequence[int] = 0) -> LightCurve:
    """A real curve cut, gapped, binned, diluted and made noisier, to pass for another mission's.

    Time is also stretched by up to 15%, which `meta["stretch"]` records.
    """
    random, telescope = np.random.default_rng(seed), _mission(mission)
    grid = even_grid(curve, random.choice(telescope.cadences_minutes) / 1440)
    stretch = math.exp(random.uniform(-0.14, 0.14))
    step = grid.step_days * stretch
    sky = Sky(random, min(int(random.choice(telescope.spans_days) / step), grid.size), step)
    whole, times = grid.spread(grid.flux, np.nan), grid.spread(grid.time)
    extent = np.ptp(quantiles(grid.flux, (0.001, 0.999)))
    best = -1.0
    # Of several cuts, take the first that keeps the star's eclipses or dips.
    for _ in range(PLACEMENT_TRIES):
        cut = slice(start := random.integers(grid.size - sky.size + 1), start + sky.size)
        mask = observed_points(sky, telescope) & np.isfinite(whole[cut])
        kept = np.ptp(quantiles(whole[cut][mask], (0.002, 0.998))) if mask.mean() > 0.4 else 0.0
        if kept > best:
            best, time, flux, seen = kept, times[cut] * stretch, whole[cut], mask
        if best > 0.7 * extent:
            break
    flux = flux * sky.log_between(0.5, 1.15 if grid.flux.min() > -0.6 else 1)
    binned = even_grid(curve, HALF_HOUR_DAYS).flux
    scatter = min(float(binned.std()), float(np.nanstd(flux)))
    disturbance = white_noise(sky, min(scatter * sky.log_between(0.02, 0.6), telescope.noise[1]))
    disturbance += systematics(sky, telescope, min(scatter * sky.log_between(0.01, 0.25), 0.01))
    return replace(
        curve,
        time=time[seen],
        value=(flux + disturbance)[seen],
        error=None,
        band=None,
        kind="difference" if curve.kind == "difference" else "relative",
        survey=telescope.survey,
        meta={"stretch": stretch},
    )


def injected(
    star: LightCurve | str, host: LightCurve, noise: float, seed: int | Sequence[int] = 0
) -> LightCurve:
    """A real curve, or a simulated star of that class, in the faults of a spoilt, quiet `host`.

    `noise` is the host's relative noise outside its faults, which are scaled with it so that the
    star still shows. They are shifted in time, and may be reversed or turned over.
    """
    random, grid = np.random.default_rng(seed), even_grid(host, 0.0)
    sky = Sky(random, grid.size, grid.step_days)
    if isinstance(star, str):
        signal = max((CLASSES[star](sky) for _ in range(3)), key=lambda one: _seen(one, grid.cell))
        flux, ceiling = signal.flux, signal.noise_ceiling
        if sky.chance(OVERCORRECTED_SHARE.get(star, 0)):
            flux = overcorrected(sky, flux)
            ceiling = min(ceiling, 1.2 * float(flux.std()))
    else:
        own = even_grid(star, grid.step_days)
        whole = np.r_[own.spread(own.flux, np.nan), np.full(grid.size, np.nan)]
        firsts = random.integers(max(own.size - grid.size, 0) + 1, size=PLACEMENT_TRIES)
        cuts = [whole[first : first + grid.size] for first in firsts]
        # The cut that changes most is the likeliest to hold the star's eclipses or dips.
        flux = max(cuts, key=lambda cut: float(np.nan_to_num(cut[grid.cell]).std()))
        ceiling = 0.6 * float(min(own.flux.std(), np.nanstd(np.r_[flux, 0]) or np.inf))
    noisiest = min(ceiling, 0.03)
    scale = sky.log_between(noisiest / (15 if ceiling < math.inf else 200), noisiest) / noise
    cell, faults, error = grid.cell, host.relative_flux * scale, host.relative_error
    if sky.chance(0.5):
        cell, faults = grid.size - 1 - cell[::-1], faults[::-1]
        error = None if error is None else error[::-1]
    return LightCurve(
        sky.time[cell] + sky.between(0, 3000),
        1 + flux[cell] + faults * random.choice([-1, 1]),
        None if error is None or sky.chance(0.4) else error * scale,
        kind="flux",
        survey=host.survey,
    )


def _seen(signal: Signal, cell: Array) -> float:
    """The share of a star's range that falls in these exposures."""
    return min(float(np.ptp(signal.flux[cell]) / (np.ptp(signal.flux) or 1)), 0.7)


def _mission(name: str) -> Mission:
    if name not in MISSIONS:
        raise UsageError(unknown_name("mission", name, MISSIONS))
    return MISSIONS[name]
