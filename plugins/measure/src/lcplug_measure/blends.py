"""Finds neighbours that share an ephemeris, and names the one whose light it likeliest is."""

import math
from collections.abc import Iterator

import numpy as np

from lcplug_core import Array
from lcplug_tables import Blocks

# Seven of TESS's pixels, which are the largest.
RADIUS_ARCMIN = 2.5
MOST_NEIGHBOURS = 32
# Two fits of one signal may part by this many cycles over their span, and in phase, beyond
# their uncertainties.
DRIFT_CYCLES, PHASE_CYCLES = 0.1, 0.06
NEEDED = (
    *("ra_deg", "dec_deg", "period_days", "period_error_days", "epoch", "epoch_jd"),
    *("epoch_error_days", "span_days", "amplitude_mag", "mean_flux", "mean_mag"),
)
BLEND_NOTE = "a neighbour with a stronger signal has the same ephemeris"


def with_blends(blocks: Blocks) -> Blocks:
    """Memory holds a dozen numbers for each star that has a position and an ephemeris."""
    places, ids, numbers, count = [], [], [np.empty((len(NEEDED), 0))], 0
    for block in blocks():
        own = np.array([block[name] for name in NEEDED])
        usable = np.isfinite(own[:5]).all(axis=0)
        places += (count + np.flatnonzero(usable)).tolist()
        ids += block["id"][usable].tolist()
        numbers.append(own[:, usable])
        count += len(usable)
    sources = sources_of(dict(zip(NEEDED, np.concatenate(numbers, axis=1), strict=True)))
    source_at = {places[star]: ids[source] for star, source in sources.items()}

    def revised() -> Iterator[dict[str, Array]]:
        start = 0
        for block in blocks():
            named = [source_at.get(start + n, "") for n in range(len(block["id"]))]
            notes = [
                "; ".join(filter(None, [note, BLEND_NOTE * bool(source)]))
                for note, source in zip(block["note"], named, strict=True)
            ]
            start += len(named)
            yield block | {"blend_of": np.array(named, object), "note": np.array(notes, object)}

    return revised if sources else blocks


def sources_of(stars: dict[str, Array]) -> dict[int, int]:
    """For each star that has another's signal, that other. Stars go by their place."""
    if (count := len(stars["epoch"])) < 2:
        return {}
    from scipy.spatial import KDTree

    ra, dec = np.radians([stars["ra_deg"], stars["dec_deg"]])
    places = np.column_stack([np.cos(ra) * np.cos(dec), np.sin(ra) * np.cos(dec), np.sin(dec)])
    tree, reach, sources = KDTree(places), math.radians(RADIUS_ARCMIN / 60), dict[int, int]()
    for start in range(0, count, 10_000):
        near = tree.query(
            places[start : start + 10_000], MOST_NEIGHBOURS, distance_upper_bound=reach
        )[1]
        one, rank = np.nonzero(near < count)
        one, other = one + start, near[one, rank]
        lead = _lead(stars, other, one)
        twins = np.flatnonzero(_in_step(stars, one, other) & (lead > 1))
        twins = twins[np.argsort(lead[twins], kind="stable")]
        sources |= dict(zip(one[twins].tolist(), other[twins].tolist(), strict=True))
    for star in sources:
        seen = {star}
        while sources[star] in sources and sources[star] not in seen:
            seen.add(sources[star])
            sources[star] = sources[sources[star]]
    return {star: source for star, source in sources.items() if star != source}


def _in_step(stars: dict[str, Array], one: Array, other: Array) -> Array:
    """One of the two may have been given twice or half the period, or the other minimum."""
    periods, errors, epoch_errors, spans = (
        stars[name][[one, other]]
        for name in ("period_days", "period_error_days", "epoch_error_days", "span_days")
    )
    turns = np.rint(periods / periods.min(axis=0))
    cycles, errors = periods / turns, errors / turns
    leeway = 3 * np.hypot(*errors) + DRIFT_CYCLES * cycles[0] ** 2 / spans.min(axis=0)
    alike = (np.abs(cycles[0] - cycles[1]) < leeway) & (turns.max(axis=0) <= 2)
    apart = stars["epoch_jd"][one] - stars["epoch_jd"][other]
    apart = np.where(np.isnan(apart), stars["epoch"][one] - stars["epoch"][other], apart)
    cycle = np.where(errors[0] < errors[1], *cycles)
    slack = 3 * np.hypot(np.hypot(*epoch_errors), errors.min(axis=0) * apart / cycle) / cycle
    # A maximum lies a quarter of an orbit from a minimum.
    slip = np.abs((4 * apart / cycle + 0.5) % 1 - 0.5) / 4
    return alike & (slip < PHASE_CYCLES + slack) & (leeway < 0.02 * cycle)


def _lead(stars: dict[str, Array], one: Array, other: Array) -> Array:
    """The ratio of two stars' changes: in flux where their levels are known, else in magnitudes.

    An aperture catches most of its own star's changing light, however much else it holds.
    """
    amplitude, flux = stars["amplitude_mag"] + 1e-12, stars["mean_flux"]
    levels = np.where(np.abs(flux - 1) < 0.1, np.nan, flux)
    levels = levels[one] / levels[other]
    by_mag = 10 ** (-0.4 * (stars["mean_mag"][one] - stars["mean_mag"][other]))
    levels = np.where(np.isnan(levels), np.where(np.isnan(flux[one]), by_mag, 1), levels)
    return amplitude[one] / amplitude[other] * np.nan_to_num(levels, nan=1)
