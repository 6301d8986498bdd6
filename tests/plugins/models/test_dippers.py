import numpy as np
import pytest

import lcplug
from lcplug_dippers.candidates import candidates
from made import ROOT, contact, eclipsing, observe, quiet, sampling, sawtooth, spotted


def clouds(sign):
    """Irregular events that owe nothing to the simulator that the model learnt from."""
    random = np.random.default_rng(3)
    centres, heights, widths = random.uniform([0, 0.03, 0.1], [80, 0.3, 0.5], (45, 3)).T
    depth = lambda t: np.exp(-(np.abs((t[:, None] - centres) / widths) ** 1.5)) @ heights  # noqa: E731
    return lambda t: spotted(t) * np.exp(sign * depth(t))


STARS = [
    (clouds(-1), "dipper"),
    (clouds(1), "burster"),
    (eclipsing, "eclipsing"),
    (contact, "eclipsing"),
    (sawtooth, "pulsating"),
    (spotted, "rotational"),
    (quiet, "non_variable"),
]


@pytest.mark.parametrize(("days", "minutes"), [(80, 29.42), (27, 30), (27, 2)])
def test_it_tells_dippers_from_their_mimics_in_k2_and_tess(days, minutes):
    curves = [observe(star, sampling(days, minutes), noise=2e-3) for star, _ in STARS]
    assert lcplug.classify(curves, "dippers")["label"].tolist() == [label for _, label in STARS]


def test_candidates_use_it_by_default():
    stars = candidates(ROOT / "examples").stars
    assert stars[stars["tier"] != ""]["id"].tolist() == ["simulated_dipper"]


def test_the_features_still_give_the_numbers_that_the_model_was_trained_on():
    """If this fails, raise the changed component's revision and rebuild the model."""
    pinned = [0.992, 0.988, 0.94, 0.971, 0.923, 0.922, 0.998, 0.573, 0.808, 0.999]
    table = lcplug.classify(ROOT / "examples", "dippers")
    assert table["probability"][:-1] == pytest.approx(pinned, abs=0.01)
