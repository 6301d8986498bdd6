"""Runs lcplug on a Dask cluster, and on Dask frames."""

from lcplug_core import Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_executors() -> list[Component]:
    summary = "runs on Dask distributed, given `--scheduler` or a client"
    needs = ("distributed", "lcplug_tables", "lcplug_running")
    return [Component("dask", "lcplug_dask.cluster:Dask", summary, needs, extra="dask")]
