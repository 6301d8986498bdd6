"""A catalogue outlasts kills, crashes and hangs, in all three of its tables."""

import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from made import eclipsing, modes, observe, quiet, sampling, write_curve
from processes import start, wait_until

pytestmark = pytest.mark.usefixtures("moods")
MEASURE = ["measure", "stars", "--plugin", "moods.py", "--pipeline", "measure+moody"]
TABLES = {"-o": "stars.ecsv", "--frequencies": "modes.parquet", "--events": "events.csv"}
OUTPUTS = [word for pair in TABLES.items() for word in pair]


def write_stars(count, named=None):
    Path("stars").mkdir()
    for number in range(count):
        curve = observe((eclipsing, modes, quiet)[number % 3], sampling(12), seed=number)
        write_curve(f"stars/{number:04}_{(named or {}).get(number, 'star')}.csv", curve)


def taken_tables():
    contents = [Path(name).read_bytes() for name in TABLES.values()]
    for name in TABLES.values():
        Path(name).unlink()
    return contents


def test_kills_change_no_byte(cli):
    def size():
        with suppress(FileNotFoundError):
            return Path("stars.ecsv.partial").stat().st_size
        return 0

    write_stars(150)
    assert cli(*MEASURE, *OUTPUTS).status == 0
    whole, draw, sizes = taken_tables(), random.Random(0), set()
    for growth in (0, 1, 2000, 2000, 1, 2000):
        enough = size() + growth
        run = start(*MEASURE, *OUTPUTS, "--resume", "--jobs", 1)
        wait_until(lambda: size() >= enough or run.poll() is not None)  # noqa: B023
        time.sleep(draw.uniform(0, 0.02))
        draw.choice([os.kill, os.killpg])(run.pid, signal.SIGKILL)
        run.communicate()
        sizes.add(size())
    assert len(sizes) > 3
    assert "resuming after" in cli(*MEASURE, *OUTPUTS, "--resume").err
    assert taken_tables() == whole


def test_a_worker_that_is_killed_by_chance_changes_no_byte(cli):
    write_stars(9, {4: "dies_once"})
    assert cli(*MEASURE, *OUTPUTS).status == 0
    assert Path("died").exists()
    disturbed = taken_tables()
    cli(*MEASURE, *OUTPUTS)
    assert taken_tables() == disturbed


@pytest.mark.parametrize(("mood", "says"), [("crashes", "worker died"), ("hangs", "no answer")])
def test_a_crash_or_a_hang_costs_one_star(cli, mood, says):
    write_stars(4, {2: mood})
    outcome = cli(*MEASURE, "--timeout", 5)
    assert [row["status"] for row in outcome.rows] == ["ok", "ok", "error", "ok"]
    assert says in outcome.rows[2]["note"]
    assert float(outcome.rows[3]["period_days"]) == pytest.approx(3.7, rel=1e-3)
