"""Tells a file's container from its first bytes, since extensions cannot be trusted."""

import gzip
import os
import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from lcplug_core import UnreadableError
from lcplug_formats.fits import fits_frames
from lcplug_formats.frame import Frame
from lcplug_formats.parquet import parquet_frame
from lcplug_formats.standards import ecsv_or_ipac_frame, votable_frames
from lcplug_formats.text import text_frame

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_DEFLATE_RATIO = 1032
START_BYTES = 4096
NOT_READ = {
    rb"(?is)\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<(!doctype html|html|head|body)": (
        "a web page, not a light curve; the download probably failed"
    ),
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
    rb"PK\x03\x04": "a zip archive or a workbook; unpack it, or save the sheet as CSV",
    rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b|(?s:.{257})ustar": "an archive; unpack it first",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text; save it as UTF-8",
    rb"\s*(\{|\[\s*[\[{])": "JSON, which no installed loader reads; save it as CSV",
    rb"[^\0]*\0": "binary, and neither FITS nor Parquet",
}


def open_frames(path: Path, expected: Sequence[str], resources: ExitStack) -> Iterable[Frame]:
    """The tables of a file, which stay readable until `resources` is closed."""
    start = _start(path)
    if start.startswith(b"\x1f\x8b"):
        path = _unpacked(path, Path(resources.enter_context(TemporaryDirectory())))
        start = _start(path)
    if start.startswith(b"SIMPLE  ="):
        return fits_frames(path, resources)
    if start.startswith(b"PAR1"):
        return [parquet_frame(path, resources)]
    start = start.removeprefix(b"\xef\xbb\xbf")
    for signature, what in NOT_READ.items():
        if re.match(signature, start):
            raise UnreadableError(f"it is {what}")
    if re.match(rb"\s*<(\?xml|!--|!DOCTYPE|(\w+:)?VOTABLE)", start):
        return votable_frames(path)
    if start.startswith(b"# %ECSV"):
        return [ecsv_or_ipac_frame(path, "ecsv")]
    # IPAC has bars in its header only, unlike a table drawn with them.
    if re.match(rb"\s*(\\|(\|[^\n]*\n){1,4}[^|]+$)", start):
        return [ecsv_or_ipac_frame(path, "ipac")]
    return [text_frame(path, expected)]


def _start(path: Path) -> bytes:
    with open(path, "rb", buffering=0) as stream:
        return stream.read(START_BYTES)


def _unpacked(path: Path, folder: Path) -> Path:
    """Unpack to disk, so that a large table can still be streamed."""
    target = folder / "unpacked"
    too_large = f"over the limit of {MAX_UNPACKED_BYTES:,} bytes unpacked"
    with open(path, "rb") as packed:
        size = packed.seek(0, os.SEEK_END)
        packed.seek(max(size - 4, 0))
        # The last four bytes give the size, modulo 4 GB, unless the file is cut off.
        if MAX_UNPACKED_BYTES < int.from_bytes(packed.read(), "little") <= size * MAX_DEFLATE_RATIO:
            raise UnreadableError(f"the gzip file is cut off, or {too_large}")
        packed.seek(0)
        try:
            with gzip.open(packed) as stream, open(target, "wb") as unpacked:
                while block := stream.read(1 << 20):
                    if unpacked.tell() + len(block) > MAX_UNPACKED_BYTES:
                        raise UnreadableError(f"the gzip file is {too_large}")
                    unpacked.write(block)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UnreadableError(f"the gzip file is cut off or damaged: {error}") from error
    return target
