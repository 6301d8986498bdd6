"""Whatever a text table holds, each row is read or counted, or the file is refused."""

import csv
import io
import re
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lcplug_core import ReadOptions, Unread, UnreadableError
from lcplug_formats import text as text_tables
from lcplug_formats.lines import FEWEST_COMPARED
from lcplug_formats.loader import Tables

EXAMPLES = 100
STYLES = ["{:.4f}", "{!r}", "{:+.3f}", "{:.9e}", "{:.9E}", "{:012.4f}", "{:12.4f}"]
REMARKS = ["ok", "thin cloud", "a,b", "a;b", "a|b", 'a "b"', "#3", "50%", "\xe9", "1/2", "a\nb"]
COMMENTS = ["", "# cloudy", "% run 2", "// moved, then focused", "!", "   ", "-----"]
FAULTS = ["", "nan", "NULL", ">15", "#NUM!", "1x4", "99.99", "short", "long", "hash"]
# Bytes that mean something to the parser are likelier to mislead it than others.
BYTES = st.sampled_from(b'\0\t\n\r\x0b\x0c\x1a\x1c "#%,-./09:;<e|\x85\xff') | st.integers(0, 255)


class Written(NamedTuple):
    """`points` has each row's time and magnitude, or `None` if the row is faulty."""

    head: bytes
    rows: list[bytes]
    points: list[tuple[float, float] | None]

    @property
    def content(self):
        return self.head + b"".join(self.rows)


@st.composite
def tables(draw, faults=()):
    separator = draw(st.sampled_from(",;\t| "))
    mark = draw(st.sampled_from("." if separator == "," else "..,"))
    style, end = draw(st.sampled_from(STYLES)), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    header = draw(st.sampled_from(["", "", "# ", None]))
    names = ["mjd", "mag", "mag_err", "remark"][: draw(st.integers(2, 3 if header is None else 4))]
    names = names if header is None else draw(st.permutations(names))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    size = draw(st.sampled_from([12, 20, 20, 20, 20, 45]))
    places = st.sampled_from([0, 1, size - 1]) | st.integers(0, size - 1)
    faulty = draw(st.dictionaries(places, st.sampled_from(faults), max_size=2)) if faults else {}
    comments = draw(st.dictionaries(places, st.sampled_from(COMMENTS), max_size=2))
    remarks = draw(st.lists(st.sampled_from(REMARKS), min_size=1, max_size=3))
    # Only the separators of RFC 4180 and its kin let a cell run over lines.
    remarks = [r.replace("\n", " ") if separator == " " else r for r in remarks]

    def line(cells):
        cells = [cell.strip() for cell in cells] if separator == " " else cells
        writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting)
        writer.writerow(cells)
        # A bare `#` would start a comment.
        return re.sub(r"(?<!\S)#3", '"#3"', text.getvalue()[:-2]) + end

    rows, points = [], []
    for number in range(size):
        values = 58000 + 3 * number + random.random(), 14 + random.random(), 0.02
        cells = dict(zip(("mjd", "mag", "mag_err"), map(style.format, values), strict=True))
        fault = faulty.get(number)
        points.append((float(cells["mjd"]), float(cells["mag"])) if fault is None else None)
        cells["mag"] = cells["mag"] if fault in (None, "short", "long", "hash") else fault
        cells = {name: cell.replace(".", mark) for name, cell in cells.items()}
        row = [cells.get(name, remarks[number % len(remarks)]) for name in names]
        shapes = {"short": [cells["mjd"]], "long": [*row, "7", "8"]}
        # Between spaces, a remark takes any cells that its row has too many.
        is_ambiguous = fault == "long" and separator == " " and "remark" in names
        row = line(shapes.get("short" if is_ambiguous else fault, row))
        above = comments[number] + end if number in comments else ""
        rows.append((above + "#" * (fault == "hash") + row).encode())
    head = draw(st.sampled_from(["", "\ufeff", f"Run 3{end}{end}", f"# 2021, by me{end}"]))
    return Written((head + ("" if header is None else header + line(names))).encode(), rows, points)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Asks the loader itself, since the core would turn a crash into a refusal."""
    path = tmp_path_factory.mktemp("fuzz") / "star.txt"

    def load(content, batch_bytes=text_tables.BATCH_BYTES):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with patch.object(text_tables, "BATCH_BYTES", batch_bytes):
            [curve] = Tables().read(path, ReadOptions())
        if isinstance(curve, Unread):
            raise UnreadableError(curve.reason)
        return curve

    return load


def points_of(curve):
    return list(zip(curve.time.tolist(), curve.value.tolist(), strict=True))


def counted(curve):
    return len(curve) + sum(curve.dropped.values())


@settings(max_examples=EXAMPLES)
@given(tables(), st.sampled_from([300, 10**6]), st.booleans())
def test_a_sound_table_is_read_whole(load, table, batch_bytes, has_last_end):
    curve = load(table.content if has_last_end else table.content.rstrip(), batch_bytes)
    assert (points_of(curve), curve.dropped) == (table.points, {})


@settings(max_examples=EXAMPLES)
@given(tables(FAULTS))
def test_a_faulty_row_is_counted_and_costs_no_other(load, table):
    try:
        curve = load(table.content)
    except UnreadableError as error:
        assert table.points.count(None) == 2 and "cannot be read" in str(error)
        return
    assert points_of(curve) == list(filter(None, table.points))
    assert counted(curve) == len(table.rows)


@settings(max_examples=EXAMPLES)
@given(tables(), st.floats(0.7, 1))
def test_a_table_that_is_cut_off_gives_its_first_rows(load, table, share):
    length = int(share * len(table.content))
    ends = len(table.head) + np.cumsum(list(map(len, table.rows)))
    whole = int(np.searchsorted(ends, length, "right"))
    assume(whole > FEWEST_COMPARED + 1)
    found = points_of(load(table.content[:length]))
    assert found[:whole] == table.points[:whole]
    # The cut row may have lost decimals, which nothing shows.
    assert found[whole:] in (
        [],
        [pytest.approx(point, rel=0.1) for point in table.points[whole:][:1]],
    )


@st.composite
def damaged(draw, lines):
    lines = list(lines)
    for _ in range(draw(st.integers(1, 2))):
        place, other = (draw(st.integers(0, len(lines) - 1)) for _ in range(2))
        line, byte = lines[place], bytes([draw(BYTES)])
        cut = draw(st.integers(0, max(len(line) - 1, 0)))
        choices = [
            [line[:cut] + byte + line[cut + 1 :]],
            [line[:cut] + byte + line[cut:]],
            [line[:cut] + line[cut + 1 :]],
            [line[:cut] + lines[other][cut // 2 :]],
            [line, line],
            [],
        ]
        lines[place : place + 1] = draw(st.sampled_from(choices))
    return lines


@settings(max_examples=2 * EXAMPLES)
@given(tables(), st.data())
def test_damage_to_some_rows_loses_no_other_in_silence(load, table, data):
    rows = data.draw(damaged(table.rows))
    try:
        curve = load(table.head + b"".join(rows))
    except UnreadableError as error:
        assert re.search("'.+'|--[a-z]+|binary", str(error))
        return
    # A row is whole if the one before it still ends its line.
    whole = {
        table.points[table.rows.index(row)]
        for before, row in zip([b"\n", *rows], rows, strict=False)
        if row in table.rows and before.endswith((b"\n", b"\r"))
    }
    missing = whole - set(points_of(curve))
    assert len(missing) <= sum(curve.dropped.values())
    assert len(missing) <= 2


@settings(max_examples=EXAMPLES)
@given(tables(), st.data())
def test_damage_to_the_header_gives_every_row_or_a_refusal(load, table, data):
    head = data.draw(damaged([table.head, b"\n", b"\n"]))
    try:
        curve = load(b"".join([*head, b"\n", *table.rows]))
    except UnreadableError as error:
        assert len(str(error).split()) > 3
        return
    assert counted(curve) >= len(table.rows)
    assert points_of(curve) == table.points or curve.notes
