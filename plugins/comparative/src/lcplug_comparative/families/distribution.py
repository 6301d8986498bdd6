"""The distribution of the values, whatever their order."""

import numpy as np
from numpy.typing import ArrayLike

from lcplug_comparative.families import Family, each
from lcplug_comparative.series import Series

family = Family("distribution")

PERCENTS = np.array([0.5, 3, 10, 25, 40, 50, 60, 75, 90, 97, 99.5])
TAILS = np.array([0.2, 1, 4, 10, 20, 35])
BINS = 12


@family.operation(
    {
        "scatter_mag": "log standard deviation in magnitudes",
        "skewness": "skewness, through asinh",
        "kurtosis": "log kurtosis",
        "mean_deviation": "mean absolute deviation, in standard deviations",
    }
)
def moments(series: Series) -> ArrayLike:
    values = series.values
    squares = values * values
    return [
        np.log10(series.scatter_mag),
        np.arcsinh(squares @ values / len(values)),
        np.log10(squares @ squares / len(values)),
        np.abs(values).mean(),
    ]


@family.operation({"scatter_share": "log standard deviation over that of the magnitudes"})
def share(series: Series) -> ArrayLike:
    return [np.log10(series.scatter)]


@family.operation(each(PERCENTS, quantile="percentile {:g}, in standard deviations"))
def quantiles(series: Series) -> ArrayLike:
    return series.quantiles(PERCENTS / 100)


@family.operation(
    each(
        TAILS,
        asymmetry="log ratio of how far the top and bottom {:g}% lie from the median",
        tail_weight="log range without {:g}% at each end, over the range of the middle tenth",
    ),
    {"range_mag": "log range in magnitudes, without 1% at each end"},
    {"iqr_mag": "log interquartile range in magnitudes"},
)
def tails(series: Series) -> ArrayLike:
    low, high = series.quantiles(TAILS / 100), series.quantiles(1 - TAILS / 100)
    p1, p25, p45, p50, p55, p75, p99 = series.quantiles(np.array([1, 25, 45, 50, 55, 75, 99]) / 100)
    shapes = np.column_stack([(high - p50) / (p50 - low), (high - low) / (p55 - p45)])
    return np.log10([*shapes.flat, *(series.scatter_mag * np.array([p99 - p1, p75 - p25]))])


@family.operation(each(range(3, 9), l_moment="Legendre L-moment {} over the second"))
def l_moments(series: Series) -> ArrayLike:
    place = np.linspace(-1, 1, len(series))
    lower, upper, found = np.ones(len(series)), place, [series.ordered @ place]
    for degree in range(1, 7):
        lower, upper = upper, ((2 * degree + 1) * place * upper - degree * lower) / (degree + 1)
        found.append(series.ordered @ upper)
    return np.array(found[1:]) / found[0]


@family.operation(
    each(range(1, BINS + 1), histogram="share in bin {} of 12 between percentiles 1 and 99"),
    {"histogram_entropy": "entropy of those 12 shares", "histogram_peak": "largest of 12 shares"},
)
def histogram(series: Series) -> ArrayLike:
    low, high = series.quantiles(np.array([0.01, 0.99]))
    edges = series.ordered.searchsorted(np.linspace(low, high, BINS + 1))
    shares = (edges[1:] - edges[:-1]) / len(series)
    return [*shares, -shares @ np.log(shares + 1e-300), shares.max()]
