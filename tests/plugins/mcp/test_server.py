"""The SDK's own client drives `lcplug mcp` over standard input and output."""

import json
import shutil
import sys
from functools import partial

import pytest

import lcplug
from made import ROOT, two_classes, write_curve

mcp = pytest.importorskip("mcp")
blocking = pytest.importorskip("anyio.from_thread")
REGISTRY = "pipelines:\n  mine:\n    extends: space\n    classifier: {random_forest: {trees: 20}}\n"


class Assistant:
    def __init__(self, portal, client, folder):
        self.portal, self.client, self.folder, self.progress = portal, client, folder, []

    def call(self, tool, **arguments):
        async def note(progress, total, message):
            self.progress.append(message)

        return self.portal.call(
            partial(self.client.call_tool, tool, arguments, progress_callback=note)
        )

    def text(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def refusal(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error
        return result.content[0].text


@pytest.fixture(scope="module")
def assistant(tmp_path_factory):
    above = tmp_path_factory.mktemp("mcp")
    (stars := above / "given" / "stars").mkdir(parents=True)
    curves, labels = two_classes(8)
    for curve in curves:
        write_curve(stars / f"{curve.id}.csv", curve)
    (stars.parent / "labels.csv").write_text(
        "id,label\n" + "".join(f"{i},{c}\n" for i, c in labels.items())
    )
    shutil.copy(ROOT / "examples/simulated_rr_lyrae.csv", above / "private.csv")
    # It must not be imported, though every command runs in this folder.
    (stars.parent / "numpy.py").write_text("raise SystemExit(9)")
    words = ["-m", "lcplug_core", "mcp", str(stars.parent)]
    client = mcp.Client(mcp.StdioServerParameters(command=sys.executable, args=words))
    with blocking.start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Assistant(portal, client, stars.parent)


def test_labelled_curves_become_a_model_a_split_and_a_confusion_matrix(assistant):
    assert "random_forest" in assistant.text("components")
    assert "mode_frequency" in assistant.text("components", name="modes")
    assert "barbara2022" in assistant.text("pipelines")
    assistant.text("write_text", path="out/typo.yaml", text=REGISTRY.replace("trees", "tress"))
    assert "did you mean 'trees'" in assistant.refusal("check_registry", path="out/typo.yaml")
    assistant.text("write_text", path="out/r.yaml", text=REGISTRY)
    assert "mine: " in assistant.text("check_registry", path="out/r.yaml")
    assistant.text(
        "split_labels",
        labels="labels.csv",
        output="out/split",
        classes={"binary": "eb", "pulsator": "rr"},
    )
    train, test = (
        assistant.text("read_text", path=f"out/split/{n}.csv").split()[1:]
        for n in ("train", "test")
    )
    assert (len(train), len(test), set(train) & set(test)) == (12, 4, set())
    learning = {
        "paths": ["stars"],
        "labels": "out/split/train.csv",
        "pipeline": "mine",
        "registry": "out/r.yaml",
    }
    folded = json.loads(assistant.text("evaluate", output="out/folds", folds=2, **learning))
    assert folded["importance"]["features"]
    assistant.text("train", output="out/m.lcmodel", **learning)
    scores = assistant.text(
        "evaluate",
        paths=["stars"],
        labels="out/split/test.csv",
        model="out/m.lcmodel",
        output="out/test",
    )
    assert json.loads(scores)["balanced_accuracy"] == 1
    assert (assistant.folder / "out/test/confusion.csv").read_text().split("\n")[1:3] == [
        "eb,2,0",
        "rr,0,2",
    ]
    assert "train has started" in assistant.progress


def test_a_table_comes_as_a_file_with_a_summary(assistant):
    assert json.loads(assistant.text("inspect", paths=["stars"]))["curves"] == {"ok": 16}
    told = json.loads(assistant.text("classify", paths=["stars"], output="classes.csv"))
    expected = lcplug.classify(assistant.folder / "stars")
    assert (told["rows"], len(told["first"])) == (16, 8)
    assert [row["label"] for row in told["first"]] == expected["label"][:8].tolist()
    first = told["first"][0]
    told = json.loads(assistant.text("measure", paths=[first["source"]], output="m.csv"))
    assert float(told["first"][0]["period_days"]) == pytest.approx(
        float(first["period_days"]), rel=0.01
    )
    [picture] = assistant.call("draw", path="stars", ids=[first["id"]], periods_days=[1.5]).content
    assert picture.mime_type == "image/png"


def test_a_path_outside_the_folder_is_refused_links_included(assistant):
    folder, private = assistant.folder, assistant.folder.parent / "private.csv"
    (folder / "linked/deep").mkdir(parents=True)
    (folder / "linked/deep/a.csv").symlink_to(private)
    (folder / "door").symlink_to(folder.parent)
    for path in (
        "../private.csv",
        str(private),
        "linked/deep/a.csv",
        "door/private.csv",
        "linked",
        "..",
    ):
        assert "outside" in assistant.refusal("classify", paths=[path], output="never.csv")
        assert "outside" in assistant.refusal("draw", path=path)
    for tool in ("read_text", "list_files", "check_registry"):
        assert "outside" in assistant.refusal(tool, path="door")
    assert "outside" in assistant.refusal(
        "classify", paths=["stars"], output="x.csv", model=str(private)
    )
    assert "outside" in assistant.refusal("write_text", path="door/new.md", text="")
    assert "no file" in assistant.refusal("inspect", paths=["door*/*.csv"])
    assert sorted(path.name for path in folder.parent.iterdir()) == ["given", "private.csv"]


def test_nothing_is_overwritten_downloaded_or_run_as_code(assistant):
    before = (assistant.folder / "labels.csv").read_bytes()
    assert "exists" in assistant.refusal("write_text", path="labels.csv", text="")
    assert "exists" in assistant.refusal("classify", paths=["stars"], output="labels.csv")
    assert (assistant.folder / "labels.csv").read_bytes() == before
    assert "extension" in assistant.refusal("write_text", path="plugin.py", text="")
    assert "hidden" in assistant.refusal("write_text", path=".github/a.yml", text="")
    assert "not allowed to download" in assistant.refusal("inspect", paths=["KIC 1026032"])
    told = assistant.refusal(
        "train",
        paths=["stars"],
        labels="labels.csv",
        pipeline="--plugin=numpy.py",
        output="n.lcmodel",
    )
    assert "unknown pipeline" in told
    assistant.text("write_text", path="far.yaml", text="surveys: {tess: {model: ../m.lcmodel}}")
    assert "one section" in assistant.refusal("check_registry", path="far.yaml")


def test_a_registry_cannot_name_a_place_to_write(assistant):
    pytest.importorskip("torch")
    text = "pipelines: {bilstm: {classifier: {bilstm: {checkpoint_dir: ..}}}}"
    assistant.text("write_text", path="checkpoints.yaml", text=text)
    assert "checkpoint_dir" in assistant.refusal("check_registry", path="checkpoints.yaml")
