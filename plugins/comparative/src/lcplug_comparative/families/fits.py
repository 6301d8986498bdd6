"""Fitted models: autoregressions, a polynomial map, and the profile at the main period."""

import numpy as np
from numpy.typing import ArrayLike

from lcplug_comparative.autoregression import coefficients, forecast_errors, residual_variances
from lcplug_comparative.families import Family, each
from lcplug_comparative.series import PHASE_BINS, Series

family = Family("model fits")

ORDER = 8
TERMS = [(order, lag) for order in (3, ORDER) for lag in range(1, order + 1)]
HORIZONS = (1, 4, 12)
MAP_LAGS = (1, 3, 9)
# In the fold at twice the main period, the second harmonic is that period itself.
HARMONICS = np.array([1, 3, 4, 5, 6, 8, 10])
PHASED = np.array([4, 6, 8])


@family.operation(each(TERMS, ar="in an autoregression of order {}, the weight of lag {}"))
def autoregression(series: Series) -> ArrayLike:
    return np.concatenate([coefficients(series.values, order) for order in dict(TERMS)])


@family.operation(
    each((1, 2), ar_error="log variance left by an autoregression of order {}"),
    each((4, ORDER), ar_gain="log gain of an autoregression of order {} on one of half that order"),
    {"ar_noise_mag": "log scatter in magnitudes left by an autoregression of order 8"},
)
def autoregression_errors(series: Series) -> ArrayLike:
    one, two, four, eight = np.log10(residual_variances(series.values, ORDER)[[0, 1, 3, 7]])
    return [one, two, two - four, four - eight, eight / 2 + np.log10(series.scatter_mag)]


@family.operation(
    each(
        HORIZONS,
        forecast_error="log mean error of an autoregressive forecast {} steps ahead",
        forecast_skew="skewness of the errors of that forecast {} steps ahead, through asinh",
        forecast_tails="log RMS over mean size of the errors of that forecast {} steps ahead",
    )
)
def forecasts(series: Series) -> ArrayLike:
    weights, found = coefficients(series.values, ORDER), []
    for ahead in HORIZONS:
        errors = forecast_errors(series.values, weights, ahead)
        size, rms = np.abs(errors).mean(), np.sqrt(errors @ errors / len(errors))
        skewness = (errors * errors) @ errors / len(errors) / rms**3
        found.append([np.log10(size), np.arcsinh(skewness), np.log10(rms / size)])
    return found


@family.operation(
    each(
        MAP_LAGS,
        map_square="square term of the cubic that gives a value from the one {} steps before",
        map_cube="cube term of the cubic that gives a value from the one {} steps before",
    )
)
def polynomial_map(series: Series) -> ArrayLike:
    before = series.values[: -MAP_LAGS[-1]]
    terms = np.array([np.ones(len(before)), before, before * before, before * before * before])
    after = np.array([series.values[lag : lag + len(before)] for lag in MAP_LAGS])
    return np.linalg.solve(terms @ terms.T + 1e-9 * np.eye(4), terms @ after.T)[2:].T


@family.operation(
    {
        "fold_left": "log variance left by the fold at twice the main period",
        "fold_doubling": "log variance left by the fold at the main period, over that at twice it",
        "fold_tripling": "log variance left by the fold at three main periods, over that at two",
    }
)
def fold_errors(series: Series) -> ArrayLike:
    single, triple = (series.folded(count * series.period_days)[1] for count in (1, 3))
    one, two, three = (left @ left for left in (single, series.double_fold[1], triple))
    return np.log10([two / len(series), one / two, three / two])


@family.operation(
    each(HARMONICS / 2, harmonic="log amplitude at {:g} times the main frequency, over its own"),
    each(
        PHASED // 2,
        harmonic_cos="part of harmonic {} that is symmetric about the main sine's peak",
        harmonic_sin="part of harmonic {} that is antisymmetric about the main sine's peak",
    ),
    {
        "profile_mag": "log range of the folded profile in magnitudes",
        "profile_centre": "where the mean lies in the folded profile's range",
        "profile_rising": "share of the smoothed folded profile that rises",
        "profile_odd": "log share of the folded profile's variance that differs between cycles",
    },
)
def profile(series: Series) -> ArrayLike:
    shape = series.double_fold[0]
    terms = np.fft.rfft(shape)
    sizes = np.abs(terms)
    turned = terms[PHASED] / sizes[2] * (sizes[2] / terms[2]) ** (PHASED // 2)
    slope = np.fft.irfft(1j * np.arange(11) * terms[:11], PHASE_BINS)
    return [
        *np.log10(sizes[HARMONICS] / sizes[2]),
        *turned.view(float),
        np.log10(np.ptp(shape) * series.scatter_mag),
        (shape.mean() - shape.min()) / np.ptp(shape),
        (slope > 0).mean(),
        np.log10(sizes[1::2] @ sizes[1::2] / (sizes[1:] @ sizes[1:])),
    ]
