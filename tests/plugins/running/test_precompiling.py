"""A first run shares out the compiling of the kernels that its models list."""

import logging
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from lcplug_core.discovery import offered
from lcplug_running import precompiling
from made import ROOT


def listed(model):
    return offered("models")[model].path.with_suffix(".kernels").read_text().splitlines()


def say_compiling(line):
    extra = {"kernel": line.partition(" ")[0]}
    logging.getLogger("lcplug.compiling").warning("compiling", extra=extra)


@pytest.mark.parametrize("model", ["space", "ground"])
def test_a_models_list_is_up_to_date(model):
    """If this fails, write the list again with the script."""
    script = ROOT / "plugins/models/scripts/list_kernels.py"
    used = subprocess.check_output([sys.executable, script, model], text=True)
    assert set(used.splitlines()) == set(listed(model))


@pytest.mark.parametrize(("jobs", "helpers"), [(1, 0), (2, 1), (64, 3)])
def test_helpers_share_the_list_from_its_end(monkeypatch, jobs, helpers):
    shares = []

    @contextmanager
    def helper(kernels):
        shares.append(kernels)
        yield

    monkeypatch.setattr(precompiling, "_helper", helper)
    with precompiling.helpers_once_compiling(jobs):
        say_compiling("lcplug_unknown:kernel")
        assert not shares
        say_compiling(listed("ground")[0])
        say_compiling(listed("space")[0])
    assert [share[0] for share in shares] == listed("ground")[::-1][:helpers]
    every = sorted({*listed("ground"), *listed("space")}) if helpers else []
    assert sorted(line for share in shares for line in share) == every


def test_what_a_helper_compiles_is_found_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    [line] = [line for line in listed("space") if ":_sampled " in line]
    serve = [sys.executable, "-c", precompiling.START, *sys.path]
    subprocess.run(serve, input=f"no_such:kernel ()\n{line}", text=True, check=True)
    use = """
import numpy as np
from lcplug_detrend.artefact_kernels import _sampled
(time := np.arange(99.0)).flags.writeable = False
_sampled(time, True)
print(sum(_sampled.stats.cache_hits.values()))
"""
    assert subprocess.check_output([sys.executable, "-c", use], text=True) == "1\n"


def test_helpers_end_with_the_run():
    before = set(psutil.Process().children())
    with precompiling.helpers_once_compiling(2):
        say_compiling(listed("space")[0])
        assert len(set(psutil.Process().children()) - before) == 1
    assert set(psutil.Process().children()) <= before
