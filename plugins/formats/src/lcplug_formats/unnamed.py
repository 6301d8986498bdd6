"""The rules for a table whose columns have no names."""

import re

import numpy as np

from lcplug_core import Array, ReadOptions, UnreadableError, ValueKind
from lcplug_core.numerics.robust import median, quantiles
from lcplug_core.numerics.sampling import is_continuous
from lcplug_formats import cells
from lcplug_formats.frame import Frame
from lcplug_formats.plan import Plan

NORMALISED_FLUX = (0.8, 1.2)
MAGNITUDES = (2.0, 25.0)
NEVER_A_MAGNITUDE_ABOVE = 30.0
PHYSICAL_FLUX_BELOW = 1e-4
WHOLE_JULIAN_DATES_FROM = 2.4e6
SAYS_FLUX = re.compile(r"(?i)flux|counts")
# `Tmag = 9.8` describes the star, not the column.
SAYS_MAGNITUDES = re.compile(r"(?i)\bd?mag(nitude)?s?\b(?![ \t]*[=:\d])")
# Fewer rows than this can be in order by chance.
ROWS_TO_JUDGE = 10


def kind_by_level(time: Array, value: Array, comments: str) -> ValueKind:
    """Tell flux from magnitudes by the median, unless the comments speak only of the other."""
    says_flux, says_mag = SAYS_FLUX.search(comments), SAYS_MAGNITUDES.search(comments)
    finite = np.isfinite(time) & np.isfinite(value)
    time, value = time[finite], value[finite].astype(np.float64)
    if not len(value) or value.min() == value.max():
        return "flux"
    level = median(value)
    # 99.99 and its kin mark failed magnitudes, and may be most of a faint star's rows.
    if np.mean(value == level) > 0.4 and level >= 90:
        level = median(value[value != level])
    # Spacecraft give flux, and only they observe on through the day.
    is_from_space = np.ptp(time) > 1 and is_continuous(np.unique(time))
    is_near_one = NORMALISED_FLUX[0] <= level <= NORMALISED_FLUX[1] and (says_flux or not says_mag)
    if is_near_one and (says_flux or is_from_space or _is_normalised(value)):
        return "flux"
    if level > NEVER_A_MAGNITUDE_ABOVE and np.mean(value > 0) > 0.9:
        return "flux"
    if value.min() > 0 and level < PHYSICAL_FLUX_BELOW:
        return "flux"
    is_like_magnitudes = MAGNITUDES[0] <= level <= MAGNITUDES[1] and value.min() > 0
    # The missions' own fluxes come with days from their own zero.
    is_mission_flux = is_from_space and time.min() < WHOLE_JULIAN_DATES_FROM
    if is_like_magnitudes and (says_mag or not says_flux) and not is_mission_flux:
        return "mag"
    raise UnreadableError(
        f"values about {level:.4g} may be flux or magnitudes; settle it with "
        "--value-kind (value_kind= in Python): flux, mag, relative, percent, ppt, ppm or difference"
    )


def _is_normalised(flux: Array) -> bool:
    """From the ground, a star may as well be about one magnitude fainter than its comparison."""
    faint, middle, bright = quantiles(flux, (0.05, 0.5, 0.95))
    nearest = min(abs(level - 1) for level in (middle, float(flux.mean()), bright))
    return nearest < (0.0003 if bright - faint > 0.3 else 0.03)


def check_order(frame: Frame, plan: Plan, options: ReadOptions) -> None:
    """Refuse a table that plainly breaks the convention of time, value and error."""
    batch = next(iter(frame.batches(frame.names)))
    if not options.band_column and not options.id_column:
        for name in frame.names:
            words = set(cells.coded(batch[name])[0]) - {""}
            if 1 < len(words) <= len(batch[name]) / 2 and not any(map(cells.NUMBER.match, words)):
                raise UnreadableError(
                    f"there is no header, and {name} may name bands or stars; settle it with "
                    "--band-column or --id-column (a number, or none)"
                )
    if options.time_column:
        return
    time, value = (
        cells.numbers(batch[name], frame.decimal_comma).astype(np.float64)
        for name in (plan.first.time, plan.first.value)
    )
    if len(time) < ROWS_TO_JUDGE or plan.id or plan.band or np.isnan(time).all():
        return
    counts_rows = bool((np.diff(time) == 1).all()) and len(frame.names) > 2
    value_rises = (np.diff(value) > 0).all() and (counts_rows or (np.diff(time) < 0).any())
    names_stars = (time == np.round(time)).all() and len(np.unique(time)) < len(time) / 5
    if value_rises or names_stars or (counts_rows and time[0] in (0, 1) and len(frame.names) > 3):
        raise UnreadableError(
            f"there is no header, and {plan.first.time} does not look like the time; settle it "
            "with --time-column and --value-column, by number"
        )
