"""An expert on physical features. It uses nothing that an outside plugin could not."""

import logging
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, Batch, LightCurve, Pipeline, UsageError, prepare


@dataclass(frozen=True)
class Physics:
    """The pipeline's features of the uncut curve, which are the same for all of its segments.

    They hold what a scaled ten-day image has lost: amplitude, long periods and fast modes.
    """

    def embed(self, batch: Batch) -> Array:
        return uncut_features(batch)


def uncut_features(batch: Batch) -> Array:
    if not (own := batch.pipeline).feature_names:
        raise UsageError(f"pipeline '{own.name}' has no features for its experts")
    uncut = Pipeline(own.name, own.steps | {"detrenders": []}, own.only)

    def compute(rest: Batch) -> Array:
        return for_each_uncut(rest, lambda whole, _: _measured(uncut, whole))

    return batch.kept("features of the uncut curve", compute)


def for_each_uncut(batch: Batch, measure: Callable[[LightCurve, int], Array]) -> Array:
    """A row for each segment. `measure` takes each uncut curve once, with one of its rows."""
    wholes = [curve.uncut for curve in batch.curves]
    row_of = {whole: row for row, whole in enumerate(wholes)}
    measured = {whole: measure(whole, row) for whole, row in row_of.items()}
    return np.array([measured[whole] for whole in wholes])


def _measured(uncut: Pipeline, whole: LightCurve) -> Array:
    """NaN if the extractors cannot judge the curve, which leaves it to the other experts."""
    # They keep their workings on the curve, so they get a copy that is then let go.
    prepared = prepare(uncut, copy(whole))
    table = Batch.of(uncut, [prepared]).features()
    if prepared.problem and prepared.problem.status == "error":
        logging.getLogger("lcplug").warning("%s: %s", whole.id, prepared.problem.reason)
    return table[0] if len(table) else np.full(len(uncut.feature_names), np.nan)
