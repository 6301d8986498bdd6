"""Requests to the archive, tried again with growing pauses."""

import logging
from collections.abc import Callable
from contextlib import suppress
from time import sleep
from typing import Any

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from lcplug_core import LcplugError, __version__

log = logging.getLogger("lcplug")

CONNECT_SECONDS = 10
LONGEST_PAUSE_SECONDS = 300
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


class PassingError(LcplugError):
    """A failure that another try may not meet."""

    def __init__(self, message: str, retry_after_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class UnreachableError(PassingError):
    """No answer came at all."""


class Connection:
    """Once the archive proves unreachable, each request gets one try until an answer comes.

    Without a network, a list of stars would otherwise wait out every pause for every star.
    """

    def __init__(self, address: str, retries: int, timeout_seconds: float) -> None:
        self.address, self.retries = address.rstrip("/"), retries
        self._timeouts = (min(CONNECT_SECONDS, timeout_seconds), timeout_seconds)
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"lcplug/{__version__}"
        self._unreachable = False

    def ask[Answer](
        self, method: str, path: str, accept: Callable[[bytes], Answer], **request: Any
    ) -> Answer:
        """What `accept` makes of the reply's body. It raises `PassingError` to have another.

        An adapter's retries end once the headers are in, so they would miss a bad body.
        """
        # urllib3 makes no pause after a first failure, so this starts with one counted.
        schedule = Retry(total=None, backoff_factor=0.5, backoff_jitter=0.25).increment()
        tries = 0
        while True:
            try:
                return accept(self._body(method, path, request))
            except PassingError as error:
                tries, schedule = tries + 1, schedule.increment()
                unreachable = isinstance(error, UnreachableError)
                if tries > self.retries or (unreachable and self._unreachable):
                    self._unreachable = unreachable
                    count = f" ({tries} tries)" if tries > 1 else ""
                    raise LcplugError(f"{error}{count}") from error
                pause = max(schedule.get_backoff_time(), error.retry_after_seconds)
                if pause > LONGEST_PAUSE_SECONDS:
                    raise LcplugError(f"{error}, and asks to wait {pause:.0f} s") from error
                log.info("%s; trying again in %.0f s", error, pause)
                sleep(pause)

    def _body(self, method: str, path: str, request: dict[str, Any]) -> bytes:
        url = self.address + path
        try:
            reply = self._session.request(method, url, timeout=self._timeouts, **request)
        except requests.exceptions.SSLError as error:
            raise UnreachableError(f"no secure connection to {self.address}: {error}") from error
        except (requests.ConnectionError, requests.Timeout) as error:
            raise UnreachableError(f"no answer from {self.address}") from error
        except requests.exceptions.ChunkedEncodingError as error:
            raise PassingError("the archive's reply was cut off") from error
        self._unreachable = False
        if reply.status_code == 200:
            return reply.content
        complaint = f"the archive answered {reply.status_code} {reply.reason}"
        if reply.status_code in PASSING_STATUSES:
            raise PassingError(complaint, _retry_after_seconds(reply))
        raise LcplugError(complaint)


def _retry_after_seconds(reply: requests.Response) -> float:
    with suppress(InvalidHeader):
        return Retry().get_retry_after(reply.raw) or 0
    return 0
