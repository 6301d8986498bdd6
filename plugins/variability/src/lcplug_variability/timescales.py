"""Features of the changes on each timescale: their size, their sign and their direction in time."""

import math
from dataclasses import dataclass
from typing import ClassVar

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.robust import quantiles
from lcplug_variability.highpass import gather, minus_means, running_totals
from lcplug_variability.series import TINY, coarse_grid, log_ratio, log_size, moments

WINDOWS_DAYS = {"3h": 0.125, "12h": 0.5, "2d": 2.0, "8d": 8.0}
LAGS_DAYS = {"30m": 0.02, "2h": 0.083, "8h": 0.33, "32h": 1.33}
_SHARES = (0.01, 0.05, 0.5, 0.95, 0.99)
_OF_WINDOW = {
    "log_scatter": "log10 of the scatter about a running mean of {}",
    "share": "log10 of the scatter about a running mean of {}, over the whole scatter",
    "skewness": "skewness about a running mean of {}",
    "kurtosis": "log10 of the kurtosis about a running mean of {}",
    "asymmetry": "brightest against faintest 5% about a running mean of {}",
    "tail_asymmetry": "brightest against faintest 1% about a running mean of {}",
}
_OF_LAG = {
    "change": "log10 of the mean change in {}, over the scatter",
    "rise": "skewness of the changes in {}: positive where rises are the steeper",
    "evenness": "mean over root-mean-square change in {}: low where changes are rare",
    "restless": "correlation of the change in {} with brightness: negative for dips",
}


@dataclass(frozen=True)
class Timescales:
    meanings: ClassVar = {
        f"{name}_{scale}": meaning.format(scale)
        for scales, group in ((WINDOWS_DAYS, _OF_WINDOW), (LAGS_DAYS, _OF_LAG))
        for scale in scales
        for name, meaning in group.items()
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        grid = coarse_grid(curve)
        whole, totals = moments(grid.series)[0], running_totals(grid.series)
        every_other = grid.cell[::2].copy()
        # In the order of `meanings`.
        found: list[float] = []
        for days in WINDOWS_DAYS.values():
            quick = minus_means(grid.series, totals, grid.filled_before, grid.cells(days / 2))
            scatter, skewness, kurtosis = moments(quick)
            sample = gather(quick, every_other) if days > 1 else quick
            faintest, faint, middle, bright, brightest = quantiles(sample, _SHARES)
            found += (
                log_size(curve, scatter),
                log_ratio(scatter, whole),
                skewness,
                log_ratio(kurtosis, 1),
                (bright + faint - 2 * middle) / (bright - faint + TINY),
                (brightest + faintest - 2 * middle) / (brightest - faintest + TINY),
            )
        # Without the slowest drift, "bright" means bright for that week.
        for days in LAGS_DAYS.values():
            change, rise, evenness, restless = lagged_changes(quick, grid.cells(days))
            found += log_ratio(change, scatter), rise, evenness, restless
        return dict(zip(self.meanings, found, strict=True))


@kernel
def lagged_changes(series: Array, lag: int) -> tuple[float, float, float, float]:
    """Of the changes over `lag` cells, where NaN marks a gap: mean size, skewness, mean size over
    root mean square, and the correlation of size with level.
    """
    count = size = square = cube = level = level_square = product = 0.0
    later = series[lag:]
    for index in range(len(later)):
        step, both = later[index] - series[index], later[index] + series[index]
        seen = not math.isnan(step)
        change, mean = step if seen else 0.0, both if seen else 0.0
        count += 1.0 if seen else 0.0
        size += abs(change)
        square += change * change
        cube += change * change * change
        level += mean
        level_square += mean * mean
        product += mean * abs(change)
    if square <= 0:
        return 0.0, 0.0, 0.0, 0.0
    size, level, rms = size / count, level / count, math.sqrt(square / count)
    spreads = (rms * rms - size * size) * (level_square / count - level * level)
    correlation = (product / count - size * level) / math.sqrt(spreads) if spreads > 0 else 0.0
    return size, cube / square / rms, size / rms, correlation
