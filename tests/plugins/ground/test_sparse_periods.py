"""The period, amplitude and note that each class gets."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcplug
from lcplug_core import LightCurve, SkipCurve
from lcplug_ground.doubts import refusal
from lcplug_ground.finding import cycle_of
from lcplug_ground.periods import SparsePeriods
from lcplug_ground.residuals import Residuals
from made import contact, eclipsing, observe, quiet, sawtooth, spotted

summarise = SparsePeriods().summarise


def nights(count=300, years=6, hours=2.0, seed=1):
    random = np.random.default_rng(seed)
    days = random.integers(years, size=count) * 365 + random.integers(220, size=count)
    return np.sort(days + random.normal(0, hours / 24, count))


def waves(*modes):
    return lambda time: 1 + sum(size * np.sin(2 * np.pi * time / days) for days, size in modes)


def seen(star, time=None, noise=0.01, **names):
    return observe(star, nights() if time is None else time, noise, **names)


STARS = {
    "RR Lyrae": (sawtooth, "rrab", 0.55),
    "contact binary": (contact, "eb_contact", 0.37),
    "unequal eclipses": (eclipsing, "eb_detached", 3.7),
    "twin eclipses": (lambda t: eclipsing(t, depths=(0.3, 0.3)), "eb_detached", 3.7),
    "near twins": (lambda t: eclipsing(t, depths=(0.3, 0.22)), "eb_detached", 3.7),
    "eccentric": (lambda t: eclipsing(t, 7.3, (0.3, 0.2), 0.36), "eb_detached", 7.3),
    "spots": (lambda t: spotted(t) ** 5, "rotational", 5.1),
    "22 minutes": (waves((22 / 1440, 0.02)), "delta_scuti", 22 / 1440),
    "a Mira": (waves((311, 0.8)), "lpv", 311),
    "under a drift": (waves((0.113, 0.02), (2500, 0.1)), "delta_scuti", 0.113),
    "a user's pulsator": (sawtooth, "mine", 0.55),
    "a user's binary": (contact, "mine", 0.37),
}
SAMPLINGS = {
    "40 points": nights(40),
    "30 years": nights(years=30),
    "a run in one night": np.r_[nights(80), 400.3 + np.arange(300) / 1440],
    "runs every night": (nights(60, 1, 0.5)[:, None] + np.arange(40) / 200).ravel(),
    "100,000 points": (nights(500, 3)[:, None] + np.arange(200) / 1440).ravel(),
    "a stray date": np.r_[nights() + 2458000, 0],
}


@pytest.mark.parametrize("name", STARS)
def test_each_kind_of_star_gets_its_own_period(name):
    star, label, period = STARS[name]
    found = summarise(seen(star), label).period_days
    assert found == pytest.approx(period, rel=1e-2 if period > 5 else 1e-4)


@pytest.mark.parametrize("name", SAMPLINGS)
def test_any_sampling_gives_the_period_in_little_memory(name):
    curve = seen(sawtooth, SAMPLINGS[name])
    summarise(seen(sawtooth), "rrab")
    tracemalloc.start()
    found = summarise(curve, "rrab")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.period_days == pytest.approx(0.55, rel=1e-4)
    assert found.amplitude_mag == pytest.approx(2.5 * np.log10(1.5), rel=0.15)
    assert peak < 80e6


def test_an_eclipse_that_holds_one_point_in_fifty_is_found():
    curve = seen(lambda t: eclipsing(t, 5.83, (0.6, 0.0), width=0.004), nights(600))
    found = summarise(curve, "eb_detached")
    assert found.period_days in (pytest.approx(5.83, rel=1e-4), pytest.approx(11.66, rel=1e-4))
    assert "the orbit may be" in found.note
    assert found.amplitude_mag > 0.7


def test_bands_too_sparse_by_themselves_are_searched_together():
    time, band = nights(60), np.resize(list("ugriz"), 60)
    levels, gains = np.resize([19, 17.7, 17.4, 17.3, 17.2], 60), np.resize([3, 3, 2, 1.6, 1.5], 60)
    mag = levels - gains * np.log10(sawtooth(time)) + np.random.default_rng(0).normal(0, 0.01, 60)
    found = summarise(LightCurve(time, mag, kind="mag", band=band), "rrab")
    assert found.period_days == pytest.approx(0.55, rel=1e-4)


def test_a_double_mode_star_has_its_second_period_in_the_note_and_the_features():
    curve = seen(waves((0.36, 0.2), (0.36 / 0.744, 0.08)))
    found = summarise(curve, "rrd")
    assert found.period_days == pytest.approx(0.36, rel=1e-4)
    assert found.note.startswith("second period 0.4838")
    assert Residuals().extract(curve)["second_period_days"] == pytest.approx(0.48387, rel=1e-4)
    assert summarise(seen(waves((0.36, 0.2))), "rrc").note == ""


def test_an_alias_that_fits_as_well_is_named():
    found = summarise(seen(waves((1 / 2.3, 0.2)), nights(hours=0.001)), "rrc")
    rival = float(found.note.removeprefix("an alias of ").split()[0])
    assert [abs((1 / p + 0.5) % 1 - 0.5) for p in (rival, found.period_days)] == pytest.approx(
        [0.3, 0.3], abs=1e-3
    )


def test_the_class_settles_a_tie_between_aliases():
    curve = seen(lambda time: sawtooth(time, 0.37), nights(hours=0.15), noise=0.05)
    assert summarise(curve, "rrc").period_days == pytest.approx(0.37, rel=1e-4)
    found = summarise(curve, "rrab")
    assert 1 / found.period_days == pytest.approx(1 / 0.37 - 1, abs=1e-3)
    assert found.note.startswith("an alias of 0.37")


@pytest.mark.parametrize(
    ("star", "reason"),
    [
        (quiet, "noise"),
        (waves((1.0, 0.05)), "sampling's own"),
        (waves((1300, 0.5)), "too few cycles"),
        (lambda time: 1 + time / 1e4, "too few cycles"),
    ],
)
def test_no_period_is_claimed_without_grounds(star, reason):
    found = summarise(seen(star), "rotational")
    assert np.isnan(found.period_days)
    assert reason in found.note


def by_hour_of_night(hours):
    """A change of 0.75 mag that follows the clock, as uncorrected extinction does."""
    return seen(lambda time: 1 + 3.6 / hours * ((time + 0.5) % 1 - 0.5), nights(hours=hours))


@pytest.mark.parametrize(("hours", "refused"), [(0.45, True), (0.7, False)])
def test_a_large_change_is_refused_only_if_nearly_every_point_has_one_phase(hours, refused):
    daily = replace(cycle_of(by_hour_of_night(hours)), frequency=1.0)
    assert ("sampling's own" in refusal(daily, amplitude_mag=0.75)) == refused
    assert "sampling's own" in refusal(daily, amplitude_mag=0.1)


@pytest.mark.parametrize(
    ("days", "rhythm"),
    [(0.5, "half a day"), (0.2, "a fifth of a day"), (29.5306, "Moon"), (365.25, "year")],
)
def test_a_rhythm_of_the_sky_is_withheld_if_small_and_noted_if_large(days, rhythm):
    time = nights(500, hours=3)
    small, large = (summarise(seen(waves((days, a)), time), "cepheid") for a in (0.03, 0.4))
    assert np.isnan(small.period_days) and rhythm in small.note
    assert large.period_days == pytest.approx(days, rel=0.01) and rhythm in large.note


def test_three_eclipses_fix_no_period():
    time = nights(300)
    flux = 1 - 0.5 * np.isin(np.arange(300), [40, 170, 171, 260])
    found = summarise(seen(lambda _: flux, time), "eb_detached")
    assert np.isnan(found.period_days)
    assert found.amplitude_mag == pytest.approx(0.75, abs=0.1)


def test_the_amplitude_reaches_the_bottom_of_a_narrow_eclipse():
    curve = seen(lambda t: eclipsing(t, 9.3, (0.5, 0.1), width=0.006), nights(900))
    found = summarise(curve, "eb_detached")
    assert found.period_days == pytest.approx(9.3, rel=1e-4)
    assert found.amplitude_mag == pytest.approx(0.753, abs=0.06)


@pytest.mark.parametrize("seed", range(6))
def test_nightly_offsets_in_a_short_campaign_are_no_period(seed):
    random = np.random.default_rng(seed)
    days = np.sort(random.choice(20, 6, replace=False))
    time = (days[:, None] + np.arange(80) / 400).ravel()
    offsets = np.repeat(random.normal(1, 0.03, 6), 80)
    assert np.isnan(summarise(seen(lambda _: offsets, time), "rotational").period_days)
    pulsating = seen(lambda t: offsets * waves((0.083, 0.015))(t), time)
    assert summarise(pulsating, "delta_scuti").period_days == pytest.approx(0.083, rel=1e-3)


def test_templates_find_periods_from_six_points_in_each_of_five_bands():
    right = 0
    for seed in range(12):
        random, period = np.random.default_rng(seed), 0.5 + seed / 70
        time, band = nights(30, years=4, seed=seed), random.permutation(np.resize(range(5), 30))
        levels, gains = np.array([[17.7, 17.5, 17.47, 17.45, 17.45], [6, 4.3, 3.4, 3.1, 3]])[
            :, band
        ]
        mag = random.normal(levels - gains * np.log10(sawtooth(time, period) / 1.25), 0.02)
        names = np.array(list("grizy"))[band]
        curve = LightCurve(time, mag, np.full(30, 0.02), kind="mag", band=names)
        right += summarise(curve, "rrab").period_days == pytest.approx(period, rel=1e-3)
    assert right >= 10


def test_a_period_of_the_sampling_is_pointed_out_even_if_it_has_an_alias():
    note = summarise(by_hour_of_night(0.3), "lpv").note
    assert "an alias of" in note and "may be an artefact" in note


def test_slow_wandering_is_not_taken_for_its_nightly_echo():
    for seed in range(10):
        time = nights(500, hours=1, seed=seed)
        walk = np.interp(time, np.arange(0, 2300, 60), np.random.default_rng(seed).normal(size=39))
        found = summarise(observe(lambda _, w=walk: 1 + w / 8, time, 0.02), "lpv")
        assert not found.period_days < 10


def test_a_pulsator_near_a_day_is_not_taken_for_slow_wandering():
    found = summarise(seen(lambda time: sawtooth(time, 1.012)), "cepheid")
    assert found.period_days == pytest.approx(1.012, rel=1e-4)


def test_outliers_alone_give_no_period():
    claimed = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        mag = random.normal(15, 0.02, 300) + random.exponential(size=300) * (
            random.random(300) < 0.04
        )
        found = summarise(LightCurve(nights(seed=seed), mag, kind="mag"), "eb_detached")
        claimed += np.isfinite(found.period_days)
    assert claimed <= 1


def test_a_difference_curve_has_a_period_but_no_amplitude():
    curve = seen(lambda time: 300 * (sawtooth(time) - 1.3), noise=5)
    found = summarise(curve, "rrab")
    assert (curve.kind, found.period_days) == ("difference", pytest.approx(0.55, rel=1e-4))
    assert np.isnan(found.amplitude_mag)


@pytest.mark.parametrize(
    "curve",
    [
        seen(sawtooth, nights(14)),
        seen(sawtooth, np.arange(100) / 1440),
        seen(sawtooth, nights(30), band=np.arange(30) // 2),
        LightCurve(nights(), np.r_[np.full(299, 12.0), 13], kind="mag"),
    ],
)
def test_too_little_is_skipped(curve):
    with pytest.raises(SkipCurve):
        summarise(curve, "rrab")


@given(
    st.integers(0, 10**6),
    st.integers(15, 120),
    st.sampled_from([0.3, 5, 400, 3000]),
    st.sampled_from(["normal", "standard_cauchy", "poisson"]),
    st.sampled_from(["mag", "flux", "difference"]),
    st.integers(1, 3),
)
def test_odd_curves_give_features_and_never_an_error(seed, count, span, draw, kind, bands):
    random = np.random.default_rng(seed)
    time = np.linspace(0, span, count) if seed % 2 else random.uniform(0, span, count)
    values = 3 + np.clip(getattr(random, draw)(size=count), -30, 30)
    error = random.lognormal(-2, 2, count) if seed % 3 else None
    curve = LightCurve(time, values, error, kind=kind, band=random.integers(bands, size=count))
    row = lcplug.features(curve, "ground")[0]
    assert row["status"] == "ok" or len(curve) < 22
    if row["status"] == "ok":
        assert np.isfinite(row["cycle_odds"]) or row["has_period"] == 0
        assert not summarise(curve, "eb_detached").period_days > span / 2
