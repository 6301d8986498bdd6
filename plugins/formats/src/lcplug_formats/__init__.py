"""Loaders for mission FITS files, survey tables, text and Parquet."""

from lcplug_core import Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_loaders() -> list[Component]:
    summary = "FITS, text, Parquet and other tables, in files or in memory"
    return [Component("tables", "lcplug_formats.loader:Tables", summary, ("rustfits",))]
