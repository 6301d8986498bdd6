"""Pages and plots for looking at, and vetting, classified light curves."""

from lcplug_core import Command, hookimpl, require_api

require_api(1)

NEEDS = ("lcplug_tables", "lcplug_running", "lcplug_training", "lcplug_likeness")


@hookimpl
def lcplug_commands() -> list[Command]:
    summary = "write a page on which to look at classified stars, and vet them"
    module = "lcplug_report.command"
    return [Command("report", f"{module}:command", summary, NEEDS, f"{module}:report")]


@hookimpl
def lcplug_views() -> list[Command]:
    return [
        Command(name, f"lcplug_report.{module}:{name}", summary, NEEDS)
        for module, name, summary in (
            ("plots", "curve_plot", "a light curve or its fold, with matplotlib"),
            ("plots", "table_plot", "classified stars by period and amplitude"),
            ("plots", "curve_picture", "a light curve's picture in a notebook"),
            ("evaluation", "evaluation_page", "the page of `evaluate` and `train`"),
        )
    ]
