import math
from functools import partial

import numpy as np
import pytest

from lcplug_variability.periods import Periods
from made import contact, eclipsing, modes, observe, quiet, sampling, sawtooth, spotted

QUARTER = sampling(90)


def summary(star, label, time=QUARTER):
    return Periods().summarise(observe(star, time), label)


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"depths": (0.3, 0.29)},
        {"depths": (0.3, 0.3)},
        {"depths": (0.01, 0), "width": 0.005},
        {"depths": (0.2, 0.2), "second_at": 1 / 3, "width": 0.006},
        {"depths": (0.2, 0.15), "second_at": 0.41},
        {"depths": (0.4, 0.02), "period": 0.9, "width": 0.03},
        {"period": 28.3, "width": 0.002},
    ],
    ids=str,
)
def test_a_detached_binary_gets_its_orbital_period(shape):
    found = summary(lambda time: eclipsing(time, **shape) * spotted(time), "eb_detached")
    assert found.period_days == pytest.approx(shape.get("period", 3.7), rel=2e-3)


def test_identical_eclipses_leave_a_note():
    assert "may be half" in summary(partial(eclipsing, depths=(0.3, 0.3)), "eb_detached").note
    assert summary(eclipsing, "eb_detached").note == ""


def test_a_rotator_with_two_dips_a_turn_gets_the_whole_turn():
    found = summary(
        partial(modes, frequencies=(1 / 8, 2 / 8), amplitudes=(0.004, 0.01)), "rotational"
    )
    assert found.period_days == pytest.approx(8, rel=0.01)


@pytest.mark.parametrize(
    ("star", "period"), [(eclipsing, 3.7), (sawtooth, 0.55), (spotted, 5.1), (quiet, math.nan)]
)
def test_a_class_of_the_users_own_gets_the_evident_period(star, period):
    assert summary(star, "mine").period_days == pytest.approx(period, rel=0.01, nan_ok=True)


@pytest.mark.parametrize("cycles", [0.8, 1.1, 1.4, 1.8])
@pytest.mark.parametrize(
    ("star", "label"), [(spotted, "rotational"), (sawtooth, "cepheid"), (eclipsing, "eb_detached")]
)
def test_too_few_cycles_give_no_period(star, label, cycles):
    assert math.isnan(summary(partial(star, period=90 / cycles), label).period_days)


def test_a_mode_above_the_nyquist_frequency_is_not_reported_as_certain():
    found = summary(partial(modes, frequencies=[38.3], amplitudes=[0.005]), "delta_scuti")
    assert found.period_days == pytest.approx(1 / 9.7, rel=1e-3)
    assert float(found.note.partition("alias of ")[2][:-2]) == pytest.approx(1 / 38.3, rel=1e-3)


@pytest.mark.parametrize(
    ("time", "frequency"),
    [
        (sampling(27, 2), 38.3),
        (sampling(27, 2), 190.3),
        (sampling(700) + 0.0023 * np.sin(sampling(700) / 58.1), 38.3),
    ],
    ids=["short cadence", "above the binned grid's", "barycentric"],
)
def test_the_true_times_settle_an_alias(time, frequency):
    found = summary(
        partial(modes, frequencies=[frequency], amplitudes=[0.005]), "delta_scuti", time
    )
    assert (found.period_days, found.note) == (pytest.approx(1 / frequency, rel=1e-3), "")


@pytest.mark.parametrize(("star", "label"), [(eclipsing, "eb_detached"), (contact, "eb_contact")])
def test_the_amplitude_is_peak_to_peak_in_magnitudes(star, label):
    expected = 2.5 * np.log10(star(QUARTER).max() / star(QUARTER).min())
    assert summary(star, label).amplitude_mag == pytest.approx(expected, rel=0.02)
