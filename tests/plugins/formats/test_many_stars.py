import tracemalloc
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lcplug_core import ReadOptions, inspect, read
from lcplug_formats import cells, fits, parquet, stars, text
from lcplug_formats.memory import frame_of
from lcplug_formats.plan import make_plan
from lcplug_formats.stars import each_star
from lcplug_formats.surveys import ANY_TABLE

NESTED = {"time": [[1.0, 2], [3.0], []], "mag": [[9.0, 8], [7.0], []]}


def in_batches(ids, size, served):
    """Stars from a table whose time is the row's number. `served` collects the batches read."""
    table = {"star": np.array(ids), "time": np.arange(len(ids)), "flux": np.ones(len(ids))}

    def batches(names):
        for start in range(0, len(ids), size):
            served.extend([start] * ("time" in names))
            yield {name: table[name][start : start + size] for name in names}

    frame = replace(frame_of(table), batches=batches)
    return each_star(frame, make_plan(ANY_TABLE, frame, ReadOptions()), "")


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from("abcdef"), min_size=7, max_size=60),
    st.integers(1, 12),
    st.integers(0, 900),
)
def test_each_star_gets_its_own_rows_in_order_of_first_appearance(ids, size, room):
    with patch.multiple(stars, MOST_HELD_BYTES=room, BATCH_POINTS=15):
        found = [(star, rows["time"].tolist()) for star, rows in in_batches(ids, size, [])]
    rows_of = {star: [row for row, owner in enumerate(ids) if owner == star] for star in ids}
    assert found == list(rows_of.items())


def test_contiguous_stars_come_out_as_the_table_is_read():
    served = []
    for number, _ in enumerate(in_batches(np.repeat(np.arange(50), 7), 10, served)):
        assert served[-1] <= 7 * number + 20
    assert number == 49


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("container", ["parquet", "csv", "fits"])
def test_stars_cross_batches_and_row_groups(tmp_path, write_fits, monkeypatch, container, shuffled):
    monkeypatch.setattr(parquet, "BATCH_POINTS", 8)
    monkeypatch.setattr(fits, "BATCH_POINTS", 8)
    monkeypatch.setattr(text, "BATCH_BYTES", 100)
    number = np.repeat(np.arange(9), 5)
    table = pd.DataFrame({"id": [f"00{n}" for n in number], "mjd": range(45), "mag": number + 0.5})
    table = table.sample(frac=1, random_state=0) if shuffled else table
    path = tmp_path / f"star.{container}"
    if container == "parquet":
        table.to_parquet(path, row_group_size=7)
    elif container == "csv":
        table.to_csv(path)
    else:
        write_fits(table.to_dict("list"))
    curves = read(path)
    assert [curve.id for curve in curves] == list(table["id"].unique())
    for curve in curves:
        assert curve.value.tolist() == [int(curve.id) + 0.5] * 5


@pytest.mark.parametrize(
    "columns",
    [
        NESTED,
        {"lc": [{"time": t, "mag": m} for t, m in zip(*NESTED.values(), strict=True)]},
        {"lc": [[{"time": 1, "mag": 9}, {"time": 2, "mag": 8}], [{"time": 3, "mag": 7}], None]},
    ],
)
def test_lists_for_each_star(tmp_path, columns):
    table = pa.table({"objectid": [2**60 + 1, 2**60 + 2, 3], "band": list("grr"), **columns})
    pq.write_table(table, tmp_path / "a.parquet")
    for source in (tmp_path / "a.parquet", table):
        curves = read(source)
        assert [curve.value.tolist() for curve in curves] == [[9, 8], [7], []]
        assert (curves[1].id, curves[0].band.tolist()) == (str(2**60 + 2), ["g", "g"])


def test_rows_of_lists_are_stars_unless_an_id_joins_them():
    assert [curve.id for curve in read(pd.DataFrame(NESTED))] == ["row:1", "row:2", "row:3"]
    joined, _ = read(pd.DataFrame(NESTED | {"id": list("aab"), "filter": list("grr")}))
    assert joined.band.tolist() == ["g", "g", "r"]


def test_one_bad_star_costs_one_row(write):
    path = write("id,time,flux\na,1,5\na,2,6\nb,1,oops\nb,2,oops\n,3,7\nc,1,5\n")
    assert [row["status"] for row in inspect(path)] == ["ok", "error", "error", "ok"]
    uneven = pa.table({"id": ["a", "b"], "time": [[1, 2], [1, 2]], "flux": [[5], [5, 6]]})
    bad, good = inspect(uneven)
    assert ("differ in length" in bad["note"], good["points"]) == (True, 2)


def test_an_id_that_counts_rows_names_no_star(write):
    (curve,) = read(write("id,time,flux\n1,1.5,5\n2,2.5,6\n3,3.5,7\n"))
    assert (curve.id, len(curve)) == ("star", 3)


def test_a_table_sorted_by_time_waits_on_disk(monkeypatch):
    monkeypatch.setattr(stars, "MOST_HELD_BYTES", 100_000)
    monkeypatch.setattr(stars, "BATCH_POINTS", 5000)
    found = in_batches(np.tile(np.arange(500), 1000), 5000, [])
    tracemalloc.start()
    sizes = [len(rows["time"]) for _, rows in found]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sizes == [1000] * 500
    assert peak < 500_000 * 24 / 5


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.integers(0, 9), max_size=12), st.integers(0, 9), st.sampled_from([int, str, object])
)
def test_cells_are_numbered_in_order_of_first_appearance(pattern, last, kind):
    column = np.array([*pattern * 60, last]).astype(kind)
    words, codes = cells.coded(column)
    assert words == list(dict.fromkeys(map(str, column)))
    assert [words[code] for code in codes] == list(map(str, column))
