"""Runs that write their tables, keeping the rows on disk so that they can be resumed."""

import logging
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from lcplug_core.errors import LcplugError, UsageError, explain
from lcplug_core.inputs import JOURNAL_SUFFIX
from lcplug_running.identity import change_in, outline
from lcplug_running.journal import Journal
from lcplug_running.pools import RunOptions
from lcplug_running.runner import run
from lcplug_running.task import Task
from lcplug_tables.writers import Columns, Kinds

log = logging.getLogger("lcplug")

SPOOLED_BYTES = 8_000_000
# Forgetting `--resume` may cost this much work, and no more.
DISPENSABLE_SECONDS = 600


def stream(
    task: Task, sources: list[Any], running: RunOptions, journal: Journal
) -> Generator[None]:
    """Go on with the journal's run, pausing after each addition."""
    with closing(run(task, sources, running, journal.position)) as work:
        for position, done in work:
            journal.add(position, sum(part.curves for part in done), [part.rows for part in done])
            yield


def drained(journal: Journal, steps: Iterable[None]) -> Iterator[Columns]:
    """The first table's rows so far, then those of each step. The journal is emptied of them."""
    for _ in chain([None], steps):
        yield from journal.blocks(0)
        journal.begin({}, outline([]))


@contextmanager
def temporary_journal(kinds: Sequence[Kinds]) -> Iterator[Journal]:
    """For printing, which must wait until every column is known."""
    with SpooledTemporaryFile(SPOOLED_BYTES) as file:
        journal = Journal(file, "", kinds)
        journal.begin({}, outline([]))
        yield journal


@contextmanager
def journal_beside(
    output: Path,
    kinds: Sequence[Kinds],
    identity: Mapping[str, str],
    sources: list[Any],
    resume: bool,
) -> Iterator[Journal]:
    """The journal of a run, which is deleted once the run has ended well."""
    path = output.with_name(output.name + JOURNAL_SUFFIX)
    with _locked(path) as file:
        journal = Journal(file, str(path), kinds)
        heading = journal.heading()
        if heading and resume:
            _require_same_run(path, heading, identity, sources)
            journal.resume()
            log.info("resuming after %s curves", f"{journal.curves:,}")
        elif heading and path.stat().st_mtime - heading["began"] > DISPENSABLE_SECONDS:
            raise UsageError(
                f"{path} holds a long unfinished run; add --resume, or delete it to start again"
            )
        elif heading:
            log.info("starting afresh: an unfinished run was here, but no --resume was given")
        ended_well = False
        try:
            if not (heading and resume):
                journal.begin(identity, outline(sources))
            yield journal
            ended_well = True
        except OSError as error:
            raise LcplugError(f"cannot finish {output}: {explain(error)}") from error
        finally:
            if ended_well or not journal.curves:
                _delete(path, file)
            else:
                kept = f"{journal.curves:,} curves are kept in {path}"
                log.warning("%s; the same command with --resume goes on from there", kept)


def _require_same_run(
    path: Path, heading: Mapping[str, Any], identity: Mapping[str, str], sources: list[Any]
) -> None:
    if changed := [what for what, was in heading["identity"].items() if identity.get(what) != was]:
        how = change_in(sources, heading["inputs"], heading["began"]) if "inputs" in changed else ""
        raise UsageError(
            f"cannot resume: the {' and the '.join(changed)} changed since the run began"
            f"{how and f' ({how})'}; "
            f"undo that, or delete {path} to start again"
        )


@contextmanager
def _locked(path: Path) -> Iterator[IO[bytes]]:
    """The file, made if need be, and kept from other runs wherever the system has locks."""
    file = open(path, "a+b")  # noqa: SIM115
    try:
        try:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another run is writing {path}") from None
        except ImportError, OSError:  # Windows, and some file systems of clusters.
            pass
        yield file
    finally:
        # After a failed write, closing would fail in the same way.
        with suppress(OSError):
            file.close()


def _delete(path: Path, file: IO[bytes]) -> None:
    if os.name == "nt":  # It cannot delete an open file. Elsewhere the lock is held to the end.
        with suppress(OSError):
            file.close()
    path.unlink(missing_ok=True)
