"""The reasons to withhold a cycle's period, and those to give it with a warning."""

import numpy as np

from lcplug_core.numerics.robust import median, robust_sigma
from lcplug_ground.cycle import BELIEVED_ODDS, Cycle
from lcplug_ground.dominant import SLOW_PER_DAY
from lcplug_ground.eclipses import NARROW_HALF_WIDTH, eclipse_of
from lcplug_ground.residuals import second_mode
from lcplug_ground.search import SIDEREAL_PER_DAY, YEAR_DAYS

LEAST_CYCLES = 2.5
# Slow stars seldom keep time, so they need more cycles for a close period.
FEW_CYCLES, FEW_SLOW_CYCLES = 5, 20
# A rival within these log odds of the best period is named in the note.
CLOSE_ODDS = 7.0
# Seasons, nights and moonlight leave errors of up to this size.
SYSTEMATICS_MAG = 0.4
# The window's power from which a period is suspect, and from which no amplitude can vouch for it.
SUSPECT, ONE_PHASE = 0.4, 0.98
LUNAR_MONTH_DAYS = 29.5306
SLOW_RHYTHMS = {
    "the Moon's": 1 / LUNAR_MONTH_DAYS,
    "half the Moon's": 2 / LUNAR_MONTH_DAYS,
    "the year's": 1 / YEAR_DAYS,
    "half a year": 2 / YEAR_DAYS,
}
PARTS_OF_DAY = ("a day", "half a day", "a third of a day", "a quarter of a day", "a fifth of a day")
# A period is that of a rhythm if the two part by less than this over the span.
IN_STEP_CYCLES = 0.4
# Over a shorter span, so many stars keep in step by chance that their periods are only noted.
TELLING_SPAN_DAYS = 300.0
LEAST_ECLIPSES, SURE_ECLIPSES = 4, 7


def strength(cycle: Cycle) -> float:
    """The cycle's log odds. Those of a double-mode star count both modes, which hide each other."""
    return cycle.odds + max(second_mode(cycle).rrd_odds, 0)


def rhythm(cycle: Cycle) -> str:
    """The rhythm of the sky that a cycle keeps in step with, if any."""
    whole, span = max(round(cycle.frequency), 1), cycle.points.span_days
    part = PARTS_OF_DAY[whole - 1] if whole <= len(PARTS_OF_DAY) else f"1/{whole} of a day"
    for name, frequency in (*SLOW_RHYTHMS.items(), (part, whole), (part, whole * SIDEREAL_PER_DAY)):
        if abs(cycle.frequency - frequency) < min(IN_STEP_CYCLES / span, 0.05 * frequency):
            return name
    return ""


def artefact(cycle: Cycle, amplitude_mag: float) -> str:
    """Says so if the observing explains the cycle. An unknown amplitude vouches for nothing."""
    small, name = not amplitude_mag > SYSTEMATICS_MAG, rhythm(cycle)
    strongest = f"the strongest period, {1 / cycle.frequency:#.4g} d, is"
    if cycle.suspicion[0] > (SUSPECT if small else ONE_PHASE):
        return f"{strongest} the sampling's own" + (f": {name}" if name else "")
    if name and small and cycle.points.span_days > TELLING_SPAN_DAYS:
        return f"{strongest} {name}, so it is taken for an artefact"
    return ""


def refusal(cycle: Cycle, amplitude_mag: float) -> str:
    if cycle.frequency * cycle.points.span_days < LEAST_CYCLES:
        return "too few cycles for a period"
    if strength(cycle) < 0:
        return "no period stands out from the noise"
    return artefact(cycle, amplitude_mag)


def eclipses_seen(cycle: Cycle) -> float:
    """In how many cycles a narrow eclipse has a point. Infinite if the fold shows none such."""
    eclipse, points = eclipse_of(cycle), cycle.points
    if eclipse.half_width > NARROW_HALF_WIDTH:
        return np.inf
    cycles = points.time * cycle.frequency - eclipse.centre
    faint = points.mag > median(points.mag) + max(2 * robust_sigma(points.mag), eclipse.depth / 4)
    inside = np.abs(cycles - np.rint(cycles)) < 1.6 * eclipse.half_width
    return len(np.unique(np.rint(cycles[faint & inside])))


def caution(cycle: Cycle, cycles: int) -> list[str]:
    """Warnings about a period of this many cycles."""
    notes = []
    if strength(cycle) < BELIEVED_ODDS:
        notes.append("the period is weak, and may be noise")
    elif cycle.frequency > SLOW_PER_DAY and cycle.wanders:
        notes.append("slow changes fit as well, so the period may be their alias")
    elif cycle.rival and cycle.rival[1] > cycle.odds - CLOSE_ODDS:
        notes.append(f"an alias of {cycles / cycle.rival[0]:.6g} d fits almost as well")
    if name := rhythm(cycle):
        notes.append(f"the cycle is close to {name}, and may be an artefact")
    elif max(cycle.suspicion) > SUSPECT:
        notes.append("the period is close to one of the sampling's own")
    seen = cycle.frequency / cycles * cycle.points.span_days
    if seen < (FEW_SLOW_CYCLES if cycle.frequency < 1 / LUNAR_MONTH_DAYS else FEW_CYCLES):
        notes.append(f"only {seen:.0f} cycles were seen, so the period may be out by over 1%")
    return notes
