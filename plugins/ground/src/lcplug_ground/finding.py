"""Which searches a curve needs, and whose cycle it gets. The extractors share the result."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_ground.cycle import BELIEVED_ODDS, Cycle
from lcplug_ground.dominant import dominant, eclipsing, past_slow_changes, spectrum_of, unrelated
from lcplug_ground.fits import log_odds
from lcplug_ground.narrow import faint_points, narrow_search, orbit_search
from lcplug_ground.points import TINY, Points, amplitude_unit, points_of
from lcplug_ground.search import FASTEST_PER_DAY, Spectrum, prior
from lcplug_ground.templates import template_search

# The first look covers this many independent frequencies, and at least this many cycles a day.
FIRST_CYCLES, FIRST_PER_DAY = 50_000, 17.0
# A cycle above this share of the first look's reach may be the alias of a faster one.
EDGE_SHARE = 0.65
CLEAR_ODDS = 15.0
# A sinusoid that explains this share of the variance needs no help from its harmonics.
PLAIN_SHARE = 0.55
# A star is quiet under this scatter over its errors, and this agreement within visits.
QUIET_SCATTER, QUIET_AGREEMENT = 1.5, 0.5
# How far a peak must pass the highest that noise is expected to give, in log odds.
PEAK_MARGIN = 3.5
# With more visits or better odds than these, an RR Lyrae star needs no template.
TEMPLATE_VISITS, TEMPLATE_ODDS = 48, 25.0
TEMPLATE_SCATTER_MAG = 0.05
TEMPLATE_ORDER = 4
# A cycle that explains this share of the variance has left no eclipse to find.
EXPLAINED_SHARE = 0.8
MANY_FAINT_NIGHTS = 20
# An orbit replaces the cycle if it lines up the faint points better by these log odds.
ORBIT_LEAD = 8.0
# The least log odds of a cycle under a drift, and their least share of the drift's.
HIDDEN_ODDS = (4.0, 0.1)
# Where a night holds more independent points than this, its own offset may pass for a cycle.
CROWDED_NIGHT = 2.5


class CycleFeatures:
    """An extractor of a cycle's features. All are NaN for a quiet star, which has none."""

    meanings: ClassVar[Mapping[str, str]]

    @staticmethod
    def find(curve: LightCurve) -> Cycle | None:
        return cycle_of(curve)

    def measure(self, cycle: Cycle, unit: float) -> Iterable[float]:
        """The features in the order of `meanings`. `unit` is NaN if amplitudes are unknown."""
        raise NotImplementedError

    def extract(self, curve: LightCurve) -> dict[str, float]:
        if (cycle := self.find(curve)) is None:
            return dict.fromkeys(self.meanings, math.nan)
        return dict(zip(self.meanings, self.measure(cycle, amplitude_unit(curve)), strict=True))


@once_per_curve
def cycle_of(curve: LightCurve) -> Cycle | None:
    """None if the star keeps within its errors, and its spectrum has no peak above the noise."""
    points = points_of(curve)
    reach = min(max(FIRST_CYCLES / points.span_days, FIRST_PER_DAY), FASTEST_PER_DAY)
    spectrum, faint = spectrum_of(points, reach), faint_points(points, MANY_FAINT_NIGHTS)
    if faint is None and _is_quiet(points, spectrum):
        return None

    def searched(some: Points) -> Cycle:
        return dominant(some, spectrum_of(some, reach), sums=False)

    cycle = dominant(points, spectrum, sums=spectrum.power.max() < PLAIN_SHARE)
    unexplained = cycle.odds < CLEAR_ODDS and points.scatter_to_errors > QUIET_SCATTER
    near_edge = cycle.frequency > EDGE_SHARE * reach and cycle.odds > 0
    if reach < FASTEST_PER_DAY and (near_edge or (unexplained and not cycle.wanders)):
        faster = dominant(points, spectrum_of(points, FASTEST_PER_DAY), sums=False)
        cycle = faster if faster.odds > cycle.odds else cycle
    if cycle.odds > 0:
        cycle = past_slow_changes(points, cycle, searched, *HIDDEN_ODDS)
    if points.independent > CROWDED_NIGHT * (points.night[-1] + 1):
        cycle = _beyond_nightly_offsets(cycle)
        if cycle.odds < BELIEVED_ODDS:
            within = searched(replace(points, mag=points.mag - _nightly(points, points.mag)))
            cycle = within if within.odds > CLEAR_ODDS and within.frequency > 2 else cycle
    if faint is not None and _unexplained_share(cycle) > 1 - EXPLAINED_SHARE:
        cycle = _with_eclipses(points, faint, cycle, reach)
    few = np.sum(1 / points.company) < TEMPLATE_VISITS and cycle.odds < TEMPLATE_ODDS
    if few and curve.kind != "difference" and points.scatter_to_errors > QUIET_SCATTER:
        return _with_template(curve, points, cycle)
    return cycle


def _is_quiet(points: Points, spectrum: Spectrum) -> bool:
    if points.scatter_to_errors > QUIET_SCATTER:
        return False
    if points.visit_correlation(points.offsets) > QUIET_AGREEMENT:
        return False
    count = points.independent**2 / (points.weight @ points.weight)
    return bool(spectrum.power.max() * count / 2 < math.log(len(spectrum.power)) + PEAK_MARGIN)


def _nightly(points: Points, values: Array) -> Array:
    """For each point, the mean of its night."""
    sums = np.bincount(points.night, points.weight * values)
    return (sums / np.bincount(points.night, points.weight))[points.night]


def _beyond_nightly_offsets(cycle: Cycle) -> Cycle:
    """The cycle with the odds that it keeps if each night's mean counts as one point."""
    points, frequency = cycle.points, np.array([cycle.frequency])
    nights = points.night[-1] + 1
    means, fitted = _nightly(points, cycle.mag), _nightly(points, cycle.single.model)
    inside, left = cycle.mag - means, cycle.mag - means - cycle.single.model + fitted
    gain = math.log((points.mean(inside**2) + TINY) / (points.mean(left**2) + TINY))
    share = 1 / np.bincount(points.night)[points.night]
    before, after = (share @ (x - share @ x / nights) ** 2 + TINY for x in (means, means - fitted))
    # Each harmonic has two free terms, with which it could fit as many nights.
    free = max(nights - 1 - 2 * cycle.order, 0)
    odds = (points.independent - nights) / 2 * gain + free / 2 * math.log(before / after)
    return replace(cycle, odds=min(cycle.odds, odds + float(prior(points, frequency)[0])))


def _unexplained_share(cycle: Cycle) -> float:
    fit = cycle.double if cycle.alternation > 0 else cycle.single
    return float(np.var(cycle.points.mag - fit.model) / (np.var(cycle.points.mag) + TINY))


def _with_eclipses(points: Points, faint: Array, cycle: Cycle, reach: float) -> Cycle:
    """The orbit that lines up the faint points, if the cycle does not."""
    narrow = narrow_search(points, faint, reach)
    orbits, has_second = orbit_search(
        points, faint, np.append(narrow.frequency[:2], cycle.frequency)
    )
    found = eclipsing(points, orbits, cycle.contrast)
    same = np.abs(orbits.frequency - cycle.frequency) * points.span_days < 0.3
    if same[0]:
        return replace(cycle, odds=max(cycle.odds, found.odds), is_orbit=has_second)
    beaten = min(cycle.odds, orbits.odds[same].max(initial=0.0) + ORBIT_LEAD)
    return replace(found, is_orbit=has_second) if found.odds > max(BELIEVED_ODDS, beaten) else cycle


def _with_template(curve: LightCurve, points: Points, cycle: Cycle) -> Cycle:
    """The cycle of an RR Lyrae star's shape, if that is likelier than the one found."""
    if points.mag.std() < TEMPLATE_SCATTER_MAG or (found := template_search(curve)) is None:
        return cycle
    frequency, odds = found
    best = float(frequency[0])
    if odds[0] < max(cycle.odds, 0):
        return replace(cycle, template_odds=float(odds[0]))
    rivals = [*zip(frequency, odds, strict=True), (cycle.frequency, cycle.odds)]
    rival = unrelated(sorted(rivals, key=lambda solution: -solution[1]), best)
    for _ in range(3):
        points = points.judged_by(replace(cycle, points=points).fit(best, TEMPLATE_ORDER).model)
    order = log_odds(points, points.mag, frequency[:1], np.array([2 * TEMPLATE_ORDER]))[1]
    sure = float(odds[0])
    return Cycle(points, points.mag, best, int(order[0]), sure, rival, cycle.contrast, sure)
