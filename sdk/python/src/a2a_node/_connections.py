"""Keeps a few connections to nodes between requests, so that nothing needs closing.

Each is lent to one request at a time, since a shared pool may close a connection that it has just given out.
A forked child has its own, and so has each event loop.
"""

import asyncio
import atexit
import os
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import cast

import httpx

from a2a_node import _limits

# The API has no TLS, and httpx would load the system's roots for each transport.
_NO_ROOTS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@cache
def _idle_in_process(_process: int) -> list[httpx.HTTPTransport]:
    idle: list[httpx.HTTPTransport] = []

    @atexit.register
    def close_all() -> None:
        while idle:
            idle.pop().close()

    return idle


@contextmanager
def borrow_transport() -> Iterator[httpx.HTTPTransport]:
    idle = _idle_in_process(os.getpid())
    try:
        transport = idle.pop()
    except IndexError:
        transport = httpx.HTTPTransport(verify=_NO_ROOTS, trust_env=False)
    try:
        yield transport
    finally:
        if len(idle) < _limits.MAX_IDLE_CONNECTIONS:
            idle.append(transport)
        else:
            transport.close()


class _LoopPool:
    """The idle transports of one event loop."""

    def __init__(self) -> None:
        self.idle: list[httpx.AsyncHTTPTransport] = []
        # A loop has no hook for its end, but it closes the generators that it has begun.
        self.life = self._close_at_end()

    async def _close_at_end(self) -> AsyncGenerator[None, None]:
        try:
            yield
        finally:
            while self.idle:
                await self.idle.pop().aclose()

    async def give_back(self, transport: httpx.AsyncHTTPTransport) -> None:
        if len(self.idle) < _limits.MAX_IDLE_CONNECTIONS:
            self.idle.append(transport)
        else:
            await transport.aclose()


@cache
def _pools_in_process(_process: int) -> dict[asyncio.AbstractEventLoop, _LoopPool]:
    return {}


async def _pool_of_running_loop() -> _LoopPool:
    pools, loop = _pools_in_process(os.getpid()), asyncio.get_running_loop()
    if loop not in pools:
        for ended in filter(lambda other: other.is_closed(), pools.copy()):
            pools.pop(ended, None)
        pools[loop] = _LoopPool()
        await anext(pools[loop].life)
    return pools[loop]


class _Body(httpx.AsyncByteStream):
    """A response's body, with what follows its closing."""

    def __init__(self, stream: httpx.AsyncByteStream, then: Callable[[], Awaitable[None]]) -> None:
        self._stream, self._then = stream, then

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._stream)

    async def aclose(self) -> None:
        await self._stream.aclose()
        await self._then()


class BorrowingTransport(httpx.AsyncBaseTransport):
    """Holds nothing itself, so one client may serve any loop."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        pool = await _pool_of_running_loop()
        transport = pool.idle.pop() if pool.idle else httpx.AsyncHTTPTransport(verify=_NO_ROOTS, trust_env=False)
        try:
            response = await transport.handle_async_request(request)
        except BaseException:
            await transport.aclose()
            raise
        response.stream = _Body(cast(httpx.AsyncByteStream, response.stream), lambda: pool.give_back(transport))
        return response
