"""From stars' names to files on disk, with a row for each file and each failure."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from multiprocessing.pool import ThreadPool
from numbers import Integral
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from lcplug_core import (
    LEADING_COLUMNS,
    LcplugError,
    Registry,
    UsageError,
    progress,
)
from lcplug_mast.archive import DOWNLOAD, list_products
from lcplug_mast.connection import Connection
from lcplug_mast.products import Product, choose, describe
from lcplug_mast.settings import Settings
from lcplug_mast.stars import MISSIONS, Star
from lcplug_mast.store import StarFolder
from lcplug_tables import Table, cache_folder

log = logging.getLogger("lcplug")
Row = dict[str, Any]

MAST = "https://mast.stsci.edu"
COLUMNS: dict[str, Any] = dict.fromkeys((*LEADING_COLUMNS, "mission"), str)
COLUMNS |= {"window": float, "product": str, "cadence_seconds": "s", "note": str}

# The core asks for one name at a time; these share their sockets and what they have learnt.
connection_to = cache(Connection)


def download(
    names: str | Iterable[str | int],
    *,
    mission: str | None = None,
    quarter: int | Iterable[int] | None = None,
    campaign: int | Iterable[int] | None = None,
    sector: int | Iterable[int] | None = None,
    product: str | Iterable[str] | None = None,
    cadence: str | float | None = None,
    folder: str | os.PathLike[str] | None = None,
    offline: bool | None = None,
    refresh_days: float | None = None,
    address: str | None = None,
    connections: int | None = None,
    retries: int | None = None,
    timeout_seconds: float | None = None,
    registry: Registry | str | os.PathLike[str] | None = None,
) -> Table:
    """Fetch the Kepler, K2 and TESS light curves of named stars from MAST.

    Parameters
    ----------
    names : str or list of str
        Stars such as 'KIC 1026032'.
    mission : {'Kepler', 'K2', 'TESS'}, optional
        Only this mission; bare numbers are then taken as its ids.
    quarter, campaign, sector : int or list of int, optional
        Only these.
    product : str or list of str, optional
        Who made the curves, best first, such as 'SPOC' or 'QLP'.
    cadence : {'fast', 'short', 'long'} or float, optional
        Only this cadence; a number is in seconds.
    folder : path, optional
        Gets a folder for each star; by default, the cache.
    offline : bool, optional
        Use only what is already downloaded.
    refresh_days : float, optional
        How long a star's list of files is trusted.
    address, connections, retries, timeout_seconds : optional
        The server, the requests under way at once, further tries, and the longest silence.
    registry : path or Registry, optional
        Its settings under `loaders: mast:` stand for any that are left out here.

    Returns
    -------
    Table
        A row for each file, with its path in `source`, and for each star or file that failed.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    settings = {name: given[name] for name in given.keys() - {"names", "registry"}}
    loaders = Registry.of(registry).loaders()
    usual = next((step.component for step in loaders if step.name == "mast"), Settings())
    try:
        wanted = replace(usual, **{name: _typed(name, value) for name, value in settings.items()})
    except (TypeError, ValueError) as error:
        raise UsageError(str(error)) from error
    return Table(COLUMNS, Downloader(wanted).rows([str(name) for name in _several(names)]))


def _several(given: Any) -> Iterable[Any]:
    return [given] if isinstance(given, str | Integral) else given


def _typed(name: str, value: Any) -> Any:
    """One sector may stand for a list of them, and a number or a path for text."""
    defaults = {field.name: field.default for field in fields(Settings)}
    if isinstance(defaults[name], tuple):
        return tuple(map(str if name == "product" else int, _several(value)))
    return str(value) if isinstance(defaults[name], str) else value


@dataclass(frozen=True)
class _File:
    folder: StarFolder
    product: Product


class Downloader:
    def __init__(self, wanted: Settings) -> None:
        self.wanted, self.registry = wanted, Registry()
        if all(step.name == "mast" for step in self.registry.loaders()):
            raise UsageError("checking downloads needs a loader: pip install ./plugins/formats")
        self.root = Path(wanted.folder or cache_folder() / "mast").expanduser()
        if self.root.exists() and not self.root.is_dir():
            raise UsageError(f"cannot download into {self.root}: it is not a folder")
        address = wanted.address or os.environ.get("LCPLUG_MAST_ADDRESS") or MAST
        if urlsplit(address).scheme not in ("http", "https"):
            raise UsageError(f"the archive's address must start with https://, unlike '{address}'")
        self.connection = connection_to(address, wanted.retries, wanted.timeout_seconds)

    def rows(self, names: Sequence[str]) -> list[Row]:
        """In the order of the names. A star that is named twice is fetched once."""
        stars: dict[str, Star | Row] = {}
        for name in names:
            try:
                star = Star.named(name, self.wanted.mission)
                stars[str(star)] = star
            except LcplugError as error:
                stars[name] = {"id": name, "status": "error", "note": str(error)}
        plans = self._each(self._plan, list(stars.values()), "stars")
        rows = self._each(self._fetch, [entry for plan in plans for entry in plan], "files")
        tally = Counter(row["note"] for row in rows if row["status"] == "ok")
        if tally:
            counts = " and ".join(f"{count:,} {note}" for note, count in tally.items())
            subject = next(iter(stars)) if len(stars) == 1 else f"{len(stars):,} stars"
            log.info("%s: %s, in %s", subject, counts, self.root)
        return rows

    def _each(self, work: Callable[[Any], Any], entries: list[Any], unit: str) -> list[Any]:
        # Unlike an executor's threads, these do not hold up an interrupted run.
        with ThreadPool(self.wanted.connections) as pool:
            done = pool.imap(work, entries)
            return list(progress(done, total=len(entries), unit=unit))

    def _plan(self, star: Star | Row) -> Sequence[_File | Row]:
        """A star's files, or the row that says why it has none."""
        if not isinstance(star, Star):
            return [star]
        row = {"id": str(star), "mission": star.mission.name}
        if reason := self._left_out(star):
            return [row | {"status": "skipped", "note": reason}]
        folder = StarFolder(self.root, star, self.registry)
        try:
            products = self._on_offer(folder)
        except (LcplugError, OSError) as error:
            return [row | {"status": "error", "note": str(error)}]
        if chosen := choose(products, star.mission, self.wanted):
            return [_File(folder, product) for product in chosen]
        place = "the folder" if self.wanted.offline else "the archive"
        note = f"no light curve matches the filters; {place} has {describe(products, star.mission)}"
        return [row | {"status": "error", "note": note}]

    def _left_out(self, star: Star) -> str:
        asked = [mission for mission in MISSIONS.values() if getattr(self.wanted, mission.window)]
        if self.wanted.mission and MISSIONS[self.wanted.mission] != star.mission:
            asked = [MISSIONS[self.wanted.mission]]
        if not asked or star.mission in asked:
            return ""
        missions = " and ".join(f"{mission.name} ({mission.catalogue} names)" for mission in asked)
        return f"the filters ask only for {missions}"

    def _on_offer(self, folder: StarFolder) -> list[Product]:
        saved, age_days = folder.listed()
        if self.wanted.offline:
            if held := [product for product in saved if folder.holds(product)]:
                return held
            raise LcplugError(f"offline, and nothing has been downloaded into {folder.path}")
        if saved and age_days < self.wanted.refresh_days:
            return saved
        try:
            if not (products := list_products(self.connection, folder.star)):
                raise LcplugError("the archive has no light curve under this name")
        except LcplugError as error:
            if not saved:
                raise
            message = "%s: %s; going by the list of its files that was saved %.1f days ago"
            log.warning(message, folder.star, error, age_days)
            return saved
        folder.save_list(products)
        return products

    def _fetch(self, file: _File | Row) -> Row:
        if not isinstance(file, _File):
            return file
        folder, product = file.folder, file.product
        row: Row = {"id": str(folder.star), "mission": folder.star.mission.name}
        row |= {"window": product.window, "product": product.provenance}
        row |= {"cadence_seconds": product.cadence_seconds}
        held = self.wanted.offline or folder.holds(product)
        try:
            if not held:
                save = partial(folder.save, product)
                self.connection.ask("GET", DOWNLOAD, save, params={"uri": product.uri})
        except (LcplugError, OSError) as error:
            return row | {"status": "error", "note": f"{product.file}: {error}"}
        source = str(folder.path / product.file)
        return row | {"source": source, "status": "ok", "note": "cached" if held else "downloaded"}
