"""How slowly a sparse curve changes, measured without a period and without interpolating."""

import math

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel
from lcplug_ground.points import NIGHT_DAYS, TINY, Points


def memory(points: Points, values: Array, days: float) -> float:
    """The correlation of centred values with the fading mean of earlier nights."""
    return _memory(points.time, values, points.weight, float(days))


@kernel
def _memory(time: Array, values: Array, weight: Array, days: float) -> float:
    total = mass = products = own = others = 0.0
    taken = 0
    for point in range(1, len(time)):
        fading = math.exp((time[point - 1] - time[point]) / days)
        total, mass = total * fading, mass * fading
        while time[taken] < time[point] - NIGHT_DAYS:
            share = weight[taken] * math.exp((time[taken] - time[point]) / days)
            total, mass, taken = total + share * values[taken], mass + share, taken + 1
        # A point with no recent past counts for little.
        influence, past = weight[point] * mass / (mass + 1), total / (mass + TINY)
        products += influence * past * values[point]
        own += influence * values[point] ** 2
        others += influence * past**2
    return products / (math.sqrt(own * others) + TINY)
