"""Turns difference photometry into the star's whole brightness, where the file allows."""

import numpy as np

from lcplug_core import MAG_PER_FRACTION, Array, UnreadableError, ValueKind
from lcplug_formats import cells
from lcplug_formats.products import Difference
from lcplug_formats.rows import Rows

# The AB magnitude of one microjansky.
ZERO_POINT = 23.9
# The brokers' limit: a reference source further away is another star.
SAME_STAR_ARCSEC = 1.4
NEGATIVE = frozenset(("f", "false", "0", "-1", "negative", "-"))
WHOLE_NOTE = "difference photometry, with the star in the reference image added back"
ALONE_NOTE = "difference photometry, with no star in the reference image"
SIGNED_NOTE = "difference photometry with no reference: the sign is kept"

Measured = tuple[Array, Array | None, ValueKind]


def has_whole(rows: Rows, columns: Difference, value: Array) -> bool:
    """Brokers leave the corrected column empty where the reference image has no star."""
    if not columns.whole:
        return False
    filled = np.count_nonzero(np.isfinite(rows.numbers(columns.whole)))
    return bool(2 * filled >= np.count_nonzero(np.isfinite(value)))


def restored(
    rows: Rows, columns: Difference, value: Array, error: Array | None, kind: ValueKind
) -> Measured:
    """The flux of the star, or else the signed flux of the difference."""
    is_measured = np.isfinite(value)
    scale: Array | float = 1.0
    if kind == "mag":
        rows.faults.append(("limit", ~is_measured))
        flux = _flux_of(value)
        error = None if error is None else flux * error / MAG_PER_FRACTION
        value = flux * _signs(rows, columns)
    elif columns.zero_point:
        scale = _flux_of(rows.numbers(columns.zero_point))
    value, error = value * scale, None if error is None else error * scale
    reference = _reference(rows, columns, has_scale=kind == "mag" or bool(columns.zero_point))
    if reference is not None and _mostly(np.isfinite(reference), is_measured):
        rows.notes.append(WHOLE_NOTE)
        rows.faults.append(("no_reference", is_measured & np.isnan(reference)))
        return value + reference, error, "flux"
    # A reference was looked for, and there is none.
    is_alone = bool(columns.distance or columns.whole) and not (value < 0).any()
    rows.notes.append(ALONE_NOTE if is_alone else SIGNED_NOTE)
    return value, error, "flux" if is_alone else "difference"


def _flux_of(mag: Array) -> Array:
    """Magnitudes such as -999 and 100 stand for none."""
    usable = np.where((mag > 0) & (mag < 40), mag.astype(np.float64), np.nan)
    return 10 ** (0.4 * (ZERO_POINT - usable))


def _mostly(passed: Array, among: Array) -> bool:
    return bool(2 * np.count_nonzero(passed & among) > np.count_nonzero(among))


def _signs(rows: Rows, columns: Difference) -> Array | float:
    if columns.sign:
        return np.where(cells.among(rows[columns.sign], NEGATIVE), -1.0, 1.0)
    if columns.whole:  # It is empty, so there is no star from which light could be missing.
        return 1.0
    raise UnreadableError(
        f"'{rows.plan.first.value}' is a difference magnitude, and no column gives its sign, as "
        "'isdiffpos' does; export that too, or for a transient give --value-kind mag"
    )


def _reference(rows: Rows, columns: Difference, has_scale: bool) -> Array | None:
    if columns.reference_flux:
        return rows.numbers(columns.reference_flux)
    if not (columns.reference_mag and has_scale):
        return None
    flux = _flux_of(rows.numbers(columns.reference_mag))
    if columns.distance:
        distance = rows.numbers(columns.distance)
        flux[~((distance >= 0) & (distance < SAME_STAR_ARCSEC))] = np.nan
    return flux
