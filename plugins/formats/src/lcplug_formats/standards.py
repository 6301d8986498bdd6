"""ECSV, IPAC and machine-readable tables and VOTables, through astropy."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from lcplug_core import UnreadableError
from lcplug_formats.frame import Frame
from lcplug_formats.memory import frame_of
from lcplug_formats.text import open_text


def described_frame(path: Path, standard: str) -> Frame:
    from astropy.io import ascii

    with _parsing(f"{standard.upper()} table"), open_text(path) as stream:
        table = ascii.read(stream.read().splitlines(), format=standard, guess=False)
    stated = table.meta.get("keywords")
    if standard == "ipac" and stated:
        table.meta = {keyword: entry["value"] for keyword, entry in stated.items()}
    return frame_of(table)


def votable_frames(path: Path) -> list[Frame]:
    from astropy.io import votable

    content = path.read_bytes()
    # astropy would fetch it.
    if re.search(rb"<(\w+:)?STREAM\b[^>]*\bhref", content):
        raise UnreadableError("the VOTable only links to its data; download it with them inside")
    with _parsing("VOTable"):
        tables = votable.parse(BytesIO(content), verify="ignore").iter_tables()
        return [frame_of(table.to_table(use_names_over_ids=True)) for table in tables]


@contextmanager
def _parsing(what: str) -> Iterator[None]:
    from astropy.utils.exceptions import AstropyWarning

    with warnings.catch_warnings():
        # Archives write units that the standards do not know.
        warnings.simplefilter("ignore", AstropyWarning)
        try:
            yield
        except (ValueError, LookupError, TypeError) as error:
            raise UnreadableError(f"the {what} is cut off or damaged: {error}") from error
