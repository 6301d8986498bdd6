"""The failures that are worth another try."""

from lcplug_core import LcplugError


class PassingError(LcplugError):
    """A failure that another try may not meet."""

    def __init__(self, message: str, retry_after_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class UnreachableError(PassingError):
    """No answer came at all."""
