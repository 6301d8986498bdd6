"""Decides whether the spacing of a binary's dips is its orbital period, or a half or a third."""

import math
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.fold import fold as folded
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.robust import robust_sigma
from lcplug_variability.cycles import dominant_cycle
from lcplug_variability.dips import Eclipse, dip_spacing, find_dips, folded_eclipses, measure_events
from lcplug_variability.series import TINY, fine_grid

DETECTED_SIGMAS, PLAIN_SIGMAS = 6.0, 20.0
FEW_ECLIPSES = 12
# A dip wider than this share of its spacing is a tidal wave, of which an orbit has two.
TIDAL_WIDTH = 0.15
TOO_FEW_ECLIPSES = "too few eclipses or transits for a period"
UNSEEN_SECONDARY = "no second eclipse stands out, so the period may be {} this"


@dataclass(frozen=True, eq=False)
class Eclipsing:
    """The fold at the dips' spacing, and the light lost in each eclipse that was seen whole.

    `seen` also counts those seen in part.
    `alternation` is how many sigmas the odd eclipses differ from the even, in loss or timing.
    `unevenness` is the scatter of the losses over their mean, once that is allowed for.
    """

    primary: Eclipse
    secondary: Eclipse
    seen: int
    number: Array
    loss: Array
    alternation: float
    unevenness: float

    @property
    def has_secondary(self) -> bool:
        """Both eclipses last about as long, which the leftovers of spots do not."""
        first, second = self.primary, self.secondary
        apart = 0.5 - abs((second.phase - first.phase) % 1 - 0.5)
        alike = 0.45 < second.width / first.width < 2.2 or (apart > 0.47 and second.width < 0.3)
        clear = apart > min(2.5 * first.width, 0.4) and second.depth > 0.01 * first.depth
        return alike and clear and second.sigmas > DETECTED_SIGMAS


@once_per_curve
def eclipsing(curve: LightCurve) -> Eclipsing:
    grid, dips = fine_grid(curve), find_dips(curve)
    period, step = dip_spacing(curve).days, grid.step_days
    primary, secondary = folded_eclipses(curve, period)
    reach = min(primary.width * period + step, period / 2)
    loss, moment, count = measure_events(grid.time, dips.flux, period, primary.phase, reach)
    [number] = (count >= max(2 * reach / step - 1, 1)).nonzero()
    seen = int(np.count_nonzero(loss > 0.2 * loss.max()))
    loss, moment = loss[number], moment[number]
    noise = dips.sigma * math.sqrt(2 * reach / step)
    by_loss, scatter = _odd_against_even(loss, number, noise)
    by_timing = _odd_against_even(moment, number, noise * reach / math.sqrt(3))[0]
    unevenness = scatter / (abs(loss.sum()) / len(loss) + TINY) if len(loss) > 2 else math.nan
    return Eclipsing(primary, secondary, seen, number, loss, max(by_loss, by_timing), unevenness)


def detached_period(curve: LightCurve) -> tuple[float, str]:
    """The orbital period, and a note if only its likeliest value can be given."""
    fold, spacing = eclipsing(curve), dip_spacing(curve).days
    if (
        fold.primary.sigmas < DETECTED_SIGMAS
        or fold.seen < 2
        or dip_spacing(curve).significance <= 0
    ):
        return math.nan, ""
    dips = _dips_per_orbit(fold)
    if _misses_an_eclipse(fold, dips or 1):
        return math.nan, TOO_FEW_ECLIPSES
    if dips:
        return spacing * dips, ""
    if _has_notch(curve, spacing):
        return spacing, ""
    # A companion too dark to be eclipsed is small, so its transits are shallow and brief.
    width, depth = fold.primary.width, fold.primary.depth
    twins = depth > 0.15 or width > TIDAL_WIDTH or (depth > 0.02 and width > 0.045)
    return spacing * (2 if twins else 1), UNSEEN_SECONDARY.format("half" if twins else "twice")


def contact_period(curve: LightCurve) -> tuple[float, str]:
    """Twice the dominant period, unless that one already holds two unequal minima."""
    cycle = dominant_cycle(curve)
    dominant, sizes = 1 / cycle.frequency, np.abs(cycle.amplitudes)
    same_spacing = abs(dip_spacing(curve).days / dominant - 1) < 0.02
    if same_spacing and eclipsing(curve).has_secondary:
        return dominant, ""
    is_sinusoid = max(sizes[0], sizes[3]) < 0.05 * sizes[1]
    return (
        2 * dominant,
        "it is a pure sinusoid, so the period may be half this" if is_sinusoid else "",
    )


def _has_notch(curve: LightCurve, period_days: float) -> bool:
    """Whether the fold has a second, narrow dip, which spots that turn with the orbit can hide."""
    grid = fine_grid(curve)
    bins = int(min(max(period_days / grid.step_days, 48), 300))
    sums, counts = folded(grid.time, grid.flux, period_days, bins)
    if counts.min() < 2:
        return False
    profile = np.roll(sums / counts, -int((sums / counts).argmin()))
    for width in (1, 2, 4):
        box = np.convolve(profile, np.ones(width) / width, "same")
        lost = (np.roll(box, width + 1) + np.roll(box, -width - 1)) / 2 - box
        lost = lost[bins // 4 : -(bins // 4)]
        excess = lost - np.median(lost)
        if excess.max() > max(DETECTED_SIGMAS * robust_sigma(excess), -1.4 * excess.min()):
            return True
    return False


def _misses_an_eclipse(fold: Eclipsing, dips: int) -> bool:
    """Whether the star stays bright at a time that this period gives to its deepest eclipse.

    Among a few eclipses, the gap from a primary to an eccentric secondary can pass for a period.
    """
    if not 0 < len(fold.loss) <= FEW_ECLIPSES or fold.primary.sigmas < PLAIN_SIGMAS:
        return False
    alike = (fold.number - fold.number[fold.loss.argmax()]) % dips == 0
    return bool(fold.loss[alike].min() < 0.15 * fold.loss.max())


def _dips_per_orbit(fold: Eclipsing) -> int:
    """Zero if the eclipses do not tell."""
    # An eccentric orbit's second eclipse may fall a third of the way round.
    thirds = np.bincount(fold.number % 3, minlength=3)
    if thirds.all() and len(fold.loss) >= 5:
        least, middle, most = np.sort(np.bincount(fold.number % 3, fold.loss) / thirds)
        if abs(least) < 0.1 * most and middle > 0.2 * most:
            return 3
    if fold.has_secondary:
        return 1
    # Among a few eclipses, the sampling alone can make a slight difference look significant.
    plain = len(fold.loss) >= 5 or (len(fold.loss) > 1 and fold.loss.min() < 0.7 * fold.loss.max())
    return 2 if fold.alternation > (4 if plain else 15) else 0


@kernel
def _odd_against_even(values: Array, number: Array, noise: float) -> tuple[float, float]:
    """How far the two means differ, in sigmas, and the scatter about them."""
    count, odds, odd_total, even_total, within = len(values), 0, 0.0, 0.0, 0.0
    for event in range(count):
        odd = number[event] % 2
        odds += odd
        odd_total += odd * values[event]
        even_total += (1 - odd) * values[event]
    odd_mean, even_mean = odd_total / max(odds, 1), even_total / max(count - odds, 1)
    for event in range(count):
        within += (values[event] - (odd_mean if number[event] % 2 else even_mean)) ** 2
    if not 0 < odds < count:
        return 0.0, math.sqrt(within / max(count, 1))
    # The white noise counts as one more measurement, so that few eclipses cannot agree by luck.
    variance = (within + noise**2) / (count - 1) * count / (odds * (count - odds))
    return abs(odd_mean - even_mean) / math.sqrt(variance), math.sqrt(within / max(count - 2, 1))
