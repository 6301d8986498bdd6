import csv
import subprocess
import sys

import numpy as np
from matplotlib.image import imread, imsave

import lcplug
from lcplug_imaging.command import save_images
from made import ROOT, observe, sampling, sawtooth, write_curve

EXAMPLE = ROOT / "examples" / "simulated_rr_lyrae.csv"


def index(folder):
    return list(csv.DictReader((folder / "index.csv").read_text().splitlines()))


def test_pictures_are_written_and_listed(cli, tmp_path):
    short = write_curve(tmp_path / "short.csv", observe(sawtooth, sampling(4)))
    assert cli("images", EXAMPLE, short, "-o", tmp_path / "out").status == 0
    *drawn, skipped = index(tmp_path / "out")
    assert [row["imager"] for row in drawn[:4]] == ["cwt", "gasf", "gadf", "recurrence"]
    assert {imread(tmp_path / "out" / row["file"]).shape for row in drawn} == {(224, 224, 4)}
    assert (skipped["status"], skipped["file"]) == ("skipped", "")


def test_a_picture_has_the_colours_that_matplotlib_gives_its_array(tmp_path):
    pictures, arrays = (save_images(EXAMPLE, tmp_path / f, format=f) for f in ("png", "npy"))
    for picture, array in zip(pictures["file"][:4], arrays["file"][:4], strict=True):
        imsave(expected := tmp_path / "expected.png", np.load(tmp_path / "npy" / array))
        np.testing.assert_allclose(imread(tmp_path / "png" / picture), imread(expected), atol=0.012)


def test_arrays_of_a_chosen_imager_and_size(cli, tmp_path):
    size = "pipelines.images.imagers.trace.pixels=32"
    cli("images", EXAMPLE, "-o", tmp_path, "--imagers", "trace", "--format", "npy", "--set", size)
    assert {np.load(tmp_path / row["file"]).shape for row in index(tmp_path)} == {(32, 32)}


def test_ids_name_no_path_and_may_recur(tmp_path):
    curves = [observe(sawtooth, sampling(11), seed=seed, id="../x") for seed in (0, 1)]
    table = save_images(curves, tmp_path / "out", format="npy")
    assert sorted(table["file"]) == sorted(path.name for path in (tmp_path / "out").iterdir())
    assert len(table) == len(list(tmp_path.rglob("*.npy"))) == 8


def test_an_imager_that_fails_costs_only_that_curve(tmp_path):
    lcplug.register(lambda curve: np.eye(2) * int(curve.id), "fussy", "imager")
    curves = [observe(sawtooth, sampling(11), id=name) for name in ("x", "1")]
    failed, *drawn = save_images(curves, tmp_path, "images+fussy", "npy")
    assert (failed["status"], "fussy of plugin" in failed["note"]) == ("error", True)
    assert [(row["id"], row["status"]) for row in drawn] == [("1", "ok")] * 5


def test_wrong_calls_write_nothing(cli, tmp_path):
    (tmp_path / "mine.txt").touch()
    assert "not an empty folder" in cli("images", EXAMPLE, "-o", tmp_path).err
    new = tmp_path / "new"
    assert "did you mean 'gasf'" in cli("images", EXAMPLE, "-o", new, "--imagers", "gasff").err
    assert "no imagers" in cli("images", EXAMPLE, "-o", new, "--pipeline", "space").err
    assert not new.exists()


def test_neither_torch_nor_pyts_is_imported(tmp_path):
    code = (
        "import sys; from lcplug_core.cli import main;"
        "print(main(sys.argv[1:]), {'torch', 'pyts'} & set(sys.modules))"
    )
    call = [sys.executable, "-c", code, "images", EXAMPLE, "-o", tmp_path]
    assert subprocess.check_output(call, text=True).strip() == "0 set()"
