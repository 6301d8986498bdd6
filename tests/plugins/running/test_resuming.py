import os
import random
import re
import resource
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import lcplug
from lcplug_core import run as run_module
from lcplug_running import journal, pools, streaming
from lcplug_tables import TABLE_SUFFIXES
from made import ROOT, STARS, eclipsing, observe, sampling, write_curve
from processes import FEATURES, has_ended, measured, start, wait_until, write_stars, write_table

pytestmark = pytest.mark.usefixtures("moods")
JOURNAL = Path("out.csv.partial")


@pytest.fixture
def interrupted(cli, monkeypatch):
    """Runs a command in this process, as far as a number of calls of two curves each."""
    monkeypatch.setattr(run_module, "CHUNK_CURVES", 2)
    monkeypatch.setattr(pools, "UNGUARDED_CURVES", 1000)
    monkeypatch.setattr(pools, "SERIAL_SECONDS", 1e9)
    add = journal.Journal.add

    def run(*words, after=2):
        calls = iter(range(after))

        def add_or_stop(*given):
            if next(calls, None) is None:
                raise KeyboardInterrupt
            add(*given)

        with monkeypatch.context() as patch:
            patch.setattr(journal.Journal, "add", add_or_stop)
            outcome = cli(*words)
        assert outcome.status == 130, outcome.err
        return outcome

    return run


def test_twenty_kills_change_no_byte(cli):
    def size():
        with suppress(FileNotFoundError):
            return JOURNAL.stat().st_size
        return 0

    inputs = [write_table("table.parquet", 30), write_stars(5000), "absent.csv"]
    assert cli("features", *inputs, *FEATURES, "-o", "whole.csv").status == 1
    command = ["features", *inputs, *FEATURES, "-o", "out.csv", "--resume"]
    draw, sizes = random.Random(0), set()
    for _ in range(20):
        # Some kills fall in start-up, and the others soon after the journal has grown.
        enough = size() + draw.choice([0, 1, 1000, 1000, 5000])
        run = start(*command)
        wait_until(lambda: size() >= enough or run.poll() is not None)  # noqa: B023
        time.sleep(draw.uniform(0, 0.02))
        with suppress(ProcessLookupError):
            draw.choice([os.kill, os.killpg])(run.pid, signal.SIGKILL)
        run.communicate()
        sizes.add(size())
    assert len(sizes) > 3
    assert cli(*command).status == 1
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert [path.name for path in Path().glob("*.csv*") if path.name != "whole.csv"] == ["out.csv"]


def test_no_changed_character_of_a_journal_reaches_the_output(cli, interrupted):
    command = ["features", write_stars(8), *FEATURES]
    cli(*command, "-o", "whole.csv")
    interrupted(*command, "-o", "out.csv")
    sound = JOURNAL.read_bytes()
    for place in range(0, len(sound), 23):
        JOURNAL.write_bytes(sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :])
        outcome = cli(*command, "-o", "out.csv", "--resume")
        if place < sound.index(b"\n"):
            assert outcome.status == 2
        else:
            assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_a_journal_cut_at_any_byte_resumes(cli, interrupted):
    command = ["features", write_stars(7), *FEATURES, "-o", "out.csv", "--resume"]
    cli(*command)
    whole = Path("out.csv").read_bytes()
    interrupted(*command)
    kept = JOURNAL.read_bytes()
    ends = [number + 1 for number, byte in enumerate(kept) if byte == ord("\n")]
    for length in {*range(0, len(kept), 37), *(end + step for end in ends for step in (-1, 0, 1))}:
        # After a power cut, a file may end in zeros.
        JOURNAL.write_bytes(kept[:length] + bytes(length % 2 * 50))
        assert cli(*command).status == 0
        assert Path("out.csv").read_bytes() == whole


@pytest.mark.parametrize("stitch", [[], ["--stitch"]])
def test_only_what_is_left_is_done(cli, interrupted, stitch):
    command = ["features", write_table("t.parquet", 9), write_stars(2), *FEATURES, *stitch]
    assert "4 curves are kept" in interrupted(*command, "-o", "out.csv").err
    Path("measured").unlink()
    assert "resuming after 4 curves" in cli(*command, "-o", "out.csv", "--resume").err
    assert measured() == [*(f"t{n}_star" for n in range(4, 9)), "0000_star", "0001_star"]
    assert Path("out.csv").read_text() == cli(*command).out


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_classify_resumes_into_each_format_with_columns_that_come_late(cli, interrupted, suffix):
    Path("stars").mkdir()
    for star, label, _ in STARS:
        write_curve(f"stars/{label}.csv", observe(star))
    write_curve("stars/sparse.csv", observe(eclipsing, sampling(900, 4001)))
    # The output lies among the inputs, and is there from an earlier run.
    command, output = ["classify", "stars", "-o", f"stars/out{suffix}"], Path(f"stars/out{suffix}")
    cli(*command)
    whole = output.read_bytes()
    interrupted(*command)
    assert output.read_bytes() == whole
    assert "resuming" in cli(*command, "--resume").err
    assert output.read_bytes() == whole
    table = lcplug.classify("stars")
    assert {"p_rrab", "p_dipper"} <= set(table.columns)
    table.write(f"python{suffix}")
    assert Path(f"python{suffix}").read_bytes() == whole


def test_dips_resumes_both_its_tables(cli, interrupted):
    command = ["dips", ROOT / "examples", "-o", "out.csv", "--summary", "stars.parquet"]
    cli(*command)
    whole = [Path(name).read_bytes() for name in ("out.csv", "stars.parquet")]
    interrupted(*command)
    assert "resuming after 4" in cli(*command, "--resume").err
    assert [Path(name).read_bytes() for name in ("out.csv", "stars.parquet")] == whole


def _append(name, text):
    with open(name, "a") as file:
        file.write(text)


@pytest.mark.parametrize(
    ("change", "words", "says"),
    [
        (lambda: _append("stars/0006_star.csv", "13,1\n"), [], r"inputs .*0006_star.csv is newer"),
        (lambda: Path("stars/0000_star.csv").unlink(), [], "inputs .*there were 7, and are 6"),
        (lambda: Path("stars/new.csv").touch(), [], "inputs"),
        (lambda: os.utime("stars/0000_star.csv", (0, 0)), [], "inputs"),
        (lambda: _append("moods.py", "# An edit.\n"), [], "model or pipeline"),
        (None, ["--set", "pipelines.moods.detrenders=[split_at_gaps]"], "model or pipeline"),
        (None, ["--value-kind", "mag"], "options"),
        (None, ["--stitch"], "options"),
    ],
)
def test_another_run_is_not_resumed(cli, interrupted, change, words, says):
    command = ["features", write_stars(7), *FEATURES, "-o", "out.csv"]
    interrupted(*command)
    kept = JOURNAL.read_bytes()
    change and change()
    outcome = cli(*command, *words, "--resume")
    assert outcome.status == 2
    assert re.search(f"cannot resume: the {says}", outcome.err)
    assert (JOURNAL.read_bytes(), Path("out.csv").exists()) == (kept, False)


@pytest.mark.parametrize("words", [["-m", "mine.lcmodel"], ["--registry", "mine.yaml"]])
def test_another_model_or_other_priors_are_not_resumed(cli, interrupted, words):
    model = lcplug.load_model("ground")
    lcplug.save_model(model, "mine.lcmodel")
    Path("mine.yaml").write_text("surveys:\n  sparse: {model: mine.lcmodel}\n")
    command = ["classify", write_stars(7), *words, "-o", "out.csv", "--resume"]
    interrupted(*command)
    assert "model or pipeline changed" in cli(*command, "--priors", "rrab=0.5").err
    model.training["curves"] += 1
    lcplug.save_model(model, "mine.lcmodel")
    assert "model or pipeline changed" in cli(*command).err
    model.training["curves"] -= 1
    lcplug.save_model(model, "mine.lcmodel")
    assert "resuming" in cli(*command).err


def test_without_resume_a_short_run_starts_afresh_and_a_long_one_is_kept(cli, interrupted):
    command = ["features", write_stars(7), *FEATURES, "-o", "out.csv"]
    interrupted(*command)
    assert "starting afresh" in cli(*command).err
    interrupted(*command)
    os.utime(JOURNAL, (0, time.time() + streaming.DISPENSABLE_SECONDS + 60))
    assert "add --resume" in cli(*command).err
    assert "resuming" in cli(*command, "--resume").err


def test_wrong_calls_lose_nothing(cli):
    command = ["features", write_stars(2), *FEATURES, "--resume"]
    assert "--resume needs -o" in cli(*command).err
    for text, says in (
        ("my notes", "is in the way"),
        ('{"lcplug_run":1}\n', "damaged"),
        ('{"lcplug_run":3}\n', "upgrade lcplug"),
    ):
        JOURNAL.write_text(text)
        assert says in cli(*command, "-o", "out.csv").err
        assert JOURNAL.read_text() == text
    for given in ({"inputs": "stars"}, {"inputs": ROOT / "examples", "catalogue": "stars/c.csv"}):
        Path("stars/c.csv").write_text("id,x\n1,2\n")
        with pytest.raises(lcplug.UsageError, match="one of the inputs"):
            lcplug.classify_to(output="stars/c.csv", **given)


@pytest.mark.parametrize("output", [["-o", "out.csv"], []])
def test_ctrl_c_does_not_wait_for_a_worker_and_keeps_what_was_done(cli, output):
    command = ["features", write_stars(200, {130: "waits"}), *FEATURES, "--jobs", 1, *output]
    Path("wait").touch()
    run = start(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(Path("waiting").exists)
    if output:
        wait_until(lambda: JOURNAL.read_bytes().count(b"\n") == 3)
        assert "another run is writing" in cli(*command, "--resume").err
    workers = psutil.Process(run.pid).children()
    os.killpg(run.pid, signal.SIGINT)
    out, err = run.communicate(timeout=60)
    assert (run.returncode, "Traceback" in err, all(map(has_ended, workers))) == (130, False, True)
    Path("wait").unlink()
    if output:
        assert "128 curves are kept" in err
        assert "resuming after 128" in cli(*command, "--resume").err
    else:
        assert out.count(",ok,") >= 64


def test_a_full_disk_is_named_and_the_run_can_be_resumed(cli):
    """A limit on file size fails a write midway as a full disk does, and needs no mount."""
    command = ["features", write_stars(300), *FEATURES, "-o", "out.csv", "--resume"]
    Path("out.csv").write_text("older")
    run = start(
        *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    err = run.communicate()[1]
    assert (run.returncode, Path("out.csv").read_text()) == (2, "older")
    assert "cannot finish out.csv" in err and "--resume" in err and "Traceback" not in err
    assert "resuming after 128" in cli(*command).err
    assert Path("out.csv").read_text() == cli(*command[:-3]).out


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_a_disk_that_fills_at_the_last_step_loses_nothing(cli, interrupted, monkeypatch, suffix):
    def blocks(journal, table):
        raise OSError(28, "No space left on device")
        yield

    command = ["features", write_stars(5), *FEATURES, "-o", output := Path(f"out{suffix}")]
    output.write_text("older")
    with monkeypatch.context() as patch:
        patch.setattr(journal.Journal, "blocks", blocks)
        assert "No space left" in cli(*command).err
    assert (output.read_text(), list(Path().glob(".*"))) == ("older", [])
    assert "resuming after 5" in cli(*command, "--resume").err
    assert len(measured()) == 5


@pytest.mark.parametrize("role", ["features", "detrender"])
def test_a_full_disk_is_not_blamed_on_a_curve(role):
    def writes(curve):
        if curve.id != "trial":
            raise OSError(28, "No space left on device")
        return 1.0

    lcplug.register(writes, role=role)
    with pytest.raises(OSError, match="No space"):
        lcplug.features(observe(eclipsing), "space+writes")
