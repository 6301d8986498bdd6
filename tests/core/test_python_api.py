"""`import lcplug`: a function for each command, and results that other libraries can take."""

import argparse
import inspect
import subprocess
import sys

import astropy.units as u
import numpy as np
import pyarrow.parquet as pq
import pytest
from astropy.table import Table
from numpydoc.docscrape import FunctionDoc

import lcplug
import lcplug_core
from lcplug_core import discovery
from made import ROOT, eclipsing, observe, sampling

EXAMPLES = ROOT / "examples"
COMMANDS = ["plugins", *discovery.offered("commands")]
FUNCTIONS = [name for name in lcplug.__all__ if inspect.isfunction(getattr(lcplug, name))]


@pytest.fixture
def uninstall(monkeypatch):
    def remove(*plugins):
        for plugin in plugins:
            monkeypatch.delitem(discovery.installed_plugins(), plugin)
        absent, find = {f"lcplug_{plugin}" for plugin in plugins}, discovery.find_spec
        monkeypatch.setattr(discovery, "find_spec", lambda name: name not in absent and find(name))

    return remove


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_a_function(command):
    assert command.replace("-", "_") in FUNCTIONS


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_names_and_describes_every_parameter(name):
    function = getattr(lcplug, name)
    described = {n: p.desc for p in FunctionDoc(function)["Parameters"] for n in p.name.split(", ")}
    parameters = inspect.signature(function).parameters.values()
    # A model's settings are its own components' parameters.
    assert [*described] == ["**" * (p.kind == p.VAR_KEYWORD) + p.name for p in parameters]
    assert all(described.values()) and (name == "load_model" or "**" not in "".join(described))


@pytest.mark.parametrize("command", discovery.offered("commands"))
def test_every_option_has_help(command):
    discovery.provided("commands", command)(parser := argparse.ArgumentParser())
    assert all(action.help or action.choices for action in parser._actions)


def test_every_public_name_exists_under_both_imports():
    for name in [*lcplug_core.__all__, *discovery.offered("exports")]:
        assert getattr(lcplug, name) is getattr(lcplug_core, name)
    with pytest.raises(AttributeError):
        lcplug.no_such_name  # noqa: B018


def test_importing_it_loads_nothing_heavy():
    code = "import sys, lcplug; print({'numpy', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_an_unknown_keyword_is_refused_with_the_nearest(cli):
    with pytest.raises(lcplug.UsageError, match="did you mean 'stitch'"):
        lcplug.classify(EXAMPLES, stich=True)
    assert "unrecognized arguments: --cache" in cli("classify", EXAMPLES, "--cache", "off").err


def test_the_listings_and_simulate_give_data(tmp_path):
    assert lcplug.models("space")[0]["features"] == 219
    assert lcplug.pipelines()[0]["plugins"][:3] == ["formats", "detrend", "variability"]
    assert lcplug.plugins("drop_spikes")[0]["offers"][0]["parameters"] == {"sigmas": 5.0}
    labels = lcplug.simulate(tmp_path, classes="rr_lyrae", count=2)
    assert [curve.id for curve in lcplug.read(tmp_path)] == labels["id"].tolist()


@pytest.mark.filterwarnings("ignore:No table")
def test_results_keep_their_units(tmp_path):
    table = lcplug.classify(EXAMPLES)[2:]
    lcplug.classify_to(EXAMPLES, tmp_path / "streamed.fits")
    for name in ("a.ecsv", "a.fits", "a.parquet"):
        table.write(tmp_path / name)
    files = [
        Table.read(tmp_path / name)[-len(table) :] for name in ("a.ecsv", "a.fits", "streamed.fits")
    ]
    for found in (table.to_astropy(), *files):
        units = {name: found[name].unit for name in found.colnames if found[name].unit}
        assert units == {"period_days": u.day, "amplitude_mag": u.mag}
        assert list(found["label"]) == table["label"].tolist()
    assert pq.read_schema(tmp_path / "a.parquet").field("period_days").metadata == {b"unit": b"d"}
    frame = table.to_pandas()
    assert frame.attrs["units"] == {"period_days": "d", "amplitude_mag": "mag"}
    np.testing.assert_equal(frame["period_days"].to_numpy(), table["period_days"])
    assert lcplug.dips(EXAMPLES).events.to_astropy()["duration_days"].unit == u.day


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("survey", "column", "start", "julian_date"),
    [
        ("kepler", "time", 131, 2454964),
        ("tess", "time", 1683, 2458683),
        ("tess", "bjd", 2458683, 2458683),
        ("ztf", "mjd", 58000, 2458000.5),
    ],
)
def test_lightkurve_gets_the_points_at_their_true_times(survey, column, start, julian_date):
    pytest.importorskip("lightkurve")
    star = observe(eclipsing, sampling(start=start))
    [curve] = lcplug.read(
        {column: star.time, "flux": 900 * star.value, "id": ["a"] * len(star)}, survey=survey
    )
    made = curve.to_lightkurve()
    assert (made.time.jd[0], made.label) == (julian_date, "a")
    assert made.fold(3.7).flux.value.min() == curve.value.min()
    [again] = lcplug.read(made)
    assert (again.id, again.time) == ("a", pytest.approx(curve.time, abs=1e-9))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_lightkurve_gets_magnitudes_as_flux_with_bands_and_errors():
    pytest.importorskip("lightkurve")
    curve = lcplug.LightCurve([1, 2, 3], [12, 14.5, 12], [0.01] * 3, kind="mag", band=[*"ggg"])
    made = curve.to_lightkurve()
    assert (made.flux.value, list(made["band"])) == (pytest.approx([1, 0.1, 1]), [*"ggg"])
    assert made.flux_err.value[0] == pytest.approx(0.01 / lcplug.MAG_PER_FRACTION)


def test_the_core_alone_runs_a_model_serially(uninstall):
    expected = lcplug.classify(EXAMPLES)["probability"].tolist()
    uninstall("tables", "running", "training", "kit")
    assert [
        row["probability"] for row in lcplug.map_curves(EXAMPLES, lcplug.router(None))
    ] == expected
    with pytest.raises(lcplug.UsageError, match=r"install \./plugins/running \./plugins/tables"):
        lcplug.read(EXAMPLES, stitch=True)


def test_a_missing_service_is_named_with_the_command_that_installs_it(uninstall, cli):
    uninstall("training", "kit")
    for command in ("train", "select"):
        outcome = cli(command, "--help")
        assert (outcome.status, outcome.err.endswith("pip install ./plugins/training\n")) == (
            2,
            True,
        )
    with pytest.raises(lcplug.UsageError, match=r"pip install \./plugins/kit"):
        lcplug.register(len)
    assert cli("classify", EXAMPLES).status == 0
