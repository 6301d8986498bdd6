"""Our questions to MAST, put by astroquery. No other module imports it, for it is slow to load."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import astroquery
from astropy.coordinates import SkyCoord
from astroquery.exceptions import (
    InvalidQueryError,
    NoResultsWarning,
    RemoteServiceError,
    ResolverError,
)
from astroquery.mast import CatalogsClass, ObservationsClass, utils
from requests import JSONDecodeError

from lcplug_core import LcplugError, __version__
from lcplug_mast.connection import Connection
from lcplug_mast.errors import PassingError
from lcplug_mast.products import Product, Record, product_of
from lcplug_mast.sky import ARCSEC_PER_DEGREE, Position, TicStar
from lcplug_mast.stars import Star

LONGEST_SEARCH_SECONDS = 300
# Entries of the TESS Input Catalog that are no star, or that repeat another.
PHANTOMS = ("ARTIFACT", "DUPLICATE")

# The core asks for one name at a time; these share their sockets and what they have learnt.
connection_to = cache(Connection)
_resolving = Lock()


@contextmanager
def opened(address: str, retries: int, timeout_seconds: float) -> Iterator[Archive]:
    """An archive for several threads, which leaves astroquery as the user had it."""
    with (
        warnings.catch_warnings(action="ignore", category=NoResultsWarning),
        # Each query turns this off and back again, so queries that overlap would leave it off.
        astroquery.cache_conf.set_temp("cache_active", False),
    ):
        yield Archive(connection_to(address, retries, timeout_seconds))


class Archive:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        agents = f"astroquery/{astroquery.__version__} lcplug/{__version__}"
        connection.headers["User-Agent"] = agents

    def products(self, star: Star) -> list[Product]:
        """Every light curve that the archive holds under exactly this name."""
        # A bare TIC number may also be some other telescope's name for a target.
        collections = (star.mission.name.lower(), "hlsp")

        def ask() -> list[Product]:
            client = self._client(ObservationsClass)
            observations = {
                str(row["obsid"]): row
                for row in _records(client.query_criteria(target_name=star.target))
                if str(row["target_name"]).lower() == star.target
                and str(row["obs_collection"]).lower() in collections
            }
            if not observations:
                return []
            # With more than one batch, astroquery draws a progress bar on standard output.
            files = client.get_product_list(list(observations), batch_size=len(observations))
            found = (product_of(star, file, observations) for file in _records(files))
            return [product for product in found if product]

        return self._answer(ask)

    def download(self, uri: str, file: Path) -> None:
        """One try, as only the caller can tell whether the file is sound."""
        client = self._client(ObservationsClass)
        # Where boto3 is installed, files would come from Amazon's copy, whatever the address.
        client.disable_cloud_dataset()
        client.download_file(uri, local_path=file, cache=False, verbose=False)

    def position_of(self, name: str) -> Position:
        """Where SIMBAD has it at epoch 2000. NED can be arcseconds off for a star."""

        def ask() -> Position:
            # astroquery asks the resolver outside its session, at a fixed host with no timeout.
            with _resolving:
                usual = utils._simple_request
                utils._simple_request = lambda url, params: self.connection.get(url, params=params)
                try:
                    found = utils.resolve_object(name, resolver="SIMBAD")
                except ResolverError as error:
                    raise LcplugError("SIMBAD knows no star of this name") from error
                finally:
                    utils._simple_request = usual
            return Position(float(found.ra.deg), float(found.dec.deg))

        return self._answer(ask)

    def tic_stars(self, centre: Position, radius_arcsec: float) -> list[TicStar]:
        """The stars of the TESS Input Catalog that lay within the circle at epoch 2000."""

        def ask() -> list[TicStar]:
            cone = _cone(centre, radius_arcsec)
            return [
                TicStar(
                    number=int(row["ID"]),
                    kic_number=int(row["KIC"] or 0),
                    position=Position(row["ra"], row["dec"]),
                    motion_arcsec_per_year=complex(row["pmRA"] or 0, row["pmDEC"] or 0) / 1000,
                    magnitude=row["Tmag"],
                )
                for row in _records(self._client(CatalogsClass).query_region(catalog="Tic", **cone))
                if row["disposition"] not in PHANTOMS
            ]

        return self._answer(ask)

    def kepler_targets(self, centre: Position, radius_arcsec: float) -> dict[Star, Position]:
        """What Kepler and K2 observed within the circle."""

        def ask() -> dict[Star, Position]:
            search = self._client(ObservationsClass).query_criteria
            rows = search(obs_collection=["Kepler", "K2"], **_cone(centre, radius_arcsec))
            return {
                Star.named(row["target_name"]): Position(float(row["s_ra"]), float(row["s_dec"]))
                for row in _records(rows)
                if re.fullmatch(r"(kplr|ktwo)\d{9}", str(row["target_name"]))
            }

        return self._answer(ask)

    def _client(self, kind: Callable[[], Any]) -> Any:
        """A new one each time, because a client keeps the state of the query under way."""
        client = kind()
        portal = client._portal_api_connection
        client._session = portal._session = self.connection
        portal.TIMEOUT = LONGEST_SEARCH_SECONDS
        return client

    def _answer[Answer](self, ask: Callable[[], Answer]) -> Answer:
        def attempt() -> Answer:
            try:
                return ask()
            except JSONDecodeError as error:
                raise PassingError(
                    "the archive's reply is not JSON; it may be a web page"
                ) from error
            except RemoteServiceError as error:
                raise LcplugError(f"the archive reports an error: {str(error)!r:.300}") from error
            except TimeoutError as error:
                waited = f"after {LONGEST_SEARCH_SECONDS} s"
                raise LcplugError(
                    f"the archive was still working on the search {waited}"
                ) from error
            except (KeyError, TypeError, ValueError, AttributeError, InvalidQueryError) as error:
                raise LcplugError(f"the archive's reply is not as documented: {error!r}") from error

        return self.connection.persist(attempt)


def _cone(centre: Position, radius_arcsec: float) -> dict[str, Any]:
    # Given text in place of a SkyCoord, astroquery might send it to a name resolver.
    coordinates = SkyCoord(centre.ra_deg, centre.dec_deg, unit="deg")
    return {"coordinates": coordinates, "radius": radius_arcsec / ARCSEC_PER_DEGREE}


def _records(table: Any) -> list[Record]:
    """Plain rows with None for what is missing, which astroquery masks or gives as NaN."""
    columns = [[v if v == v else None for v in column.tolist()] for column in table.itercols()]
    return [dict(zip(table.colnames, row, strict=True)) for row in zip(*columns, strict=True)]
