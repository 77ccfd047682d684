import json
import os
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager

import httpx
from a2a.client import Client, ClientConfig, ClientFactory
from a2a.client.card_resolver import parse_agent_card
from typing_extensions import Unpack

from a2a_node import _limits, _relevance
from a2a_node._address import agent_path
from a2a_node._answers import Agent, AgentDetails, Page, TagPage, read_answer
from a2a_node._api import Api
from a2a_node._connections import BorrowingTransport
from a2a_node._errors import NoAgentError, NodeError, NoFitError
from a2a_node._filters import Filters, Parameters, to_parameters
from a2a_node._publication import Audience, Cards, Publication
from a2a_node._sigterm import exiting_on_sigterm
from a2a_node._watch import Event, Watch, is_stream


class Node:
    """The node beside this program. It needs no closing, and threads and forked processes may share it.

    `address` defaults to A2A_NODE_API, and then to 127.0.0.1:7421. `token_file` defaults to A2A_NODE_TOKEN_FILE.
    With neither, lookups go without a token, and the a2a-node command makes the writes.
    """

    def __init__(self, address: str | None = None, *, token_file: str | os.PathLike[str] | None = None) -> None:
        self._api = Api(address, token_file)

    def find(
        self,
        text: str | None = None,
        *,
        limit: int | None = None,
        page_token: str | None = None,
        **filters: Unpack[Filters],
    ) -> Page:
        """Returns a page of the agents that match. To call the first match of a text, use `best`."""
        return self._find(to_parameters(filters, q=text, limit=limit, page_token=page_token))

    def _find(self, parameters: Parameters) -> Page:
        return read_answer(Page, self._api.request("GET", "/v1/agents", parameters))

    def tags(
        self,
        text: str | None = None,
        *,
        limit: int | None = None,
        page_token: str | None = None,
        **filters: Unpack[Filters],
    ) -> TagPage:
        """Returns a page of the tags of the agents that match, the commonest first."""
        parameters = to_parameters(filters, q=text, limit=limit, page_token=page_token)
        return read_answer(TagPage, self._api.request("GET", "/v1/tags", parameters))

    def best(self, text: str | None = None, **filters: Unpack[Filters]) -> Agent:
        """Returns the agent to call. Any team can publish any text, so `namespace` must be given.

        It raises NoFitError if even the best match of the text is under `min_confidence`, which here has a default.
        It raises NoAgentError rather than settle for a much weaker match than one that is down, has left, or
        fails the filters on how to reach it.
        """
        if "namespace" not in filters:
            raise ValueError("any team can publish any text or tag: name those that may get the call in namespace=")
        leader, floor = None, filters.get("min_confidence", _limits.MIN_CONFIDENCE)
        if text is not None:
            purpose = {name: value for name, value in filters.items() if name in _relevance.PURPOSE_FILTERS}
            widest = to_parameters(purpose | {"status": _relevance.ANY_STATUS}, q=text, limit=1)
            leader = _relevance.leader_of(self._find(widest))
        for agent in self.find(text, limit=_limits.MAX_MATCHES_TRIED, **filters).agents:
            is_close = leader is None or _relevance.comes_close(agent, leader)
            if agent.call_url and is_close and _relevance.fits(agent, floor):
                return agent
        if leader is None:
            raise NoAgentError(f"no agent that can be called matches {to_parameters(filters, text=text)}")
        if not _relevance.fits(leader, floor):
            nearest = f"the nearest, {leader.id}, has a confidence of {leader.confidence}"
            raise NoFitError(f"no agent fits: {nearest}, and min_confidence is {floor}")
        raise NoAgentError(f"{_relevance.explain_absence(leader)}, and no other comes close")

    def get(self, agent_id: str, **filters: Unpack[Filters]) -> AgentDetails:
        """Returns one agent, in any status, with its instances. Filters choose what goes in `matches`."""
        body = self._api.request("GET", f"/v1/agents/{agent_path(agent_id)}", to_parameters(filters))
        return read_answer(AgentDetails, body)

    def watch(self, text: str | None = None, **filters: Unpack[Filters]) -> Generator[Event, None, None]:
        """Yields a Put for each match, then Synced, then each change.

        When the node restarts it connects again, and yields the matches, a Delete for each that went, and Synced.
        """
        watch, parameters = Watch(), to_parameters(filters, q=text)
        while True:
            try:
                with self._api.stream("GET", "/v1/watch", parameters, _limits.WATCH_SILENCE) as answer:
                    if not is_stream(answer):
                        answer.read()
                    watch.begin(answer)
                    for chunk in answer.iter_bytes():
                        yield from watch.read(chunk)
                raise NodeError("the node closed the watch")
            except NodeError as error:
                time.sleep(watch.delay_after(error))

    @contextmanager
    def publish(
        self,
        cards: Cards,
        *,
        ttl: float = _limits.DEFAULT_TTL,
        weight: int | None = None,
        drain: float = _limits.DEFAULT_DRAIN_WAIT,
        visible_to: Audience = ...,
    ) -> Iterator[list[Agent]]:
        """Publishes a card, a list of cards or a file of them, for the life of the block.

        A thread renews them, so they go down within `ttl` seconds if the process is killed. The end of the block
        drains them, waits at most `drain` seconds for the tasks under way, and withdraws them. SIGTERM ends the
        block too, unless the program handles it.

        With `visible_to`, a namespace or a list of them, only their nodes and the node's own can read the cards.
        """
        publication = Publication(self._api, cards, ttl, weight, drain, visible_to)
        with exiting_on_sigterm():
            try:
                yield publication.start()
            finally:
                publication.stop()

    def call_url(self, agent: str | Agent) -> str:
        """Returns the stable URL of a result, or of NAMESPACE/NAME[@RANGE]. It does not ask the node."""
        if isinstance(agent, Agent) and agent.call_url:
            return agent.call_url
        return f"{self._api.origin}/call/{agent_path(agent if isinstance(agent, str) else agent.id)}/"

    def connect(
        self,
        agent: str | Agent,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = _limits.CALL_TIMEOUT,
    ) -> Client:
        """Returns the A2A SDK's client for a result, or for NAMESPACE/NAME[@RANGE]. It calls through the node.

        `headers`, such as Authorization, go to the agent. `timeout` is how many seconds the agent may be silent.
        """
        card = self._api.request("GET", httpx.URL(self.call_url(agent)).raw_path.decode())
        return client_factory(headers, timeout).create(parse_agent_card(json.loads(card)))


def client_factory(headers: Mapping[str, str] | None, timeout: float | None) -> ClientFactory:
    headers = {name: value.strip() for name, value in (headers or {}).items()}
    for name, value in headers.items():
        # httpx's own error would quote the credential, to a log or a model.
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"the header {name} should be one line of printable ASCII")
    silence = httpx.Timeout(timeout, connect=_limits.CONNECT_TIMEOUT)
    http = httpx.AsyncClient(transport=BorrowingTransport(), headers=headers, timeout=silence, trust_env=False)
    return ClientFactory(ClientConfig(httpx_client=http, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"]))
