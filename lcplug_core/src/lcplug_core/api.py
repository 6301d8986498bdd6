"""The Python API. The command line is a thin layer on it.

`inputs` is a path, a `LightCurve`, a tuple of arrays, a table, or a list of these. Every
function also takes the keywords of `Reading`.
"""

import logging
from collections import Counter
from collections.abc import Mapping
from functools import partial
from os import PathLike
from typing import Any, Unpack

from lcplug_core.batch import Batch
from lcplug_core.errors import UnreadableError, UsageError
from lcplug_core.learning.cache import FeatureCache
from lcplug_core.lightcurve import LightCurve
from lcplug_core.model import RESULT_COLUMNS, Model, status_row
from lcplug_core.pipeline import Pipeline
from lcplug_core.roles import Unread
from lcplug_core.routing import CONTINUOUS, SPARSE, ModelSource, Router
from lcplug_core.running.runs import Output, Reading, Tabulation, map_curves, registry_of
from lcplug_core.running.task import Curves
from lcplug_core.segments import prepare
from lcplug_core.tables.output import LEADING_COLUMNS
from lcplug_core.tables.table import Table

Priors = Mapping[str, float] | None


def read(inputs: Any, **reading: Unpack[Reading]) -> list[LightCurve]:
    """Read light curves. Unlike the other functions, it raises on the first unreadable one."""
    curves = []
    reading.setdefault("jobs", 1)
    for curve in map_curves(inputs, list, **reading):
        if isinstance(curve, Unread):
            raise UnreadableError(f"{curve.source or curve.id or 'input'}: {curve.reason}")
        curves.append(curve)
    return curves


def inspect(inputs: Any, **reading: Unpack[Reading]) -> list[dict[str, Any]]:
    """Say what was understood and what was dropped, for each curve."""
    return list(map_curves(inputs, _inspect, **reading))


def classify(
    inputs: Any,
    model: ModelSource | None = None,
    *,
    priors: Priors = None,
    **reading: Unpack[Reading],
) -> Table:
    """Give one row for each curve. With no `model`, the registry's `surveys` choose.

    `priors` are the shares of the classes that are expected among these stars.
    """
    reading["registry"] = registry_of(reading)
    return _classifying(router(model, priors, **reading)).tables(inputs, **reading)[0]


def classify_to(
    inputs: Any,
    output: Output,
    model: ModelSource | None = None,
    *,
    priors: Priors = None,
    resume: bool = False,
    **reading: Unpack[Reading],
) -> Counter[str]:
    """Write the rows of `classify` in bounded memory, or print them. It counts each status."""
    reading["registry"] = registry_of(reading)
    work = _classifying(router(model, priors, **reading))
    return work.write(inputs, [output], resume, **reading)[0]


def features(inputs: Any, pipeline: str, **reading: Unpack[Reading]) -> Table:
    """Give a pipeline's features for each curve, averaged over its segments."""
    reading["registry"] = registry_of(reading)
    return _measuring(pipeline, reading).tables(inputs, **reading)[0]


def features_to(
    inputs: Any, output: Output, pipeline: str, *, resume: bool = False, **reading: Unpack[Reading]
) -> Counter[str]:
    """Write the rows of `features` in bounded memory, or print them. It counts each status."""
    reading["registry"] = registry_of(reading)
    return _measuring(pipeline, reading).write(inputs, [output], resume, **reading)[0]


def router(model: ModelSource | None, priors: Priors = None, **reading: Unpack[Reading]) -> Router:
    """The job that `classify` runs, which can also give each curve's model."""
    if not isinstance(model, Model | str | PathLike | None):
        raise UsageError("the second argument is the model; give arrays as one tuple, (time, flux)")
    if model is not None:
        return Router({CONTINUOUS: model, SPARSE: model}, priors or {})
    job = Router(registry_of(reading).survey_models, priors or {})
    if reading.get("scheduler") is not None:
        job.models()  # Other machines are sent this one's models, and use none of their own.
    return job


def pipeline_named(name: str, **reading: Unpack[Reading]) -> Pipeline:
    """A pipeline of the registry that `reading` gives."""
    return registry_of(reading).pipeline(name)


def _classifying(job: Router) -> Tabulation:
    return Tabulation([RESULT_COLUMNS], partial(_classes, job), job.described)


def _classes(job: Router, curves: Curves) -> list[list[dict[str, Any]]]:
    return [job(curves)]


def _measuring(name: str, reading: Reading) -> Tabulation:
    pipeline = pipeline_named(name, **reading)
    if not pipeline.feature_names:
        raise UsageError(f"pipeline '{name}' has no feature extractors")
    cache = FeatureCache.of(pipeline, reading.get("cache") or "off")
    kinds = dict.fromkeys(LEADING_COLUMNS, str) | dict.fromkeys(pipeline.feature_names, float)
    return Tabulation(
        [kinds],
        partial(_features, pipeline, cache),
        lambda: [pipeline.recipe(), pipeline.revisions()],
    )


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
            "product": curve.meta.get("product", ""),
            "points": len(curve),
            "span_days": curve.span_days,
            "cadence_days": curve.cadence_days if curve.span_days else None,
            "bands": [] if curve.band is None else sorted(set(curve.band.tolist())),
            "time_column": curve.meta.get("time_column", ""),
            "value_column": curve.meta.get("value_column", ""),
            "value_kind": "mag" if curve.kind == "mag" else "flux",
            "error_column": "" if curve.error is None else curve.meta.get("error_column", ""),
            "dropped": dict(curve.dropped),
            "note": "; ".join(curve.notes),
        }
        for curve in curves
    ]
