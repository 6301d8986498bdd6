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


def unknown_name(what: str, name: str, valid: Iterable[str]) -> str:
    """Word the complaint about a misspelt name, with the nearest valid one."""
    names = {known.lower(): known for known in sorted(valid)}
    for nearest in get_close_matches(name.lower(), names, n=1):
        return f"unknown {what} '{name}'; did you mean '{names[nearest]}'?"
    return f"unknown {what} '{name}'; valid: {', '.join(names.values()) or 'none'}"


def is_full_disk(error: BaseException) -> bool:
    """That is no fault of the curve at hand, so it stops the run and costs no row."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def explain(error: BaseException) -> str:
    """Give an exception as one line. Only unexpected ones show their type."""
    text = " ".join(str(error).split())
    return text if isinstance(error, LcplugError | OSError) else f"{type(error).__name__}: {text}"
