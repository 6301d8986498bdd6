"""`lcplug mcp`, and the function behind it."""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from os import PathLike

from lcplug_core import NotInstalledError, Run
from lcplug_mcp.folder import Folder
from lcplug_tables import add_parameters


def mcp(folder: str | PathLike[str] = ".", *, allow_downloads: bool = False) -> None:
    """Serve lcplug's tools over standard input and output, until the assistant hangs up.

    Parameters
    ----------
    folder : path, default '.'
        The only folder under which the assistant may read and write.
    allow_downloads : bool, default False
        Let it fetch stars by name, and networks' backbones.
    """
    if not find_spec("mcp"):
        raise NotInstalledError('mcp needs its SDK: in a checkout, run: pip install ".[mcp]"')
    from lcplug_mcp.server import server_for

    server_for(Folder.at(folder, allow_downloads)).run()


def command(parser: ArgumentParser) -> Run:
    parser.add_argument(
        "folder", nargs="?", default=".", metavar="FOLDER", help="default: this one"
    )
    own = add_parameters(parser, mcp, allow_downloads="")

    def run(arguments: Namespace) -> int:
        mcp(arguments.folder, **own(arguments))
        return 0

    return run
