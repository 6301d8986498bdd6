import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes exactly as given."""

    def write(content, name="star.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def write_fits(tmp_path):
    """Saves a table for each dict of columns, under a primary header of the keywords."""

    def write_fits(*tables, name="star.fits", units=None, **keywords):
        hdus = [fits.table_to_hdu(Table({k: np.asanyarray(t[k]) for k in t})) for t in tables]
        for column, unit in (units or {}).items():
            hdus[0].columns[column].unit = unit
        fits.HDUList([fits.PrimaryHDU(header=fits.Header(keywords)), *hdus]).writeto(
            tmp_path / name
        )
        return tmp_path / name

    return write_fits
