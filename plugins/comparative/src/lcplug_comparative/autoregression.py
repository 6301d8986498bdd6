"""Least-squares autoregression, shared by the paper's second feature and the library."""

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel

# Keeps a noiseless sine, which two lags predict exactly, from making the equations singular.
RIDGE = 1e-12


@kernel
def lag_products(values: Array, order: int) -> Array:
    """The sum of `values[t - i] * values[t - j]` over every `t` that has `order` predecessors."""
    count = len(values) - order
    products = np.empty((order + 1, order + 1))
    for lag in range(order + 1):
        now, then, total = values[order:], values[order - lag :], 0.0
        for index in range(count):
            total += now[index] * then[index]
        # Moving both lags on by one gains a term at the start, and loses one at the end.
        for i in range(order + 1 - lag):
            products[i, i + lag] = products[i + lag, i] = total
            if i + lag < order:
                first, last = order - i - 1, len(values) - i - 1
                total += values[first] * values[first - lag] - values[last] * values[last - lag]
    for lag in range(order + 1):
        products[lag, lag] += RIDGE * count
    return products


def residual_variances(values: Array, order: int) -> Array:
    """The mean squared error of each order from one up, all fitted to the same points."""
    last = np.arange(1, order + 2) % (order + 1)
    explained = np.linalg.cholesky(lag_products(values, order)[last][:, last])[-1] ** 2
    return explained[:0:-1].cumsum()[::-1] / (len(values) - order)


def coefficients(values: Array, order: int) -> Array:
    """The weight of each predecessor, nearest first, fitted both forwards and backwards."""
    products = lag_products(values, order)
    products = products + products[::-1, ::-1]
    return np.linalg.solve(products[1:, 1:], products[1:, 0])


def forecast_errors(values: Array, weights: Array, ahead: int) -> Array:
    """What each value differs by from its forecast, made `ahead` steps before it."""
    carried = weights
    for _ in range(ahead - 1):
        nearest, carried = carried[0], np.append(carried[1:], 0.0)
        carried += nearest * weights
    return values[ahead + len(weights) - 1 :] - np.convolve(values[:-ahead], carried, "valid")
