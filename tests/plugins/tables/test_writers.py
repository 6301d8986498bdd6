import math

import numpy as np
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

import lcplug
from lcplug_core import TABLE_SUFFIXES
from lcplug_tables import writers

KINDS = {"id": str, "depth": float}
IDS = st.sampled_from(["007", "a, b", 'say "x"', "KIC 1", "a much longer name"])
NUMBERS = st.sampled_from([math.nan, 0.1, -2e-30, 2457000.25])


@pytest.mark.filterwarnings("ignore:No table")
@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
@given(rows=st.lists(st.tuples(IDS, NUMBERS), max_size=9), step=st.integers(1, 5))
def test_blocks_do_not_show_and_astropy_reads_the_rows(tmp_path_factory, suffix, rows, step):
    table = lcplug.Table(KINDS, [dict(zip(KINDS, row, strict=True)) for row in rows])
    whole, pieces = (tmp_path_factory.getbasetemp() / f"{name}{suffix}" for name in "ab")
    blocks = [table[start : start + step].to_dict() for start in range(0, len(rows), step)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writers, "GROUP_ROWS", 4)
        table.write(whole)
        writers.write_table(pieces, KINDS, lambda: blocks)
    assert whole.read_bytes() == pieces.read_bytes()
    if suffix == ".parquet" and not rows:  # astropy cannot read that.
        assert pq.read_table(whole).column_names == list(KINDS)
        return
    read = Table.read(whole, **{"converters": {"id": str}} if suffix == ".csv" else {})
    assert [str(name) for name in read["id"]] == table["id"].tolist()
    np.testing.assert_equal(np.ma.filled(read["depth"].astype(float), np.nan), table["depth"])
    if suffix == ".fits":
        with fits.open(whole) as file:
            file.verify("exception")


def test_ids_stay_text(tmp_path):
    lcplug.Table({"id": str}, [{"id": name} for name in ("=cmd", "007", "δ Sct")]).write(
        tmp_path / "o.csv"
    )
    assert (tmp_path / "o.csv").read_text("utf-8") == "id\n'=cmd\n007\nδ Sct\n"


def test_a_table_too_wide_for_fits_is_refused_before_the_work(cli, tmp_path):
    (tmp_path / "star.csv").touch()
    lcplug.register(lambda curve: {f"f{n}": 1.0 for n in range(1000)}, "wide")
    outcome = cli("features", tmp_path, "--pipeline", "space+wide", "-o", tmp_path / "out.fits")
    assert (outcome.status, "999 columns" in outcome.err) == (2, True)
    assert "star.csv" not in outcome.err
