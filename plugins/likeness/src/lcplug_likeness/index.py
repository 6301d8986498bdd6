"""A run's stars and their vectors, in an Arrow file that is mapped and never loaded whole."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lcplug_core import Array, UsageError

SUFFIX = ".lcindex"
FORMAT = b"1"
TEXTS = ("id", "source", "status", "label", "model", "note")
SCHEMA = pa.schema([*((name, pa.string()) for name in TEXTS), ("vector", pa.binary())])
BATCH_ROWS = 4096


@contextmanager
def writing_index(path: Path, made_by: str) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Gives a function that adds a row of `classify`, with any `vector` under that key.

    `made_by` stands for the models. A batch holds the stars of one, or stars with no vector.
    """
    schema = SCHEMA.with_metadata({"lcplug_index": FORMAT, "made_by": made_by})
    waiting: dict[tuple[str, int], list[dict[str, Any]]] = defaultdict(list)
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, schema) as writer:

        def add(row: Mapping[str, Any]) -> None:
            vector = b"" if row.get("vector") is None else row["vector"].astype("<i2").tobytes()
            own = {n: row.get(n, "").encode(errors="backslashreplace") for n in TEXTS}
            (rows := waiting[row.get("model", ""), len(vector)]).append(own | {"vector": vector})
            if len(rows) == BATCH_ROWS:
                writer.write_batch(pa.RecordBatch.from_pylist(rows, schema))
                rows.clear()

        yield add
        for rows in filter(None, waiting.values()):
            writer.write_batch(pa.RecordBatch.from_pylist(rows, schema))


class Index:
    """Stars go by their number in the file. `spaces` has each model's numbers and vectors."""

    def __init__(self, path: Path) -> None:
        try:
            self.table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
            self.table.validate()
            stated = self.table.schema.metadata
            is_ours, self.made_by = self.table.schema.equals(SCHEMA), stated[b"made_by"].decode()
        except (pa.ArrowException, OSError, KeyError, TypeError) as error:
            raise UsageError(f"{path} is no index of stars, or is damaged") from error
        if not is_ours or stated.get(b"lcplug_index") != FORMAT:
            raise UsageError(f"{path} was made by another release of lcplug; make it again")
        self._batches = self.table.to_batches()
        self._starts = np.cumsum([0, *map(len, self._batches)])
        self.spaces: dict[tuple[str, int], tuple[list[Array], list[Array]]] = {}
        for batch, start in zip(self._batches, self._starts, strict=False):
            if width := len(batch["vector"][0].as_py()) // 2:
                space = self.spaces.setdefault((batch["model"][0].as_py(), width), ([], []))
                space[0].append(np.arange(start, start + len(batch)))
                cells = np.frombuffer(batch["vector"].buffers()[2], "<i2", width * len(batch))
                space[1].append(cells.reshape(-1, width))

    def __len__(self) -> int:
        return len(self.table)

    def texts(self, numbers: Array, names: Sequence[str] = TEXTS) -> dict[str, Array]:
        """The columns of these stars. Arrow's `take` on the whole would first copy all of it."""
        order = np.argsort(numbers, kind="stable")
        ends = np.searchsorted(numbers[order], self._starts[1:-1])
        parts = zip(self._batches, np.split(numbers[order], ends), self._starts, strict=False)
        taken = [batch.select(names).take(own - start) for batch, own, start in parts if len(own)]
        rows = pa.Table.from_batches(taken, self.table.select(names).schema).take(np.argsort(order))
        return {name: rows[name].to_numpy() for name in names}

    def vector(self, number: int) -> Array:
        return np.frombuffer(self.table["vector"][number].as_py(), "<i2")
