import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcplug_core import ReadOptions, Unread
from lcplug_formats import parquet, parts
from lcplug_formats.loader import Tables


def told(curves):
    return [c if isinstance(c, Unread) else (c.id, c.value.tolist(), c.notes) for c in curves]


def check(path, table, group_rows):
    pq.write_table(table, path, row_group_size=group_rows)
    loader, options = Tables(), ReadOptions()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parts, "FEWEST_STARS", 1)
        patch.setattr(parts, "MOST_STARS", 2)
        patch.setattr(parquet, "PART_POINTS", 4)
        found = loader.parts(path, options)
        each = [told(loader.read(path, options, part)) for part, _ in found]
    assert [len(curves) for curves in each] == [count for _, count in found]
    if len(found) > 1:
        assert [curve for curves in each for curve in curves] == told(loader.read(path, options))
    return len(found)


@given(
    runs=st.lists(st.tuples(st.sampled_from([*"abcdefghij", None]), st.integers(1, 5)), min_size=1),
    group_rows=st.integers(1, 12),
)
def test_parts_give_the_curves_of_the_whole(tmp_path_factory, runs, group_rows):
    ids = pa.array([star for star, length in runs for _ in range(length)], pa.string())
    rows = np.arange(1.0, len(ids) + 1)
    table = pa.table({"id": ids, "time": rows, "flux": rows})
    check(tmp_path_factory.getbasetemp() / "parts.parquet", table, group_rows)


@pytest.mark.parametrize("ids", [None, list("abcdefg"), list("aabccde")])
def test_rows_of_lists_are_divided(tmp_path, ids):
    columns = {"time": [[1.0, 2.0]] * 7, "flux": [[n + 1.0, 9.0] for n in range(7)]}
    assert check(tmp_path / "a.parquet", pa.table(columns | ({"id": ids} if ids else {})), 3) > 2


def test_stars_across_row_groups_are_divided_but_one_star_or_another_format_is_not(tmp_path):
    points = {"time": np.arange(40.0), "flux": np.arange(1.0, 41)}
    assert check(tmp_path / "a.parquet", pa.table(points | {"id": np.arange(40) // 4}), 7) == 6
    assert check(tmp_path / "a.parquet", pa.table(points), 7) == 0
    (tmp_path / "a.csv").write_text("id,time,flux\na,1,2\nb,1,2\n")
    assert Tables().parts(tmp_path / "a.csv", ReadOptions()) == []
