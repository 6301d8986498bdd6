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
from lcplug_formats.mission_fits import plain_frame


def fits_frames(path: Path, resources: ExitStack) -> Iterator[Frame]:
    with _blaming_the_file():
        # rustfits takes `.gz` at its word, though a browser may have unpacked the file.
        if path.suffix.lower() == ".gz":
            fits = rustfits.FITS.from_bytes(path.read_bytes(), lenient=True)
        else:
            # An absolute path cannot be taken for a URL.
            fits = rustfits.FITS(path.absolute(), lenient=True)
    resources.callback(fits.close)
    primary = fits[0]
    # The class is asked, since asking a table would parse its columns, wanted or not.
    tables = [hdu for hdu in fits if hasattr(type(hdu), "colnames")]
    for hdu in tables:
        own, batches = Header(hdu.header), partial(_batches, hdu)
        keywords = Header(primary.header, behind=own)
        is_first = hdu.index == 1 and not primary.has_data
        quick = plain_frame(path, hdu, own, keywords, batches) if is_first else None
        yield quick or Frame(tuple(hdu.colnames), batches, hdu.nrows, hdu.units, keywords)
    if not tables:
        yield _image_frame(primary, any(hdu.has_data for hdu in fits))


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
