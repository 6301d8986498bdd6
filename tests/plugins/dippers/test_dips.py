import csv
from dataclasses import replace

import numpy as np
import pytest

from lcplug_core import LightCurve
from lcplug_dippers.dips import dips
from made import observe, quiet, sampling, spotted, write_curve

# Each profile has unit height and full width, and this width at half its height.
SHAPES = {
    "box": (lambda x: 1.0 * (np.abs(x) < 0.5), 1.0),
    "arch": (lambda x: np.cos(np.pi * np.clip(x, -0.5, 0.5)), 2 / 3),
    "triangle": (lambda x: np.maximum(1 - 2 * np.abs(x), 0), 0.5),
    "gaussian": (lambda x: np.exp(-4 * np.log(2) * (x / 0.4) ** 2), 0.4),
}


def pulses(centres, width, height, shape="arch"):
    return lambda t: 1 + height * sum(SHAPES[shape][0]((t - centre) / width) for centre in centres)


@pytest.mark.parametrize("minutes", [2, 30])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("centres", "width", "height"),
    [
        (2.507 + 5 * np.arange(5), 0.5, -0.2),
        (2.507 + 5 * np.arange(5), 0.5, 0.3),
        ([11.2], 0.8, -0.08),
        ([4.1, 6.0, 19.3], 1.5, -0.5),
        ([7.3, 16.1], 3.0, 0.15),
    ],
)
def test_injected_events_are_measured_within_a_tenth(minutes, shape, centres, width, height):
    noise = 1e-3 * np.sqrt(30 / minutes)
    events = dips(
        observe(pulses(centres, width, height, shape), sampling(27, minutes), noise)
    ).events
    assert events["kind"].tolist() == ["dip" if height < 0 else "burst"] * len(centres)
    assert events["time"] == pytest.approx(centres, abs=0.1 * width)
    assert events["depth"] == pytest.approx(abs(height), rel=0.1)
    assert events["fwhm_days"] == pytest.approx(width * SHAPES[shape][1], rel=0.1)
    if shape != "gaussian":
        assert events["duration_days"] == pytest.approx(width, rel=0.1)


@pytest.mark.parametrize("minutes", [2, 30])
def test_noise_and_cosmic_rays_are_no_events(minutes):
    time = sampling(27, minutes)
    struck = lambda t: 1 + 0.05 * (np.arange(len(t)) % 311 == 7)  # noqa: E731
    curves = [observe(star, time, 2e-3, seed) for seed in range(15) for star in (quiet, struck)]
    assert len(dips(curves).events) == 0


@pytest.mark.parametrize("step", [0, 0.004, -0.02, 0.3])
@pytest.mark.parametrize("gap_days", [0.4, 2, 6, 400])
def test_a_gap_is_no_event_even_if_the_level_jumps(gap_days, step):
    time = np.r_[sampling(13), sampling(13, start=13 + gap_days)]
    assert len(dips(observe(lambda t: 1 + step * (t > 13), time)).events) == 0


def test_a_gap_cuts_an_event_but_a_few_lost_exposures_do_not():
    time = sampling()
    time = time[(np.abs(time - 6) > 0.06) & (np.abs(time - 18) > 0.3)]
    events = dips(observe(pulses([6, 18], 2, -0.2), time)).events
    assert events["truncated"].tolist() == ["false", "true", "true"]
    assert events["end"][1] < 17.72 and events["start"][2] > 18.28


def test_overlapping_dips_are_parted_at_the_turning_point():
    events = dips(observe(pulses([10, 11.5], 2, -0.2))).events
    assert events["time"] == pytest.approx([10, 11.5], abs=0.2)


def dipper(time):
    random = np.random.default_rng(1)
    return 1 + sum(
        pulses([c], 0.5, -random.uniform(0.1, 0.4))(time) - 1 for c in np.arange(2, 78, 3)
    )


def test_the_summary_of_a_dipper_and_of_its_mirror_image():
    curve = observe(dipper, sampling(80), 2e-3)
    star, mirrored, still = dips(
        [curve, replace(curve, value=2 - curve.value), observe(quiet)]
    ).stars
    assert (star["dips"], star["bursts"], star["morphology"]) == (26, 0, "quasi_periodic_dipper")
    assert [star["duty_cycle"], star["period_days"]] == pytest.approx([13 / 80, 3], rel=0.05)
    assert (mirrored["bursts"], mirrored["ansdell_dipper"]) == (26, "false")
    assert (mirrored["M"] < -0.25, still["morphology"]) == (True, "non_variable")


def test_visits_years_apart_add_up():
    time = np.r_[sampling(), sampling(start=730)]
    [star] = dips(observe(pulses([5, 15, 740], 1, -0.2), time)).stars
    assert (star["dips"], star["duty_cycle"]) == (3, pytest.approx(3 / 54, rel=0.1))


def test_flux_with_no_level_has_events_but_no_depths():
    curve = observe(pulses([5, 15], 1, -0.2))
    found = dips(LightCurve(curve.time, 300 * (curve.value - 1), kind="difference"))
    assert np.isnan([*found.events["depth"], found.stars[0]["deepest_dip"]]).tolist() == [True] * 3


def test_the_command_keeps_julian_dates_and_gives_every_failure_a_row(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    write_curve(
        folder / "a $b$.csv", observe(pulses([2457010.37], 1, -0.2), sampling(start=2457000))
    )
    write_curve(folder / "sparse.csv", observe(quiet, np.arange(0, 900, 3.0)))
    (folder / "void.csv").write_text("")
    outcome = cli("dips", folder, "--summary", tmp_path / "s.csv", "--plots", tmp_path / "plots")
    assert [row["status"] for row in outcome.rows] == ["ok", "skipped", "error"]
    assert float(outcome.rows[0]["time"]) == pytest.approx(2457010.37, abs=0.02)
    assert (outcome.status, "sparse" in outcome.rows[1]["note"]) == (1, True)
    assert next(csv.DictReader((tmp_path / "s.csv").open()))["dips"] == "1"
    [picture] = (tmp_path / "plots").iterdir()
    assert picture.name.startswith("a_b_") and picture.read_bytes().startswith(b"\x89PNG")


def test_settings_reach_the_events_and_outputs_cannot_collide(cli, tmp_path):
    file = write_curve(tmp_path / "a.csv", observe(pulses([10], 1, -0.01)))
    assert len(cli("dips", file).rows) == 1
    assert cli("dips", file, "--set", "pipelines.dips.features.dip_summary.sigmas=40").rows == []
    assert cli("dips", file, "-o", tmp_path / "o.csv", "--summary", tmp_path / "o.csv").status == 2


def test_a_sine_has_no_events_but_dips_on_top_of_spots_are_found():
    assert len(dips(observe(lambda t: 1 + 0.05 * np.sin(2.7 * t))).events) == 0
    events = dips(observe(lambda t: pulses([4, 13, 22], 1, -0.3)(t) * spotted(t))).events
    assert events[events["depth"] > 0.05]["depth"] == pytest.approx([0.3] * 3, rel=0.1)
