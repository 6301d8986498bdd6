"""Fits shapes, each with white noise, to a power spectrum in bands."""

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.jit import kernel

# No model is exact, so a band of thousands of bins does not get thousands of votes.
MOST_BINS = 60.0


@kernel
def fit_templates(spectra: Array, power: Array, bins: Array) -> tuple[Array, Array]:
    """Fit `scale * column + white` to band powers. Returns each column's scale and misfit.

    Reweighted least squares finds the maximum-likelihood fit for power that scatters
    in proportion to itself. The columns are fitted side by side, so that the loops vectorise.
    """
    count = spectra.shape[1]
    scale, white, misfit = np.zeros(count), np.zeros(count), np.zeros(count)
    for attempt in range(3):
        tt, t1, ones = np.zeros(count), np.zeros(count), np.zeros(count)
        tp, p1 = np.zeros(count), np.zeros(count)
        for band, seen in enumerate(power):
            weight = min(bins[band], MOST_BINS)
            for n in range(count):
                template = spectra[band, n]
                trust = weight / (scale[n] * template + white[n] if attempt else seen) ** 2
                tt[n] += trust * template * template
                t1[n] += trust * template
                ones[n] += trust
                tp[n] += trust * template * seen
                p1[n] += trust * seen
        for n in range(count):
            determinant, free = tt[n] * ones[n] - t1[n] ** 2, 0.0
            if determinant > 1e-9 * tt[n] * ones[n]:
                free = (tp[n] * ones[n] - t1[n] * p1[n]) / determinant
            scale[n] = min(max(free, 0.0), tp[n] / tt[n])
            white[n] = max(p1[n] - scale[n] * t1[n], 1e-3 * p1[n]) / ones[n]
    for band, seen in enumerate(power):
        weight = min(bins[band], MOST_BINS) / len(power)
        for n in range(count):
            # The squared logarithm of the ratio, near enough, without the cost of a logarithm.
            model = scale[n] * spectra[band, n] + white[n]
            misfit[n] += weight * (seen - model) ** 2 / (seen * model)
    return scale, misfit
