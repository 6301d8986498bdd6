import csv
import gzip
import io
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lcplug_core import UnreadableError, read
from lcplug_formats import layout
from lcplug_formats import text as text_tables

ROWS = [(58000.25, 14.5, 0.02), (58003.5, 14.125, 0.03), (58011.75, 14.75, 0.04)]
BODY = "".join(f"{t} {m} {e}\n" for t, m, e in ROWS)
NIGHTS = 58000 + np.random.default_rng(0).uniform(0, 900, 60)
CADENCES = 1325 + np.arange(200) / 48


def points(curve):
    return list(zip(curve.time, curve.value, curve.error, strict=True))


def headerless(*columns):
    return "".join(" ".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


@settings(
    derandomize=True,
    max_examples=200,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", " .", " ,", "|.", ", .", "   ."]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    header=st.sampled_from(["", "# ", "#", None]),
    title=st.sampled_from(["", "Photometry of star 12\n\n", "# by A. N. Other, 2021\n", "Run 3\n"]),
    between=st.sampled_from(["", "\n", "# cloudy\n"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    byte_order_mark=st.booleans(),
    zipped=st.booleans(),
    rows=st.permutations(ROWS),
    columns=st.permutations(range(3)),
)
def test_the_way_a_table_is_saved_does_not_matter(
    write, marks, case, header, title, between, line_end, byte_order_mark, zipped, rows, columns
):
    separator, decimal = marks[:-1], marks[-1]
    columns = range(3) if header is None else columns
    names = separator.join(case(("mjd", "mag", "mag_err")[n]) for n in columns)
    lines = [separator.join(str(row[n]).replace(".", decimal) for n in columns) for row in rows]
    text = title + ("" if header is None else f"{header}{names}\n") + f"\n{between}".join(lines)
    content = text.replace("\n", line_end).encode("utf-8-sig" if byte_order_mark else "utf-8")
    (curve,) = read(write(gzip.compress(content) if zipped else content))
    assert (curve.kind, points(curve)) == ("mag", ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "# time and mag\n" + BODY,
        "mjd,mag,err,2020\n" + BODY.replace(" ", ",").replace("\n", ",1\n"),
        "# Column 1: Time (HJD)\n# Column 2: Magnitude\n# Column 3: Error\n" + BODY,
        "# BJD - 2400000  V mag\n# BJD - 2400000  mag (V)  err\n" + BODY,
        "JD V V_err\n" + BODY,
        "mjd mag err\nd mag mag\n--- --- ---\n" + BODY,
        "mjd mag err\n" + BODY.replace("\n", "\nmjd mag err\n", 1),
        "mjd mag err\n" + BODY.replace("\n", " # fine\n"),
        "0 1 2\n" + BODY,
        "| mjd | mag | err |\n|---|---|---|\n"
        + "".join(f"| {t} | {m} | {e} |\n" for t, m, e in ROWS),
        "name,mjd,mag,err\n" + "".join(f"KIC 123,{t},{m},{e}\n" for t, m, e in ROWS),
        'mjd,mag,err,remark\n58000.25,14.5,0.02,"odd\n58003.5,14.125,0.03\n58011.75,14.75,0.04,\n',
        "mjd;mag;err;;\n;;;;\n" + BODY.replace(" ", ";").replace("\n", ";;\n"),
    ],
)
def test_headers_and_rows_as_people_write_them(write, text):
    (curve,) = read(write(text))
    assert (curve.kind, points(curve)) == ("mag", ROWS)


@pytest.mark.parametrize(
    "head", ["time (h),flux", "time_hours,flux", "Time [hours from start],flux", "time,flux\nh,adu"]
)
def test_a_unit_of_time_is_converted(write, head):
    assert read(write(f"{head}\n12,5\n36,6\n"))[0].time.tolist() == [0.5, 1.5]


def test_iso_dates_become_mjd(write):
    (curve,) = read(write("date,mag\n2020-01-01T12:00:00Z,9.5\n2020-01-02 02:00:00+02:00,9.6\n"))
    assert curve.time.tolist() == [58849.5, 58850]


@pytest.mark.parametrize(
    ("head", "values", "expected"),
    [
        ("flux (ppm)", (-500, 500), (0.9995, 1.0005)),
        ("flux_ppt", (-5, 5), (0.995, 1.005)),
        ("flux [%]", (99, 101), (99, 101)),
        ("dmag (mmag)", (-20, 20), (-0.02, 0.02)),
    ],
)
def test_a_unit_of_brightness_is_converted(write, head, values, expected):
    assert_allclose(read(write(f"time,{head}\n1,{values[0]}\n2,{values[1]}\n"))[0].value, expected)


def test_bands_side_by_side_are_kept_apart(write):
    text = "# date MagR ErMagR MagB ErMagB\n1.5 14.8 0.02 99.999 9.999\n2.5 14.7 0.03 15.0 0.04\n"
    (curve,) = read(write(text))
    assert curve.band.tolist() == ["R", "B", "R"]
    assert points(curve) == [(1.5, 14.8, 0.02), (2.5, 15, 0.04), (2.5, 14.7, 0.03)]


def test_clocks_that_agree_give_the_best_one(write):
    (curve,) = read(write("mjd,bjd,flux\n1.0,2400001.503,5\n2.0,2400002.504,6\n"))
    assert curve.origin.time_column == "bjd"


def test_sentinels_are_dropped_and_counted(write):
    rows = headerless([-2409998.5, *NIGHTS], [5, -999, *range(100, 159)])
    (curve,) = read(write("mjd flux\n" + rows))
    assert curve.dropped == {"missing": 1, "impossible_time": 1}


def test_a_long_run_of_empty_values_hides_nothing(write):
    rows = "".join(f"{n}.5,{'' if n < 2500 else n}\n" for n in range(3000))
    (curve,) = read(write(f"time,flux\n{rows}end of data\n"))
    assert (len(curve), curve.dropped["not_finite"]) == (500, 2500)


def test_a_header_alone_is_an_empty_curve(write):
    assert len(read(write("time,flux\n"))[0]) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,mjd,flux\n1,58000,5\n2,58100,6\n", "'mjd' and 'time'.*--time-column"),
        ("time,value\n1,14.5\n2,14.6\n", "columns are time, value.*--value-kind"),
        ("time,raw_flux,cor_flux\n1,5,6\n", "raw_flux, cor_flux.*--value-column"),
        ("# time and flux\n" + BODY, "--value-kind"),
        ("# differential magnitudes of a star\n1 1.0\n2 1.1\n", "--value-kind"),
        ("when,flux\n1,5\n2,6\n", "columns are when, flux.*--time-column"),
        ("phase,mag\n0.1,5\n0.2,6\n", "folded"),
        ("time,flux,flux\n1,5,6\n", "2 columns are called 'flux'"),
        ("time,flux\n1,5x\n2,6x\n3,7\n", "'5x' in 'flux'"),
        ("time\tflux\n1.5\t987\n2.5\t1,012\n", "'1,012' in 'flux'"),
        ("time,flux\n1,5,7,25\n2,5,8,25\n3,5,8,5\n", "has 4 cells"),
        ("1,5,7,25\n2,5,8,25\n", "both separator and decimal mark"),
        ("time,flux\n1600000000,5\n1600000060,6\n", "cannot be days"),
        ("gaia_id,time,flux\n1,1,5\n1,2,5\n2,1,9\n2,2,9\n", "'gaia_id'.*--id-column"),
        ("source_id,mjd,mag\n17,1,5\n28,2,6\n95,1,9\n", "catalogue"),
        (headerless(NIGHTS, NIGHTS % 1 + 14, [0.1] * 60, "gr" * 30), "column 4.*--band-column"),
        (headerless(range(60), np.sort(NIGHTS), NIGHTS % 1 + 14), "--time-column"),
        (headerless(NIGHTS % 1 + 14, np.sort(NIGHTS)), "--time-column"),
        (headerless([101] * 30 + [102] * 30, NIGHTS, NIGHTS % 1 + 14), "--time-column"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_remedy(write, text, message):
    with pytest.raises(UnreadableError, match=message):
        read(write(text))


@pytest.mark.parametrize(
    ("time", "level", "kind"),
    [
        (NIGHTS, 14, "mag"),
        (CADENCES[:20], 14, "mag"),
        (CADENCES, 1, "flux"),
        (CADENCES + 2457000, 14, "mag"),
        (NIGHTS, 5000, "flux"),
        (NIGHTS, 1e-14, "flux"),
    ],
)
def test_with_no_header_the_level_gives_the_kind_and_a_note(write, time, level, kind):
    (curve,) = read(write(headerless(time, level * (1 + 0.01 * np.sin(time)))))
    assert curve.kind == kind
    assert "no header" in curve.notes[0]
    assert f"taken for {kind}" in curve.notes[1]


@pytest.mark.parametrize(("time", "level"), [(CADENCES, 14), (NIGHTS, 0), (NIGHTS, -6)])
def test_where_the_level_cannot_tell_the_option_does(write, time, level):
    path = write(headerless(time, level + 0.1 * np.sin(time)))
    with pytest.raises(UnreadableError, match="--value-kind"):
        read(path)
    assert read(path, value_kind="mag")[0].kind == "mag"


def test_options_name_columns_by_number(write):
    path = write("007 14.5 1.5 g\n007 14.6 2.5 r\n008 9.5 1.5 g\n")
    first, second = read(path, id_column="1", time_column="3", band_column="column 4")
    assert (first.id, first.value.tolist(), first.band.tolist()) == (
        "007",
        [14.5, 14.6],
        ["g", "r"],
    )
    assert (second.time.tolist(), second.error) == ([1.5], None)


@settings(
    derandomize=True,
    max_examples=150,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    separator=st.sampled_from([",", ", ", ";", "\t", " "]),
    star=st.sampled_from(["007", "12.10", '"a b"', '"a,b"', 'a"b', '"a""b"', '"open', "a #b", ""]),
    mag=st.sampled_from(["14.5", '"14.5"', "nan", "", ">14", "1_4", "1.4d1", "14 ", "x", "1,2"]),
    place=st.integers(0, 29),
)
def test_parsing_numbers_at_once_changes_nothing(write, separator, star, mag, place):
    def outcome():
        try:
            return [(c.id, c.time.tolist(), c.value.tolist(), c.dropped) for c in read(path)]
        except UnreadableError as error:
            return str(error)

    rows = [(f"{58000.5 + n}", f"{14 + n / 64}", "007") for n in range(30)]
    rows[place] = (rows[place][0], mag, star)
    path = write("\n".join(map(separator.join, [("mjd", "mag", "id"), *rows])))
    with patch("lcplug_formats.text._Batches._if_regular", return_value=None):
        cell_by_cell = outcome()
    assert outcome() == cell_by_cell


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.text(' \t\xa0,;|"-=:#%!/1a', max_size=4), max_size=6))
def test_lines_are_dropped_from_a_block_as_they_are_one_by_one(lines):
    block = text_tables._NOT_CONTENT.sub("", "".join(f"\n{line}" for line in lines) + "\n")
    assert block.split("\n")[1:-1] == list(filter(layout.is_content, lines))


def test_a_regular_table_is_read_by_arrow_without_importing_pandas(write):
    path = write("id,time,flux\n" + "".join(f"{n // 9:03},{n},{n + 0.5}\n" for n in range(18)))
    code = (
        "import sys, lcplug, lcplug_formats.text as text; del text._Batches._cell_by_cell;"
        "print([curve.id for curve in lcplug.read(sys.argv[1])], 'pandas' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert printed == "['000', '001'] False\n"


def test_magnitudes_near_one_on_scattered_nights_are_not_taken_for_flux(write):
    values = 1.03 + 0.4 * np.sin(NIGHTS)
    with pytest.raises(UnreadableError, match="--value-kind"):
        read(write(headerless(NIGHTS, values)))
    assert read(write(headerless(NIGHTS, values / np.median(values))))[0].kind == "flux"


@pytest.mark.parametrize("cell", ["#NUM!", "#DIV/0!", "untrusted", "14.x5", "***"])
@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("row", [0, 30])
def test_one_bad_cell_costs_one_point(write, cell, place, row):
    rows = [[str(time), "14.5"] for time in NIGHTS]
    rows[row][place] = cell
    (curve,) = read(write("mjd,mag\n" + "\n".join(map(",".join, rows))))
    assert (len(curve), sum(curve.dropped.values()), len(curve.notes)) == (59, 1, 1)


def test_numbers_as_observers_and_spreadsheets_write_them(write):
    text = "jd;mag\n1.5;13.7:\n2.5;(14.1\n3.5;[14.2\n2,458.5;13.9\n"
    (curve,) = read(write(text))
    assert (curve.time.tolist(), curve.value.tolist()) == ([1.5, 2458.5], [13.7, 13.9])
    assert curve.dropped == {"limit": 2}


@settings(
    derandomize=True,
    max_examples=150,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    remarks=st.lists(st.text('a ,;|"\t\n', max_size=6), min_size=8, max_size=8),
    separator=st.sampled_from(",;\t"),
    batch_bytes=st.sampled_from([40, 10_000]),
    place=st.integers(1, 2),
)
def test_any_remark_that_rfc_4180_allows(write, remarks, separator, batch_bytes, place):
    rows = [["time", "flux"], *([n + 0.5, n + 100.25] for n in range(8))]
    for row, remark in zip(rows, ["a\nremark", *remarks], strict=True):
        row.insert(place, remark)
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=csv.QUOTE_NONNUMERIC).writerows(
        rows
    )
    with patch.object(text_tables, "BATCH_BYTES", batch_bytes):
        (curve,) = read(write(text.getvalue()))
    assert (curve.value.tolist(), curve.dropped) == ([n + 100.25 for n in range(8)], {})


def test_a_separator_inside_a_remark_does_not_set_the_width_of_the_rows(write):
    (curve,) = read(write('time,remark,flux\n1,"\n",5\n2,"\n;\n",6\n3,"\n",7\n'))
    assert curve.value.tolist() == [5, 6, 7]


def test_ditto_marks_swallow_no_row(write):
    (curve,) = read(write('time,flux,remark\n1,5,hazy\n2,6,"\n3,7,"\n4,8,\n'))
    assert curve.value.tolist() == [5, 6, 7, 8]


def test_rows_that_start_with_a_hash_are_counted_for_their_star(write):
    first, second = read(write("id,time,flux\na,1,5\n#a,2,6\n# cloud\na,3,5\nb,1,7\nb,2,8\n"))
    assert (first.dropped, len(first), second.dropped) == ({"commented_out": 1}, 2, {})


@pytest.mark.parametrize("row", ["{} {} {} XX Yyy", "{} {} {} XX\xa0Yyy", "{} {} {} XX Yyy\0"])
def test_a_name_may_hold_spaces(write, row):
    (curve,) = read(write("mjd mag err name\n" + "\n".join(row.format(*r) for r in ROWS)))
    assert (curve.id, points(curve)) == ("XX Yyy", ROWS)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.permutations(["mjd", "mag", "remark", "err"]),
    st.lists(
        st.lists(st.sampled_from(["1.5", "7", "", "x", "-2e3"]), min_size=3, max_size=3),
        min_size=2,
        max_size=5,
    ),
)
def test_the_quick_way_to_a_layout_agrees_with_the_general_one(names, rows):
    for row in rows:
        row.insert(names.index("mjd"), "58000.5")
    lines = [",".join(row) + "\n" for row in (names, *rows)]
    quick, general = layout.plain_layout(lines), layout.find_layout(lines, [])
    assert (quick.names, quick.start, quick.shortest) == (
        general.names,
        general.start,
        general.shortest,
    )
