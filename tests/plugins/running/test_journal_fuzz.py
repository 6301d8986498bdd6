"""A journal that is cut off or damaged gives its first rows, or a refusal."""

import io
import re
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lcplug_core import UsageError
from lcplug_running.journal import Journal, packed
from lcplug_running.runner import Position

EXAMPLES = 300
KINDS = [{"id": str, "status": str, "x": float}]
ROWS = [(name, "ok", n / 3) for n, name in enumerate(["a", "007", "\t\n", '"\\', "\xe9", ""])]
CHANGES = st.lists(st.tuples(st.integers(0, 10**4), st.integers(1, 255)), min_size=1, max_size=3)


def add(journal, start):
    ids, statuses, values = zip(*ROWS[start : start + 2], strict=True)
    columns = {"id": np.array(ids, object), "status": np.array(statuses, object)}
    journal.add(Position(start + 2, 0), 2, [[packed(columns | {"x": np.array(values)})]])


@cache
def sound(version):
    journal = Journal(file := io.BytesIO(), "out.partial", KINDS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("time.time", lambda: 1.8e9)
        journal.begin({"options": "abc"}, (6, "stars"))
    for start in range(0, len(ROWS), 2):
        add(journal, start)
    if version == 2:
        return file.getvalue()
    return re.sub(rb"\t.*", b"", file.getvalue()).replace(b'run":2', b'run":1')


def resumed(content):
    """The journal as `--resume` leaves it, or `None` if the run starts afresh."""
    journal = Journal(io.BytesIO(content), "out.partial", KINDS)
    if journal.heading() is None:
        return None
    journal.resume()
    return journal


def rows_of(journal):
    return [row for block in journal.blocks(0) for row in zip(*block.values(), strict=True)]


def changed(content, changes):
    content = bytearray(content)
    for place, bits in changes:
        content[place % len(content)] ^= bits
    return bytes(content)


def assert_goes_on_to_the_whole_table(journal):
    done = journal.curves
    assert (journal.position, journal.statuses[0].total()) == ((done, 0), done)
    for start in range(done, len(ROWS), 2):
        add(journal, start)
    assert rows_of(journal) == ROWS


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("padding", [b"", bytes(9)])
def test_a_cut_at_any_byte_keeps_every_whole_line(version, padding):
    for length in range(len(sound(version)) + 1):
        lines = (content := sound(version)[:length]).count(b"\n")
        journal = resumed(content + padding)
        assert (journal is None) == (lines == 0)
        if journal:
            assert journal.curves == 2 * (lines - 1)
            assert_goes_on_to_the_whole_table(journal)


@settings(max_examples=EXAMPLES)
@given(CHANGES)
def test_changed_bytes_never_give_a_wrong_row(changes):
    content = changed(sound(2), changes)
    if not content.startswith(sound(2).splitlines(keepends=True)[0]):
        with pytest.raises(UsageError, match=r"out\.partial .* damaged"):
            resumed(content)
    else:
        assert_goes_on_to_the_whole_table(resumed(content))


def assert_is_refused_or_holds_together(content):
    """Format 1 has no checksums, so a changed digit or letter cannot be seen."""
    try:
        journal = resumed(content)
    except UsageError as error:
        assert "out.partial" in str(error)
        return
    assert len(rows_of(journal)) == journal.statuses[0].total() <= len(ROWS)


@settings(max_examples=EXAMPLES)
@given(CHANGES)
def test_changed_bytes_in_format_1_cause_no_crash(changes):
    assert_is_refused_or_holds_together(changed(sound(1), changes))


def test_no_flipped_bit_in_format_1_causes_a_crash():
    for place in range(len(sound(1))):
        for bit in range(8):
            assert_is_refused_or_holds_together(changed(sound(1), [(place, 1 << bit)]))
