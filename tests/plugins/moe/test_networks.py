"""Transfer learning, the sequence networks, and where backbones come from."""

import json
import zipfile

import numpy as np
import pytest

import lcplug
from lcplug_core import UsageError

torch = pytest.importorskip("torch")
timm = pytest.importorskip("timm")
backbones = pytest.importorskip("lcplug_moe.backbones")
sequences = pytest.importorskip("lcplug_moe.sequences")

QUICK = "{width: 8, epochs: 6, batch_size: 16, learning_rate: 0.005, device: cpu}"
layers = pytest.importorskip("lcplug_moe.layers")
SMALL = pytest.importorskip("lcplug_moe.sources").SMALL_BACKBONE


@pytest.mark.parametrize(
    "recipe",
    [
        ("frozen",),
        ("tuned", "classifier.transfer.epochs=3"),
        ("lstm", "classifier.bilstm.epochs=6"),
        ("lstm", f"classifier={{resnet1d: {QUICK}}}"),
        ("lstm", f"classifier={{conv_transformer: {QUICK}}}"),
    ],
    ids=str,
)
def test_each_learns_and_survives_its_file(train, accuracy, stars, tmp_path, recipe):
    model = train(*recipe)
    lcplug.save_model(model, tmp_path / "m.lcmodel")
    reopened = lcplug.load_model(tmp_path / "m.lcmodel", device="cpu")
    assert accuracy(reopened) > 0.85
    before, after = (lcplug.classify(stars(1), m) for m in (model, reopened))
    assert np.array_equal(before["probability"], after["probability"])
    assert np.isfinite(after["novelty"]).all()


@pytest.mark.parametrize("name", ["vgg19", "inception_v3", "resnet101", "xception"])
def test_the_papers_recipes_build_and_have_gradients(name):
    pipeline = lcplug.Registry().pipeline(name)
    assert timm.models.get_pretrained_cfg(pipeline.classifier.backbone).has_weights
    with torch.device("meta"):
        network = pipeline.classifier.network(pipeline, 5, [], new=False)
    scores = network(torch.zeros(2, 500, device="meta"))
    assert scores.shape == (2, 5)
    assert scores.requires_grad


def test_the_resnet_has_fifteen_blocks_and_the_papers_size_at_width_64():
    with torch.device("meta"):
        network = sequences.ResNet1d(width=64).network(None, 5, [], new=True)
    assert sum(isinstance(layer, layers.Residual) for layer in network.modules()) == 15
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(36.5e6, rel=0.1)


def test_a_backbone_of_fixed_size_gets_that_size():
    imager = lcplug.Registry().pipeline("transfer").component("imagers", "cwt")
    settings = timm.models.get_pretrained_cfg("vit_tiny_patch16_224").to_dict()
    assert backbones.Canvas([imager], settings)(torch.rand(2, 500)).shape == (2, 3, 224, 224)


def weights_folder(path, seed):
    from safetensors.torch import save_file

    torch.manual_seed(seed)
    path.mkdir()
    save_file(timm.create_model("resnet10t").state_dict(), path / "model.safetensors")
    return str(path)


def test_a_folder_stands_in_for_the_hub_and_other_weights_are_refused(
    train, stars, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    right, wrong = weights_folder(tmp_path / "a", 0), weights_folder(tmp_path / "b", 1)
    settings = (f"classifier.transfer.{s}" for s in ("pretrained=true", f"backbone_dir={right}"))
    lcplug.save_model(train("frozen", *settings, curves=stars(3)), path := tmp_path / "m.lcmodel")
    assert right not in zipfile.ZipFile(path).read("model.json").decode()

    def classify(folder):
        return lcplug.classify(stars(1), lcplug.load_model(path, backbone_dir=folder))

    assert set(classify("~/a")["status"]) == {"ok"}
    with pytest.raises(UsageError, match="not those that the model was trained on"):
        classify(wrong)
    with pytest.raises(UsageError, match=r"has no model\.safetensors"):
        classify(str(tmp_path))


def test_with_no_network_it_says_how_to_give_a_folder(monkeypatch):
    def unreachable(*arguments, **options):
        raise OSError("no route to the hub")

    monkeypatch.setattr(timm.models._hub, "hf_hub_download", unreachable)
    monkeypatch.setattr(backbones, "_cached", lambda name: None)
    with pytest.raises(UsageError, match=r"no route.*model\.backbone_dir=FOLDER"):
        backbones.open_backbone(SMALL, True, None)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"backbone": "hf-hub:stranger/net"}, "one of timm's names"),
        ({"backbone": "local-dir:folder"}, "one of timm's names"),
        ({"backbone": "resnet10tt"}, "did you mean 'resnet10t'"),
        ({"bands": 10**9}, "bands must be"),
        ({"width": 64}, "do not fit its recipe"),
    ],
)
def test_a_model_file_is_not_trusted(mixture_file, stars, tmp_path, change, words):
    with zipfile.ZipFile(mixture_file) as old, zipfile.ZipFile(tmp_path / "m.zip", "w") as new:
        manifest = json.loads(old.read("model.json"))
        step = manifest["recipe"]["classifier" if "width" in change else "experts"][0]
        next(iter(step.values())).update(change)
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "model.json" else old.read(name))
    with pytest.raises(UsageError, match=words):
        lcplug.classify(stars(1), lcplug.load_model(tmp_path / "m.zip", top_k=5))


@pytest.mark.parametrize("name", ["googlenet", "squeezenet1_1"])
def test_torchvisions_backbones_give_what_it_does_from_a_folder(name, tmp_path, train, stars):
    models = pytest.importorskip("torchvision.models")
    options = {"init_weights": True, "transform_input": True} if name == "googlenet" else {}
    theirs, images = models.get_model(name, **options).eval(), torch.rand(2, 3, 64, 64)
    with pytest.raises(UsageError, match=f"put torchvision's {name}"):
        backbones.open_backbone(name, True, str(tmp_path))
    file = models.get_model_weights(name).IMAGENET1K_V1.url.rpartition("/")[2]
    torch.save(theirs.state_dict(), tmp_path / file)
    ours = backbones.open_backbone(name, True, str(tmp_path)).eval()

    def scaled(mean, std):
        return (images - torch.tensor(mean)[:, None, None]) / torch.tensor(std)[:, None, None]

    theirs.fc = theirs.classifier = (
        torch.nn.Identity() if options else torch.nn.AdaptiveAvgPool2d(1)
    )
    expected = theirs(scaled((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)))
    tolerance = 1e-3 * expected.abs().max().item()
    torch.testing.assert_close(
        ours(scaled(**ours.pretrained_cfg)), expected, atol=tolerance, rtol=0
    )
    model = train(
        "tuned", f"classifier.transfer.backbone={name}", "imagers.cwt.pixels=64", curves=stars(1)
    )
    assert lcplug.classify(stars(1), model)["status"].tolist() == ["ok"] * len(stars(1))
