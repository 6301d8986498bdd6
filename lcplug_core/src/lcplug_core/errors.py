"""The ways in which work can fail, each with its own outcome for the user."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches


class LcplugError(Exception):
    """A failure whose message is written for the user."""


class UsageError(LcplugError):
    """A wrong call, registry, labels file or model. It stops the run."""


class NotInstalledError(UsageError):
    """A component that exists, but cannot be used in this environment."""


class UnreadableError(LcplugError):
    """Input that cannot be understood. It costs one `error` row."""


class CompanionFileError(UnreadableError):
    """A file that lies beside light curves, such as their labels. Passed over in a folder."""


class SkipCurve(LcplugError):
    """A curve that was read but holds too little to judge. It costs one `skipped` row."""


class Scalar(str):
    """A YAML scalar as it was typed, with its place for messages.

    The field that takes it gives it a type, so `007` and `1e-3` both work.
    """

    file: str
    place: str

    @classmethod
    def at(cls, text: str, file: str, line: int | None = None) -> Scalar:
        scalar = cls(text)
        scalar.file, scalar.place = file, file if line is None else f"{file}:{line}"
        return scalar


def located(name: object, message: str) -> str:
    """Put a name's file and line before a message, if it was typed into a registry."""
    return f"{name.place}: {message}" if isinstance(name, Scalar) else message


def unknown_name(what: str, name: str, valid: Iterable[str]) -> str:
    """Word the complaint about a misspelt name, with the nearest valid one."""
    names = {known.lower(): known for known in sorted(valid)}
    for nearest in get_close_matches(name.lower(), names, n=1):
        return f"unknown {what} '{name}'; did you mean '{names[nearest]}'?"
    return f"unknown {what} '{name}'; valid: {', '.join(names.values()) or 'none'}"


def is_full_disk(error: BaseException) -> bool:
    """A full disk is not the fault of the current curve, so it stops the run."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def explain(error: BaseException) -> str:
    """Give an exception as one line. Only unexpected ones show their type."""
    text = " ".join(str(error).split())
    return text if isinstance(error, LcplugError | OSError) else f"{type(error).__name__}: {text}"
