"""One disc passing over another: a box, a planet's U, a grazing V or a total eclipse.

The depth is free of the discs' sizes, since the other star's light and any neighbour's dilute it.
"""

import math

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel

NODES = 96
# The parameters. Those from PHASE on belong to the second eclipse, if there is one.
EPOCH, PERIOD, DEPTH, LOG_DAYS, RATIO, IMPACT, DARKENING = range(7)
PHASE, SECOND_DEPTH, SECOND_LOG_DAYS, SECOND_DARKENING = range(7, 11)
# The steps of the numerical derivatives: for the shapes, and as a share of the duration.
SHAPE_STEP, TIME_STEP = 0.01, 0.004


def flux_of(values: Array, time: Array, exposure: float) -> Array:
    return -values[DEPTH] * _primary(values, time, exposure) - (
        values[SECOND_DEPTH] * secondary(values, time, exposure) if len(values) > PHASE else 0
    )


def slopes_of(values: Array, time: Array, exposure: float) -> Array:
    """The derivative of `flux_of` by each parameter."""
    rows = np.zeros((len(values), len(time)))
    eclipses = [(_primary, EPOCH, DEPTH, LOG_DAYS, DARKENING)]
    eclipses += [(secondary, PHASE, SECOND_DEPTH, SECOND_LOG_DAYS, SECOND_DARKENING)]
    for shape, centre, depth, log_days, darkening in eclipses[: 1 + (len(values) > PHASE)]:
        plain = shape(values, time, exposure)
        rows[depth], nudge = -plain, TIME_STEP * duration_of(values[log_days])
        for parameter in (log_days, RATIO, IMPACT, darkening):
            moved = values.copy()
            moved[parameter] += SHAPE_STEP
            rows[parameter] += (plain - shape(moved, time, exposure)) * (values[depth] / SHAPE_STEP)
        later, earlier = (shape(values, time + way * nudge, exposure) for way in (1, -1))
        by_time = (later - earlier) * (values[depth] / (2 * nudge))
        rows[EPOCH] += by_time
        rows[PERIOD] += by_time * (time - values[EPOCH]) / values[PERIOD]
        if centre == PHASE:
            rows[PHASE] = by_time * values[PERIOD]
    return rows


def duration_of(log_days: float) -> float:
    return math.exp(min(max(log_days, -9), 9))


def _primary(values: Array, time: Array, exposure: float) -> Array:
    duration = duration_of(values[LOG_DAYS])
    shape = values[RATIO], values[IMPACT], values[DARKENING]
    return eclipse(time, values[EPOCH], values[PERIOD], duration, *shape, exposure)


def secondary(values: Array, time: Array, exposure: float) -> Array:
    centre, duration = values[EPOCH] + values[PHASE] * values[PERIOD], values[SECOND_LOG_DAYS]
    shape = values[RATIO], values[IMPACT], values[SECOND_DARKENING]
    return eclipse(time, centre, values[PERIOD], duration_of(duration), *shape, exposure)


@kernel
def eclipse(
    time: Array,
    centre: float,
    period: float,
    duration: float,
    ratio_logit: float,
    impact_logit: float,
    darkening: float,
    exposure: float,
) -> Array:
    """The light lost, as a share of that at mid-eclipse, averaged over each exposure."""
    ratio = 0.002 + 0.997 / (1 + math.exp(-ratio_logit))
    impact = 0.995 * (1 + ratio) / (1 + math.exp(-impact_logit))
    # Else a bright limb could pass for a flat bottom.
    darkening = max(darkening, -0.5)
    losses, totals = np.empty(NODES + 1), np.zeros(2 * NODES + 2)
    for node in range(NODES + 1):
        along = max(node - 0.5, 0) / NODES
        apart = math.sqrt(impact**2 + along**2 * ((1 + ratio) ** 2 - impact**2))
        area = math.pi * ratio**2
        if apart > 1 - ratio:
            small = math.acos(min(max((ratio**2 + apart**2 - 1) / (2 * ratio * apart), -1), 1))
            large = math.acos(min(max((1 - ratio**2 + apart**2) / (2 * apart), -1), 1))
            area = ratio**2 * small + large - apart * math.sin(large)
        radius = min(apart, (apart - ratio + 1) / 2)
        losses[node] = area * max(1 - darkening * (1 - math.sqrt(1 - radius**2)), 0.02)
    for node in range(2 * NODES):
        own = NODES - node if node < NODES else node - NODES + 1
        totals[node + 1] = totals[node] + losses[own] / losses[0]
    totals[-1] = totals[-2]
    lost, scale = np.zeros(len(time)), 2 * NODES / duration
    half = max(exposure * scale / 2, 0.5)
    for point in range(len(time)):
        since = time[point] - centre
        place = (since - period * np.rint(since / period)) * scale + NODES
        if -half < place < 2 * NODES + half:
            early, late = max(place - half, 0.0), min(place + half, 2.0 * NODES)
            first, last = int(early), int(late)
            total = totals[last] + (late - last) * (totals[last + 1] - totals[last])
            total -= totals[first] + (early - first) * (totals[first + 1] - totals[first])
            lost[point] = total / (2 * half)
    return lost
