import asyncio
import itertools

import pytest
from harness import CLOSED, PATIENCE, card, until

from a2a_node import AsyncNode, Delete, Node, NodeError, Put, Synced


@pytest.fixture(params=["sync", "async"])
def watch(request):
    """Opens a watch of either kind, as an iterator."""
    loop, opened = asyncio.new_event_loop(), []

    def open_watch(address=None, **filters):
        if request.param == "sync":
            return Node(address).watch(**filters)
        opened.append(events := AsyncNode(address).watch(**filters))
        return (loop.run_until_complete(asyncio.wait_for(anext(events), PATIENCE)) for _ in itertools.count())

    yield open_watch
    for events in opened:
        loop.run_until_complete(events.aclose())
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()


def until_synced(events):
    before = itertools.takewhile(lambda event: event != Synced(), events)
    return {event.agent.id if isinstance(event, Put) else event for event in before}


def test_a_watch_yields_the_matches_and_then_each_change(sidecar, watch):
    sidecar.publish(card("One"), card("Old", version="0.1.0"))
    events = watch(version="^1")
    assert until_synced(events) == {"shop/one"}
    description = "a\u2028b\u0085c\n\nevent: delete" + "é" * 100_000
    sidecar.publish(card("Two", description=description))
    assert next(events).agent.card["description"] == description
    sidecar.run("withdraw", "shop/one")
    assert next(events) == Delete("shop/one")


def test_a_watch_outlives_its_node_and_reports_what_went_meanwhile(sidecar, watch):
    sidecar.publish(card("Stays"), card("Goes"))
    events = watch()
    assert until_synced(events) == {"shop/stays", "shop/goes"}
    sidecar.kill()
    sidecar.start()
    sidecar.run("withdraw", "shop/goes")
    sidecar.publish(card("Comes"))
    assert until_synced(events) == {"shop/stays", "shop/comes", Delete("shop/goes")}


def test_a_watch_raises_what_waiting_would_not_mend(sidecar, watch, stranger):
    with pytest.raises(NodeError, match="sideways"):
        next(watch(status="sideways"))
    with pytest.raises(NodeError, match="no node answers"):
        next(watch(CLOSED))
    with pytest.raises(NodeError, match="not a node's"):
        next(watch(stranger.address))


def test_a_watch_waits_for_a_node_that_is_stopped(sidecar, caplog):
    sidecar.publish(card("Desk"))

    async def scenario():
        events = AsyncNode().watch()
        assert [type(await anext(events)) for _ in range(2)] == [Put, Synced]
        await asyncio.to_thread(sidecar.stop)

        async def next_put():
            async for event in events:
                if isinstance(event, Put) and event.agent.id == "shop/later":
                    return

        waiting = asyncio.create_task(next_put())
        await asyncio.to_thread(until, lambda: "will connect again" in caplog.text)
        await asyncio.to_thread(sidecar.start)
        await asyncio.to_thread(sidecar.publish, card("Later"))
        await asyncio.wait_for(waiting, PATIENCE)

    asyncio.run(scenario())
    assert caplog.text.count("will connect again") == 1
