"""The right results for faults that the fuzz and the variants of sample files found."""

import json

import numpy as np
import openpyxl
import pytest

from lcplug_core import UnreadableError, inspect, read

TIME = (58000 + 3 * np.arange(24) + np.random.default_rng(0).random(24)).round(4).tolist()
MAG = (14 + np.sin(TIME) / 3).round(3).tolist()


def rows(form="{},{}"):
    return "".join(form.format(*point) + "\n" for point in zip(TIME, MAG, strict=True))


def test_an_id_in_quotation_marks_may_start_with_a_hash(write):
    (curve,) = read(write('"# seen, 2021",,\nstar,mjd,mag\n' + rows('"#3",{},{}')))
    assert (curve.id, curve.value.tolist()) == ("#3", MAG)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("#NUM!,14.1", "unreadable"),
        ("#N/A,14.1", "not_finite"),
        ("%58000.1,14.1", "commented_out"),
        ("  // 58000.1,14.1", "commented_out"),
        ("#58000.1,14.1", "commented_out"),
        ("58000.1", "malformed"),
        ("58000.1,1" + "\0" * 20 + "2.5", "unreadable"),
        ("0,14.1", "missing"),
    ],
)
@pytest.mark.parametrize("header", ["time,mag\n", ""])
def test_a_faulty_first_row_is_counted_and_changes_no_other(write, header, row, reason):
    (curve,) = read(write(f"{header}{row}\n{rows()}"))
    assert (curve.time.tolist(), curve.dropped) == (TIME, {reason: 1})


@pytest.mark.parametrize(
    ("form", "last"), [("{},{}", "59000.5,1"), ("{} {:e}", "59000.5 1.41"), ("{1},{0}", "14.1,590")]
)
def test_a_number_that_a_download_cut_short_is_dropped(write, form, last):
    (curve,) = read(
        write(f"{form.format('mjd', 'mag') if ',' in form else ''}\n{rows(form)}{last}")
    )
    assert (curve.value.tolist(), curve.dropped) == (MAG, {"malformed": 1})


@pytest.mark.parametrize("last", ["9.5", "14", "14.1"])
def test_a_short_last_number_needs_no_line_end(write, last):
    assert read(write(f"mjd,mag\n{rows()}59000.5,{last}"))[0].value[-1] == float(last)


@pytest.mark.parametrize("indent", ["\t", "#\t"])
def test_an_indented_header_shifts_no_column(write, indent):
    (curve,) = read(write(f"{indent}mag\tmjd\terr\n" + rows("{1}\t{0}\t0.02")))
    assert (curve.time.tolist(), curve.value.tolist()) == (TIME, MAG)


@pytest.mark.parametrize(
    "text", ["frame,mjd,mag\n" + rows(), "C mjd mag err\n" + rows("{} {} 0.1")]
)
def test_rows_that_may_all_lack_their_first_cell_are_refused(write, text):
    with pytest.raises(UnreadableError, match="columns, but many rows do not"):
        read(write(text))


def test_a_strange_comment_mark_heads_no_column(write):
    assert read(write("* mjd mag err\n" + rows("{} {} 0.1")))[0].value.tolist() == MAG


def test_a_remark_of_separators_is_not_taken_for_two_rows(write):
    (curve,) = read(write('time,remark,flux\n1,a,5\n2,b,6\n3,",\n,",7\n'))
    assert (curve.value.tolist(), curve.dropped) == ([5, 6, 7], {})


def test_a_huge_cell_far_down_is_refused(write):
    with pytest.raises(UnreadableError, match="not a text table: field larger"):
        read(write(f"mjd,mag\n{rows()}{'x' * 200_000}\n{rows() * 200}"))


def test_padding_does_not_split_a_star_in_json(write):
    records = [{"star": "a" + "\0" * (n % 2), "mjd": t, "mag": 14} for n, t in enumerate(TIME)]
    assert [curve.id for curve in read(write(json.dumps(records)))] == ["a"]


def test_a_sheet_that_is_refused_has_its_own_row(tmp_path):
    book = openpyxl.Workbook()
    for title, name in (("a", "value"), ("b", "mag"), ("log", "seeing")):
        sheet = book.create_sheet(title)
        for row in [("mjd", name), *zip(TIME, MAG, strict=True)]:
            sheet.append(row)
    book.save(tmp_path / "stars.xlsx")
    found = inspect(tmp_path, jobs=1)
    assert [(row["id"], row["status"]) for row in found] == [
        ("stars:b", "ok"),
        ("stars:a", "error"),
    ]
    assert "--value-kind" in found[1]["note"]


def test_a_surveys_second_table_is_noted(write_fits):
    table = {"mjd": TIME, "mag": MAG, "catflags": [0] * 24}
    assert read(write_fits(table, table))[0].notes == ("only the first of 2 tables was read",)
