import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from harness import CLOSED, PACKAGE, EchoServer, Sidecar, setting

from a2a_node import Node


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """Leaves out the developer's own node, and names a proxy that nothing may use."""
    for name in [name for name in os.environ if name.startswith("A2A_NODE_") and "_TEST_" not in name]:
        monkeypatch.delenv(name)
    for name in ("http_proxy", "all_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://{CLOSED}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE / "src"))


@pytest.fixture
def start_sidecar(tmp_path, monkeypatch):
    binary, started = Path(setting("A2A_NODE_TEST_BINARY")), []
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "a2a-node").symlink_to(binary)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def start(namespace, *flags):
        started.append(Sidecar(binary, tmp_path, namespace, *flags))
        return started[-1]

    yield start
    for sidecar in started:
        sidecar.kill()


@pytest.fixture
def sidecar(start_sidecar, monkeypatch):
    """The node of the namespace "shop", which the environment names."""
    sidecar = start_sidecar("shop")
    monkeypatch.setenv("A2A_NODE_API", sidecar.address)
    monkeypatch.setenv("A2A_NODE_DATA_DIR", str(sidecar.data))
    return sidecar


@pytest.fixture
def node(sidecar):
    return Node()


@pytest.fixture
def agent():
    return EchoServer()


@pytest.fixture
def stranger():
    """A server that is no node. It keeps all that it is sent."""

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            server.received.append(self.request.recv(1 << 16))
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\nhello")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
