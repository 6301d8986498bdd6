"""The paper's augmentation: noisy or smoothed copies that top up the rare classes."""

from dataclasses import replace

import numpy as np

from lcplug_core import Array, Batch, LightCurve

NOISY_SHARE = 0.8
# Noise is a share of the segment's range, and smoothing is in cells of its grid.
NOISE = (0.05, 0.2)
SMOOTHING = (0.3, 0.8)
REACH = 3


def augmented(
    batch: Batch, targets: Array, weights: Array, seed: int
) -> tuple[Batch, Array, Array]:
    """Bring each class up to the size of the second largest, with copies after the given rows.

    Only rows with a weight are copied, and each class keeps its total weight.
    """
    random, training = np.random.default_rng(seed), weights > 0
    counts = np.bincount(targets[training])
    wanted = np.sort(counts)[-2 if len(counts) > 2 else -1]
    copied = [
        row
        for label, count in enumerate(counts.tolist())
        for row in random.choice(
            np.flatnonzero(training & (targets == label)), max(wanted - count, 0)
        )
    ]
    originals = batch.take(np.array(copied, int))
    copies = [
        replace(segment, curve=degraded(curve, random), results={})
        for segment, curve in zip(originals.segments, originals.curves, strict=True)
    ]
    rows = np.array([*range(len(batch)), *copied])
    dilution = np.bincount(targets, weights) / np.bincount(targets[rows], weights[rows])
    grown = Batch(batch.pipeline, [*batch.segments, *copies], batch.stars[rows])
    return grown, targets[rows], weights[rows] * dilution[targets[rows]]


def degraded(curve: LightCurve, random: np.random.Generator) -> LightCurve:
    flux = curve.relative_flux
    if random.random() < NOISY_SHARE:
        noise = random.normal(0, random.uniform(*NOISE) * np.ptp(flux), len(flux))
        return curve.with_relative_flux(flux + noise)
    kernel = np.exp(-0.5 * (np.arange(-REACH, REACH + 1) / random.uniform(*SMOOTHING)) ** 2)
    padded = np.pad(flux, REACH, "symmetric")
    return curve.with_relative_flux(np.convolve(padded, kernel / kernel.sum(), "valid"))
