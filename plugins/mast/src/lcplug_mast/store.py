"""What is kept on disk: each star's validated files, and the archive's last answers."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

from lcplug_core import LcplugError, Registry, UnreadableError, read, replacing
from lcplug_mast.errors import PassingError
from lcplug_mast.products import Product
from lcplug_mast.stars import Alias, Star

FITS_START = b"SIMPLE  ="
FITS_BLOCK_BYTES = 2880
SECONDS_PER_DAY = 86400


@dataclass(frozen=True)
class SavedList[Entry: (Product, Alias)]:
    """One answer of the archive. Its path is hidden, so that any command can read the folder."""

    path: Path
    entry: Callable[..., Entry]

    def load(self) -> tuple[list[Entry], float]:
        """The list and its age in days. A missing or damaged one is empty."""
        try:
            entries = [self.entry(**fields) for fields in json.loads(self.path.read_bytes())]
            return entries, abs(time.time() - self.path.stat().st_mtime) / SECONDS_PER_DAY
        except OSError, ValueError, TypeError:
            return [], 0

    def save(self, entries: list[Entry]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path) as draft:
            draft.write_text(json.dumps([asdict(entry) for entry in entries]), "utf-8")


def saved_aliases(root: Path, name: str) -> SavedList[Alias]:
    # A digest suits any file system, and keeps 'mu Cep' apart from 'MU Cep', another star.
    return SavedList(root / ".names" / f"{sha256(name.encode()).hexdigest()[:32]}.json", Alias)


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
    def listing(self) -> SavedList[Product]:
        return SavedList(self.path / ".products.json", Product)

    def holds(self, product: Product) -> bool:
        """Whether the file is there, and still this star's light curve."""
        try:
            self._check(self.path / product.file)
        except LcplugError:
            return False
        return True

    def save(self, product: Product, fetch: Callable[[str, Path], None]) -> None:
        """The file that `fetch` writes takes its name only once it has passed every check."""
        with replacing(self.path / product.file) as draft:
            fetch(product.uri, draft)
            content = draft.read_bytes()
            if not content.startswith(FITS_START):
                what = "a web page" if content.lstrip().startswith(b"<") else "something else"
                raise PassingError(f"the archive sent {what} in place of a FITS file")
            if len(content) % FITS_BLOCK_BYTES:
                raise PassingError("the file was cut off")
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
