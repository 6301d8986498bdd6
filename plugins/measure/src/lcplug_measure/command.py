"""`lcplug measure`: a row for each star, and tables of frequencies and of events."""

import json
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any, Unpack

import lcplug_core as lcplug
from lcplug_core import LightCurve, Model, Pipeline, Reading, Run, Unread, UsageError
from lcplug_measure import columns
from lcplug_measure.blends import with_blends
from lcplug_measure.columns import BAND_PREFIX, Described
from lcplug_running import (
    Output,
    Priors,
    SlowJob,
    Tabulation,
    add_inputs,
    add_model,
    add_resume,
    chosen_model,
    chosen_priors,
    in_memory,
    of_router,
    pipeline_named,
    reading,
    router_for,
    writing,
)
from lcplug_tables import (
    TABLE_SUFFIXES,
    Catalogue,
    Kinds,
    Legend,
    Table,
    TableSource,
    Vetting,
    add_parameters,
    add_table_output,
    as_number,
    check_output,
)

PIPELINE = "measure"
LIBRARIES = ("numpy", "scipy", "numba")
# An id is no number if a float would change it: a long one, or one with leading zeros.
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(?!0\d)(?!\d{16})(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Measurements:
    """`stars` has a row for each star, and the others one for each frequency and each event."""

    stars: Table
    frequencies: Table
    events: Table


@in_memory
def measure(
    inputs: Any,
    model: Model | Output = None,
    *,
    priors: Priors = None,
    labels: TableSource | None = None,
    pipeline: str = PIPELINE,
    **options: Unpack[Reading],
) -> Tabulation[Measurements]:
    """Classify each star, and measure what its class is studied for, with uncertainties.

    A star's sectors, quarters, fields and bands are always joined.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    model : str, path or Model, optional
        A bundled model's name, a model file or a model; by default, one for each survey.
    priors : dict or 'auto', optional
        The share of each class that is expected among these stars, or 'auto' to estimate it.
    labels : path or table, optional
        A report's export, whose classes and periods take the place of the model's.
    pipeline : str, default 'measure'
        The pipeline that lists the measurements.

    Returns
    -------
    Measurements
        The tables `stars`, `frequencies` and `events`.
    """
    built = pipeline_named(pipeline, **options)
    if not built.steps["measurements"]:
        raise UsageError(f"pipeline '{pipeline}' has no measurements")
    options["stitch"] = True
    vetting = None if labels is None else Vetting(labels)
    router = router_for(inputs, model, priors, **options)
    stars = _star_columns(built)
    copied = (
        {} if options.get("catalogue") is None else _own(Catalogue(options["catalogue"]), stars)
    )
    stars |= {name: (kind, f"'{own}' in the catalogue") for name, (kind, own) in copied.items()}
    tables = (stars, columns.FREQUENCIES, columns.EVENTS)
    meta = {"lcplug": lcplug.__version__} | {name: version(name) for name in LIBRARIES}
    meta |= {"pipeline": pipeline, "recipe": json.dumps(built.revisions())}
    return Tabulation(
        [{name: kind for name, (kind, _) in table.items()} for table in tables],
        SlowJob(partial(_rows, router, vetting, built, copied)),
        lambda: [
            of_router(router),
            built.recipe(),
            built.revisions(),
            vetting and vetting.table.rows,
        ],
        Measurements,
        partial(_annotated, tables, meta),
        with_blends,
        stitch=True,
    )


measure_to = writing(
    measure,
    0,
    frequencies="Also write a table with a row for each frequency of each pulsator.",
    events="Also write a table with a row for each flare, eclipse and transit.",
)


def _star_columns(pipeline: Pipeline) -> dict[str, tuple[type | str, str]]:
    described = dict(columns.STARS)
    for step in pipeline.steps["measurements"]:
        for name, meaning in step.component.meanings.items():
            if name in described or name in (*columns.DATA, "events", "frequencies"):
                raise UsageError(f"the measurement {step.name} cannot have a column '{name}' too")
            described[name] = step.traits.units.get(name, float), meaning
    return described | dict(columns.DATA)


def _own(catalogue: Catalogue, taken: Described) -> dict[str, tuple[type, str]]:
    """For each of the user's columns: its name in the output, its type and its own name."""
    found: dict[str, tuple[type, str]] = {}
    for own in (name for name in catalogue.columns if name not in ("", "id", "file")):
        name = re.sub(r"[^\w-]+", "_", catalogue.spelling.get(own, own), flags=re.ASCII)
        while name.lower() in map(str.lower, [*taken, *found]) or name.startswith(BAND_PREFIX):
            name = f"catalogue_{name}"
        cells = (cell for cell in catalogue.texts(own) if cell.lower() not in lcplug.BLANKS)
        found[name] = float if all(map(NUMBER.fullmatch, cells)) else str, own
    return found


def _annotated(
    tables: Sequence[Described], meta: dict[str, str], number: int, kinds: Kinds
) -> tuple[Kinds, Legend]:
    described = dict(tables[number])
    for name in (name for name in kinds if name.startswith(BAND_PREFIX)):
        described[name] = "mag", f"magnitude of the mean flux in {name.removeprefix(BAND_PREFIX)}"
    units = {name: described[name][0] if name in described else kinds[name] for name in kinds}
    return units, Legend({name: meaning for name, (_, meaning) in described.items()}, meta)


def _rows(
    router: Callable[[Any], list[dict[str, Any]]],
    vetting: Vetting | None,
    pipeline: Pipeline,
    copied: dict[str, tuple[type, str]],
    curves: Sequence[LightCurve | Unread],
) -> list[list[dict[str, Any]]]:
    # Only workers need the kernels.
    from lcplug_measure.stars import TABLES, as_vetted, measured, rows_beside

    rows = router(curves)
    if vetting is not None:
        rows = [as_vetted(row, vetting.of(row["id"], row["source"])) for row in rows]
    rows = [measured(pipeline, *pair) for pair in zip(curves, rows, strict=True)]
    others = [[own for row in rows for own in rows_beside(row, table)] for table in TABLES]
    for row, curve in zip(rows, curves, strict=True):
        for name, (kind, own) in copied.items():
            cell = curve.catalogue.get(own, "") if isinstance(curve, LightCurve) else ""
            row[name] = cell if kind is str else as_number(cell, own)
    return [[{n: row[n] for n in row if n not in TABLES} for row in rows], *others]


def command(parser: ArgumentParser) -> Run:
    add_model(parser)
    add_table_output(parser)
    own = add_parameters(
        parser, measure_to, frequencies="OUT", events="OUT", labels="CSV", pipeline="NAME"
    )
    add_resume(parser)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        for option in ("output", "frequencies", "events"):
            check_output(arguments, TABLE_SUFFIXES, option)
        options = reading(arguments) | own(arguments) | {"resume": arguments.resume}
        options |= {"priors": chosen_priors(arguments), "model": chosen_model(arguments)}
        return int("error" in measure_to(arguments.paths, arguments.output, **options))

    return run
