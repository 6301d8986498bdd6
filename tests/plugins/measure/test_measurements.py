"""What `measure` gives for made stars of each class, against the values that made them."""

import numpy as np
import pytest
from astropy.timeseries import LombScargle
from hypothesis import given, settings
from hypothesis import strategies as st

import lcplug
from lcplug_core import LightCurve
from made import DATA, contact, eclipsing, needs_data, observe, quiet, sampling, spotted

QUARTER = sampling(90, 29.42)


def measured(curve):
    found = lcplug.measure(curve, jobs=1)
    return found.stars[0], found.frequencies, found.events


def near(row, name, truth, sigmas=4):
    stem, _, unit = name.rpartition("_")
    error = row[f"{stem}_error_{unit}" if stem and unit != "phase" else f"{name}_error"]
    return abs(row[name] - truth) < sigmas * error


def slip(row, epoch, period):
    return (row["epoch"] - epoch + period / 2) % period - period / 2


def transiting(time, period=4.31, depth=2e-3, hours=3.0, epoch=1.7):
    apart = np.abs((time - epoch + period / 2) % period - period / 2) / (hours / 48)
    return 1 - depth * np.clip((1 - apart) / 0.25, 0, 1)


def smeared(star, minutes=29.42):
    offsets = np.linspace(-0.45, 0.45, 10) * minutes / 1440
    return lambda time: star(time[:, None] + offsets).mean(axis=1)


def pulsating(time, period=0.56):
    angle = 2 * np.pi * time / period
    mag = np.cos(angle) + 0.48 * np.cos(2 * angle + 3.9) + 0.3 * np.cos(3 * angle + 1.8)
    return 10 ** (-0.4 * 0.3 * mag)


def nights(count=300, seed=0):
    random = np.random.default_rng(seed)
    days = random.integers(5, size=count) * 365 + random.integers(220, size=count)
    return np.sort(days + random.normal(0, 0.08, count))


@pytest.mark.parametrize("host", [quiet, spotted, lambda time: spotted(time, 0.9)])
def test_a_transit_is_found_and_measured_under_spots(host):
    row, _, events = measured(observe(lambda t: host(t) * smeared(transiting)(t), QUARTER))
    assert "planet" in f"{row['label']} {row['also']}" and "EP" in row["vsx_type"]
    assert near(row, "period_days", 4.31) and row["period_error_days"] < 1e-3
    assert near(row, "depth_ppm", 2000) and near(row, "duration_hours", 3)
    assert abs(slip(row, 1.7, 4.31)) < 4 * row["epoch_error_days"] < 0.01
    assert row["odd_even_sigmas"] < 3 and abs(row["secondary_sigmas"]) < 3
    times = events["time"][events["kind"] == "transit"]
    assert times == pytest.approx(1.7 + 4.31 * np.arange(21), abs=0.03)


def test_quiet_stars_get_no_transit_and_no_flare():
    stars = lcplug.measure([observe(quiet, seed=seed) for seed in range(30)], jobs=1).stars
    assert np.isnan(stars["period_days"]).all() and stars["flares"].sum() == 0


def test_alternate_depths_that_differ_double_the_period():
    def star(time):
        return transiting(time, 6.2, 6e-3) * transiting(time, 6.2, 4e-3, epoch=4.8)

    row = measured(observe(smeared(star), QUARTER))[0]
    assert near(row, "period_days", 6.2) and near(row, "secondary_depth_ppm", 4000)


@pytest.mark.parametrize("time", [QUARTER, nights(900)], ids=["space", "ground"])
def test_both_eclipses_of_an_eccentric_binary(time):
    def star(time):
        return transiting(time, 3.7, 0.3, 7, 0.4) * transiting(time, 3.7, 0.12, 5, 0.4 + 0.42 * 3.7)

    row, _, events = measured(observe(smeared(star) if time is QUARTER else star, time, 0.004))
    assert (row["label"], row["vsx_type"].rstrip(":")) == ("eb_detached", "EA")
    assert near(row, "period_days", 3.7) and near(row, "secondary_phase", 0.42)
    depths = row["depth_ppm"], row["secondary_depth_ppm"]
    assert depths == pytest.approx((3e5, 1.2e5), rel=0.04)
    hours = row["duration_hours"], row["secondary_duration_hours"]
    assert hours == pytest.approx((7, 5), rel=0.08)
    assert len(events) == (49 if time is QUARTER else 0)


def test_a_late_eclipse_has_its_own_time():
    late = observe(lambda time: eclipsing(time - 0.01 * (np.abs(time - 11.84) < 0.5)))
    events = measured(late)[2]
    offsets = events["o_minus_c_days"][events["minimum"] == "primary"]
    assert np.sort(offsets)[-1] - np.median(offsets) == pytest.approx(0.01, abs=0.002)


def test_a_contact_binary_has_two_minima_and_a_time_for_each():
    row, _, events = measured(observe(contact, sampling(27, 10)))
    assert (row["vsx_type"], row["secondary_phase"]) == ("EW", pytest.approx(0.5, abs=0.005))
    assert abs(slip(row, 0, 0.37)) < 1e-3
    assert row["depth_ppm"] == pytest.approx(0.26e6 / 1.1, rel=0.03)
    assert np.diff(events["time"]) == pytest.approx(0.185, abs=0.003)


def test_a_single_eclipse_has_a_depth_and_no_period():
    row = measured(observe(smeared(lambda t: transiting(t, 400, 0.1, 9, 31.0)), QUARTER))[0]
    assert np.isnan(row["period_days"])
    assert (row["epoch"], row["depth_ppm"]) == pytest.approx((31, 1e5), rel=0.02)


@pytest.mark.parametrize(("star", "period"), [(transiting, 4.31), (pulsating, 0.56)])
def test_the_period_holds_phase_across_years_of_gaps(star, period):
    time = np.concatenate([sampling(26, 10, start) for start in (0, 741, 1523)])
    row, frequencies, _ = measured(observe(star, time))
    assert near(row, "period_days", period)
    assert abs(row["period_days"] / period - 1) * 1550 < 5 / 1440
    assert len(frequencies) < 12


def test_a_cycle_count_that_the_data_leave_open_is_said_to_be():
    time = np.concatenate([sampling(10, 10, start) for start in (0, 2000)])
    row = measured(observe(lambda t: 1 + 1e-3 * np.sin(2 * np.pi * t / 0.0731), time))[0]
    assert "in doubt" in row["note"] and near(row, "period_days", 0.0731)


def test_fourier_parameters_from_two_bands():
    time, band = nights(), np.resize(["g", "r", "r"], 300)
    mag = (
        16
        + np.where(band == "g", 0.3, 0)
        - np.where(band == "g", 3.4, 2.5) * np.log10(pulsating(time))
    )
    noisy = np.random.default_rng(1).normal(mag, 0.02)
    row, frequencies, _ = measured(
        LightCurve(time, noisy, np.full(300, 0.02), kind="mag", band=band)
    )
    for name, truth in {"r21": 0.48, "r31": 0.3, "phi21": 3.9, "phi31": 1.8}.items():
        assert near(row, name, truth) and row[f"{name}_error"] < 0.05
    assert (row["band"], row["mean_mag"]) == ("r", row["mean_mag_r"])
    assert row["amplitude_mag"] == pytest.approx(
        np.ptp(2.5 * np.log10(pulsating(QUARTER))), abs=0.03
    )
    assert frequencies["combination"][:3].tolist() == ["", "2f1", "3f1"]


def test_one_night_has_no_class_but_a_period():
    time = np.arange(0, 0.33, 1 / 1440)
    row = measured(observe(lambda t: pulsating(t, 0.0729), time, 0.01))[0]
    assert (row["status"], row["label"]) == ("ok", "") and near(row, "period_days", 0.0729)


@pytest.mark.parametrize("seed", range(3))
def test_twenty_five_modes_are_all_recovered(seed):
    random = np.random.default_rng(seed)
    truth = random.permutation(np.linspace(6, 58, 25) + random.uniform(-1, 1, 25))
    sizes, phases = np.geomspace(5e-3, 6e-5, 25), random.uniform(0, 2 * np.pi, 25)

    def star(time):
        return 1 + np.sin(2 * np.pi * np.outer(time, truth) + phases) @ sizes

    found = measured(observe(star, sampling(27, 2), seed=seed))[1]
    assert len(found) <= 26
    own = found[np.abs(found["frequency_per_day"] - truth[:, None]).argmin(axis=1)]
    assert (np.abs(own["frequency_per_day"] - truth) < 4 * own["frequency_error_per_day"]).all()
    assert (np.abs(own["amplitude_ppm"] - 1e6 * sizes) < 4 * own["amplitude_error_ppm"]).all()
    angles = own["phase"] - 2 * np.pi * truth * own["reference_time"] - phases
    assert (np.abs(np.angle(np.exp(1j * angles))) < 4 * own["phase_error"]).all()


def test_a_mode_above_the_nyquist_frequency_is_marked_where_the_times_can_tell():
    even = sampling(360, 29.42)
    star = lambda time: 1 + 3e-3 * np.sin(2 * np.pi * 31.3 * time)  # noqa: E731
    [mirror] = measured(observe(star, even))[1]
    assert (mirror["nyquist"], mirror["mirror_per_day"]) == ("possible", pytest.approx(31.3, 1e-4))
    [mode] = measured(observe(star, even + 2.3e-3 * np.cos(even / 58.1)))[1]
    assert (mode["nyquist"], mode["frequency_per_day"]) == ("above", pytest.approx(31.3, 1e-4))


def test_flares_are_timed_and_summed_and_cosmic_rays_are_not():
    time, peaks = sampling(27, 2), [3.0, 9.5, 14.2, 21.7]
    since = time[:, None] - peaks + 1e-6
    light = (0.02 * np.exp(-np.abs(since) / 0.008) * (since >= 0)).sum(axis=1)
    rays = 0.02 * (np.arange(len(time)) % 4000 == 1000)
    row, _, events = measured(observe(lambda t: spotted(t) + light + rays, time))
    assert row["flares"] == 4 and events["time"] == pytest.approx(peaks, abs=0.003)
    assert events["amplitude_ppm"] == pytest.approx(2e4, rel=0.15)
    assert events["equivalent_duration_s"] == pytest.approx(light.sum() * 120 / 4, rel=0.15)


@pytest.mark.parametrize(
    ("second", "agrees", "spectrum"), [(0.2, "yes", 5.1), (1.6, "twice", 2.55)]
)
def test_rotation_by_the_spectrum_and_by_the_autocorrelation(second, agrees, spectrum):
    def star(time):
        angle = 2 * np.pi * time / 5.1
        return 1 + 0.01 * (1 + 0.3 * np.sin(time / 9)) * (
            np.sin(angle) + second * np.sin(2 * angle)
        )

    row = measured(observe(star, QUARTER))[0]
    found = row["rotation_spectrum_days"], row["rotation_acf_days"]
    assert (row["rotation_agrees"], found) == (agrees, pytest.approx((spectrum, 5.1), rel=0.02))


@pytest.mark.parametrize("nu_max", [40, 110])
def test_nu_max_and_the_large_separation_of_a_giant(nu_max):
    random, time = np.random.default_rng(0), sampling(360, 29.42)
    uhz, spacing = np.fft.rfftfreq(len(time), 29.42 * 60e-6), 0.28 * nu_max**0.76
    level = (3382 * nu_max**-0.609) ** 2 / nu_max
    power = sum(size / (1 + (uhz / (knee * nu_max)) ** 4) for size, knee in ((3, 0.3), (1, 0.95)))
    comb = sum(
        size / (1 + (np.sin(np.pi * (uhz / spacing + at)) / 0.06) ** 2)
        for size, at in ((1, 0), (0.6, 0.52))
    )
    power += 25 * comb * np.exp(-0.5 * ((uhz - nu_max) / (0.15 * nu_max)) ** 2)
    waves = np.sqrt(level * power) * ([1, 1j] @ random.normal(size=(2, len(uhz))))
    flux = 1 + 1e-6 * np.fft.irfft(waves, len(time)) * np.sqrt(len(time) * uhz[-1] / 2)
    row = measured(observe(lambda _: flux, time, 5e-5))[0]
    assert row["numax_uhz"] == pytest.approx(nu_max, rel=0.04)
    assert row["delta_nu_uhz"] == pytest.approx(spacing, rel=0.02)


def test_uncertainties_hold_in_red_noise():
    def curve(seed):
        random = np.random.default_rng(seed)
        wander = np.convolve(random.normal(0, 6e-5, 1296), np.exp(-np.arange(60) / 12), "same")
        return observe(lambda t: smeared(transiting, 30)(t) + wander, noise=3e-4, seed=seed + 100)

    stars = lcplug.measure([curve(seed) for seed in range(60)], jobs=1).stars
    sigmas = np.abs(
        [
            (stars["period_days"] - 4.31) / stars["period_error_days"],
            (stars["depth_ppm"] - 2000) / stars["depth_error_ppm"],
            slip(stars, 1.7, 4.31) / stars["epoch_error_days"],
        ]
    )
    assert 0.58 < np.mean(sigmas < 1) < 0.82 and np.mean(sigmas < 3) > 0.96


@settings(max_examples=60)
@given(
    st.integers(0, 10**6),
    st.sampled_from([12, 40, 300, 2000]),
    st.sampled_from([0.2, 2.5, 12, 900]),
    st.sampled_from([quiet, eclipsing, contact, pulsating, spotted, transiting]),
    st.sampled_from([0, 1e-5, 1e-2]),
    st.sampled_from([1, -1]),
)
def test_odd_curves_give_a_row_and_never_an_error(seed, count, span, star, noise, level):
    random = np.random.default_rng(seed)
    time = np.linspace(0, span, count) if seed % 3 else np.sort(random.uniform(0, span, count))
    flux = star(time) + noise * random.standard_t(3, count) + level - 1
    row = measured(LightCurve(time, flux, kind="flux"))[0]
    assert row["status"] != "error", row["note"]
    assert not row["period_days"] <= 0 and not row["period_error_days"] < 0


@needs_data
def test_wasp_100_holds_phase_over_all_its_sectors():
    found = lcplug.measure(DATA / "sectors" / "photometry.parquet", jobs=1)
    planet = found.stars[found.stars["id"] == "TIC_38846515"][0]
    assert abs(planet["period_days"] / 2.849383 - 1) * planet["span_days"] < 5 / 1440
    transits = found.events[found.events["kind"] == "transit"]
    assert np.quantile(np.abs(transits["o_minus_c_days"]), 0.95) < 5 / 1440


@needs_data
def test_the_frequencies_of_real_delta_scuti_stars_are_those_of_astropy():
    labels = lcplug.Catalogue(DATA / "space" / "labels.csv").rows
    chosen = {row["id"] for row in labels if row["label"] == "delta_scuti"}
    curves = lcplug.read(DATA / "space" / "photometry.parquet")
    for curve in [curve for curve in curves if curve.id in chosen and curve.span_days < 100][:5]:
        found, flux = measured(curve)[1]["frequency_per_day"], curve.relative_flux
        grid = np.arange(3, 0.5 / curve.cadence_days, 0.1 / curve.span_days)
        for _ in range(5):
            spectrum = LombScargle(curve.time, flux)
            peak = grid[spectrum.power(grid).argmax()]
            flux = flux - spectrum.model(curve.time, peak)
            assert np.abs(found - peak).min() < 0.5 / curve.span_days


@pytest.mark.parametrize("spin_days", [1.53, 1.53 / 2, 5.1])
@pytest.mark.parametrize("spots", [0.01, 0.03])
def test_spots_are_not_taken_for_the_eclipse(spin_days, spots):
    def star(time):
        wave = 2 * np.pi * time / spin_days
        surface = 1 - spots * (np.cos(wave - 0.7) + 0.4 * np.cos(2 * wave - 1)) / 2
        return (
            surface
            * transiting(time, 1.53, 0.035, 1.8, 0)
            * transiting(time, 1.53, 0.008, 1.8, 0.765)
        )

    row, *_ = measured(observe(smeared(star), noise=2e-4))
    assert row["period_days"] == pytest.approx(1.53, rel=1e-3)
    assert (row["depth_ppm"], row["duration_hours"]) == pytest.approx((35_000, 1.8), rel=0.15)
