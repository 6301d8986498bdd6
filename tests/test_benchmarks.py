import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "benchmarks"


def python(*words):
    return subprocess.run([sys.executable, *words], cwd=FOLDER, capture_output=True, text=True)


def test_every_command_is_timed_or_said_to_be_left_out():
    script = "import entries; assert entries.untimed_commands() == [*entries.LEFT_OUT]"
    done = python("-c", script)
    assert done.returncode == 0, done.stderr


def test_a_section_runs_without_data():
    done = python("run.py", "streaming", "--quick")
    assert done.returncode == 0, done.stderr
    assert "| CSV, sorted by time | 3,000 |" in done.stdout


def test_a_wrong_call_is_refused_before_any_timing(tmp_path):
    assert "no section 'nothing'" in python("run.py", "nothing").stderr
    assert "no kplr*_llc.fits" in python("run.py", "--kepler", str(tmp_path)).stderr
