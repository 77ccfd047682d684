import asyncio
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import CLOSED, card, send, text_of

from a2a_node import AsyncNode, NoAgentError, Node, NodeError, NoFitError


def test_find_filters_and_pages(sidecar, node):
    skills = [{"id": "s", "name": "S", "tags": ["a&b", "c"]}]
    sidecar.publish(card("One", skills=skills), card("Two", skills=skills), card("Three"))
    first = node.find(tag=["a&b", "c"], protocol_version="1.0", exclude=[], limit=1)
    second = asyncio.run(AsyncNode().find(tag=["a&b", "c"], protocol_version="1.0", page_token=first.next_page_token))
    assert [agent.id for agent in first.agents + second.agents] == ["shop/one", "shop/two"]
    assert (first.total, second.next_page_token) == (2, "")


def test_get_returns_an_agent_that_is_down_with_its_instances(sidecar, node):
    sidecar.publish(card("Café Desk"), down=True)
    details = node.get("shop/café-desk")
    assert (details.agent.status, details.agent.card["name"]) == ("down", "Café Desk")
    assert [(i.url, i.weight) for i in details.instances] == [(f"http://{CLOSED}/", 100)]
    assert asyncio.run(AsyncNode().get("shop/café-desk")) == details


@pytest.mark.parametrize("filters", [{"namespace": []}, {"namespace": None}, {"tag": ""}, {"tags": ["a"]}])
def test_a_mistake_never_widens_a_lookup(node, filters):
    with pytest.raises((ValueError, NodeError), match=next(iter(filters))):
        node.find(**filters)


def test_an_error_carries_the_nodes_message(node):
    with pytest.raises(NodeError, match="shop/nobody") as refusal:
        node.get("shop/nobody")
    assert (refusal.value.code, refusal.value.status) == (404, "NOT_FOUND")
    with pytest.raises(NodeError, match="knows no agent shop/nobody"):
        node.connect("shop/nobody")


def test_an_error_says_when_no_node_is_there(stranger):
    with pytest.raises(NodeError, match=f"no node answers at {CLOSED}"):
        Node(CLOSED).find()
    with pytest.raises(NodeError, match="not a node's"):
        Node(stranger.address).find()


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("", "127.0.0.1:7421"),
        (":9", "127.0.0.1:9"),
        (" http://localhost/\r\n", "localhost:7421"),
        ("0.0.0.0:9", "127.0.0.1:9"),
        ("[::]:9", "127.0.0.1:9"),
        ("[::1]:9", "[::1]:9"),
    ],
)
def test_an_address_is_read_as_the_commands_read_it(monkeypatch, text, address):
    monkeypatch.setenv("A2A_NODE_API", text)
    assert Node().call_url("a/b") == f"http://{address}/call/a/b/"


@pytest.mark.parametrize("text", ["7421", "https://a:1", "a:0", "a:65536", "a:b", "::1", "a:1/v1", "u@a:1", "a b"])
def test_a_bad_address_is_refused(text):
    with pytest.raises(ValueError, match="write HOST:PORT"):
        Node(text)


@pytest.mark.parametrize("agent_id", ["desk", "shop/", "shop/..", "../v1", "shop/../hr/desk"])
def test_a_bad_id_is_refused(agent_id):
    with pytest.raises(ValueError, match="write NAMESPACE/NAME"):
        Node(CLOSED).connect(agent_id)


def test_best_does_not_settle_for_a_weak_match(sidecar, node):
    bearer = {"authentication": {"schemes": ["bearer"]}}
    sidecar.publish(
        card("Scorer", description="Rates the risk of a refund"), card("Tax Filing"), card("Vault Check", **bearer)
    )
    sidecar.publish(card("Ledger Audit"), down=True)
    sidecar.run("withdraw", "shop/tax-filing")

    assert asyncio.run(AsyncNode().best("refund risk", namespace="shop")).id == "shop/scorer"
    for need, why in {
        "ledger audit risk": "shop/ledger-audit, is down",
        "tax filing risk": "shop/tax-filing, has left",
        "vault check risk": "shop/vault-check, cannot be called as asked",
        "weather": "no agent .* matches .*weather",
    }.items():
        with pytest.raises(NoAgentError, match=why):
            node.best(need, namespace="shop", auth="none")
    with pytest.raises(NoAgentError):
        node.best("refund risk", namespace="hr")
    with pytest.raises(ValueError, match="namespace="):
        node.best("refund risk")


def test_best_says_that_no_agent_fits_unless_the_floor_is_lowered(sidecar, node):
    sidecar.publish(card("Alpha", description="Rates a refund"), card("Beta", description="Rates a loan"))
    need = "rate my soil for planting tomatoes"
    with pytest.raises(NoFitError, match=r"no agent fits: the nearest, shop/alpha, has a confidence of 0\.\d"):
        node.best(need, namespace="shop")
    assert 0 < node.best(need, namespace="shop", min_confidence=0).confidence < 0.25
    with pytest.raises(NoFitError, match=r"min_confidence is 0\.99"):
        node.best("refund tomatoes", namespace="shop", min_confidence=0.99)
    with pytest.raises(NodeError, match="from 0 to 1"):
        node.best("refund", namespace="shop", min_confidence=25)
    assert (node.find(need).total, node.find(need, min_confidence=0.25).total) == (2, 0)


def test_tags_come_commonest_first_and_in_pages(sidecar, node):
    sidecar.publish(
        card("One", skills=[{"id": "s", "tags": ["Zeta", "a&b"]}]), card("Two", skills=[{"id": "s", "tags": ["zeta"]}])
    )
    first = node.tags(limit=1)
    second = asyncio.run(AsyncNode().tags(page_token=first.next_page_token))
    assert [(each.tag, each.count) for each in first.tags + second.tags] == [("zeta", 2), ("a&b", 1)]
    assert node.tags("two", namespace="shop").total == 1


def test_best_takes_an_equal_match_when_the_first_is_down(sidecar, node):
    sidecar.publish(card("Alpha", description="Rates a refund"), down=True)
    sidecar.publish(card("Beta", description="Rates a refund"))
    assert node.best("rate a refund", namespace="shop").id == "shop/beta"


@pytest.mark.parametrize(("binding", "version"), [("JSONRPC", "1.0"), ("JSONRPC", "0.3"), ("HTTP+JSON", "1.0")])
def test_connect_streams_through_the_node_and_keeps_its_token_from_the_agent(sidecar, agent, binding, version):
    sidecar.publish(card("Desk", agent.url, [version], binding))
    node = Node(token_file=sidecar.token_file)
    events = asyncio.run(send(node.connect(node.best(namespace="shop"), headers={"X-Key": "k"}), "hi"))
    assert text_of(events) == "echo: hi"
    assert len(events) > 3
    [headers] = agent.echo.headers
    assert headers["x-key"] == "k"
    assert "authorization" not in headers


def test_a_client_follows_its_agent_within_a_version_range(sidecar, node, agent):
    sidecar.publish(card("Desk"))
    client = node.connect("shop/desk@>=1.0.0 <2")
    sidecar.publish(card("Desk", agent.url))
    assert text_of(asyncio.run(send(client, "hi"))) == "echo: hi"
    sidecar.publish(card("Desk", agent.url, version="2.0.0"))
    with pytest.raises(Exception, match="no instance of shop/desk can take the call"):
        asyncio.run(send(client, "hi"))


def test_a_header_is_trimmed_or_refused_without_showing_its_value(sidecar, node, agent):
    sidecar.publish(card("Desk", agent.url))
    asyncio.run(send(node.connect("shop/desk", headers={"X-Key": "secret\r\n"}), "hi"))
    assert agent.echo.headers[0]["x-key"] == "secret"
    with pytest.raises(ValueError, match="X-Key") as refusal:
        node.connect("shop/desk", headers={"X-Key": "secret\nmore"})
    assert "secret" not in str(refusal.value)


def test_lookups_outlast_a_restart_of_the_node(sidecar, node):
    sidecar.publish(card("One"))
    assert node.find().total == 1
    sidecar.stop()
    sidecar.start()
    assert node.get("shop/one").agent.id == "shop/one"


def test_a_forked_child_and_its_parent_each_get_their_own_answers(sidecar, node):
    sidecar.publish(card("Parent"), card("Child"))

    def ask(name):
        assert {node.get(name).agent.id for _ in range(200)} == {name}

    ask("shop/parent")
    child = multiprocessing.get_context("fork").Process(target=ask, args=["shop/child"])
    child.start()
    ask("shop/parent")
    child.join()
    assert child.exitcode == 0


def test_many_threads_share_a_node(sidecar, node):
    names = [f"shop/agent-{n}" for n in range(16)]
    sidecar.publish(*(card(name.removeprefix("shop/")) for name in names))
    with ThreadPoolExecutor(len(names)) as threads:
        assert list(threads.map(lambda name: node.get(name).agent.id, names * 200)) == names * 200
