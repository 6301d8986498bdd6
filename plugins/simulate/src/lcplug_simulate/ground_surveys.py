"""How surveys from the ground sample a star, and what the sky and their photometry add."""

import math
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array
from lcplug_simulate.sky import SparseSky

YEAR_DAYS = 365.25
LUNAR_MONTH_DAYS = 29.53
EXPOSURE_DAYS = 60 / 86400
# A pulsator's amplitude in each band, over that in V.
AMPLITUDE_IN_BAND = {
    "u": 1.25, "g": 1.2, "c": 1.05, "V": 1.0, "r": 0.85, "o": 0.75, "i": 0.66, "I": 0.62, "z": 0.58,
    "y": 0.56, "G": 0.88,
}  # fmt: skip


# An RR Lyrae star's magnitude in each band, less that in r. Other stars get a multiple.
COLOUR_MAG = {
    "u": 1.4,
    "g": 0.22,
    "c": 0.15,
    "V": 0.1,
    "o": -0.04,
    "i": -0.08,
    "z": -0.12,
    "y": -0.13,
}


@dataclass(frozen=True)
class Survey:
    """Ranges are drawn from afresh for each star. Each letter of `bands` is an equal chance.

    A visit holds `exposures`, `minutes_apart`, in one band or, if `cycles_bands`, in each in turn.
    `hours` is the scatter of a visit's time of night. `depth_mag` is how far below its brightest a
    star is still detected, where only detections are kept. `missed` is the share of the exposures
    that fail to detect it at its usual brightness.
    """

    bands: str
    span_days: tuple[float, float]
    visits: tuple[int, int]
    noise_mag: tuple[float, float]
    hours: float
    exposures: int = 1
    minutes_apart: float = 0.0
    cycles_bands: bool = False
    depth_mag: tuple[float, float] = (99, 99)
    missed: tuple[float, float] = (0, 0)


SURVEYS = {
    "asas": Survey("V", (900, 3300), (80, 900), (0.01, 0.12), 1.8),
    "asassn": Survey("Vgg", (900, 3600), (120, 900), (0.01, 0.2), 3.5),
    "atlas": Survey("cooo", (900, 3000), (40, 300), (0.008, 0.2), 2.0, 4, 12),
    "catalina": Survey("V", (1500, 3000), (18, 110), (0.015, 0.25), 1.2, 4, 10),
    "ogle": Survey("IIIIIIIIV", (700, 4400), (80, 1200), (0.003, 0.15), 1.7),
    "ztf": Survey("ggggrrrrri", (250, 2400), (50, 1200), (0.008, 0.2), 1.8),
    "sdss": Survey("riuzg", (1000, 3400), (20, 80), (0.01, 0.08), 1.0, 5, 1.2, cycles_bands=True),
    "sparse": Survey("griz", (500, 2000), (24, 140), (0.004, 0.12), 4.0),
    "rubin": Survey("ugrrriiizzy", (600, 3000), (26, 300), (0.005, 0.1), 2.0),
    "gaia": Survey("G", (850, 2000), (16, 50), (0.002, 0.03), 12.0, 2, 107),
    "alerts": Survey("gr", (35, 350), (24, 130), (0.03, 0.15), 1.8, depth_mag=(1.3, 3.5)),
    "faint": Survey("V", (1200, 3100), (15, 100), (0.15, 0.4), 1.2, 4, 10, missed=(0.2, 0.92)),
    "wasp": Survey("V", (70, 1500), (25, 90), (0.005, 0.08), 0.7, 25, 12),
    "campaign": Survey("Vr", (6, 150), (4, 25), (0.003, 0.04), 1.0, 40, 6, cycles_bands=True),
}


def schedule(random: np.random.Generator, survey: Survey) -> tuple[SparseSky, Array]:
    """When a star is observed, and in which bands."""
    lows, highs = np.log(np.array([survey.span_days, survey.visits])).T
    span, visits = np.exp(random.uniform(lows, highs, 2))
    nights = np.arange(int(span) + 1)
    # Seasons are centred on opposition; the Moon and the weather spoil some of their nights.
    opposition = random.uniform(0, YEAR_DAYS) if span > YEAR_DAYS else span / 2
    season = ((nights - opposition) / YEAR_DAYS + 0.5) % 1 - 0.5
    odds = 1.0 * (np.abs(season) < random.uniform(0.2, 0.45))
    odds *= 1 + random.uniform(0, 1) * np.cos(math.tau * nights / LUNAR_MONTH_DAYS)
    odds *= random.lognormal(0, 0.5, len(nights) // 365 + 1)[nights // 365]
    runs = survey.exposures > 10
    count = min(int(visits), int(np.count_nonzero(odds))) if runs else int(visits)
    chosen = random.choice(nights, count, p=odds / odds.sum(), replace=not runs)
    # A star crosses the meridian four minutes earlier each night, and is followed part of the way.
    starts = chosen - random.uniform(0.4, 0.9) * season[chosen]
    starts += random.normal(0, survey.hours / 24, count)
    offsets = np.arange(survey.exposures) * survey.minutes_apart / 1440
    time = starts[:, None] + offsets * random.uniform(0.8, 1.2, (count, 1))
    names = np.array(list(survey.bands))
    if survey.cycles_bands:
        band = np.tile(np.resize(names, survey.exposures), count)
    else:
        band = np.repeat(random.choice(names, count), survey.exposures)
    seen = random.random(time.size) > (0.08 if survey.exposures > 1 else 0)
    time, band = time.ravel()[seen], band[seen]
    if survey.exposures == 1 and count > 200 and random.random() < 0.15:  # A deep-drilling run.
        run = starts[0] + np.arange(1, random.integers(40, 200)) * EXPOSURE_DAYS
        time, band = np.append(time, run), np.append(band, np.full(len(run), band[0]))
    order = np.argsort(time)
    return sparse_sky(random, time[order], band[order]), band[order]


def sparse_sky(random: np.random.Generator, time: Array, band: Array) -> SparseSky:
    blueness = np.log(band_amplitudes(band, 1))
    return SparseSky(random, len(time), EXPOSURE_DAYS, time - time[0], blueness)


def band_amplitudes(band: Array, colour: float) -> Array:
    """Each point's amplitude over that in V. `colour` is 1 for pulsators, 0 for a grey change."""
    names, numbers = np.unique(band, return_inverse=True)
    return np.array([AMPLITUDE_IN_BAND.get(name, 1.0) for name in names])[numbers] ** colour


def band_levels(sky: SparseSky, band: Array) -> Array:
    """Each point's magnitude less that in r, for a star of any colour."""
    names, numbers = np.unique(band, return_inverse=True)
    redness = sky.random.normal(1, 0.25) if sky.chance(0.7) else sky.between(-1, 5)
    return redness * np.array([COLOUR_MAG.get(name, 0.0) for name in names])[numbers]


def photometry(sky: SparseSky, mag: Array, band: Array, noise_mag: float) -> tuple[Array, Array]:
    """What a survey adds to magnitudes about zero, and its true random errors."""
    random, numbers = sky.random, np.unique(band, return_inverse=True)[1]
    nights = np.cumsum(np.diff(sky.time, prepend=0) > 0.3)

    def by(groups: Array, sigma: float) -> Array:
        return random.normal(0, sigma, groups.max() + 1)[groups]

    fainter = np.clip(sky.between(0, 0.6) * mag, -1, 1)
    sigma = noise_mag * np.exp(by(nights, sky.between(0, 0.35)) + by(numbers, 0.25) + fainter)
    added = random.normal(0, sigma)
    if sky.chance(0.7):
        added += by(nights, noise_mag * sky.log_between(0.1, 1))
    if sky.chance(0.5):  # However bright the star, flat fields and calibration set a floor.
        added += random.normal(0, sky.log_between(0.002, 0.012), sky.size)
    if sky.chance(0.4):
        added += min(noise_mag, 0.04) * sky.log_between(0.1, 1.5) * _systematic(sky)
    if sky.chance(0.7):  # Clouds and blends more often dim a star than brighten it.
        outliers = np.flatnonzero(random.random(sky.size) < sky.log_between(0.002, 0.03))
        signs = np.where(random.random(len(outliers)) < sky.between(0.3, 0.9), 1, -1)
        added[outliers] += signs * np.minimum(
            sigma[outliers] * random.lognormal(1.7, 0.6, len(outliers)), 3
        )
    return added, sigma


def error_bars(sky: SparseSky, sigma: Array) -> Array | None:
    """The errors that a survey reports: often too large or too small, and sometimes none."""
    if sky.chance(0.1):
        return None
    reported = sigma * sky.random.lognormal(0, 0.3)
    # Some surveys add a floor that is far above the scatter of their bright stars.
    return np.hypot(reported, sky.log_between(0.01, 0.06)) if sky.chance(0.3) else reported


def _systematic(sky: SparseSky) -> Array:
    """A wave with the year, the Moon or the airmass; a drift; or a level for each season."""
    draw = sky.between(0, 1)
    if draw < 0.45:
        period = sky.random.choice([YEAR_DAYS, LUNAR_MONTH_DAYS, 1.0, 1 / (1 + 1 / YEAR_DAYS)])
        return sky.sinusoids(np.array([1 / period]), np.ones(1))
    if draw < 0.7:
        return sky.red_noise(sky.log_between(30, 1000))
    seasons = np.cumsum(np.diff(sky.time, prepend=0) > 60)
    return sky.random.normal(size=seasons[-1] + 1)[seasons]
