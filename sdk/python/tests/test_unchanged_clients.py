"""Clients that know nothing of the node, and are given only a callUrl."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest
from google.adk.agents.remote_a2a_agent import RemoteA2aAgent
from google.adk.runners import InMemoryRunner
from harness import PATIENCE, card, setting


@pytest.fixture
def urls(sidecar, node, agent, monkeypatch):
    """Those of an agent that answers, one that refuses connections, and one that is down."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    both = ("1.0", "0.3")
    sidecar.publish(card("Desk", agent.url, both), card("Dead", versions=both))
    sidecar.publish(card("Down", agent.url, both), down=True)
    return [node.get(f"shop/{name}").agent.call_url for name in ("desk", "dead", "down")]


def assert_reasons(dead, down):
    assert "shop/dead" in dead
    assert "refused" in dead
    assert "shop/down can take the call: it has 1 down" in down


@pytest.mark.parametrize("sdk", ["python", "python-1.1", "python-0.3"])
def test_the_sdk_streams_a_task_or_shows_the_nodes_reason(urls, sdk):
    line = [Path(setting("A2A_NODE_TEST_SDKS"), sdk, "bin", "python"), Path(__file__).with_name("plain_caller.py")]
    events, *failures = json.loads(subprocess.check_output([*line, *urls], timeout=PATIENCE))
    expected = ["submitted", "working", "echo: ", "hi", "completed"]
    assert len(events) == len(expected), events
    assert all(word in event.lower() for word, event in zip(expected, events, strict=True))
    assert_reasons(*failures)


def test_adks_own_remote_agent_streams_a_task_or_shows_the_nodes_reason(urls):
    runners = [InMemoryRunner(RemoteA2aAgent("remote", url)) for url in urls]
    events, dead, down = [asyncio.run(runner.run_debug("hi", quiet=True)) for runner in runners]
    assert "echo: hi" in "".join(part.text for event in events if event.content for part in event.content.parts)
    assert len(events) > 1
    assert not any(event.error_message for event in events)
    assert_reasons(dead[-1].error_message, down[-1].error_message)
