"""A job that gives tables, and its two forms: in memory, or written as it runs."""

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial, wraps
from inspect import Parameter, signature
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from lcplug_core import Reading, UsageError, map_curves, takes_reading
from lcplug_core.inputs import list_sources
from lcplug_core.run import Curves, Inputs, registry_of
from lcplug_core.signatures import PARAMETERS, redeclare
from lcplug_running import identity, streaming
from lcplug_running.journal import packed
from lcplug_running.masking import ranges_of
from lcplug_running.pools import RunOptions
from lcplug_running.runner import task_for
from lcplug_running.task import SlowJob
from lcplug_tables import Table, tally
from lcplug_tables.destinations import other_than, other_than_own_streams
from lcplug_tables.writers import (
    Blocks,
    Columns,
    Kinds,
    Legend,
    check_table_destination,
    print_table,
    write_table,
)

log = logging.getLogger("lcplug")

Output = str | PathLike[str] | None

# A shorter run prints only the columns that its own rows have.
HELD_BACK_CURVES = 1000

WRITING = """Write the rows of `{name}` as they come, in bounded memory, and count each status.

{parameters}

Returns
-------
collections.Counter
    The number of curves of each status."""
OUTPUTS = """
output : path or None
    A `.csv`, `.parquet`, `.ecsv`, `.fits` or `.vot` file, or None to print the rows.
resume : bool, default False
    Finish the interrupted run of this output."""


@dataclass(frozen=True)
class Tabulation[Result]:
    """A job that gives rows for each of some tables, which all have a `status` column.

    `described` gives all that the rows depend on, so that only the same run is resumed.
    `result` makes what the caller gets of the tables. Once all rows are known, `annotate` gives the
    units and the legend for a table's number and columns, and `finish` revises the first table.
    `stitch` joins each star's curves, asked or not. If `further_columns` can tell all that rows
    may add to the first table, a long run prints them as they come.
    """

    kinds: Sequence[Kinds]
    job: Callable[[Curves], Sequence[Iterable[Mapping[str, Any]]]]
    described: Callable[[], object]
    result: Callable[..., Result] = lambda first, *others: first
    annotate: Callable[[int, Kinds], tuple[Kinds, Legend]] = lambda _, kinds: (kinds, Legend())
    finish: Callable[[Blocks], Blocks] = lambda blocks: blocks
    stitch: bool = False
    further_columns: Callable[[], Kinds | None] = lambda: None

    def tables(self, inputs: Any, **reading: Unpack[Reading]) -> list[Table]:
        """Run it, with the rows in memory."""
        parts = list(map_curves(inputs, self._giving(_tables), **reading))
        count = len(self.kinds)
        tables = []
        for number in range(count):
            table = Table.joining(self.kinds[number], parts[number::count])
            kinds, legend = self.annotate(number, table.kinds)
            [columns] = self._finished(number, partial(_as_blocks, table))()
            tables.append(Table.of(kinds, columns, legend))
        return tables

    def _giving(self, tables: Callable[..., list[Any]]) -> Callable[[Curves], list[Any]]:
        job = partial(tables, self.kinds, self.job)
        return SlowJob(job) if isinstance(self.job, SlowJob) else job

    def _finished(self, table: int, blocks: Blocks) -> Blocks:
        return blocks if table else self.finish(blocks)

    def write(
        self, inputs: Any, outputs: Sequence[Output], resume: bool, **reading: Unpack[Reading]
    ) -> list[Counter[str]]:
        """Run it in bounded memory, and count each table's statuses.

        The first table is printed if its output is `None`, and any other left out.
        """
        paths = [None if output is None else Path(output).expanduser() for output in outputs]
        if resume and paths[0] is None:
            raise UsageError("--resume needs -o: a run is kept beside its output")
        running, run = RunOptions.of(reading, guarded=True), Inputs.of(inputs, reading)
        task, catalogue = task_for(run, self._giving(_packed_tables))
        sources = other_than_own_streams(run.sources)
        for path, kinds in zip(paths, self.kinds, strict=True):
            if path is not None:
                check_table_destination(path, kinds)
                if isinstance(file := reading.get("catalogue"), str | PathLike):
                    other_than(path, list_sources(file))
                sources = other_than(path, sources)
        if paths[0] is None:
            kept = streaming.temporary_journal(self.kinds)
        else:
            loaders = [(s.name, s.revision, s.stored_parameters()) for s in run.reader.loaders]
            options = [vars(run.reader.options), running.star or running.stitch, loaders]
            known = {
                "model or pipeline": identity.digest(
                    [self.described(), identity.of_plugin_files()]
                ),
                "inputs": identity.of_sources(sources),
                "options": identity.digest([*options, *ranges_of(reading.get("mask"))]),
                "catalogue": identity.digest(catalogue and catalogue.rows),
            }
            kept = streaming.journal_beside(paths[0], self.kinds, known, sources, resume)
        with kept as journal, closing(streaming.stream(task, sources, running, journal)) as steps:
            columns = None
            try:
                if not any(paths) and any(journal.curves > HELD_BACK_CURVES for _ in steps):
                    columns = self.further_columns()
                if columns is None:
                    deque(steps, 0)
            except KeyboardInterrupt:
                if paths[0] is None:
                    print_table(journal.kinds[0], journal.blocks(0))
                raise
            if columns is not None:
                journal.kinds[0] |= columns
                print_table(journal.kinds[0], streaming.drained(journal, steps))
                return journal.statuses
            for number, path in reversed(list(enumerate(paths))):
                kinds, legend = self.annotate(number, journal.kinds[number])
                blocks = self._finished(number, partial(journal.blocks, number))
                if path is not None:
                    write_table(path, kinds, blocks, "draft", legend)
                    log.info("wrote %s: %s", path, tally(journal.statuses[number]))
                elif number == 0:
                    print_table(kinds, blocks())
            return journal.statuses


def _as_blocks(table: Table) -> list[Columns]:
    return [table.to_dict()]


def _tables(kinds: Sequence[Kinds], job: Callable[..., Any], curves: Curves) -> list[Table]:
    return [Table(*pair) for pair in zip(kinds, job(curves), strict=True)]


def _packed_tables(kinds: Sequence[Kinds], job: Callable[..., Any], curves: Curves) -> list[Any]:
    return [packed(table.to_dict()) for table in _tables(kinds, job, curves)]


def _planned(plan: Any, inputs: Any, arguments: Any, keywords: Any) -> tuple[Any, Any]:
    """The `Tabulation` that a call asks for, and its reading options with the registry parsed."""
    own = signature(plan).parameters
    reading: Any = {name: value for name, value in keywords.items() if name not in own}
    reading["registry"] = registry_of(reading)
    work = plan(inputs, *arguments, **keywords | reading)
    return work, reading | ({"stitch": True} if work.stitch else {})


def in_memory[**Given, Result](
    plan: Callable[Given, Tabulation[Result]],
) -> Callable[Given, Result]:
    """Make a function that plans a `Tabulation` for its `inputs` run it, and return the result."""

    @wraps(plan)
    def run(inputs: Any, *arguments: Any, **keywords: Any) -> Any:
        work, reading = _planned(plan, inputs, arguments, keywords)
        return work.result(*work.tables(inputs, **reading))

    [result] = (planned := signature(plan)).return_annotation.__args__
    vars(run)["__signature__"] = planned.replace(return_annotation=result)
    return takes_reading(run)  # type: ignore[return-value]


def writing(function: Any, counted: int = -1, **more_outputs: str) -> Callable[..., Counter[str]]:
    """The form of an `in_memory` function that writes its first table to `output`.

    `more_outputs` name and describe the parameters that take the other tables. It returns the
    statuses of the table that is `counted`, which has a row for each curve.
    """

    def write(
        inputs: Any, output: Output, *arguments: Any, resume: bool = False, **keywords: Any
    ) -> Counter[str]:
        outputs = [output, *(keywords.pop(name, None) for name in more_outputs)]
        work, reading = _planned(function.__wrapped__, inputs, arguments, keywords)
        return work.write(inputs, outputs, resume, **reading)[counted]

    inputs, output, _, resume, _ = signature(write).parameters.values()
    _, *others = signature(function).parameters.values()
    more = [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in more_outputs]
    listed = PARAMETERS.search(function.__doc__)
    write.__doc__ = WRITING.format(name=function.__name__, parameters=listed and listed[0])
    write.__name__ = write.__qualname__ = f"{function.__name__}_to"
    write.__module__ = function.__module__
    described = (f"\n{name} : path, optional\n    {text}" for name, text in more_outputs.items())
    redeclare(write, [inputs, output, *others, *more, resume], OUTPUTS + "".join(described))
    return write
