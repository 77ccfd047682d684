"""A watch across connections. It does no I/O, so that both kinds of node share it."""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass

import httpx

from a2a_node import _limits
from a2a_node._answers import Agent, read_answer
from a2a_node._errors import NodeError, read_refusal

_log = logging.getLogger("a2a_node")


@dataclass(frozen=True)
class Put:
    """The agent matches. It is new, has changed, or is sent again after a reconnection."""

    agent: Agent


@dataclass(frozen=True)
class Delete:
    """The agent no longer matches."""

    id: str


@dataclass(frozen=True)
class Synced:
    """The events so far add up to the node's matches."""


Event = Put | Delete | Synced


class Watch:
    def __init__(self) -> None:
        self._held: set[str] = set()
        # Those held that this connection has not sent. They went while there was none.
        self._unconfirmed: set[str] = set()
        self._unfinished = b""
        self._has_connected = False
        self._delay = 0.0

    def begin(self, response: httpx.Response) -> None:
        """Takes a new connection's response, whose body has been read unless it is a stream."""
        if not is_stream(response):
            raise read_refusal(response.content, response.status_code)
        self._unconfirmed, self._unfinished, self._has_connected = set(self._held), b"", True

    def read(self, chunk: bytes) -> Iterator[Event]:
        # httpx would also end a line at U+2028, which a card may hold.
        *blocks, self._unfinished = (self._unfinished + chunk).split(b"\n\n")
        for block in blocks:
            name, _, data = block.removeprefix(b"event: ").partition(b"\ndata: ")
            yield from self._apply(name, data)

    def _apply(self, name: bytes, data: bytes) -> Iterator[Event]:
        match name:
            case b"put":
                agent = read_answer(Agent, data)
                self._held.add(agent.id)
                self._unconfirmed.discard(agent.id)
                yield Put(agent)
            case b"delete":
                yield self._delete(json.loads(data)["id"])
            case b"synced":
                yield from map(self._delete, sorted(self._unconfirmed))
                if self._delay:
                    _log.info("the watch is current again")
                self._delay = 0
                yield Synced()
            case b"error":
                raise read_refusal(data, httpx.codes.OK)

    def _delete(self, agent_id: str) -> Delete:
        self._held.discard(agent_id)
        self._unconfirmed.discard(agent_id)
        return Delete(agent_id)

    def delay_after(self, error: NodeError) -> float:
        """Returns how long to wait before connecting again. It raises an error that waiting would not mend."""
        is_lost = self._has_connected and (error.code is None or error.code >= httpx.codes.INTERNAL_SERVER_ERROR)
        if not is_lost and error.code not in (httpx.codes.TOO_MANY_REQUESTS, httpx.codes.SERVICE_UNAVAILABLE):
            raise error
        if not self._delay:
            _log.warning("the watch is interrupted, and will connect again: %s", error)
        self._delay = min(2 * self._delay or _limits.FIRST_RECONNECT_DELAY, _limits.MAX_RECONNECT_DELAY)
        return self._delay


def is_stream(response: httpx.Response) -> bool:
    return bool(response.headers.get("Content-Type", "").startswith("text/event-stream"))
