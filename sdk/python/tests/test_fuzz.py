"""Seeded random input for what the package parses."""

import contextlib
import random

import httpx

from a2a_node import Delete, Synced
from a2a_node._address import agent_path, find_address
from a2a_node._watch import Watch


def texts(*pieces):
    chance = random.Random(1)
    return ["".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(3000)]


def test_an_address_is_refused_or_stays_as_it_was_read():
    addresses = set()
    for text in texts("http://", "a", ".", "1", "80", ":", "::", "[", "]", "/", "@", "?", "#", " ", "\n"):
        with contextlib.suppress(ValueError):
            addresses.add(find_address(text))
    assert len(addresses) > 20
    assert [find_address(address) for address in addresses] == list(addresses)


def test_an_id_is_refused_or_stays_in_its_namespace():
    paths = []
    for text in texts("a", "..", ".", "/", "%2F", "%2e", "\\", "?", "#", "@", " ", "é"):
        with contextlib.suppress(ValueError):
            paths.append(agent_path("shop/" + text))
    assert len(paths) > 50
    for path in paths:
        assert httpx.URL(f"http://node/call/{path}/").raw_path.decode().split("/") == ["", "call", "shop", path[5:], ""]


def test_a_watch_gives_the_same_events_however_its_bytes_are_split():
    stream = 'event: synced\ndata: {}\n\n: heartbeat\n\nevent: delete\ndata: {"id":"a/é"}\n\nevent: new\ndata: 1\n\n'.encode()
    for size in range(1, len(stream)):
        watch, chunks = Watch(), [stream[start : start + size] for start in range(0, len(stream), size)]
        assert [event for chunk in chunks for event in watch.read(chunk)] == [Synced(), Delete("a/é")]
