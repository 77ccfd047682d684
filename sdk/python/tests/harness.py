"""A real node and a real agent for the tests."""

import json
import os
import socket
import subprocess
import threading
import time
from pathlib import Path

import httpx
import pytest
import uvicorn
from a2a.helpers import get_stream_response_text, new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, Role, SendMessageRequest
from starlette.applications import Starlette

PATIENCE = 120
PACKAGE = Path(__file__).parent.parent
EXAMPLES = PACKAGE.parent.parent / "examples" / "python"

# It is bound and does not listen, so it refuses connections and no other program can take its port.
_closed = socket.socket()
_closed.bind(("127.0.0.1", 0))
CLOSED = f"127.0.0.1:{_closed.getsockname()[1]}"


def setting(name):
    return os.environ.get(name) or pytest.skip(f"set {name}, as CONTRIBUTING.md says, to run this test")


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def card(name, url=f"http://{CLOSED}/", versions=("1.0",), binding="JSONRPC", **members):
    return {
        "name": name,
        "description": name,
        "version": "1.0.0",
        "capabilities": {"streaming": True},
        "supportedInterfaces": [{"url": url, "protocolBinding": binding, "protocolVersion": v} for v in versions],
    } | members


class Sidecar:
    """The node of one namespace. It keeps its API's address across restarts."""

    def __init__(self, binary, folder, namespace, *flags):
        self.binary, self.folder, self.data = binary, folder, folder / namespace
        self.token_file = self.data / "api-token"
        self.address = "127.0.0.1:0"
        if not (folder / "fleet").exists():
            self._run("init", "acme")
        self._run("issue", namespace)
        self.flags = ["--credential", f"{namespace}.pem", "--data-dir", self.data, "--listen", "127.0.0.1:0", *flags]
        self.start()

    def _run(self, *args, text=None):
        done = subprocess.run(
            [self.binary, *args], cwd=self.folder, input=text, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def run(self, *args, text=None):
        return self._run(*args, "--api", self.address, "--token-file", self.token_file, text=text)

    def publish(self, *cards, down=False):
        self.run("publish", "-", *(["--ttl", "1ms"] if down else []), text=json.dumps(cards))
        if down:
            until(lambda: all(c["name"] in self.run("find", "--status", "down", "--json") for c in cards))

    def start(self):
        log = self.data.with_suffix(".log")
        with log.open("w") as stderr:
            line = [self.binary, "run", *self.flags, "--api", self.address, "--log-format", "json"]
            self.process = subprocess.Popen(line, cwd=self.folder, stderr=stderr)

        def listening():
            assert self.process.poll() is None, log.read_text()
            return [text for text in log.read_text().split("\n")[:-1] if '"msg":"listening"' in text]

        said = json.loads(until(listening)[0])
        self.address, self.peers = said["api"], said["peers"]
        until(
            lambda: (
                httpx.get(f"http://{self.address}/readyz", trust_env=False, verify=False, timeout=PATIENCE).is_success
            )
        )

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Echo(AgentExecutor):
    """Streams "echo: TEXT" in two pieces. To "ask" it asks back, and waits for the next message."""

    def __init__(self):
        self.headers = []

    async def execute(self, context, event_queue):
        self.headers.append(context.call_context.state["headers"])
        task = context.current_task or new_task_from_user_message(context.message)
        if not context.current_task:
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        if context.get_user_input() == "ask":
            await updater.requires_input(updater.new_agent_message([new_text_part("Which one?")]))
            return
        await updater.start_work()
        await updater.add_artifact([new_text_part("echo: ")], artifact_id="a", last_chunk=False)
        await updater.add_artifact(
            [new_text_part(context.get_user_input())], artifact_id="a", append=True, last_chunk=True
        )
        await updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


class EchoServer:
    def __init__(self):
        self.echo = Echo()
        offer = AgentCard(capabilities=AgentCapabilities(streaming=True))
        handler = DefaultRequestHandler(self.echo, InMemoryTaskStore(), offer)
        routes = create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True) + create_rest_routes(handler)
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server = uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_level="error"))
        threading.Thread(target=server.run, args=([listener],), daemon=True).start()


async def send(client, text, **ids):
    request = SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER, **ids))
    return [event async for event in client.send_message(request)]


def text_of(events):
    return "".join(map(get_stream_response_text, events))
