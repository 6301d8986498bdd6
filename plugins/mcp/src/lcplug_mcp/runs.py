"""Tools that run a command of lcplug. A method's docstring is what the assistant reads.

Each is a process of its own, so that it can be cancelled, and its crash ends nothing else.
"""

import csv
import json
import sys
from collections import Counter, deque
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryFile
from typing import Any, Literal, TypedDict

import anyio
from anyio.streams.text import TextReceiveStream
from mcp.server.mcpserver import Context

from lcplug_core import UsageError
from lcplug_mcp.folder import Folder
from lcplug_tables import Table

# The exit status of a run that was finished, though some of its curves could not be read.
SOME_ERRORS = 1
BEAT_SECONDS = 3
SHOWN_ROWS, SHOWN_MESSAGES, SHOWN_FEATURES = 8, 8, 10


class Reading(TypedDict, total=False):
    """For what a file does not say. `stitch` joins each star's files."""

    time_column: str
    value_column: str
    error_column: str
    band_column: str
    id_column: str
    value_kind: Literal["flux", "mag", "relative", "percent", "ppt", "ppm", "difference"]
    survey: str
    stitch: bool


@dataclass(frozen=True)
class Runs:
    folder: Folder

    async def inspect(self, ctx: Context, paths: list[str], reading: Reading | None = None) -> Any:
        """Say how files or folders of curves are read: ids, columns, points, span and cadence."""
        printed, messages = await self._run(ctx, "inspect", paths, reading, json=True)
        rows = json.loads(printed)
        statuses = Counter(row["status"] for row in rows)
        return self._told(curves=statuses, first=rows[: SHOWN_ROWS // 2], messages=messages)

    async def classify(
        self, ctx: Context, paths: list[str], output: str, model: str | None = None,
        reading: Reading | None = None,
    ) -> Any:  # fmt: skip
        """Give each curve a class, probabilities and a period, in the new .csv file `output`.

        `model` is a bundled model's name or a .lcmodel file; by default it goes by the survey.
        """
        return await self._tabulate(ctx, "classify", paths, output, model, reading)

    async def measure(
        self, ctx: Context, paths: list[str], output: str, model: str | None = None,
        reading: Reading | None = None,
    ) -> Any:  # fmt: skip
        """Write a catalogue to the new .csv file `output`: ephemerides, depths, modes, flares."""
        return await self._tabulate(ctx, "measure", paths, output, model, reading)

    async def train(
        self, ctx: Context, paths: list[str], labels: str, pipeline: str, output: str,
        registry: str | None = None, reading: Reading | None = None,
    ) -> Any:  # fmt: skip
        """Train a pipeline on the curves that `labels` lists, and save a new .lcmodel file."""
        options = self._learning(labels, registry) | {"pipeline": pipeline}
        options["output"] = self.folder.new(output, [".lcmodel"])
        return self._told(messages=(await self._run(ctx, "train", paths, reading, **options))[1])

    async def evaluate(
        self, ctx: Context, paths: list[str], labels: str, output: str, pipeline: str | None = None,
        model: str | None = None, registry: str | None = None, folds: int | None = None,
        reading: Reading | None = None,
    ) -> Any:  # fmt: skip
        """Score a `pipeline` in folds that are split by star, or a trained `model` as it is.

        The new folder `output` gets scores.json, confusion.csv, and a page, report.html. For a
        pipeline they have each feature's importance too.
        """
        options = self._learning(labels, registry) | {"pipeline": pipeline, "folds": folds}
        options["model"] = model and self.folder.model(model)
        (place := self.folder.new(output)).mkdir()
        try:
            options |= {"json": True, "report": place / "report.html"}
            printed, messages = await self._run(ctx, "evaluate", paths, reading, **options)
        finally:
            if not any(place.iterdir()):
                place.rmdir()
        (place / "scores.json").write_text(printed, "utf-8")
        confusion = (scores := json.loads(printed))["confusion"]
        rows = [
            {"true class": label} | {n: str(c) for n, c in row.items()}
            for label, row in confusion.items()
        ]
        Table(dict.fromkeys(rows[0], str), rows).write(place / "confusion.csv")
        for level, losses in scores.get("importance", {}).items():
            scores["importance"][level] = dict(list(losses.items())[:SHOWN_FEATURES])
        return self._told(**scores, folder=output, messages=messages)

    def _learning(self, labels: str, registry: str | None) -> dict[str, Any]:
        return {
            "labels": self.folder.file(labels),
            "registry": registry and self.folder.registry(registry),
        }

    async def _tabulate(
        self,
        ctx: Context,
        command: str,
        paths: list[str],
        output: str,
        model: str | None,
        reading: Any,
    ) -> str:
        options = {
            "model": model and self.folder.model(model),
            "output": self.folder.new(output, [".csv"]),
        }
        self.folder.new(f"{output}.partial")
        _, messages = await self._run(ctx, command, paths, reading, **options)
        summary = await anyio.to_thread.run_sync(_summary, self.folder.file(output))
        return self._told(file=output, **summary, messages=messages)

    def _told(self, **parts: Any) -> str:
        return json.dumps(parts, ensure_ascii=False)

    async def _run(
        self, ctx: Context, command: str, paths: list[str], reading: Any, **options: Any
    ) -> tuple[str, list[str]]:
        """What the command printed, and its last messages, which also go out as progress."""
        # With its value joined on, no option can be taken for another, such as --plugin.
        words = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, value in (dict(reading or {}) | options).items()
            if value is not None and value is not False
        ]
        inputs = [await anyio.to_thread.run_sync(self.folder.curves, path) for path in paths]
        words += [
            f"./{self.folder.named(p)}"
            if Path(p).is_absolute() and Path(p) != self.folder.root
            else p
            for p in inputs
        ]
        # -P keeps Python from importing what lies in the folder.
        program = [sys.executable, "-P", "-m", "lcplug_core", command, *words]
        messages, beats = deque([f"{command} has started"], SHOWN_MESSAGES), count()

        async def report() -> None:
            while True:
                await ctx.report_progress(next(beats), None, messages[-1])
                await anyio.sleep(BEAT_SECONDS)

        settings: Any = {
            "cwd": self.folder.root,
            "env": self.folder.environment(),
            "stdin": DEVNULL,
        }
        with TemporaryFile() as printed:
            async with (
                await anyio.open_process(program, stdout=printed, **settings) as process,
                anyio.create_task_group() as tasks,
            ):
                tasks.start_soon(report)
                assert process.stderr is not None
                async for text in TextReceiveStream(process.stderr, errors="replace"):
                    messages.extend(filter(None, self.folder.named(text).splitlines()))
                status = await process.wait()
                tasks.cancel_scope.cancel()
            if status not in (0, SOME_ERRORS):
                raise UsageError(messages[-1].removeprefix("lcplug: error: "))
            printed.seek(0)
            return printed.read().decode(), [line for line in messages if line.startswith("lcplug")]


def _summary(table: Path) -> dict[str, Any]:
    """A large table stays in its file."""
    counts, first = Counter[str](), list[dict[str, str]]()
    with table.open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream):
            counts[row["label"] or f"({row['status']})"] += 1
            if len(first) < SHOWN_ROWS:
                first.append(
                    {n: cell for n, cell in row.items() if cell and not n.startswith("p_")}
                )
    return {"rows": counts.total(), "classes": counts, "first": first}
