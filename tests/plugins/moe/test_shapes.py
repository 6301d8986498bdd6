"""The experts on the uncut curve's fold and events, which need no torch."""

import numpy as np
import pytest

import lcplug
from lcplug_core import Batch
from lcplug_core.recipes.assembly import build_pipeline
from lcplug_moe.shapes import PHASE_BINS, REACH_DAYS
from made import observe, quiet, sampling

RECIPE = {
    "detrenders": ["even_segments"],
    "features": ["modes", "eclipses"],
    "experts": ["fold", "events"],
}


def embedded(star, expert):
    pipeline = build_pipeline("shapes", RECIPE)
    prepared = lcplug.prepare(pipeline, observe(star, sampling(60), noise=1e-4))
    first, *others = Batch.of(pipeline, [prepared]).embeddings(expert)
    np.testing.assert_array_equal(others, [first] * len(others))
    return first


def test_a_sine_folds_into_two_cycles_from_its_trough():
    found = embedded(lambda time: 1 + 0.01 * np.sin(2 * np.pi * time / 0.71), "fold")
    expected = -np.cos(4 * np.pi * np.arange(PHASE_BINS) / PHASE_BINS) / 2
    np.testing.assert_allclose(found[:PHASE_BINS], expected, atol=0.08)
    assert 10 ** found[PHASE_BINS : PHASE_BINS + 2] == pytest.approx([0.71, 0.02], rel=0.03)


def test_a_burst_shows_its_fast_rise_and_slow_decline():
    found = embedded(lambda t: quiet(t) + 0.1 * np.exp(-abs(t - 41) / 0.1) * (t >= 41), "events")
    before, after = found[-2 * len(REACH_DAYS) :].reshape(2, -1)
    np.testing.assert_allclose(before[1:], 0, atol=0.05)
    np.testing.assert_allclose(after, np.exp(-REACH_DAYS / 0.1), atol=0.05)
