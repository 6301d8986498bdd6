"""Chooses among the records of a nested table, such as an alert's several histories."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lcplug_core import Array, ReadOptions
from lcplug_formats.frame import FIELD, Columns, Frame
from lcplug_formats.names import DATE, key, time_columns

# An alert's newest detection, its earlier ones, and any forced photometry with the same columns.
ALERTS = (
    ("diaSource", "prvDiaSources", "prvDiaForcedSources"),
    ("candidate", "prv_candidates", ""),
)


def views(frame: Frame, options: ReadOptions) -> Iterator[Frame]:
    """The table once for each record that has times, best first, with plain names."""
    records: dict[str, list[str]] = defaultdict(list)
    for name in frame.names:
        record, is_field, field = name.rpartition(FIELD)
        records[record if is_field else ""].append(field)
    if not records.keys() - {""}:
        yield frame
        return
    series = [record for record, fields in records.items() if record and _has_times(fields)]
    # Forced photometry misses no faint points, and limits are no photometry at all.
    series.sort(key=lambda record: ("forced" not in record.lower(), "non" in record.lower()))
    given = (options.time_column or "", options.value_column or "")
    if asked := [r for r in series if any(name.startswith(f"{r}.") for name in given)]:
        yield _view(frame, records, asked[0], series, spelt_out=True)
        return
    for alert in ALERTS:
        if alert[0] in series and alert[1] in series:
            yield _history(frame, records, alert)
    for record in series or [""]:
        yield _view(frame, records, record, series)


def _has_times(fields: Sequence[str]) -> bool:
    return any(
        not DATE.fullmatch(key(name)) or "date" in key(name) for name in time_columns(fields)
    )


def _view(
    frame: Frame,
    records: Mapping[str, list[str]],
    chosen: str,
    series: Sequence[str],
    spelt_out: bool = False,
) -> Frame:
    """The chosen record's fields come first to a name; others then keep their record's."""
    source: dict[str, str] = {}
    for record in dict.fromkeys([chosen, "", *(r for r in records if r not in series)]):
        for field in records.get(record, ()):
            own = f"{record}{FIELD}{field}" if record else field
            # A table's own id holds for all its lists.
            is_free = field not in source or (not record and key(field).endswith("id"))
            source[field if is_free else own.replace(FIELD, ".")] = own
    if spelt_out:
        source |= {f"{chosen}.{field}": f"{chosen}{FIELD}{field}" for field in records[chosen]}

    def batches(names: Sequence[str]) -> Iterator[Columns]:
        for batch in frame.batches(list({source[name]: None for name in names})):
            yield {name: batch[source[name]] for name in names}

    units = {name: frame.units.get(own) for name, own in source.items()}
    return replace(frame, names=tuple(source), batches=batches, units=units)


def _history(frame: Frame, records: Mapping[str, list[str]], alert: Sequence[str]) -> Frame:
    """Each alert's forced photometry or its detections, whichever has more points."""
    newest, earlier, forced = alert
    fields = [field for field in records[newest] if field in records[earlier]]
    outer = [name for name in records.get("", ()) if key(name) == "objectid"]
    time = time_columns(fields)[0]

    def batches(names: Sequence[str]) -> Iterator[Columns]:
        wanted = [
            f"{record}{FIELD}{field}"
            for record in filter(None, alert)
            for field in dict.fromkeys([time, *names])
            if field in records.get(record, ())
        ]
        for batch in frame.batches([*wanted, *outer]):
            lists = partial(_lists, batch, time)
            is_forced = [
                len(fixed) > len(found)
                for fixed, found in zip(lists(forced, time), lists(earlier, time), strict=True)
            ]
            columns = {name: batch[name] for name in outer}
            for name in (name for name in names if name not in outer):
                cells = zip(*(lists(record, name) for record in alert), is_forced, strict=True)
                columns[name] = np.fromiter(
                    (fixed if chosen else _joined(old, new) for new, old, fixed, chosen in cells),
                    object,
                )
            yield columns

    return replace(frame, names=(*outer, *fields), batches=batches, units={})


def _lists(batch: Columns, time: str, record: str, field: str) -> list[Array]:
    """A list for each row, with empty cells if the record lacks the field."""
    rows = len(next(iter(batch.values())))
    if (column := batch.get(f"{record}{FIELD}{field}")) is not None:
        return [np.array([cell] if np.ndim(cell) == 0 else cell) for cell in column]
    if field == time:
        return [np.empty(0)] * rows
    return [np.full(len(times), np.nan) for times in _lists(batch, time, record, time)]


def _joined(earlier: Array, newest: Array) -> Array:
    if earlier.dtype.kind == newest.dtype.kind:
        return np.concatenate([earlier, newest])
    return np.array([*earlier.tolist(), *newest.tolist()], object)
