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
from lcplug_formats import containers
from lcplug_formats.containers import MAX_UNPACKED_BYTES
from lcplug_formats.fits import fits_frames
from lcplug_formats.frame import Frame
from lcplug_formats.parquet import parquet_frame
from lcplug_formats.standards import described_frame, votable_frames
from lcplug_formats.text import text_frame

MAX_DEFLATE_RATIO = 1032
START_BYTES = 8192
NOT_READ = {
    rb"(?is)\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<(!doctype html|html|head|body)": (
        "a web page, not a light curve; the download probably failed"
    ),
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
    rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b|(?s:.{257})ustar": "an archive; unpack it first",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text; save it as UTF-8",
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
    if start.startswith(b"PK\x03\x04"):
        return containers.zip_frames(path, expected, resources)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return containers.workbook_frames(path, expected, resources)
    if start.startswith(b"\x93NUMPY"):
        return containers.numpy_frames(path)
    if start.startswith(b"\x89HDF"):
        return containers.hdf5_frames(path, resources)
    start = start.removeprefix(b"\xef\xbb\xbf")
    if re.match(rb"\s*(\{|\[\s*[\[{\]])", start):
        return containers.json_frames(path)
    for signature, what in NOT_READ.items():
        if re.match(signature, start):
            raise UnreadableError(f"it is {what}")
    if b"\0" in start and re.search(rb"[\1-\10\16-\31]|\0{64}", start):
        raise UnreadableError("it is binary, in no format that is known here")
    if re.match(rb"\s*<(\?xml|!--|!DOCTYPE|(\w+:)?VOTABLE)", start):
        return votable_frames(path)
    if start.startswith(b"# %ECSV"):
        return [described_frame(path, "ecsv")]
    # IPAC has bars in its header only, unlike a table drawn with them.
    if re.match(rb"\s*(\\|(\|[^\n]*\n){1,4}[^|]+$)", start):
        return [described_frame(path, "ipac")]
    if b"Byte-by-byte Description" in start and not start.startswith(b"#"):
        return [described_frame(path, "mrt")]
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
