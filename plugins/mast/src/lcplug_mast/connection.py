"""What astroquery lacks: another address, a limit on silence, and further tries."""

import logging
from collections.abc import Callable
from contextlib import suppress
from time import sleep
from typing import Any
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from lcplug_core import LcplugError
from lcplug_mast.errors import PassingError, UnreachableError
from lcplug_mast.settings import MAST

log = logging.getLogger("lcplug")

CONNECT_SECONDS = 10
LONGEST_PAUSE_SECONDS = 300
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


class Connection(requests.Session):
    """The session that carries each of astroquery's requests.

    Once the archive proves unreachable, each task gets one try until an answer comes. Without a
    network, a list of stars would otherwise wait out every pause for every star.
    """

    def __init__(self, address: str, retries: int, timeout_seconds: float) -> None:
        super().__init__()
        self.address, self.retries = address.rstrip("/"), retries
        self._timeouts = (min(CONNECT_SECONDS, timeout_seconds), timeout_seconds)
        self._unreachable = False

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        parts = urlsplit(url)
        # MAST has a second host for names. Any other server stands for both.
        server = f"{parts.scheme}://{parts.netloc}" if self.address == MAST else self.address
        url = server + parts._replace(scheme="", netloc="").geturl()
        # Without streaming, a body that is cut off fails here too.
        options |= {"timeout": self._timeouts, "stream": False}
        try:
            reply = super().request(method, url, **options)
        except requests.exceptions.SSLError as error:
            raise UnreachableError(f"no secure connection to {server}: {error}") from error
        except (requests.ConnectionError, requests.Timeout) as error:
            raise UnreachableError(f"no answer from {server}") from error
        except requests.exceptions.ChunkedEncodingError as error:
            raise PassingError("the archive's reply was cut off") from error
        self._unreachable = False
        if reply.status_code == 200:
            return reply
        complaint = f"the archive answered {reply.status_code} {reply.reason}"
        if reply.status_code in PASSING_STATUSES:
            raise PassingError(complaint, _retry_after_seconds(reply))
        raise LcplugError(complaint)

    def persist[Answer](self, task: Callable[[], Answer]) -> Answer:
        """Run `task` again, after growing pauses, while it raises `PassingError`.

        An adapter's retries end once the headers are in, so they would miss a bad body.
        """
        # urllib3 makes no pause after a first failure, so this starts with one counted.
        schedule = Retry(total=None, backoff_factor=0.5, backoff_jitter=0.25).increment()
        tries = 0
        while True:
            try:
                return task()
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


def _retry_after_seconds(reply: requests.Response) -> float:
    with suppress(InvalidHeader):
        return Retry().get_retry_after(reply.raw) or 0
    return 0
