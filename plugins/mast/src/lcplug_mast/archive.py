"""MAST's protocol: finds a star's observations, and lists their light-curve files."""

import json
import re
from collections.abc import Iterator
from itertools import count
from time import sleep
from typing import Any

from lcplug_core import LcplugError
from lcplug_mast.connection import Connection, PassingError
from lcplug_mast.products import FILE_NAME, Product
from lcplug_mast.stars import Star

Record = dict[str, Any]

INVOKE = "/api/v0/invoke"
DOWNLOAD = "/api/v0.1/Download/file"
PAGE_ROWS = 2000
OBSERVATIONS_AT_ONCE = 100
POLL_PAUSES_SECONDS = (0.5, 1, 2, 4, *[5] * 58)
SECONDS_BY_ENDING = {"_slc.fits": 60.0, "fast-lc.fits": 20.0}
# K2 numbers the halves of campaigns 9, 10 and 11 as 91, 92, 101 and so on.
FIRST_HALF_CAMPAIGN = 91


def list_products(connection: Connection, star: Star) -> list[Product]:
    """Every light curve that the archive holds under exactly this name."""
    filters = [{"paramName": "target_name", "values": [star.target]}]
    # A bare TIC number may also be some other telescope's name for a target.
    collections = (star.mission.name.lower(), "hlsp")
    try:
        observations = {
            str(row["obsid"]): row
            for row in _rows(connection, "Mast.Caom.Filtered", columns="*", filters=filters)
            if str(row["target_name"]).lower() == star.target
            and str(row["obs_collection"]).lower() in collections
        }
        ids = list(observations)
        return [
            product
            for first in range(0, len(ids), OBSERVATIONS_AT_ONCE)
            for obsid in [",".join(ids[first : first + OBSERVATIONS_AT_ONCE])]
            for file in _rows(connection, "Mast.Caom.Products", obsid=obsid)
            if (product := _product(star, file, observations))
        ]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise LcplugError(f"the archive's reply is not as documented: {error!r}") from error


def _product(star: Star, file: Record, observations: dict[str, Record]) -> Product | None:
    name = re.split(r"[/\\]", str(file["productFilename"]))[-1]
    observation = observations.get(str(file.get("parent_obsid") or file["obsID"]))
    if observation is None or not FILE_NAME.fullmatch(name):
        return None
    stated = (seconds for ending, seconds in SECONDS_BY_ENDING.items() if name.endswith(ending))
    return Product(
        name,
        str(file["dataURI"]),
        str(observation.get("provenance_name") or observation["obs_collection"]),
        _window(star, file, observation),
        next(stated, float(observation.get("t_exptime") or 0)),
        int(file.get("size") or 0),
    )


def _window(star: Star, file: Record, observation: Record) -> int | None:
    # One Kepler observation holds all the quarters, and only a file's description says which.
    quarter = re.search(r"\bQ(\d+)$", str(file.get("description")))
    if star.mission.window == "quarter" and quarter:
        return int(quarter[1])
    number = observation.get("sequence_number")
    if number is None or (number := int(number)) < 0:
        return None
    is_half = star.mission.window == "campaign" and number >= FIRST_HALF_CAMPAIGN
    return number // 10 if is_half else number


def _rows(connection: Connection, service: str, **params: Any) -> Iterator[Record]:
    request = {"service": service, "params": params, "format": "json", "pagesize": PAGE_ROWS}
    for page in count(1):
        reply = _completed(connection, json.dumps(request | {"page": page}))
        yield from reply["data"]
        if page >= (reply.get("paging") or {}).get("pagesFiltered", 0):
            return


def _completed(connection: Connection, request: str) -> Record:
    for pause in POLL_PAUSES_SECONDS:
        reply = connection.ask("POST", INVOKE, _parsed, data={"request": request})
        if reply["status"] == "COMPLETE":
            return reply
        if reply["status"] != "EXECUTING":
            raise LcplugError(f"the archive reports an error: {reply.get('msg')!r:.300}")
        sleep(pause)
    waited = sum(POLL_PAUSES_SECONDS)
    raise LcplugError(f"the archive was still working on the search after {waited:.0f} s")


def _parsed(body: bytes) -> Record:
    try:
        return json.loads(body)
    except ValueError as error:
        raise PassingError("the archive's reply is not JSON; it may be a web page") from error
