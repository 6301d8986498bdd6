import numpy as np
import pytest
from astropy.coordinates import EarthLocation, SkyCoord
from astropy.time import Time
from astropy.utils import iers
from numpy.testing import assert_allclose

from lcplug_core import LightCurve, Origin, read

RANDOM = np.random.default_rng(0)
NIGHTS = 58300 + np.sort(RANDOM.uniform(0, 900, 200))


def fast(time):
    return 15 + 0.3 * np.sin(time * 11)


def slow(time):
    return 10 + 2 * np.sin(time / 55)


def piece(name, time, mag=None, band="g", **origin):
    mag = fast(time) if mag is None else mag
    return LightCurve(
        time, mag, kind="mag", id=name, band=[band] * len(time), origin=Origin(**origin)
    )


def at(arcsec):
    return {"ra_deg": (359.9999 + arcsec / 3600) % 360, "dec_deg": 0.0}


def test_a_stars_fields_and_filters_are_joined_by_position():
    pieces = [
        piece("1", NIGHTS[::2], **at(0)),
        piece("neighbour", NIGHTS[1::2], **at(5)),
        piece("2", NIGHTS[1::2], fast(NIGHTS[1::2]) + 0.25, **at(0.6)),
        piece("3", NIGHTS[::2], band="r", **at(0.3)),
    ]
    star, neighbour = read(pieces, stitch=True)
    assert (star.id, len(star), neighbour.id) == ("1", 300, "neighbour")
    assert star.notes[0] == "joined by position with 2, 3"
    assert_allclose(star.value, fast(star.time), atol=0.08)


@pytest.mark.parametrize(
    ("names", "times"),
    [(("TIC 1", "TIC 2"), (NIGHTS[:99], NIGHTS[99:])), (("1", "2"), (NIGHTS, NIGHTS))],
    ids=["one catalogue", "the same exposures"],
)
def test_close_stars_stay_apart(names, times):
    pieces = [piece(n, time, **at(len(n) / 9)) for n, time in zip(names, times, strict=True)]
    assert len(read(pieces, stitch=True)) == 2


def test_seasons_of_a_fast_star_are_levelled():
    pieces = [piece("a", NIGHTS[:120]), piece("a", NIGHTS[120:], fast(NIGHTS[120:]) + 0.6)]
    (star,) = read(pieces, stitch=True)
    assert_allclose(star.value, fast(NIGHTS), atol=0.08)
    assert "levelled" in star.notes[0]


@pytest.mark.parametrize("files", [2, 3, 5, 9, 13, 40])
def test_a_slow_star_keeps_its_changes(files):
    pieces = [piece("a", time, slow(time)) for time in np.array_split(NIGHTS, files)]
    assert_allclose(read(pieces, stitch=True)[0].value, slow(NIGHTS))


def test_times_are_put_on_one_zero():
    pieces = [
        piece("a", NIGHTS[:99], time_zero=2400000.5, sectors=(2,)),
        piece("a", NIGHTS[99:] + 2400000.5, fast(NIGHTS[99:]), time_zero=0, sectors=(1,)),
    ]
    (star,) = read(pieces, stitch=True)
    assert_allclose(star.time, NIGHTS, rtol=1e-12)
    assert (star.origin.time_zero, star.origin.sectors, star.notes) == (2400000.5, (1, 2), ())


def test_curves_whose_zeros_differ_and_are_unknown_stay_apart():
    stars = read([piece("a", NIGHTS), piece("a", NIGHTS + 2400000)], stitch=True)
    assert ["different zeros" in star.notes[0] for star in stars] == [True, True]


@pytest.mark.parametrize("system", ["JD_UTC", "JD_TAI", "HJD_UTC", "BJD_TCB"])
def test_other_clocks_become_barycentric_as_in_astropy(system):
    with iers.conf.set_temp("auto_download", False):
        time = Time(NIGHTS, format="mjd", location=EarthLocation(0, 0, 0, unit="m"))
        star = SkyCoord(80, 20, unit="deg")
        barycentric = time.tdb + time.light_travel_time(star)
        heliocentric = time + time.light_travel_time(star, "heliocentric")
    given = {
        "JD_UTC": time,
        "JD_TAI": time.tai,
        "HJD_UTC": heliocentric,
        "BJD_TCB": barycentric.tcb,
    }
    stated = {"time_zero": 2400000.5, "ra_deg": 80.0, "dec_deg": 20.0}
    pieces = [
        piece("a", given[system].mjd[1:], time_system=system, **stated),
        piece("a", barycentric.mjd[:1], time_system="BJD_TDB", **stated),
    ]
    (joined,) = read(pieces, stitch=True)
    assert joined.origin.time_system == "BJD_TDB"
    assert_allclose(joined.time, barycentric.mjd, rtol=0, atol=0.1 / 86400)


def test_a_sector_of_much_smaller_amplitude_is_noted():
    time = np.arange(1200) / 48
    pieces = [
        LightCurve(time + 30 * n, 1 + size * np.sin(time), kind="flux", id="a")
        for n, size in enumerate([0.2, 0.03])
    ]
    assert "15%" in read(pieces, stitch=True)[0].notes[0]


def test_files_of_different_magnitudes_become_bands():
    curves = [
        LightCurve(time, fast(time), kind="mag", id="X", origin=Origin(value_column=column))
        for time, column in ((NIGHTS[::2], "Bmag"), (NIGHTS[1::2], "Vmag"))
    ]
    assert read(curves, stitch=True)[0].band.tolist() == ["B", "V"] * 100


@pytest.mark.parametrize(("star", "scale"), [(slow, 1), (fast, 40)])
def test_fluxes_keep_a_scale_that_they_share_and_lose_one_that_they_do_not(star, scale):
    flux = 10 ** (-0.4 * (star(NIGHTS) - 20))
    parts = (slice(0, 35), 1), (slice(35, 70), scale)
    curves = [LightCurve(NIGHTS[own], flux[own] * by, kind="flux", id="X") for own, by in parts]
    [joined] = read(curves, stitch=True)
    assert_allclose(1 + joined.relative_flux, flux[:70] / np.median(flux[:70]), rtol=0.1)


def test_nights_that_name_no_star_are_joined_when_it_is_named(cli, tmp_path):
    for night in range(8):
        time = 2461000.3 + 2 * night + np.arange(0, 0.3, 0.003)
        rows = [f"{day:.5f},{mag:.3f}" for day, mag in zip(time, fast(time), strict=True)]
        (tmp_path / f"night{night}.csv").write_text("\n".join(["HJD,mag", *rows]))
    apart = cli("classify", tmp_path, "--stitch").rows
    assert ["--star" in row["note"] for row in apart] == [True] * 8
    for command in ("classify", "measure"):
        [row] = cli(command, tmp_path, "--star", "my star").rows
        assert (row["id"], row["source"].count(".csv")) == ("my star", 8)
        assert float(row["period_days"]) * 11 / (2 * np.pi) in [
            pytest.approx(n, 0.01) for n in (1, 2)
        ]
    assert "name is empty" in cli("classify", tmp_path, "--star", "").err
