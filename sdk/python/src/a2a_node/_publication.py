"""Cards that are published for as long as a block runs."""

import json
import logging
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import EllipsisType
from typing import Any

from a2a.types import AgentCard
from google.protobuf.json_format import MessageToDict
from pydantic.alias_generators import to_snake

from a2a_node import _limits
from a2a_node._address import agent_path
from a2a_node._answers import Agent, Published, read_answer
from a2a_node._api import Api
from a2a_node._errors import NodeError
from a2a_node._filters import to_parameters

_log = logging.getLogger("a2a_node")

Card = AgentCard | Mapping[str, Any]
Cards = Card | Sequence[Card] | os.PathLike[str]
# The default is not None, which an unset variable gives.
Audience = str | Sequence[str] | EllipsisType


class Publication:
    def __init__(
        self, api: Api, cards: Cards, ttl: float, weight: int | None, drain: float, visible_to: Audience
    ) -> None:
        if not ttl >= 1 or not 0 <= drain <= _limits.MAX_DRAIN_WAIT:
            fix = f"give seconds, at least 1 for ttl, and 0 to {_limits.MAX_DRAIN_WAIT} for drain"
            raise ValueError(f"ttl is {ttl} and drain is {drain}: {fix}")
        self._api, self._body, self._ttl, self._drain_wait = api, _encode(cards), ttl, drain
        self._parameters = to_parameters({}, ttl=_duration(ttl), weight=weight)
        if visible_to is not ...:
            if not visible_to:
                raise ValueError(f"visible_to is {visible_to!r}: name a namespace, which may be the node's own")
            self._parameters |= to_parameters({"visible_to": visible_to})
        self._agents: list[Agent] = []
        self._pid = os.getpid()
        # A task that is cancelled stops its publication while another thread still starts it.
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._renewer = threading.Thread(target=self._renew, name="a2a-node publication", daemon=True)

    def start(self) -> list[Agent]:
        with self._lock:
            if not self._stopped.is_set():
                self._agents = self._post()
                # A process that was killed as it drained has left its drain, which a withdrawal ends.
                if drained := [agent for agent in self._agents if agent.status == "down"]:
                    for agent in drained:
                        self._withdraw(agent)
                    self._agents = self._post()
                self._renewer.start()
            return self._agents

    def stop(self) -> None:
        """Only logs what the node refuses, since the ttl then takes the agents out of use."""
        if os.getpid() != self._pid:  # A forked worker that exits leaves its parent's block too.
            return
        with self._lock:
            try:
                self._drain_all()
            finally:
                self._stopped.set()
                if self._renewer.is_alive():
                    self._renewer.join()
                for agent in self._agents:
                    with _logging_failure("withdraw", agent):
                        self._withdraw(agent)

    def _post(self) -> list[Agent]:
        flags = {to_snake(name).replace("_", "-"): values for name, values in self._parameters.items()}
        command = ["publish", "-", *(f"--{flag}={value}" for flag, values in flags.items() for value in values)]
        return read_answer(
            Published, self._api.write(command, "POST", "/v1/agents", self._parameters, self._body)
        ).agents

    def _renew(self) -> None:
        is_failing = False
        while not self._stopped.wait(self._ttl / _limits.RENEWALS_PER_TTL):
            try:
                self._post()
            except NodeError as error:
                if not is_failing:
                    _log.warning("cannot renew the published cards, and will keep trying: %s", error)
                is_failing = True
            else:
                if is_failing:
                    _log.info("the published cards are renewed again")
                is_failing = False

    def _drain_all(self) -> None:
        deadline = time.monotonic() + self._drain_wait
        # None may go on getting new calls while another is waited for.
        for agent in self._agents[1:]:
            self._drain(agent, 0)
        for agent in self._agents:
            self._drain(agent, max(deadline - time.monotonic(), 0))

    def _drain(self, agent: Agent, wait: float) -> None:
        span = _duration(wait) if wait >= 0.001 else None
        command = ["drain", agent.id, *([f"--wait={span}"] if span else [])]
        with _logging_failure("finish draining", agent):
            self._api.write(command, "POST", "/v1/drain", to_parameters({}, agent=agent.id, wait=span), wait=wait)

    def _withdraw(self, agent: Agent) -> None:
        self._api.write(["withdraw", agent.id], "DELETE", f"/v1/agents/{agent_path(agent.id)}", {})


def _encode(cards: Cards) -> bytes:
    if isinstance(cards, os.PathLike):
        return Path(cards).read_bytes()
    if isinstance(cards, str | bytes):
        raise TypeError("publish takes an AgentCard, a dict, a list of them, or a file as a pathlib.Path")
    listed = cards if isinstance(cards, Sequence) else [cards]
    return json.dumps([MessageToDict(card) if isinstance(card, AgentCard) else dict(card) for card in listed]).encode()


def _duration(seconds: float) -> str:
    return f"{seconds:.3f}s"


@contextmanager
def _logging_failure(action: str, agent: Agent) -> Iterator[None]:
    try:
        yield
    except NodeError as error:
        _log.warning("cannot %s %s: %s", action, agent.id, error)
