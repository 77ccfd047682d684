"""Serves an agent for each card of a JSON array, and publishes them until it is stopped.

python shop.py cards.json

An agent whose card asks for a credential takes the bearer token in SHOP_TOKEN.
"""

import json
import os
import secrets
import socket
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from a2a.client.card_resolver import parse_agent_card
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.utils.errors import TaskNotCancelableError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount

from a2a_node import Agent, Node


class Desk(AgentExecutor):
    """Says what it was asked. A real agent's work goes here."""

    def __init__(self, name: str) -> None:
        self.name = name

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message is not None
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work()
        await updater.add_artifact([new_text_part(f"{self.name} has handled: {context.get_user_input()}")])
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise TaskNotCancelableError


async def require_token(request: Request, call_next: RequestResponseEndpoint) -> Response:
    token, presented = os.environ.get("SHOP_TOKEN"), request.headers.get("Authorization", "")
    if token and secrets.compare_digest(presented.encode(), f"Bearer {token}".encode()):
        return await call_next(request)
    return Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})


def mount(agent: Agent) -> Mount:
    """Takes the card as the node serves it, which is in A2A 1.0's form however it was written."""
    card = parse_agent_card(agent.card)
    handler = DefaultRequestHandler(Desk(card.name), InMemoryTaskStore(), card)
    middleware = [Middleware(BaseHTTPMiddleware, dispatch=require_token)] if card.security_requirements else []
    return Mount(urlsplit(agent.url).path, routes=create_jsonrpc_routes(handler, "/"), middleware=middleware)


def main(file: str) -> None:
    cards = json.loads(Path(file).read_bytes())
    listener = socket.create_server(("127.0.0.1", 0))
    for number, card in enumerate(cards):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/{number}/"
        card.pop("url", None)
        card["supportedInterfaces"] = [{"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]

    with Node().publish(cards) as agents:
        # In a thread, the server leaves signals to the block, and still answers while the agents drain.
        server = uvicorn.Server(uvicorn.Config(Starlette(routes=list(map(mount, agents))), log_level="warning"))
        threading.Thread(target=server.run, args=([listener],), daemon=True).start()
        print("Published", ", ".join(agent.id for agent in agents), flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: shop.py CARDS_FILE")
    main(sys.argv[1])
