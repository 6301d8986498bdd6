import socket

import pytest
from astroquery.mast.discovery_portal import PortalAPI

from lcplug_mast import archive, connection, downloader
from plugins.mast.stand_in import StandIn


@pytest.fixture(autouse=True)
def mast(monkeypatch, tmp_path):
    """The stand-in, which is the only address that these tests can look up or connect to."""
    server, strays = StandIn(), []
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def check(address):
        if address != server.server_address:
            strays.append(address)
            raise AssertionError(f"a request for {address}")

    def checked_look_up(host, port, *rest):
        check((host, port))
        return look_up(host, port, *rest)

    def checked_connect(self, address):
        check(address)
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", checked_look_up)
    monkeypatch.setattr(socket.socket, "connect", checked_connect)
    monkeypatch.setattr(downloader, "MAST", server.address)
    monkeypatch.setattr(PortalAPI, "_column_configs", {})
    monkeypatch.setenv("LCPLUG_MAST_ADDRESS", server.address)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    yield server
    archive.connection_to.cache_clear()
    server.shutdown()
    server.server_close()
    # A library may have swallowed the error that was raised at the time.
    assert strays == []


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds of each sleep, none of which is taken."""
    seconds = []
    monkeypatch.setattr(connection, "sleep", seconds.append)
    return seconds


@pytest.fixture
def kept(tmp_path):
    """The names of the files in the usual folder, drafts among them, without the saved lists."""
    folder = tmp_path / "cache/lcplug/mast"
    return lambda: sorted(path.name for path in folder.glob("*/*") if path.suffix != ".json")
