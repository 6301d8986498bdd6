"""The Python API. The command line is a thin layer on it.

`inputs` is a path, a `LightCurve`, a tuple of arrays, a table, or a list of these. Every
function also takes the keywords of `Reading`.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from os import PathLike
from typing import Any, TypedDict, TypeVar, Unpack

from lcplug_core import runner
from lcplug_core.batch import Batch
from lcplug_core.cache import FeatureCache
from lcplug_core.catalogue import Catalogue, TableSource
from lcplug_core.errors import UnreadableError, UsageError, unknown_name
from lcplug_core.inputs import Reader, list_sources
from lcplug_core.lightcurve import LightCurve, ValueKind
from lcplug_core.model import RESULT_COLUMNS, Model, status_row
from lcplug_core.output import LEADING_COLUMNS
from lcplug_core.pipeline import Pipeline
from lcplug_core.registry import Registry
from lcplug_core.roles import ReadOptions, Unread
from lcplug_core.routing import CONTINUOUS, SPARSE, ModelSource, Router
from lcplug_core.segments import prepare
from lcplug_core.table import Table

Row = TypeVar("Row")
Curves = Sequence[LightCurve | Unread]


class Reading(TypedDict, total=False):
    """How to read and run: the command line's options, with `_` for `-`."""

    registry: Registry | str | PathLike[str] | None
    catalogue: TableSource | None
    cache: str | PathLike[str] | None
    jobs: int | None
    stitch: bool
    time_column: str | None
    value_column: str | None
    error_column: str | None
    band_column: str | None
    id_column: str | None
    value_kind: ValueKind | None
    survey: str | None


def read(inputs: Any, **reading: Unpack[Reading]) -> list[LightCurve]:
    """Read light curves. Unlike the other functions, it raises on the first unreadable one."""
    curves = []
    for curve in _Run.of({"jobs": 1} | reading).over(inputs, list):
        if isinstance(curve, Unread):
            raise UnreadableError(f"{curve.source or curve.id or 'input'}: {curve.reason}")
        curves.append(curve)
    return curves


def inspect(inputs: Any, **reading: Unpack[Reading]) -> list[dict[str, Any]]:
    """Say what was understood and what was dropped, for each curve."""
    return list(_Run.of(reading).over(inputs, _inspect))


def classify(
    inputs: Any,
    model: ModelSource | None = None,
    *,
    priors: Mapping[str, float] | None = None,
    **reading: Unpack[Reading],
) -> Table:
    """Give one row for each curve. With no `model`, the registry's `surveys` choose.

    `priors` are the shares of the classes that are expected among these stars.
    """
    if not isinstance(model, Model | str | PathLike | None):
        raise UsageError("the second argument is the model; give arrays as one tuple, (time, flux)")
    reading["registry"] = _Run.of(reading).registry
    return Table(RESULT_COLUMNS, map_curves(inputs, router(model, priors, **reading), **reading))


def router(
    model: ModelSource | None, priors: Mapping[str, float] | None = None, **reading: Unpack[Reading]
) -> Router:
    """The job that `classify` runs, which can also give each curve's model."""
    if model is None:
        return Router(_Run.of(reading).registry.survey_models, priors or {})
    return Router({CONTINUOUS: model, SPARSE: model}, priors or {})


def features(inputs: Any, pipeline: str, **reading: Unpack[Reading]) -> Table:
    """Give a pipeline's features for each curve, averaged over its segments."""
    run = _Run.of(reading)
    built = run.registry.pipeline(pipeline)
    if not built.feature_names:
        raise UsageError(f"pipeline '{pipeline}' has no feature extractors")
    cache = FeatureCache.of(built, reading.get("cache") or "off")
    columns = dict.fromkeys(LEADING_COLUMNS, str) | dict.fromkeys(built.feature_names, float)
    return Table(columns, _logging_problems(run.over(inputs, partial(_features, built, cache))))


def pipeline_named(name: str, **reading: Unpack[Reading]) -> Pipeline:
    """A pipeline of the registry that `reading` gives."""
    return _Run.of(reading).registry.pipeline(name)


def map_curves(inputs: Any, job: runner.Job[Row], **reading: Unpack[Reading]) -> Iterator[Row]:
    """Run a plugin's own job on all cores. It takes a list of curves and returns a list of rows."""
    return _Run.of(reading).over(inputs, job)


@dataclass(frozen=True)
class _Run:
    registry: Registry
    options: ReadOptions
    catalogue: TableSource | None
    jobs: int | None
    stitch: bool

    @classmethod
    def of(cls, reading: Any) -> "_Run":
        for name in reading.keys() - Reading.__annotations__.keys():
            raise UsageError(unknown_name("option", name, Reading.__annotations__))
        if (jobs := reading.get("jobs")) is not None and jobs < 1:
            raise UsageError(f"jobs must be at least 1, not {jobs}")
        registry = reading.get("registry")
        given = {field.name: reading.get(field.name) for field in fields(ReadOptions)}
        return cls(
            registry if isinstance(registry, Registry) else Registry(registry),
            ReadOptions(**given),
            reading.get("catalogue"),
            jobs,
            reading.get("stitch", False),
        )

    def over(self, inputs: Any, job: runner.Job[Row]) -> Iterator[Row]:
        sources = list_sources(inputs)
        curves = [source for source in sources if isinstance(source, LightCurve)]
        if any(self.options.value_kind not in (None, curve.kind) for curve in curves):
            raise UsageError("value_kind cannot change a LightCurve: give it as its `kind`")
        loaders = [] if len(curves) == len(sources) else self.registry.loaders()
        job = job if self.catalogue is None else partial(_with_rows, Catalogue(self.catalogue), job)
        reader = Reader(loaders, self.options)
        return runner.run(job, list(reader.located(sources)), reader, self.jobs, self.stitch)


def _with_rows(catalogue: Catalogue, job: runner.Job[Row], curves: Curves) -> list[Row]:
    return job(catalogue.attach(curves))


def _features(
    pipeline: Pipeline, cache: FeatureCache | None, curves: Curves
) -> list[dict[str, Any]]:
    prepared = [prepare(pipeline, curve) for curve in curves]
    batch = Batch.of(pipeline, prepared)
    if cache is not None:
        cache.compute(batch)
    of_segment = dict(zip(batch.segments, batch.features(), strict=True))
    rows = [status_row(curve) for curve in prepared]
    for row, curve in zip(rows, prepared, strict=True):
        if not curve.problem:
            values = curve.combine(of_segment.__getitem__).tolist()
            row.update(zip(pipeline.feature_names, values, strict=True))
    return rows


def _logging_problems(rows: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The feature table has no `note` column, so reasons go to the log."""
    for row in rows:
        note = row.pop("note")
        if row["status"] != "ok":
            logging.getLogger("lcplug").warning("%s (%s): %s", row["id"], row["source"], note)
        yield row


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
