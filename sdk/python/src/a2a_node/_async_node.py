import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager

from a2a.client import Client
from typing_extensions import Unpack

from a2a_node import _limits
from a2a_node._answers import Agent, AgentDetails, Page, TagPage
from a2a_node._api import Api
from a2a_node._errors import NodeError
from a2a_node._filters import Filters, to_parameters
from a2a_node._node import Node
from a2a_node._publication import Audience, Cards, Publication
from a2a_node._sigterm import exiting_on_sigterm
from a2a_node._watch import Event, Watch, is_stream


class AsyncNode:
    """`Node`, for asyncio. Its requests run in threads, but for a watch, which must end when it is cancelled."""

    def __init__(self, address: str | None = None, *, token_file: str | os.PathLike[str] | None = None) -> None:
        self._api = Api(address, token_file)
        self._node = Node(address, token_file=token_file)

    async def find(
        self,
        text: str | None = None,
        *,
        limit: int | None = None,
        page_token: str | None = None,
        **filters: Unpack[Filters],
    ) -> Page:
        """As `Node.find`."""
        return await asyncio.to_thread(self._node.find, text, limit=limit, page_token=page_token, **filters)

    async def tags(
        self,
        text: str | None = None,
        *,
        limit: int | None = None,
        page_token: str | None = None,
        **filters: Unpack[Filters],
    ) -> TagPage:
        """As `Node.tags`."""
        return await asyncio.to_thread(self._node.tags, text, limit=limit, page_token=page_token, **filters)

    async def best(self, text: str | None = None, **filters: Unpack[Filters]) -> Agent:
        """As `Node.best`."""
        return await asyncio.to_thread(self._node.best, text, **filters)

    async def get(self, agent_id: str, **filters: Unpack[Filters]) -> AgentDetails:
        """As `Node.get`."""
        return await asyncio.to_thread(self._node.get, agent_id, **filters)

    async def watch(self, text: str | None = None, **filters: Unpack[Filters]) -> AsyncGenerator[Event, None]:
        """As `Node.watch`."""
        watch, parameters = Watch(), to_parameters(filters, q=text)
        while True:
            try:
                with self._api.explain_failure():
                    answer = await self._api.open_async("/v1/watch", parameters, _limits.WATCH_SILENCE)
                    async with aclosing(answer):
                        if not is_stream(answer):
                            await answer.aread()
                        watch.begin(answer)
                        async for chunk in answer.aiter_bytes():
                            for event in watch.read(chunk):
                                yield event
                raise NodeError("the node closed the watch")
            except NodeError as error:
                await asyncio.sleep(watch.delay_after(error))

    @asynccontextmanager
    async def publish(
        self,
        cards: Cards,
        *,
        ttl: float = _limits.DEFAULT_TTL,
        weight: int | None = None,
        drain: float = _limits.DEFAULT_DRAIN_WAIT,
        visible_to: Audience = ...,
    ) -> AsyncIterator[list[Agent]]:
        """As `Node.publish`."""
        publication = Publication(self._api, cards, ttl, weight, drain, visible_to)
        with exiting_on_sigterm():
            try:
                yield await asyncio.to_thread(publication.start)
            finally:
                # Unshielded, a cancellation would drop this before a thread takes it, and the renewals would go on.
                await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, publication.stop))

    def call_url(self, agent: str | Agent) -> str:
        """As `Node.call_url`."""
        return self._node.call_url(agent)

    async def connect(
        self,
        agent: str | Agent,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = _limits.CALL_TIMEOUT,
    ) -> Client:
        """As `Node.connect`."""
        return await asyncio.to_thread(self._node.connect, agent, headers=headers, timeout=timeout)
