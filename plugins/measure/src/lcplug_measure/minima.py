"""The time of each eclipse or transit, from how far it lies from the mean ephemeris."""

from typing import Any

import numpy as np

from lcplug_core import Array
from lcplug_measure.series import Series

# A minimum is timed if it has this many points on each side; or one, where the cells are that wide.
POINTS_A_SIDE = 3


def timed_minima(
    series: Series,
    pulls: Array,
    slope: Array,
    weighed: Array,
    epoch: float,
    period_days: float,
    duration_days: float,
) -> list[dict[str, Any]]:
    """`slope` is the model's change with the epoch, and `pulls` are the weighed residuals."""
    turn = np.rint((series.time - epoch) / period_days)
    offset = series.time - epoch - turn * period_days
    inside = np.abs(offset) < (duration_days + series.step_days) / 2
    turns, member = np.unique(turn[inside], return_inverse=True)
    before, after, sureness, force = (
        np.bincount(member, values[inside], len(turns))
        for values in (offset < 0, offset >= 0, slope * weighed, slope * pulls)
    )
    least = POINTS_A_SIDE
    if series.step_days:
        least = max(min(int(duration_days / series.step_days / 4), POINTS_A_SIDE), 1)
    seen = (np.minimum(before, after) >= least) & (sureness > 0)
    shifts = np.clip(force[seen] / sureness[seen], -duration_days / 2, duration_days / 2)
    predicted, errors = epoch + turns[seen] * period_days, sureness[seen] ** -0.5
    return [
        {"time": time + shift, "time_error_days": error, "o_minus_c_days": shift}
        for time, shift, error in zip(
            *(a.tolist() for a in (predicted, shifts, errors)), strict=True
        )
    ]
