"""`lcplug.download`."""

import os
from collections.abc import Iterable
from dataclasses import fields, replace
from numbers import Integral
from typing import Any

from lcplug_core import LEADING_COLUMNS, Registry, UsageError
from lcplug_mast.downloader import Downloader
from lcplug_mast.settings import Settings
from lcplug_tables import Table

COLUMNS: dict[str, Any] = dict.fromkeys((*LEADING_COLUMNS, "mission"), str)
COLUMNS |= {"window": float, "product": str, "cadence_seconds": "s", "note": str, "name": str}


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
        Stars such as 'KIC 1026032' or 'RR Lyr', or positions such as '291.3663 +42.7844'.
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
        How long a star's list of files, and what a name stands for, are trusted.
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
