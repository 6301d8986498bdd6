import json
import os
import subprocess
import sys
import tempfile
from collections import namedtuple

import numba
import numpy as np
import pytest
from astropy.table import Table

import lcplug
from lcplug_core import LightCurve
from lcplug_core.numerics.jit import kernel
from lcplug_tables import destinations as output
from made import STARS, eclipsing, observe, quiet, sampling, two_classes, write_curve

CONTRACT = ["id", "source", "status", "label", "probability", "novelty", "period_days"]
CONTRACT += ["amplitude_mag", "model", "note"]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "stars"
    folder.mkdir()
    for star, label, _ in STARS:
        write_curve(folder / f"{label}.csv", observe(star))
    return folder


@pytest.fixture
def labelled(tmp_path):
    curves, labels = two_classes()
    for curve in curves:
        write_curve(tmp_path / f"{curve.id}.csv", curve)
    rows = "".join(f"{name}.csv,{label}\n" for name, label in labels.items())
    (tmp_path / "labels.csv").write_text("file,label\n" + rows)
    return tmp_path, "--labels", tmp_path / "labels.csv"


def test_classify_writes_the_contracted_columns(cli, folder):
    outcome = cli("classify", folder)
    assert outcome.status == 0
    assert list(outcome.rows[0]) == CONTRACT + ["also", "family", "family_probability"] + [
        f"p_{c}" for c in lcplug.load_model("space").classes
    ]
    assert [row["label"] for row in outcome.rows] == sorted(label for _, label, _ in STARS)
    for row in outcome.rows:
        assert sum(float(row[name]) for name in row if name.startswith("p_")) == pytest.approx(1)


def test_bad_files_cost_a_row_each_and_the_rest_is_written(cli, folder):
    (folder / "a_empty.fits").touch()
    (folder / "a_page.fits").write_text("<!DOCTYPE html><html>Sign in</html>")
    write_curve(folder / "b_constant.csv", observe(quiet, noise=0))
    write_curve(folder / "b_short.csv", observe(quiet, sampling(0.1)))
    outcome = cli("classify", folder, folder / "absent.csv")
    assert outcome.status == 1
    assert [row["status"] for row in outcome.rows] == ["error"] * 2 + ["skipped"] * 2 + [
        "ok"
    ] * 6 + ["error"]
    notes = [row["note"] for row in outcome.rows if row["status"] != "ok"]
    for note, cause in zip(
        notes, ("empty", "web page", "constant", "short", "no such"), strict=True
    ):
        assert cause in note
    assert all(row["label"] == "" for row in outcome.rows if row["status"] != "ok")


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["-m", "spaec"], "did you mean 'space'"),
        (["-m", __file__], "not a model file"),
        (["-o", "out.xlsx"], "the extension must be"),
        (["-o", "no/such/folder/out.csv"], "not a writable folder"),
        (["--jobs", "0"], "at least 1"),
        (["--registry", "absent.yaml"], "absent.yaml"),
        (["--set", "pipelines.space.classifier=boosting"], "keeps its own recipe"),
        (["--colour"], "unrecognized"),
    ],
)
def test_wrong_calls_exit_with_two_and_no_traceback(cli, folder, words, says):
    outcome = cli("classify", folder, *words)
    assert (outcome.status, outcome.out) == (2, "")
    assert says in outcome.err
    assert "Traceback" not in outcome.err


@pytest.mark.filterwarnings("ignore:No table")
@pytest.mark.parametrize("suffix", output.TABLE_SUFFIXES)
def test_output_formats_and_a_second_run_over_the_first(cli, folder, suffix):
    path = folder / f"out{suffix}"
    assert [cli("classify", folder, "-o", path).status for _ in range(2)] == [0, 0]
    written, expected = Table.read(path), lcplug.classify(folder)
    assert list(written["label"]) == expected["label"].tolist()
    assert np.array(written["probability"]) == pytest.approx(expected["probability"])


def test_an_input_is_never_overwritten(cli, folder):
    victim = folder / "rr_lyrae.csv"
    before = victim.read_bytes()
    for source in (folder, victim):
        assert "one of the inputs" in cli("classify", source, "-o", victim).err
    assert victim.read_bytes() == before


def test_labels_in_an_input_folder_are_not_overwritten(cli, labelled):
    folder, _, labels = labelled
    assert "one of the inputs" in cli("classify", folder, "-o", labels).err


def test_options_that_would_have_no_effect_are_refused(cli, labelled):
    setting = "pipelines.space_forest.classifier=boosting"
    assert (
        "does not affect"
        in cli("features", labelled[0], "--pipeline", "space", "--set", setting).err
    )
    assert "apply to a pipeline" in cli("evaluate", *labelled, "-m", "space", "--folds", 3).err
    with pytest.raises(lcplug.UsageError, match="value_kind"):
        lcplug.classify(observe(quiet), value_kind="mag")


@pytest.mark.parametrize("options", [(), ("--stitch",)])
@pytest.mark.parametrize(("kind", "unit"), [*lcplug.FRACTION_PER_UNIT.items(), ("flux", None)])
def test_value_kind_applies_to_files(cli, tmp_path, kind, unit, options):
    curve = observe(eclipsing)
    Table({"time": curve.time, "flux": curve.relative_flux / (unit or 1)}).write(tmp_path / "a.csv")
    [row] = cli("classify", tmp_path, "--value-kind", kind, *options).rows
    assert row["label"] == "eb_detached"
    expected = 2.5 * np.log10(1 / 0.8) if unit else np.nan
    assert float(row["amplitude_mag"] or "nan") == pytest.approx(expected, rel=0.02, nan_ok=True)


def test_a_named_tuple_is_read_by_its_names():
    [curve] = lcplug.read(namedtuple("Star", "mag mjd")([12, 13, 14], [5, 6, 7]))
    assert (curve.kind, curve.time.tolist()) == ("mag", [5, 6, 7])


def test_a_folder_that_cannot_be_listed_costs_one_row(folder, monkeypatch):
    (folder / "closed").mkdir()
    scan = os.scandir

    def guarded(path):
        if str(path).endswith("closed"):
            raise PermissionError(13, "Permission denied", path)
        return scan(path)

    monkeypatch.setattr(os, "scandir", guarded)
    assert lcplug.classify(folder)["status"].tolist() == ["ok"] * 6 + ["error"]


def test_files_that_only_share_a_name_are_not_stitched(tmp_path):
    for star, label, _ in STARS[:2]:
        (tmp_path / label).mkdir()
        write_curve(tmp_path / label / "lc.csv", observe(star))
    table = lcplug.classify(tmp_path, stitch=True)
    assert table["label"].tolist() == ["eb_contact", "eb_detached"]
    assert "not stitched" in table[0]["note"]


def test_several_stars_in_one_curve_do_not_pass_in_silence():
    one, other = observe(eclipsing), observe(quiet)
    columns = {"time": np.r_[one.time, other.time], "flux": np.r_[one.value, other.value]}
    which = np.repeat(["a", "b"], len(one))
    assert "may name stars" in lcplug.classify(columns | {"designation": which})[0]["note"]
    assert "--id-column" in lcplug.classify(columns | {"which": which})[0]["note"]


def test_columns_in_a_list_are_one_star_and_results_can_be_sliced():
    curve = observe(eclipsing)
    table = lcplug.classify(
        [[curve.time.tolist(), curve.value.tolist()], [curve.time, curve.value]]
    )
    assert table["label"].tolist() == ["eb_detached"] * 2
    assert len(table[:1]) == len(table[np.array([False, True])]) == 1
    with pytest.raises(lcplug.UsageError, match="one tuple"):
        lcplug.classify(curve.time, curve.value)


def test_a_terminal_gets_a_readable_table(cli, folder, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    header, row = cli("classify", folder / "rr_lyrae.csv").out.splitlines()
    assert row[header.index("label") :].startswith("rr_lyrae")
    assert "p_rr_lyrae" not in header


def test_inspect(cli, tmp_path):
    path = tmp_path / "007.csv"
    path.write_text("mjd,mag,band\n1,12,g\n2,nan,g\n3,12.5,r\n5,12.1,g\n")
    [report] = json.loads(cli("inspect", path, "--json").out)
    expected = {"id": "007", "points": 3, "span_days": 4, "cadence_days": 2, "bands": ["g", "r"]}
    expected |= {"value_column": "mag", "value_kind": "mag", "dropped": {"not_finite": 1}}
    assert report.items() >= expected.items()
    assert "1 not_finite" in cli("inspect", path).out


def test_features(cli, folder):
    rows = cli("features", folder, "--pipeline", "space").rows
    assert list(rows[0]) == [
        "id",
        "source",
        "status",
        *lcplug.Registry().pipeline("space").feature_names,
    ]
    assert 10 ** float(rows[0]["mode_frequency"]) == pytest.approx(12.3, rel=1e-3)


def test_train_evaluate_and_choose_the_model_by_survey(cli, labelled, tmp_path):
    assert (
        cli("train", *labelled, "--pipeline", "space", "-o", tmp_path / "mine.lcmodel").status == 0
    )
    for subject in (
        ("--pipeline", "space_forest", "--folds", 3),
        ("-m", tmp_path / "mine.lcmodel"),
    ):
        scores = json.loads(cli("evaluate", *labelled, *subject, "--json").out)
        assert scores["recall"] == {"binary": 1, "pulsator": 1}
    (tmp_path / "my.yaml").write_text("surveys:\n  Backyard: {model: mine.lcmodel}\n")
    curves = [observe(eclipsing, survey=survey) for survey in ("tess", "backyard", "")]
    table = lcplug.classify(curves, registry=tmp_path / "my.yaml")
    assert table["label"].tolist() == ["eb_detached", "binary", "eb_detached"]
    assert table["period_days"] == pytest.approx([3.7] * 3, rel=0.01)
    assert np.isnan(table["p_binary"]).tolist() == [True, False, True]


def test_stitch_gives_one_row_for_each_star(cli, tmp_path):
    for name, star, start, level in (("a", "x", 0, 900), ("b", "y", 0, 50), ("c", "x", 28, 40)):
        curve = observe(eclipsing, sampling(start=start))
        Table({"id": [star] * len(curve), "time": curve.time, "flux": level * curve.value}).write(
            tmp_path / f"{name}.csv"
        )
    rows = cli("classify", tmp_path, "--stitch").rows
    assert [(row["id"], row["source"].count(".csv")) for row in rows] == [("x", 2), ("y", 1)]
    assert float(rows[0]["period_days"]) == pytest.approx(3.7, rel=1e-3)


def test_listings(cli):
    assert "eb_contact" in cli("models").out
    assert "plugins: formats, detrend, variability, tables, trees" in cli("pipelines").out
    assert "skewness of the fluxes" in cli("plugins", "distribution").out
    assert "parameter sigmas = 5.0" in cli("plugins", "detrend").out
    assert cli("plugins", "tres").status == 2


def test_only_the_first_run_says_that_it_is_compiling(tmp_path):
    code = "import numpy as np; from lcplug_core.numerics.fold import fold;"
    code += "import logging; logging.basicConfig();"
    code += "x = np.ones(3); fold(x, x, 1.0, 2)"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [
        subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, check=True
        )
        for _ in range(2)
    ]
    assert [b"lcplug.compiling:compiling" in run.stderr for run in runs] == [True, False]


def test_kernels_run_where_nothing_can_be_cached(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    # numba finds no place to cache a function that has no file, as when no folder is writable.
    exec("def double(x): return 2 * x", names := {})
    assert kernel(names["double"])(21) == 42
    assert numba.config.CACHE_DIR.startswith(str(tmp_path))


def test_an_empty_curve_is_skipped():
    assert lcplug.classify(LightCurve([], [], kind="flux"))[0]["status"] == "skipped"
