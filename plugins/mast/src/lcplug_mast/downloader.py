"""From stars' names to files on disk, with a row for each file and each failure."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from lcplug_core import LcplugError, Registry, UsageError, progress
from lcplug_mast.crossmatch import aliases
from lcplug_mast.names import meaning
from lcplug_mast.products import Product, choose, describe
from lcplug_mast.settings import MAST, Settings
from lcplug_mast.sky import Position
from lcplug_mast.stars import MISSIONS, Alias, Star
from lcplug_mast.store import SavedList, StarFolder, saved_aliases
from lcplug_tables import cache_folder

if TYPE_CHECKING:
    from lcplug_mast.archive import Archive

log = logging.getLogger("lcplug")
Row = dict[str, Any]
# A mission has nothing to offer: an error, unless another has files of the same star.
NOTHING = "nothing"


@dataclass(frozen=True)
class _File:
    name: str
    folder: StarFolder
    product: Product


class Downloader:
    """Serves one call of `rows`."""

    def __init__(self, wanted: Settings) -> None:
        self.wanted, self.registry = wanted, Registry()
        if all(step.name == "mast" for step in self.registry.loaders()):
            raise UsageError("checking downloads needs a loader: pip install ./plugins/formats")
        self.root = Path(wanted.folder or cache_folder() / "mast").expanduser()
        if self.root.exists() and not self.root.is_dir():
            raise UsageError(f"cannot download into {self.root}: it is not a folder")
        self.address = address = wanted.address or os.environ.get("LCPLUG_MAST_ADDRESS") or MAST
        if address == "off":
            raise UsageError("downloading is turned off, for the archive's address is 'off'")
        if urlsplit(address).scheme not in ("http", "https"):
            raise UsageError(f"the archive's address must start with https://, unlike '{address}'")
        self._opened: Archive | None = None
        self._opening, self._closing = Lock(), ExitStack()
        self._listed: dict[Star, list[Product]] = {}

    def rows(self, names: Sequence[str]) -> list[Row]:
        """In the order of the names. A star that is named twice is fetched once."""
        names = list(dict.fromkeys(names))
        with self._closing:
            stars: dict[str, tuple[str, Star | Row]] = {}
            for name, found in zip(names, self._each(self._stars, names, "names"), strict=True):
                for star in found:
                    stars.setdefault(str(star), (name, star))
            plans = self._each(lambda named: self._plan(*named), list(stars.values()), "stars")
            rows = self._each(self._fetch, [entry for plan in plans for entry in plan], "files")
        served = {row["name"] for row in rows if row["status"] == "ok"}
        for row in rows:
            if row["status"] == NOTHING:
                row["status"] = "skipped" if row["name"] in served else "error"
        tally = Counter(row["note"] for row in rows if row["status"] == "ok")
        if tally:
            counts = " and ".join(f"{count:,} {note}" for note, count in tally.items())
            asked = {name for name, _ in stars.values()}
            subject = asked.pop() if len(asked) == 1 else f"{len(asked):,} stars"
            log.info("%s: %s, in %s", subject, counts, self.root)
        return rows

    def _archive(self) -> Archive:
        """Opened at the first need, so that cached stars never wait for astroquery to load."""
        with self._opening:
            if self._opened is None:
                from lcplug_mast.archive import opened

                archive = opened(self.address, self.wanted.retries, self.wanted.timeout_seconds)
                self._opened = self._closing.enter_context(archive)
            return self._opened

    def _each(self, work: Callable[[Any], Any], entries: list[Any], unit: str) -> list[Any]:
        # Unlike an executor's threads, these do not hold up an interrupted run.
        with ThreadPool(self.wanted.connections) as pool:
            done = pool.imap(work, entries)
            return list(progress(done, total=len(entries), unit=unit))

    def _stars(self, name: str) -> list[Star | Row]:
        """What a name stands for in each mission, or the row that says why it stands for none."""
        try:
            if isinstance(meant := meaning(name, self.wanted.mission), Star):
                return [meant]
            saved = saved_aliases(self.root, str(meant))
            if not self.wanted.offline:
                found = self._renewed(saved, partial(self._look_up, meant), name, "names")
            elif not (found := saved.load()[0]):
                raise LcplugError(f"offline, and this has not been looked up for {self.root}")
        except (LcplugError, OSError) as error:
            return [{"id": name, "status": "error", "note": str(error)}]
        stars: list[Star | Row] = []
        for alias in found:
            star = Star.named(alias.id)
            row = {"id": alias.id, "mission": star.mission.name, "status": NOTHING}
            stars.append(row | {"note": alias.doubt} if alias.doubt else star)
        return stars

    def _look_up(self, meant: str | Position) -> list[Alias]:
        """Only the names that have light curves, so that the rest are not asked about each time."""
        found = aliases(self._archive(), meant)
        if kept := [alias for alias in found if alias.doubt or self._list(Star.named(alias.id))]:
            return kept
        names = " and ".join(alias.id for alias in found)
        raise LcplugError(f"this is {names}, of which the archive has no light curve")

    def _list(self, star: Star) -> list[Product]:
        """A look-up and a plan both need this, and the archive is asked once."""
        if star not in self._listed:
            self._listed[star] = self._archive().products(star)
        return self._listed[star]

    def _plan(self, name: str, star: Star | Row) -> Sequence[_File | Row]:
        """A star's files, or the row that says why it has none."""
        if not isinstance(star, Star):
            return [star | {"name": name}]
        row = {"id": str(star), "mission": star.mission.name, "name": name}
        if reason := self._left_out(star):
            return [row | {"status": "skipped", "note": reason}]
        folder = StarFolder(self.root, star, self.registry)
        try:
            products = self._on_offer(folder)
        except (LcplugError, OSError) as error:
            return [row | {"status": "error", "note": str(error)}]
        if chosen := choose(products, star.mission, self.wanted):
            return [_File(name, folder, product) for product in chosen]
        place = "the folder" if self.wanted.offline else "the archive"
        note = f"no light curve matches the filters; {place} has {describe(products, star.mission)}"
        if not products:
            note = f"offline, and nothing has been downloaded into {folder.path}"
        return [row | {"status": NOTHING, "note": note}]

    def _left_out(self, star: Star) -> str:
        asked = [mission for mission in MISSIONS.values() if getattr(self.wanted, mission.window)]
        if self.wanted.mission and MISSIONS[self.wanted.mission] != star.mission:
            asked = [MISSIONS[self.wanted.mission]]
        if not asked or star.mission in asked:
            return ""
        missions = " and ".join(f"{mission.name} ({mission.catalogue} names)" for mission in asked)
        return f"the filters ask only for {missions}"

    def _on_offer(self, folder: StarFolder) -> list[Product]:
        def ask() -> list[Product]:
            if products := self._list(folder.star):
                return products
            raise LcplugError("the archive has no light curve under this name")

        if self.wanted.offline:
            return [product for product in folder.listing.load()[0] if folder.holds(product)]
        return self._renewed(folder.listing, ask, str(folder.star), "files")

    def _renewed[Entry: (Product, Alias)](
        self, saved: SavedList[Entry], ask: Callable[[], list[Entry]], name: str, what: str
    ) -> list[Entry]:
        """The saved list while it is fresh or the archive fails, and otherwise a new one."""
        entries, age_days = saved.load()
        if entries and age_days < self.wanted.refresh_days:
            return entries
        try:
            entries = ask()
        except LcplugError as error:
            if not entries:
                raise
            message = "%s: %s; going by the list of its %s that was saved %.1f days ago"
            log.warning(message, name, error, what, age_days)
        else:
            saved.save(entries)
        return entries

    def _fetch(self, file: _File | Row) -> Row:
        if not isinstance(file, _File):
            return file
        folder, product = file.folder, file.product
        row: Row = {"id": str(folder.star), "mission": folder.star.mission.name}
        row |= {"window": product.window, "product": product.provenance}
        row |= {"cadence_seconds": product.cadence_seconds, "name": file.name}
        held = self.wanted.offline or folder.holds(product)
        try:
            if not held:
                archive = self._archive()
                archive.connection.persist(partial(folder.save, product, archive.download))
        except (LcplugError, OSError) as error:
            return row | {"status": "error", "note": f"{product.file}: {error}"}
        source = str(folder.path / product.file)
        return row | {"source": source, "status": "ok", "note": "cached" if held else "downloaded"}
