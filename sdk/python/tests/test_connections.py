import asyncio
import gc
import weakref
from contextlib import suppress

import pytest
from harness import card, send, text_of

from a2a_node import AsyncNode, Synced, _limits


class CountingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__()
        self.opened = []

    async def create_connection(self, *args, **options):
        transport, protocol = await super().create_connection(*args, **options)
        self.opened.append(transport)
        return transport, protocol

    def count_open(self):
        return sum(not transport.is_closing() for transport in self.opened)


def test_the_calls_of_one_loop_share_a_connection_that_ends_with_it(sidecar, node, agent):
    sidecar.publish(card("Desk", agent.url))
    with asyncio.Runner(loop_factory=CountingLoop) as runner:
        loop = runner.get_loop()
        for key in ("a", "b", "c"):
            assert text_of(runner.run(send(node.connect("shop/desk", headers={"X-Key": key}), key))) == f"echo: {key}"
        assert (len(loop.opened), loop.count_open()) == (1, 1)
    assert loop.count_open() == 0
    assert [headers["x-key"] for headers in agent.echo.headers] == ["a", "b", "c"]


def test_calls_at_once_get_their_own_answers_and_leave_few_connections(sidecar, node, agent):
    sidecar.publish(card("Desk", agent.url))
    client, texts = node.connect("shop/desk"), [str(n) for n in range(40)]

    async def send_all():
        return await asyncio.gather(*(send(client, text) for text in texts))

    with asyncio.Runner(loop_factory=CountingLoop) as runner:
        for _ in range(2):
            assert [text_of(events) for events in runner.run(send_all())] == [f"echo: {text}" for text in texts]
        assert runner.get_loop().count_open() == _limits.MAX_IDLE_CONNECTIONS


def test_a_call_that_is_cancelled_leaves_nothing_for_the_next(sidecar, node, agent):
    sidecar.publish(card("Desk", agent.url))
    client = node.connect("shop/desk")

    async def cancel_after(turns):
        call = asyncio.create_task(send(client, "dropped"))
        for _ in range(turns):
            await asyncio.sleep(0)
        call.cancel()
        with suppress(asyncio.CancelledError):
            await call

    with asyncio.Runner() as runner:
        for turns in range(0, 300, 15):
            runner.run(cancel_after(turns))
            assert text_of(runner.run(send(client, str(turns)))) == f"echo: {turns}"


def test_calls_outlast_a_restart_of_the_node(sidecar, node, agent):
    sidecar.publish(card("Desk", agent.url))
    client = node.connect("shop/desk")
    with asyncio.Runner() as runner:
        runner.run(send(client, "before"))
        sidecar.stop()
        sidecar.start()
        assert text_of(runner.run(send(client, "after"))) == "echo: after"


@pytest.mark.parametrize("is_kept", [False, True])
def test_a_watch_that_is_left_ends_quietly_with_its_loop(sidecar, caplog, is_kept):
    sidecar.publish(card("Desk"))
    kept = []

    async def leave():
        watch = AsyncNode().watch()
        if is_kept:
            kept.append(watch)
        async for event in watch:
            if isinstance(event, Synced):
                break

    with asyncio.Runner(loop_factory=CountingLoop) as runner:
        loop = runner.get_loop()
        runner.run(leave())
    assert [transport.get_extra_info("socket").fileno() for transport in loop.opened] == [-1]
    assert caplog.text == ""


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_loops_that_are_dropped_unclosed_do_not_pile_up(sidecar, node, agent):
    sidecar.publish(card("Desk", agent.url))
    client, loops = node.connect("shop/desk"), weakref.WeakSet()
    for _ in range(5):
        loops.add(loop := asyncio.new_event_loop())
        loop.run_until_complete(send(client, "hi"))
    gc.collect()
    assert list(loops) == [loop]
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()
