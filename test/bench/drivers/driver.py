"""Times the Python package for the measure "features". viadrivers.go has the protocol."""

import asyncio
import http.client
import json
import sys
import time
from contextlib import ExitStack
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from a2a.client import Client
from a2a.helpers import new_text_message
from a2a.types import Role, SendMessageRequest
from a2a_node import Node, Synced

node = Node()
loop = asyncio.new_event_loop()


@cache
def connection(host: str) -> http.client.HTTPConnection:
    return http.client.HTTPConnection(host)


@cache
def client(agent: str) -> Client:
    return node.connect(agent)


def fetch(url: str, body: str) -> object:
    parts = urlsplit(url)
    kept = connection(parts.netloc)
    kept.request("POST" if body else "GET", parts.path, body.encode() or None)
    answer = kept.getresponse().read()
    return json.loads(answer) if answer.startswith(b"{") else answer


def watch(tag: str) -> object:
    events = []
    for event in node.watch(tag=tag):
        if isinstance(event, Synced):
            break
        events.append(event)
    return events


async def send(agent: str, text: str) -> object:
    request = SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER))
    return [event async for event in client(agent).send_message(request)]


def use(request: dict[str, Any], afterwards: ExitStack) -> object:
    sample = request["sample"]
    match request["feature"]:
        case "find":
            return node.find(tag=sample["tag"], limit=5)
        case "search":
            return node.find(sample["text"], limit=5)
        case "get":
            return node.get(sample["id"])
        case "tags":
            return node.tags()
        case "watch":
            return watch(sample["tag"])
        case "call":
            return loop.run_until_complete(send(request["agent"], request["message"]))
        case "publish":
            return afterwards.enter_context(node.publish(json.loads(sample["card"])))
    return fetch(request["url"], request["body"])


for line in sys.stdin:
    with ExitStack() as untimed:
        asked = json.loads(line)
        began = time.perf_counter()
        result = use(asked, untimed)
        millis = 1000 * (time.perf_counter() - began)
    print(json.dumps({"answer": repr(result), "millis": millis}), flush=True)
