"""A damaged FITS file is refused, or gives the numbers that astropy finds in it."""

import io
import tracemalloc
import warnings
from contextlib import ExitStack
from functools import cache

import numpy as np
import pytest
from astropy.io import fits
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from lcplug_core import ReadOptions, UnreadableError
from lcplug_formats.fits import fits_frames
from lcplug_formats.loader import Tables
from lcplug_formats.mission_fits import MOST_BYTES

EXAMPLES = 150
ROWS, CARD = 50, 80
NUMBERS = ["0", "-1", "1", "2", "7", "16", "49", "51", "999", "1000000", "2.5", "1E999", "9" * 18]
WORDS = ["", "T", "'D'", "'E'", "'K'", "'2E'", "'0D'", "'8A'", "'L'", "'C'", "'PE(3)'", "'Z'", "''"]
OTHERS = ["'TIME'", "'IMAGE'", "'TABLE'", "'(2,2)'", "'open", "(1, 2)", "9" * 30]
KEYWORDS = [
    *("NAXIS", "NAXIS1", "NAXIS2", "NAXIS3", "BITPIX", "PCOUNT", "GCOUNT", "TFIELDS", "THEAP"),
    *("TSCAL2", "TZERO2", "TNULL3", "TDIM2", "TFORM2", "TTYPE2", "TUNIT1", "XTENSION", "END"),
    *("SECTOR", "TICID", "BJDREFI", "RA_OBJ", "TIMEUNIT", "CONTINUE", "HIERARCH", "ZTABLE"),
]


@cache
def sound(is_quick=True):
    """A file like a mission's. A column of text sends it the usual way."""
    columns = {
        "TIME": 1400 + np.arange(ROWS) / 48,
        "PDCSAP_FLUX": 100 + np.arange(ROWS, dtype="f4") % 7,
        "QUALITY": np.zeros(ROWS, "i4"),
    } | ({} if is_quick else {"REMARK": np.full(ROWS, b"fine")})
    table = fits.BinTableHDU(np.rec.fromarrays(list(columns.values()), names=list(columns)))
    table.header.update(TUNIT1="d", BJDREFI=2457000, EXTNAME="LIGHTCURVE")
    header = fits.Header({"TELESCOP": "TESS", "TICID": 7, "SECTOR": 1, "RA_OBJ": 10.5})
    fits.HDUList([fits.PrimaryHDU(header=header), table]).writeto(stream := io.BytesIO())
    return stream.getvalue()


def with_card(content, keyword, value):
    start = content.index(f"{keyword:8}=".encode(), 2880)
    card = f"{keyword:8}= {value:>20}".ljust(CARD).encode()
    return content[:start] + card + content[start + CARD :]


@st.composite
def damaged(draw):
    content = sound(draw(st.booleans()))
    starts = [n for n in range(0, 5760, CARD) if content[n : n + CARD].strip()]
    for _ in range(draw(st.integers(1, 2))):
        start, other = draw(st.sampled_from(starts)), draw(st.sampled_from(starts))
        card, place = content[start : start + CARD], draw(st.integers(0, 30))
        value = draw(st.sampled_from(NUMBERS + WORDS + OTHERS))
        value = (value if value.startswith("'") else value.rjust(20)).encode()
        choices = [
            card[:8] + b"= " + value,
            draw(st.sampled_from(KEYWORDS)).ljust(8).encode() + b"= " + value,
            card[:place] + bytes([draw(st.integers(0, 255))]) + card[place + 1 :],
            content[other : other + CARD],
            b"",
        ]
        card = draw(st.sampled_from(choices)).ljust(CARD)
        content = content[:start] + card + content[start + CARD :]
    return content


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "star.fits"


def load(path, content):
    """Asks the loader itself, since the core would turn a crash into a refusal."""
    path.write_bytes(content)
    return list(Tables().read(path, ReadOptions()))


def by_astropy(content):
    """The columns of numbers, or none if astropy finds any fault."""
    with warnings.catch_warnings(action="error"):
        try:
            with fits.open(io.BytesIO(content)) as file:
                file.verify("exception")
                rows = file[1].data
                return {n: np.array(rows[n]) for n in rows.names if rows[n].dtype.kind in "fiu"}
        except Exception:
            return {}


@settings(max_examples=2 * EXAMPLES)
@given(damaged())
def test_a_damaged_header_is_refused_or_read_as_astropy_reads_it(path, content):
    try:
        [curve] = load(path, content)
    except UnreadableError as error:
        assert len(str(error).split()) > 3
        return
    theirs = by_astropy(content)
    with ExitStack() as resources:
        frame = next(fits_frames(path, resources))
        [ours] = frame.batches([curve.origin.time_column, curve.origin.value_column])
    for name in ours.keys() & theirs.keys():
        assert_array_equal(ours[name], theirs[name])


@settings(max_examples=EXAMPLES)
@given(st.booleans(), st.integers(9, 6900))
def test_a_file_that_lacks_any_of_its_rows_is_said_to_be_cut_off(path, is_quick, length):
    if length < 5760 + ROWS * (16 if is_quick else 20):
        with pytest.raises(UnreadableError, match="cut off"):
            load(path, sound(is_quick)[:length])
    else:
        assert len(load(path, sound(is_quick)[:length])[0]) == ROWS


@pytest.mark.parametrize("is_quick", [True, False])
@pytest.mark.parametrize("rows", [-1, 0, 900_000, 19_000_000, 10**12, 10**18, 10**30])
def test_a_false_number_of_rows_is_refused_before_memory_is_taken(path, is_quick, rows):
    content = with_card(sound(is_quick), "NAXIS2", rows)
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableError, match="cut off or damaged"):
            load(path, content)
        assert tracemalloc.get_traced_memory()[1] < 2 * MOST_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("keyword", "value"), [("TFIELDS", 10**11), ("TFIELDS", 10**18), ("TFORM2", "'D'")]
)
def test_columns_that_do_not_fit_the_rows_are_refused(path, keyword, value):
    with pytest.raises(UnreadableError, match=f"damaged: .*{keyword[:5]}"):
        load(path, with_card(sound(), keyword, value))
