"""FITS files, through rustfits."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import rustfits

from lcplug_core import UnreadableError
from lcplug_formats.frame import BATCH_POINTS, Columns, Frame
from lcplug_formats.headers import Header
from lcplug_formats.memory import frame_of, plain
from lcplug_formats.mission_fits import (
    BLOCK_BYTES,
    CARD_BYTES,
    padded,
    plain_frame,
    require_few_fields,
)


def fits_frames(path: Path, resources: ExitStack) -> Iterator[Frame]:
    with _blaming_the_file():
        # rustfits takes `.gz` at its word, though a browser may have unpacked the file.
        if path.suffix.lower() == ".gz":
            fits = rustfits.FITS.from_bytes(path.read_bytes(), lenient=True)
        else:
            # An absolute path cannot be taken for a URL.
            fits = rustfits.FITS(path.absolute(), lenient=True)
        resources.callback(fits.close)
        yield from _frames(path, fits)


def _frames(path: Path, fits: Any) -> Iterator[Frame]:
    primary = fits[0]
    # The class is asked, since asking a table would parse its columns, wanted or not.
    tables = [hdu for hdu in fits if hasattr(type(hdu), "colnames")]
    for hdu in tables:
        own, batches = Header(hdu.header), partial(_batches, hdu)
        keywords = Header(primary.header, behind=own)
        is_first = hdu.index == 1 and not primary.has_data
        quick = plain_frame(path, hdu, own, keywords, batches) if is_first else None
        if quick is None:
            require_few_fields(own)
            _require_room(path, own)
        if is_first and len(fits) == 2:
            _require_no_more_rows(path, own, keywords)
        yield quick or Frame(tuple(hdu.colnames), batches, hdu.nrows, hdu.units, keywords)
    if not tables:
        yield _image_frame(primary, any(hdu.has_data for hdu in fits))


def _require_room(path: Path, header: Header) -> None:
    """Memory is taken for the rows that the header states, before they are read."""
    rows, width = header.get("NAXIS2"), header.get("NAXIS1")
    if not (isinstance(rows, int) and isinstance(width, int)):
        raise ValueError("its table's NAXIS1 or NAXIS2 is not a whole number")
    if not 0 <= rows * max(width, 1) <= path.stat().st_size:
        raise ValueError(f"it has no room for the {rows} rows that its header states")


def _require_no_more_rows(path: Path, header: Header, primary: Header) -> None:
    """A writer that is stopped leaves rows that its header does not yet count."""
    rows, heap = header.get("NAXIS2"), header.get("PCOUNT")
    sizes = [len(own.cards) * CARD_BYTES for own in (primary, header)]
    sizes.append(rows * header.get("NAXIS1") + (heap if isinstance(heap, int) else 0))
    end = sum(map(padded, sizes))
    if path.stat().st_size >= end + BLOCK_BYTES:
        with open(path, "rb") as file:
            file.seek(end)
            rest = file.read(BLOCK_BYTES)
        if rest.strip(b"\0 ") and not rest.startswith(b"XTENSION"):
            raise ValueError(f"it has data beyond the {rows} rows that its header states")


def _batches(hdu: Any, names: Sequence[str]) -> Iterator[Columns]:
    # Masked arrays are slow, so they are asked for only where a column has a null value.
    has_nulls = any(f"TNULL{hdu.colnames.index(name) + 1}" in hdu.header for name in names)
    for start in range(0, hdu.nrows or 1, BATCH_POINTS):
        chosen = slice(start, start + BATCH_POINTS) if hdu.nrows > BATCH_POINTS else None
        with _blaming_the_file():
            rows = hdu.read(columns=list(names), rows=chosen, mask_null=has_nulls)
        yield {name: plain(rows[name]) for name in names}


def _image_frame(primary: Any, has_data: bool) -> Frame:
    """Early KEPSEISMIC files hold a narrow image, whose columns the header names."""
    header = primary.header
    if not has_data:
        raise UnreadableError("the FITS file has a header but no data; it may be cut off")
    if len(primary.shape) != 2 or f"TTYPE{primary.shape[1]}" not in header:
        raise UnreadableError("it is a FITS image, not a light curve")
    numbers = range(1, primary.shape[1] + 1)
    names = [header.get(f"TTYPE{number}", "") for number in numbers]
    units = {name: header.get(f"TUNIT{n}") for name, n in zip(names, numbers, strict=True)}
    with _blaming_the_file():
        frame = frame_of(dict(zip(names, primary.read().T, strict=True)))
    return replace(frame, units=units, keywords=header)


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise UnreadableError(f"the FITS file is cut off or damaged: {error}") from error
