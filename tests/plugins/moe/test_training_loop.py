import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcplug
from lcplug_core import Batch, LcplugError, UsageError

torch = pytest.importorskip("torch")
augmentation = pytest.importorskip("lcplug_moe.augmentation")
neural = pytest.importorskip("lcplug_moe.neural")
training = pytest.importorskip("lcplug_moe.training")
loop = pytest.importorskip("lcplug_moe.loop")

CPU = torch.device("cpu")


def data(learnable=True):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(80, 20)).astype(np.float32)
    targets = (inputs[:, 0] > 0).astype(np.int64)
    first = np.arange(80) < 40
    targets = targets if learnable else np.where(first, targets, 1 - targets)
    return loop.TrainingData([inputs], targets, first / 40, ~first / 40)


def trained(given=None, **settings):
    with loop.seeded(CPU, 0):
        network = loop.Chain(torch.nn.Dropout(0.2), torch.nn.Linear(20, 2))
    loop.train(training.Training(**{"epochs": 4} | settings), network, given or data(), CPU)
    return network.layers[1].weight.detach().numpy()


def test_the_seed_decides_and_the_callers_random_state_is_kept():
    before = torch.get_rng_state()
    assert np.array_equal(trained(), trained())
    assert not np.array_equal(trained(), trained(seed=1))
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("optimiser", ["adamw", "sgd"])
def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch, optimiser):
    settings, step, steps = {"optimiser": optimiser, "checkpoint_dir": tmp_path}, loop._step, []

    def interrupted(*arguments):
        steps.append(step(*arguments))
        if len(steps) == 30:
            raise KeyboardInterrupt

    expected = trained(optimiser=optimiser)
    monkeypatch.setattr(loop, "_step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        trained(**settings)
    assert np.array_equal(trained(**settings), expected)
    assert len(steps) == 30 + 2 * loop.FEWEST_STEPS


def test_a_fine_tuned_backbone_resumes_exactly_but_not_with_another_imager(train, stars, tmp_path):
    def state(*settings):
        settings = [f"classifier.transfer.{s}" for s in ("batch_size=2", *settings)]
        return train("tuned", imagers, *settings, curves=stars(1)).state

    imagers, saved = "imagers=[cwt: {pixels: 32}]", f"checkpoint_dir={tmp_path}"
    state(saved)
    np.testing.assert_equal(state(saved, "epochs=2"), state("epochs=2"))
    imagers = "imagers=[gasf: {pixels: 32}]"
    state(saved)
    assert len(list(tmp_path.iterdir())) == 2


def test_other_data_or_settings_do_not_resume_from_a_checkpoint(tmp_path):
    trained(checkpoint_dir=tmp_path)
    assert np.array_equal(trained(checkpoint_dir=tmp_path, seed=1), trained(seed=1))
    assert np.array_equal(trained(data(False), checkpoint_dir=tmp_path), trained(data(False)))


def test_checkpoints_may_go_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    trained(checkpoint_dir="~/saved", epochs=1)
    assert len(list(tmp_path.glob("saved/*.npz"))) == 1


def test_a_checkpoint_is_never_unpickled(tmp_path):
    trained(checkpoint_dir=tmp_path)
    [path] = tmp_path.iterdir()
    np.savez(path, **dict(np.load(path)) | {"losses": np.array([0.1, 0.2], object)})
    with pytest.raises(UsageError, match="damaged"):
        trained(checkpoint_dir=tmp_path)


def test_it_stops_early_and_keeps_the_best_epoch(tmp_path):
    settings = {"learning_rate": 0.05, "patience": 2}
    stopped = trained(data(False), epochs=50, checkpoint_dir=tmp_path, **settings)
    assert len(np.load(next(tmp_path.iterdir()))["losses"]) == 3
    assert np.array_equal(stopped, trained(data(False), epochs=1, **settings))


def test_diverging_is_an_error_not_a_model():
    with pytest.raises(LcplugError, match="diverged"):
        trained(learning_rate=1e30)


@given(st.integers(0, 1000), st.sampled_from([0, 0.15, 0.5]))
def test_validation_takes_whole_stars_and_leaves_every_class(seed, share):
    random = np.random.default_rng(seed)
    stars = random.integers(0, 20, 60)
    targets = np.where(random.random(60) < 0.1, 3, stars % 3)
    validating = neural.validation_rows(stars, targets, share, seed)
    assert not set(stars[validating]) & set(stars[~validating])
    assert set(targets[~validating]) == set(targets)
    assert validating.mean() > 0.2 if share == 0.5 else validating.mean() <= 3 * share


def batch_of(registry_file, curves):
    pipeline = lcplug.Registry(registry_file).pipeline("lstm")
    return Batch.of(pipeline, [lcplug.prepare(pipeline, curve) for curve in curves])


def test_the_validation_stars_answers_are_returned(registry_file, stars):
    batch = batch_of(registry_file, stars())
    held_out = batch.pipeline.classifier.fit(batch, batch.stars // 7, np.ones(42))["held_out"]
    known = np.isfinite(held_out).all(axis=1)
    assert (np.unique(batch.stars[known]) // 7).tolist() == [0, 1, 2]
    assert held_out[known].sum(axis=1) == pytest.approx(np.ones(6))


def test_augmentation_tops_up_rare_classes_from_training_stars_alone(registry_file, stars, train):
    batch = batch_of(registry_file, stars(4))
    targets = np.repeat([0, 1, 2], [12, 8, 4])
    odds = (batch.stars != 11) / 22
    grown, labels, shares = augmentation.augmented(batch, targets, odds, 0)
    assert labels[24:].tolist() == [2] * 6
    assert set(grown.stars[24:]) == {10}
    assert np.bincount(labels, shares) == pytest.approx(np.bincount(targets, odds))
    assert len({curve.value.tobytes() for curve in grown.curves}) == 30
    assert train("lstm", "classifier.bilstm.augment=true", curves=stars()[5:]).classes
