import socket

import pytest

from lcplug_mast import archive, connection, downloads
from plugins.mast.stand_in import StandIn


@pytest.fixture(autouse=True)
def mast(monkeypatch, tmp_path):
    """The stand-in, which is the only address that these tests can look up or connect to."""
    server, look_up = StandIn(), socket.getaddrinfo

    def only_the_stand_in(host, port, *rest):
        if (host, port) != server.server_address:
            raise AssertionError(f"a request for {host}:{port}")
        return look_up(host, port, *rest)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_in)
    monkeypatch.setattr(downloads, "MAST", server.address)
    monkeypatch.setenv("LCPLUG_MAST_ADDRESS", server.address)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    yield server
    downloads.connection_to.cache_clear()
    server.shutdown()
    server.server_close()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds of each sleep, none of which is taken."""
    seconds = []
    for module in (archive, connection):
        monkeypatch.setattr(module, "sleep", seconds.append)
    return seconds


@pytest.fixture
def kept(tmp_path):
    """The names of the files in the usual folder, drafts among them, without the saved lists."""
    folder = tmp_path / "cache/lcplug/mast"
    return lambda: sorted(path.name for path in folder.glob("*/*") if path.name != ".products.json")
