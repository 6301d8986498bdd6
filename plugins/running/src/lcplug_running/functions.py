"""The functions that give one row for each curve."""

import logging
import math
from functools import partial
from os import PathLike
from typing import Any, Unpack

from lcplug_core import (
    LEADING_COLUMNS,
    RESULT_COLUMNS,
    Batch,
    Origin,
    Pipeline,
    Reading,
    Unread,
    UsageError,
    map_curves,
    prepare,
    status_row,
    takes_reading,
)
from lcplug_core.batch_roles import WithColumns
from lcplug_core.routing import ModelSource, Router
from lcplug_core.run import Curves, registry_of
from lcplug_running.cache import FeatureCache
from lcplug_running.identity import of_router
from lcplug_running.priors import Priors, router_for
from lcplug_running.tabulation import Tabulation, in_memory, writing
from lcplug_tables import Table
from lcplug_tables.writers import Kinds


@in_memory
def classify(
    inputs: Any,
    model: ModelSource | None = None,
    *,
    priors: Priors = None,
    **reading: Unpack[Reading],
) -> Tabulation[Table]:
    """Give each light curve a class, probabilities and a period.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    model : str, path or Model, optional
        A bundled model's name, a model file or a model; by default, one for each survey.
    priors : dict or 'auto', optional
        The share of each class that is expected among these stars, or 'auto' to estimate it.

    Returns
    -------
    Table
        A row for each curve, in order: `id`, `source`, `status`, `label`, `probability`, `novelty`,
        `period_days`, `amplitude_mag`, `model`, `note`, `also`, `family`, `family_probability`,
        and `p_<class>` for each class.
    """
    job = router_for(inputs, model, priors, **reading)
    return Tabulation(
        [RESULT_COLUMNS],
        lambda curves: [job(curves)],
        partial(of_router, job),
        further_columns=partial(_class_columns, job),
    )


def _class_columns(job: Router) -> Kinds | None:
    models = job.models()
    if any(isinstance(model.pipeline.classifier, WithColumns) for model in models):
        return None
    return {f"p_{label}": float for model in models for label in model.classes}


@in_memory
def features(
    inputs: Any,
    pipeline: str,
    *,
    cache: str | PathLike[str] | None = None,
    **reading: Unpack[Reading],
) -> Tabulation[Table]:
    """Give a pipeline's features for each light curve, averaged over its segments.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    pipeline : str
        The name of a pipeline; `lcplug pipelines` lists them.
    cache : path, optional
        A folder in which to keep the features between runs.

    Returns
    -------
    Table
        A row for each curve: `id`, `source`, `status` and the features.
    """
    built = registry_of(reading).pipeline(pipeline)
    if not built.feature_names:
        raise UsageError(f"pipeline '{pipeline}' has no feature extractors")
    kinds = dict.fromkeys(LEADING_COLUMNS, str) | dict.fromkeys(built.feature_names, float)
    job = partial(_features, built, FeatureCache.of(built, cache or "off"))
    return Tabulation(
        [kinds], job, lambda: [built.recipe(), built.revisions()], further_columns=dict
    )


classify_to, features_to = writing(classify), writing(features)


@takes_reading
def inspect(inputs: Any, **reading: Unpack[Reading]) -> list[dict[str, Any]]:
    """Say how each light curve was read.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.

    Returns
    -------
    list of dict
        For each curve: its product, columns, bands and sampling, what its file says of the star,
        and the points `dropped`.
    """
    return list(map_curves(inputs, _inspect, **reading))


def _features(
    pipeline: Pipeline, cache: FeatureCache | None, curves: Curves
) -> list[list[dict[str, Any]]]:
    prepared = [prepare(pipeline, curve) for curve in curves]
    batch = Batch.of(pipeline, prepared)
    if cache is not None:
        cache.compute(batch)
    of_segment = dict(zip(batch.segments, batch.features(), strict=True))
    rows = [status_row(curve) for curve in prepared]
    for row, curve in zip(rows, prepared, strict=True):
        # This table has no `note` column, so reasons go to the log.
        note = row.pop("note")
        if curve.problem:
            logging.getLogger("lcplug").warning("%s (%s): %s", curve.id, curve.source, note)
        else:
            values = curve.combine(of_segment.__getitem__).tolist()
            row.update(zip(pipeline.feature_names, values, strict=True))
    return [rows]


def _inspect(curves: Curves) -> list[dict[str, Any]]:
    return [
        {"id": curve.id, "source": curve.source, "status": "error", "note": curve.reason}
        if isinstance(curve, Unread)
        else {
            "id": curve.id,
            "source": curve.source,
            "status": "ok",
            "survey": curve.survey,
            "product": curve.origin.product,
            "points": len(curve),
            "span_days": curve.span_days,
            "cadence_days": curve.cadence_days if curve.span_days else None,
            "bands": [] if curve.band is None else sorted(set(curve.band.tolist())),
            "time_column": curve.origin.time_column,
            "value_column": curve.origin.value_column,
            "value_kind": "mag" if curve.kind == "mag" else "flux",
            "error_column": "" if curve.error is None else curve.origin.error_column,
            **_stated(curve.origin),
            "dropped": dict(curve.dropped),
            "note": "; ".join(curve.notes),
        }
        for curve in curves
    ]


def _stated(origin: Origin) -> dict[str, Any]:
    """What the file says of its times and its star, with `None` for NaN, which JSON lacks."""
    numbers: tuple[str, ...] = (
        "time_zero",
        "ra_deg",
        "dec_deg",
        "mag",
        "teff_k",
        "logg",
        "crowding",
    )
    numbers += ("bp_rp", "parallax_mas")
    stated = {name: None if math.isnan(n := getattr(origin, name)) else n for name in numbers}
    return {"time_system": origin.time_system, **stated, "sectors": list(origin.sectors)}
