"""Keeps a few connections to nodes between requests, so that nothing needs closing.

Each is lent to one request at a time, since a shared pool may close a connection that it has just given out.
A forked child has its own, and so has each event loop.
"""

import asyncio
import atexit
import os
import ssl
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AsyncExitStack, contextmanager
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
    """The idle transports of the running event loop."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.idle: list[httpx.AsyncHTTPTransport] = []
        # A loop has no hook for its end, but it closes the generators that it has begun.
        self.life = self._close_at_end(self.idle)

    @staticmethod
    async def _close_at_end(idle: list[httpx.AsyncHTTPTransport]) -> AsyncGenerator[None, None]:
        try:
            yield
        finally:
            while idle:
                await idle.pop().aclose()


class _ThreadState(threading.local):
    # Only that of the thread's latest loop, so that loops which are dropped unclosed do not pile up.
    pool: _LoopPool | None = None


@cache
def _thread_state(_process: int) -> _ThreadState:
    return _ThreadState()


async def _pool_of_running_loop() -> _LoopPool:
    state = _thread_state(os.getpid())
    if state.pool is None or state.pool.loop is not asyncio.get_running_loop():
        state.pool = _LoopPool()
        await anext(state.pool.life)
    return state.pool


class _Body(httpx.AsyncByteStream):
    """A response's body, which gives its transport back when it is closed."""

    def __init__(self, stream: httpx.AsyncByteStream, transport: httpx.AsyncHTTPTransport, pool: _LoopPool) -> None:
        self._stream, self._transport, self._pool = stream, transport, pool

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._stream)

    async def aclose(self) -> None:
        async with AsyncExitStack() as unless_kept:
            unless_kept.push_async_callback(self._transport.aclose)
            await self._stream.aclose()
            if len(self._pool.idle) < _limits.MAX_IDLE_CONNECTIONS:
                self._pool.idle.append(self._transport)
                unless_kept.pop_all()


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
        response.stream = _Body(cast(httpx.AsyncByteStream, response.stream), transport, pool)
        return response
