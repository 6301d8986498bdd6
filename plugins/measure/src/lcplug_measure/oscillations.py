"""Solar-like oscillations: a fit of granulation and the envelope, and the comb within it.

The background is the two super-Lorentzians of Kallinger et al. 2014. Frequencies are in microhertz.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.nonuniform import power_spectrum
from lcplug_core.numerics.power_fit import fit_templates
from lcplug_core.numerics.smooth import gaussian_smooth
from lcplug_core.numerics.spectrum import vertex
from lcplug_measure.fitting import Prior, Shifts, Solution, least_squares
from lcplug_measure.noise import WhiteNoise
from lcplug_measure.series import has_grid, series_of

UHZ_PER_CYCLE_A_DAY = 1e6 / 86400
FINEST_DAYS = 1 / 1440
OVERSAMPLING = 2
LOWEST_UHZ, HIGHEST_UHZ = 2.0, 5000.0
BAND_RATIO = 1.04
# The parameters are logarithms: nu_max, the granulation beside its usual level, white noise and
# slow activity; then, each beside what is usual, the hump's height and width, the slower
# granulation's level, the two knees, and where a pipeline's own filter cuts in.
NU_MAX, HEIGHT = 0, 4
SIGMAS = np.array([1.0, 1.2, 5.0, 4.0, 0.9, 0.2, 0.7, 0.25, 0.2, 1.5])
# No model is truer than this share of the power.
MODEL_ERROR = 0.04
# The share of the power that such a filter lets through.
LEAK = 0.03
STARTS, USUAL_LEVELS = 6, (0.01, 20)
NO_ENVELOPE = "no envelope of oscillations stands out below the Nyquist frequency"
LEAST_GRANULATION = 0.04
NEAR_LOG = 1.9
LEAST_GAIN = 5.0
# The comb's height, in sigmas of the autocorrelation, that gives the large separation.
COMB_SIGMAS = 3.3


class Bands(NamedTuple):
    """Mean power in bands, with the number of independent frequencies in each."""

    uhz: Array
    power: Array
    bins: Array
    kept: Array

    def model(self, logs: Array) -> Array:
        return _spectrum(self.uhz, self.kept, np.clip(logs, -80, 80))

    def slopes(self, logs: Array) -> Array:
        return _slopes(self.uhz, self.kept, np.clip(logs, -80, 80))


@dataclass(frozen=True)
class Oscillations:
    """For stars that have one of the `classes` as their label or in `also`."""

    classes: tuple[str, ...] = ("solar_like",)

    meanings: ClassVar = {
        "numax_uhz": "frequency of the greatest power of the solar-like oscillations",
        "numax_error_uhz": "uncertainty of numax_uhz",
        "delta_nu_uhz": "the large separation, between modes of one degree",
        "delta_nu_error_uhz": "uncertainty of delta_nu_uhz",
    }
    units: ClassVar = dict.fromkeys(meanings, "uHz")

    def measure(self, curve: LightCurve, row: Mapping[str, Any]) -> dict[str, Any]:
        if not {row["label"], *row["also"].split()} & set(self.classes):
            return {}
        if not has_grid(curve) or (series := series_of(curve, FINEST_DAYS).fullest()).cell is None:
            raise SkipCurve("nu_max takes a continuous curve")
        flux = series.value - gaussian_smooth(series.time, series.value, 2.0)
        step, observed = 1 / (OVERSAMPLING * series.span_days), len(series) * series.step_days
        count = int(0.5 / series.step_days / step)
        power = power_spectrum(series.time - series.time[0], 1e6 * flux, step, count).astype(float)
        power *= 2 * series.step_days / len(series) / UHZ_PER_CYCLE_A_DAY
        uhz = np.arange(count) * step * UHZ_PER_CYCLE_A_DAY
        bands = _in_bands(uhz, power, observed * step, series.step_days)
        bands, fit, gain = _fit_envelope(bands)
        nu_max = math.exp(fit.values[NU_MAX])
        if gain < LEAST_GAIN or not bands.uhz[0] * 1.5 < nu_max < bands.uhz[-1] * 0.95:
            raise SkipCurve(NO_ENVELOPE)
        excess = Shifts.of(fit, NU_MAX, np.arange(len(bands.uhz))).excess()
        found = {"numax_uhz": nu_max, "numax_error_uhz": nu_max * fit.errors[NU_MAX] * excess}
        ratio = power / np.interp(uhz, bands.uhz, fit.model)
        if (separation := _large_separation(uhz, ratio, nu_max)) is None:
            return found | {"note": "the large separation does not show"}
        return found | dict(zip(("delta_nu_uhz", "delta_nu_error_uhz"), separation, strict=True))


def _in_bands(uhz: Array, power: Array, independent: float, step_days: float) -> Bands:
    edges = [int(np.searchsorted(uhz, max(LOWEST_UHZ, 8 * uhz[1])))]
    least = math.ceil(1.5 / independent)
    while (edge := max(round(edges[-1] * BAND_RATIO), edges[-1] + least)) < len(uhz):
        edges.append(edge)
    if len(edges) < 20:
        raise SkipCurve("too short for a spectrum of oscillations")
    widths = np.diff(edges)
    centres, means = (np.add.reduceat(a, edges)[:-1] / widths for a in (uhz, power))
    kept = np.sinc(centres / UHZ_PER_CYCLE_A_DAY * step_days) ** 2
    return Bands(centres, means, 1 / (1 / (widths * independent) + MODEL_ERROR**2), kept)


def _fit_envelope(bands: Bands) -> tuple[Bands, Solution, float]:
    """The bands that were used, the best fit, and its gain in deviance over granulation alone."""
    trials = np.geomspace(1.5 * bands.uhz[0], min(1.1 * bands.uhz[-1], HIGHEST_UHZ), 50)
    usual = np.zeros((len(trials), len(SIGMAS)))
    usual[:, NU_MAX], usual[:, 2:4] = np.log(trials), -80
    shapes = np.column_stack([bands.model(logs) for logs in usual])
    # What lies far below a trial nu_max may be spots, or filtered away, and says nothing of it.
    levels, misfits = np.empty((2, len(trials)))
    for group in np.array_split(np.arange(len(trials)), STARTS):
        used = bands.uhz > trials[group[0]] / 2
        own = np.ascontiguousarray(shapes[used][:, group])
        levels[group], misfits[group] = fit_templates(own, bands.power[used], bands.bins[used])
        misfits[group] *= 1 + np.log(levels[group] + 1e-6) ** 2 / 8
    white, fits = math.log(bands.power[-8:].mean() * 0.7), []
    for group in np.array_split(np.arange(len(trials)), STARTS):
        start = usual[trial := group[misfits[group].argmin()]].copy()
        if USUAL_LEVELS[0] < levels[trial] < USUAL_LEVELS[1]:
            slow = math.log(bands.power[0] * bands.uhz[0] ** 2 / 5)
            start[1:4] = math.log(levels[trial]), white, slow
            start[-1] = math.log(bands.uhz[bands.power.argmax()] * 0.7)
            fits.append(_likeliest(bands, start, SIGMAS))
    for rough, _ in sorted(fits, key=lambda fit: fit[1]):
        # The last fit leaves out what is far from the envelope, and so cannot bend its background.
        is_near = np.abs(np.log(bands.uhz) - rough.values[NU_MAX] - 0.5) < NEAR_LOG
        near = Bands(*(column[is_near] for column in bands))
        best, deviance = _likeliest(near, rough.values, SIGMAS)
        # An envelope with next to no granulation beneath it is a neighbour's, or the instrument's.
        if best.values[1] > math.log(LEAST_GRANULATION):
            flat, sigmas = best.values.copy(), SIGMAS.copy()
            flat[HEIGHT], sigmas[HEIGHT] = -30, 1e-3
            return near, best, _likeliest(near, flat, sigmas, height=-30)[1] - deviance
    raise SkipCurve(NO_ENVELOPE)


def _likeliest(
    bands: Bands, start: Array, sigmas: Array, height: float = 0
) -> tuple[Solution, float]:
    """Power scatters in proportion to itself, so the weights follow the model."""

    centre = np.concatenate([start[:HEIGHT], [height], np.zeros(len(start) - HEIGHT - 1)])
    centre[1] = 0
    prior, values = Prior(centre, sigmas), start
    for _ in range(7):
        weights = WhiteNoise(bands.bins / bands.model(values) ** 2)
        fit = least_squares(bands.model, bands.slopes, values, bands.power, weights, prior, 1)
        values = fit.values
    ratio = bands.power / fit.model
    deviance = 2 * bands.bins @ (ratio - 1 - np.log(ratio))
    return fit, float(deviance + (((values - centre) / sigmas) ** 2).sum())


def _large_separation(uhz: Array, ratio: Array, nu_max: float) -> tuple[float, float] | None:
    """The lag, near that of the scaling relation, at which the envelope's peaks line up."""
    expected, step = 0.267 * nu_max**0.764, uhz[1]
    taper = np.exp(-0.5 * np.minimum(((uhz - nu_max) / (0.42 * nu_max**0.88)) ** 2, 200))
    if expected < 8 * step:
        return None
    places = np.arange(len(uhz), dtype=float)[taper > 0.02]
    smooth = gaussian_smooth(places, np.sqrt(ratio[taper > 0.02]), max(0.02 * expected / step, 0.5))
    comb = (smooth - np.average(smooth, weights=taper[taper > 0.02])) * taper[taper > 0.02]
    products = np.fft.irfft(np.abs(np.fft.rfft(comb, 4 * len(comb))) ** 2)
    lags = np.arange(int(0.8 * expected / step), int(1.25 * expected / step) + 1)
    # Modes of the next order line up at twice the lag too.
    heights = products[lags] + 0.7 * products[2 * lags]
    best, near = int(heights.argmax()), products[: int(0.08 * expected / step) + 3]
    effective = (taper**2).sum() ** 2 / (taper**4).sum()
    sigma = math.sqrt(1.5 * (2 * near @ near - near[0] ** 2) / effective)
    if heights[best] < COMB_SIGMAS * sigma or best in (0, len(lags) - 1):
        return None
    width = np.count_nonzero(near > near[0] / 2)
    return (lags[0] + vertex(heights, best)) * step, 1.5 * width * step * sigma / heights[best]


@kernel
def _spectrum(uhz: Array, kept: Array, logs: Array) -> Array:
    """In ppm squared for each microhertz. `kept` is the share of the power that exposures leave."""
    nu, level, white, slow, height, width, lower, first, second, cut = np.exp(logs)
    usual = level * 0.95 * (3382 * nu**-0.609) ** 2 / nu**0.992
    first, second, width = (
        first * 0.317 * nu**0.970,
        second * 0.948 * nu**0.992,
        width * 0.28 * nu**0.88,
    )
    power = np.empty(len(uhz))
    for band in range(len(uhz)):
        own, sigmas = uhz[band], (uhz[band] - nu) / width
        star = 3.2 * lower / (1 + (own / first) ** 4) + 1 / (1 + (own / second) ** 4)
        star += 2.2 * height * math.exp(-0.5 * sigmas**2) if abs(sigmas) < 6 else 0.0
        passed = LEAK + (1 - LEAK) / (1 + (cut / own) ** 4)
        power[band] = (usual * kept[band] * star + slow / own**2 + white) * passed
    return power


@kernel
def _slopes(uhz: Array, kept: Array, logs: Array) -> Array:
    rows, plain = np.empty((len(logs), len(uhz))), _spectrum(uhz, kept, logs)
    for number in range(len(logs)):
        moved = logs.copy()
        moved[number] += 1e-4
        power = _spectrum(uhz, kept, moved)
        for band in range(len(uhz)):
            rows[number, band] = (power[band] - plain[band]) * 1e4
    return rows
