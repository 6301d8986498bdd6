"""A star's folder: its validated files, and the archive's last list of them."""

import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from lcplug_core import LcplugError, Registry, UnreadableError, read, replacing
from lcplug_mast.connection import PassingError
from lcplug_mast.products import Product
from lcplug_mast.stars import Star

FITS_START = b"SIMPLE  ="
FITS_BLOCK_BYTES = 2880
SECONDS_PER_DAY = 86400


@dataclass(frozen=True)
class StarFolder:
    """`registry` has the loaders that files are checked with."""

    root: Path
    star: Star
    registry: Registry

    @property
    def path(self) -> Path:
        return self.root / str(self.star).replace(" ", "_")

    @property
    def _listing(self) -> Path:
        # Hidden, so that the folder can be given to any command.
        return self.path / ".products.json"

    def listed(self) -> tuple[list[Product], float]:
        """The saved list and its age in days. A missing or damaged one is empty."""
        try:
            products = [Product(**fields) for fields in json.loads(self._listing.read_bytes())]
            return products, abs(time.time() - self._listing.stat().st_mtime) / SECONDS_PER_DAY
        except OSError, ValueError, TypeError:
            return [], 0

    def save_list(self, products: list[Product]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        with replacing(self._listing) as draft:
            draft.write_text(json.dumps([asdict(product) for product in products]), "utf-8")

    def holds(self, product: Product) -> bool:
        """Whether the file is there, and still this star's light curve."""
        try:
            self._check(self.path / product.file)
        except LcplugError:
            return False
        return True

    def save(self, product: Product, content: bytes) -> None:
        """The file takes its name only once it has passed every check."""
        if not content.startswith(FITS_START):
            what = "a web page" if content.lstrip().startswith(b"<") else "something else"
            raise PassingError(f"the archive sent {what} in place of a FITS file")
        if len(content) % FITS_BLOCK_BYTES:
            raise PassingError("the file was cut off")
        with replacing(self.path / product.file) as draft:
            draft.write_bytes(content)
            try:
                self._check(draft)
            except UnreadableError as error:
                # A file that came whole would be no better the next time.
                kind = LcplugError if len(content) == product.size_bytes else PassingError
                raise kind(str(error).removeprefix(f"{draft}: ")) from error

    def _check(self, file: Path) -> None:
        for curve in read(file, registry=self.registry):
            if curve.id != str(self.star):
                named = "no star" if curve.id == file.stem else ascii(curve.id)
                raise LcplugError(f"its header names {named}, not '{self.star}'")
