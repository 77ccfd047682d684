import asyncio
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from a2a.client.errors import A2AClientError
from harness import EXAMPLES, PACKAGE, PATIENCE, card, send, setting


@contextmanager
def shop(cards):
    with subprocess.Popen([sys.executable, EXAMPLES / "shop.py", cards], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith("Published")
            yield
        finally:
            process.terminate()


def run(program, *args):
    line = [sys.executable, EXAMPLES / program, *args]
    return subprocess.run(line, capture_output=True, text=True, timeout=2 * PATIENCE, check=False)


def test_ask_prints_the_reply_or_why_there_is_none(node):
    with shop(EXAMPLES / "cards.json"):
        assert (
            run("ask.py", "shop", "the price of a tent", "Any tents?").stdout
            == "Catalog Desk has handled: Any tents?\n"
        )
    failed = run("ask.py", "shop", "the price of a tent", "Any tents?")
    assert failed.returncode == 1
    assert "shop/catalog-desk, has left" in failed.stderr


def test_ask_prints_the_reply_of_the_guides_agent(start_sidecar, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{free.getsockname()[1]}"
    with subprocess.Popen([setting("A2A_NODE_TEST_AGENT"), "scorer", url]) as scorer:
        try:
            sidecar = start_sidecar("payments", "--card", url)
            monkeypatch.setenv("A2A_NODE_API", sidecar.address)
            sidecar.run("wait", "payments/fraud-scorer")
            assert run("ask.py", "payments", "score a payment", "900").stdout == "high risk, says 127.0.0.1\n"
        finally:
            scorer.terminate()


def test_the_orchestrator_delegates_to_each_of_a_guides_three_agents(node, monkeypatch):
    cards = Path(setting("A2A_NODE_TEST_DATA"), "cards", "guides", "outdoorgear.json")
    monkeypatch.setenv("SHOP_TOKEN", "example")
    requests = {
        "Search for products under 200": "ProductSearchAgent",
        "Track order 7": "OrderManagementAgent",
        "I have a complaint": "CustomerSupportAgent",
    }
    with shop(cards):
        assert [
            node.find(**filters).total for filters in ({}, {"capability": "pushNotifications"}, {"auth": "none"})
        ] == [3, 2, 0]
        with pytest.raises(A2AClientError, match="401"):
            asyncio.run(send(node.connect("shop/ordermanagementagent"), "With no token"))
        done = run("orchestrator.py", "shop", *requests, "Forecast the weather")
    replies = [f"{name} has handled: {request}" for request, name in requests.items()]
    assert done.stdout.splitlines() == [*replies, "No agent does that."], done.stderr
    assert node.find(status=["up", "down"]).total == 0


def test_the_code_in_the_docs_runs(sidecar, agent, capsys):
    sidecar.publish(card("Order Desk", agent.url))
    page = (PACKAGE / "README.md").read_text()
    for block in re.findall(r"(?ms)^```python\n(.*?)^```$", page):
        exec(block, {})  # noqa: S102 - the page is ours.
    assert {"Where is order 7?", "shop/order-desk up"} <= set(capsys.readouterr().out.splitlines())
