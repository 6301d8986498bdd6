"""From the user's inputs and options to a run: of any job, or of one that gives tables."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

from lcplug_core.errors import UsageError, unknown_name
from lcplug_core.inputs import Reader, list_sources
from lcplug_core.lightcurve import LightCurve, ValueKind
from lcplug_core.recipes.registry import Registry
from lcplug_core.roles import ReadOptions
from lcplug_core.running import identity, runner, streaming
from lcplug_core.running.journal import packed
from lcplug_core.running.pools import Running
from lcplug_core.running.task import Curves, Job, Row, Task
from lcplug_core.tables.catalogue import Catalogue, TableSource
from lcplug_core.tables.output import Kinds, other_than, other_than_own_streams
from lcplug_core.tables.table import Table
from lcplug_core.tables.writers import check_table_destination

Output = str | PathLike[str] | None


class Reading(TypedDict, total=False):
    """How to read and run: the command line's options, with `_` for `-`."""

    registry: Registry | str | PathLike[str] | None
    catalogue: TableSource | None
    cache: str | PathLike[str] | None
    jobs: int | None
    timeout: float | None
    scheduler: Any
    stitch: bool
    time_column: str | None
    value_column: str | None
    error_column: str | None
    band_column: str | None
    id_column: str | None
    value_kind: ValueKind | None
    survey: str | None


def registry_of(reading: Reading) -> Registry:
    for name in reading.keys() - Reading.__annotations__.keys():
        raise UsageError(unknown_name("option", name, Reading.__annotations__))
    return Registry.of(reading.get("registry"))


def map_curves(inputs: Any, job: Job[Row], **reading: Unpack[Reading]) -> Iterator[Row]:
    """Run a job on all cores. It takes a list of curves and returns a list of rows."""
    return _Plan.of(inputs, reading).rows(job)


@dataclass(frozen=True)
class Tabulation:
    """A job that gives rows for each of some tables, which all have a `status` column.

    `described` gives whatever decides the rows, so that only the same run is resumed.
    """

    kinds: Sequence[Kinds]
    job: Callable[[Curves], Sequence[Iterable[Mapping[str, Any]]]]
    described: Callable[[], object]

    def tables(self, inputs: Any, **reading: Unpack[Reading]) -> list[Table]:
        """Run it, with the rows in memory."""
        parts = list(map_curves(inputs, partial(_tables, self.kinds, self.job), **reading))
        count = len(self.kinds)
        return [Table.joining(self.kinds[n], parts[n::count]) for n in range(count)]

    def write(
        self, inputs: Any, outputs: Sequence[Output], resume: bool, **reading: Unpack[Reading]
    ) -> list[Counter[str]]:
        """Run it in bounded memory, and count each table's statuses.

        The first table is printed if its output is `None`, and any other left out.
        """
        paths = [None if output is None else Path(output).expanduser() for output in outputs]
        if resume and paths[0] is None:
            raise UsageError("--resume needs -o: a run is kept beside its output")
        plan = _Plan.of(inputs, reading)
        for path, kinds in zip(paths, self.kinds, strict=True):
            if path is not None:
                check_table_destination(path, kinds)
                if isinstance(catalogue := reading.get("catalogue"), str | PathLike):
                    other_than(path, list_sources(catalogue))
                plan = replace(plan, sources=other_than(path, plan.sources))
        if paths[0] is None:
            kept = streaming.temporary_journal(self.kinds)
        else:
            method = identity.digest([self.described(), identity.of_plugin_files()])
            known = {"model or pipeline": method, **plan.identity()}
            kept = streaming.journal_beside(paths[0], self.kinds, known, plan.sources, resume)
        task = plan.task(partial(_packed_tables, self.kinds, self.job))
        with kept as journal:
            running = replace(plan.running, guarded=True)
            return streaming.stream(task, plan.sources, running, journal, paths)


def _tables(kinds: Sequence[Kinds], job: Callable[..., Any], curves: Curves) -> list[Table]:
    return [Table(*pair) for pair in zip(kinds, job(curves), strict=True)]


def _packed_tables(kinds: Sequence[Kinds], job: Callable[..., Any], curves: Curves) -> list[Any]:
    return [packed(table.to_dict()) for table in _tables(kinds, job, curves)]


@dataclass(frozen=True)
class _Plan:
    sources: list[Any]
    reader: Reader
    catalogue: Catalogue | None
    running: Running

    @classmethod
    def of(cls, inputs: Any, reading: Any) -> "_Plan":
        registry = registry_of(reading)
        options, running = _picked(ReadOptions, reading), _picked(Running, reading)
        sources = other_than_own_streams(list_sources(inputs))
        kinds = [source.kind for source in sources if isinstance(source, LightCurve)]
        if any(options.value_kind not in (None, kind) for kind in kinds):
            raise UsageError("value_kind cannot change a LightCurve: give it as its `kind`")
        reader = Reader([] if len(kinds) == len(sources) else registry.loaders(), options)
        table = reading.get("catalogue")
        catalogue = None if table is None else Catalogue(table)
        return cls(list(reader.located(sources)), reader, catalogue, running)

    def task(self, job: Job[Any]) -> Task:
        attaching = job if self.catalogue is None else partial(_with_rows, self.catalogue, job)
        return Task(self.reader, attaching)

    def rows(self, job: Job[Row]) -> Iterator[Row]:
        with closing(runner.run(self.task(job), self.sources, self.running)) as work:
            for _, done in work:
                yield from runner.rows_of(done)

    def identity(self) -> dict[str, str]:
        loaders = [
            (step.name, step.revision, step.stored_parameters()) for step in self.reader.loaders
        ]
        return {
            "inputs": identity.of_sources(self.sources),
            "options": identity.digest([vars(self.reader.options), self.running.stitch, loaders]),
            "catalogue": identity.digest(self.catalogue and self.catalogue.rows),
        }


def _picked(kind: Any, reading: Any) -> Any:
    """The dataclass, made from those of the keywords that are its fields."""
    return kind(**{f.name: reading[f.name] for f in fields(kind) if f.name in reading})


def _with_rows(catalogue: Catalogue, job: Job[Row], curves: Curves) -> list[Row]:
    return job(catalogue.attach(curves))
