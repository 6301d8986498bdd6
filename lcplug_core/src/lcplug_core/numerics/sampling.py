"""Tells a curve that was observed without a break from one observed by night or by scan."""

import numpy as np

from lcplug_core.numerics import Array

CONTINUOUS_STEP_DAYS = 0.1
NIGHTLY_GAP_DAYS = 0.25
RUN_DAYS = 3.0
# No night is this long, and no scanning survey's visit this rich.
SHORT_RUN_DAYS, SHORT_RUN_POINTS = 1.0, 60


def is_continuous(time: Array) -> bool:
    """Whether most of the sorted times lie in close runs, longer than a night or a scan."""
    if not len(time):
        return False
    steps = np.diff(time, append=np.inf)
    starts = np.r_[0, np.flatnonzero(steps[:-1] > NIGHTLY_GAP_DAYS) + 1]
    stops = np.r_[starts[1:], len(time)]
    days = time[stops - 1] - time[starts]
    close = np.add.reduceat(np.where(steps <= CONTINUOUS_STEP_DAYS, steps, 0), starts)
    rich = (days > SHORT_RUN_DAYS) & (stops - starts > SHORT_RUN_POINTS)
    long = (rich | (days > min(RUN_DAYS, (time[-1] - time[0]) / 2))) & (2 * close > days)
    return bool(2 * (stops - starts)[long].sum() > len(time))
