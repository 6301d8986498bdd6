"""The strongest cycle in some points, with echoes of slow changes set aside."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from lcplug_ground.cycle import BELIEVED_ODDS, Cycle
from lcplug_ground.fits import HIGHEST_ORDER, climb, log_odds
from lcplug_ground.points import Points
from lcplug_ground.search import SIDEREAL_PER_DAY, Candidates, Spectrum, search

ECHO_REACH_PER_DAY = 0.04
SLOW_PER_DAY = 0.1
# A cycle slower than this may be a drift that hides a faster one.
DRIFT_PER_DAY = 1 / 60
HIDDEN_PER_DAY = 1 / 12
NARROWEST_ORDER = 24
SAME_PERIOD = 0.01
RELATED_RATIOS = (1, 2, 3, 4, 1 / 2, 1 / 3, 1 / 4, 1 / 5, 2 / 3, 3 / 2)


def spectrum_of(points: Points, fastest_per_day: float) -> Spectrum:
    return Spectrum.of(points, points.tamed_mag, fastest_per_day)


def dominant(points: Points, spectrum: Spectrum, sums: bool = True) -> Cycle:
    """`sums` of harmonics propose frequencies too, unless they are turned off."""
    points, found = search(points, spectrum, sums)
    leader = found.fit(points)
    points = points.judged_by(leader.model)
    mag, frequency = points.tamed_mag, found.frequency[:1]
    for _ in range(2):
        frequency = climb(points, mag, frequency, found.order[:1])
    frequency = np.maximum(frequency * leader.repeats, 0.5 / points.span_days)
    allowed = min(found.order[0] // leader.repeats + 3, HIGHEST_ORDER)
    order = log_odds(points, mag, frequency, np.array([allowed]))[1]
    best = float(frequency[0])
    reach = max(0.3 * min(best, 1), 8 / points.span_days)
    contrast = spectrum.between(best, best)[0] / spectrum.between(best - reach, best + reach).mean()
    shortest = (f * found.fit(points, rank).repeats for rank, f in enumerate(found.frequency))
    rival = unrelated(zip(shortest, found.odds, strict=True), best)
    return Cycle(points, mag, best, int(order[0]), float(found.odds[0]), rival, float(contrast))


def past_slow_changes(
    points: Points,
    cycle: Cycle,
    again: Callable[[Points], Cycle],
    least_odds: float,
    least_share: float,
) -> Cycle:
    """The slow cycle that this one echoes, or a fast one that `again` finds under a drift."""
    if _is_echo(cycle):
        cycle = dominant(points, spectrum_of(points, SLOW_PER_DAY))
    if cycle.frequency < DRIFT_PER_DAY or cycle.suspicion[1] > 0.5:
        hidden = again(replace(points, mag=points.mag - cycle.single.model))
        plain = hidden.frequency > HIDDEN_PER_DAY and max(hidden.suspicion) < 0.2
        if (
            plain
            and not _is_echo(hidden)
            and hidden.odds > max(least_odds, least_share * cycle.odds)
        ):
            return hidden
    return cycle


def _is_echo(cycle: Cycle) -> bool:
    """Whether slow changes explain a cycle near a whole number a day about as well.

    The search cannot tell: it allows a slow cycle only a few harmonics, and a fast one many.
    """
    slow = np.abs(cycle.frequency - round(cycle.frequency) * np.array([1, SIDEREAL_PER_DAY]))
    if cycle.frequency < 0.5 or slow.min() > ECHO_REACH_PER_DAY:
        return False
    if cycle.wanders:
        return True
    points, trials = cycle.points, np.append(cycle.frequency, slow)
    odds = log_odds(points, points.centred(cycle.mag), trials, np.full(3, cycle.order + 2))[0]
    return bool(odds[1:].max() > 0.8 * odds[0] - BELIEVED_ODDS)


def eclipsing(points: Points, found: Candidates, contrast: float) -> Cycle:
    best, order = float(found.frequency[0]), min(int(found.order[0]), NARROWEST_ORDER)
    rival = unrelated(zip(found.frequency, found.odds, strict=True), best)
    return Cycle(points, points.mag, best, order, float(found.odds[0]), rival, contrast)


def unrelated(solutions: Iterable[tuple[float, float]], best: float) -> tuple[float, float] | None:
    """The first frequency, with its log odds, that is no multiple or fraction of the best."""
    for frequency, odds in solutions:
        multiple = float(frequency) / best
        if all(abs(multiple / ratio - 1) > SAME_PERIOD for ratio in RELATED_RATIOS):
            return float(frequency), float(odds)
    return None
