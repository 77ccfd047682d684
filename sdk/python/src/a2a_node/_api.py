"""Requests to a node. A token is sent from here only if the user named it."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from a2a_node import _limits
from a2a_node._address import find_address
from a2a_node._connections import BorrowingTransport, borrow_transport
from a2a_node._errors import NodeError, read_refusal
from a2a_node._filters import Parameters


class Api:
    def __init__(self, address: str | None, token_file: str | os.PathLike[str] | None) -> None:
        self.address = find_address(address)
        self.origin = f"http://{self.address}"
        self._token_file = token_file or os.environ.get("A2A_NODE_TOKEN_FILE", "").strip()

    def _headers(self) -> dict[str, str]:
        """Reads the token each time, since a node may get a new one while this program runs."""
        return {"Authorization": f"Bearer {_read_token(Path(self._token_file))}"} if self._token_file else {}

    @contextmanager
    def explain_failure(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            fix = 'start one with "a2a-node run", or name another in A2A_NODE_API'
            raise NodeError(f"no node answers at {self.address}: {error or type(error).__name__}\n  {fix}") from error

    def _build(
        self, method: str, path: str, parameters: Parameters | None, silence: float, body: bytes = b""
    ) -> httpx.Request:
        timeout = httpx.Timeout(silence, connect=_limits.CONNECT_TIMEOUT)
        return httpx.Request(
            method,
            self.origin + path,
            params=parameters,
            headers=self._headers(),
            content=body,
            extensions={"timeout": timeout.as_dict()},
        )

    @contextmanager
    def stream(
        self, method: str, path: str, parameters: Parameters | None, silence: float, body: bytes = b""
    ) -> Iterator[httpx.Response]:
        request = self._build(method, path, parameters, silence, body)
        with self.explain_failure(), borrow_transport() as http, closing(http.handle_request(request)) as response:
            yield response

    async def open_async(self, path: str, parameters: Parameters, silence: float) -> httpx.Response:
        """The caller closes the response. A generator that did would be closed twice when its loop ends."""
        return await BorrowingTransport().handle_async_request(self._build("GET", path, parameters, silence))

    def request(
        self, method: str, path: str, parameters: Parameters | None = None, body: bytes = b"", wait: float = 0
    ) -> bytes:
        with self.stream(method, path, parameters, _limits.REQUEST_TIMEOUT + wait, body) as response:
            response.read()
        if response.status_code != httpx.codes.OK:
            raise read_refusal(response.content, response.status_code)
        return response.content

    def write(
        self, command: list[str], method: str, path: str, parameters: Parameters, body: bytes = b"", wait: float = 0
    ) -> bytes:
        """Makes the request if a token is named, and otherwise runs the command that does the same.

        That finds the token in the node's data folder, and sends it only once the listener proves to hold it.
        """
        if self._token_file:
            return self.request(method, path, parameters, body, wait)
        line = [_find_binary(), *command, "--json", "--api", self.address]
        try:
            # In a session of its own, Ctrl-C does not end the write that takes the agent out of use.
            done = subprocess.run(line, input=body, capture_output=True, check=False, start_new_session=True)
        except OSError as error:
            raise NodeError(f"cannot run {line[0]}: {error}") from error
        if done.returncode != 0:
            raise NodeError(done.stderr.decode(errors="replace").strip() or f"{line[0]} ended with {done.returncode}")
        return done.stdout


def _read_token(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise NodeError(f"cannot read the token: {error}") from error
    token = data.decode(json.detect_encoding(data), errors="replace").strip()
    if not re.fullmatch("[!-~]+", token):
        raise NodeError(f"the token file {path} should hold just the token, which is one word of printable ASCII")
    return token


def _find_binary() -> str:
    """Looks first where a wheel puts it, which is not on the PATH of an environment that was not activated."""
    binary = shutil.which("a2a-node", path=sysconfig.get_path("scripts")) or shutil.which("a2a-node")
    if binary is None:
        raise NodeError(
            "cannot write to the node: no token is named, and the a2a-node command, which finds it, is not installed\n"
            "  name the node's api-token file in A2A_NODE_TOKEN_FILE or token_file=, put a2a-node on the PATH, "
            "or install a release's wheel, which carries it"
        )
    return binary
