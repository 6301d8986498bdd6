"""Revision 1 of the extractors that rest on a cycle, for the models that were trained with it."""

from lcplug_core import LightCurve, once_per_curve
from lcplug_ground import eclipses, periods, residuals, shape
from lcplug_ground.cycle import BELIEVED_ODDS, Cycle
from lcplug_ground.dominant import dominant, eclipsing, past_slow_changes, spectrum_of
from lcplug_ground.narrow import faint_points, narrow_search
from lcplug_ground.points import Points, points_of
from lcplug_ground.search import FASTEST_PER_DAY

CERTAIN_ODDS = 40.0


@once_per_curve
def _cycle_of(curve: LightCurve) -> Cycle:
    points = points_of(curve)
    cycle = past_slow_changes(points, _searched(points), _searched, 6.0, 0.25)
    if cycle.odds < CERTAIN_ODDS and (faint := faint_points(points)) is not None:
        narrow = eclipsing(points, narrow_search(points, faint, FASTEST_PER_DAY), cycle.contrast)
        if narrow.odds > max(BELIEVED_ODDS, cycle.odds):
            return narrow
    return cycle


def _searched(points: Points) -> Cycle:
    return dominant(points, spectrum_of(points, FASTEST_PER_DAY))


class FourierTerms(shape.FourierTerms):
    find = staticmethod(_cycle_of)


class FoldedShape(shape.FoldedShape):
    find = staticmethod(_cycle_of)


class EclipseShape(eclipses.EclipseShape):
    find = staticmethod(_cycle_of)


class Residuals(residuals.Residuals):
    find = staticmethod(_cycle_of)


class SparsePeriods(periods.SparsePeriods):
    find = staticmethod(_cycle_of)
