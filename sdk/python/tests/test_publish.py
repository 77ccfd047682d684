import asyncio
import json
import signal
import subprocess
import sys

import pytest
from a2a.client.card_resolver import parse_agent_card
from harness import PATIENCE, card, send, text_of, until

from a2a_node import AsyncNode, Node, NodeError


@pytest.fixture(params=["found", "named"])
def either_token(request, sidecar, monkeypatch):
    if request.param == "named":
        monkeypatch.setenv("A2A_NODE_TOKEN_FILE", str(sidecar.token_file))
        monkeypatch.setenv("PATH", "")


def statuses(node):
    return {agent.id: agent.status for agent in node.find(status=["up", "down"]).agents}


def test_cards_are_published_for_the_life_of_the_block(either_token, node, caplog):
    with pytest.raises(KeyError), node.publish([card("One"), parse_agent_card(card("Two"))], weight=0) as agents:
        assert [agent.id for agent in agents] == ["shop/one", "shop/two"]
        assert node.get("shop/two").instances[0].weight == 0
        raise KeyError
    assert statuses(node) == {}
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    assert not caplog.records


def test_private_cards_stay_private_and_a_slip_publishes_nothing(either_token, node):
    for slip in (None, "", [], [""], ["finance", None], "a,b", "Finance"):
        with pytest.raises((ValueError, NodeError)), node.publish(card("One"), visible_to=slip):
            pytest.fail("the block ran")
    for given, audience in (("legal", ["legal", "shop"]), (["legal", "finance"], ["finance", "legal", "shop"])):
        with node.publish(card("One"), visible_to=given) as [agent]:
            assert agent.visible_to == node.get(agent.id).instances[0].visible_to == audience


def test_a_refused_card_raises_the_nodes_reason(either_token, node):
    with pytest.raises(NodeError, match="has no name"), node.publish(card("")):
        pytest.fail("the block ran")


def test_a_task_under_way_finishes_before_its_agent_is_withdrawn(either_token, agent):
    async def scenario():
        node = AsyncNode()
        block = node.publish(card("Desk", agent.url), drain=PATIENCE)
        await block.__aenter__()
        client = await node.connect("shop/desk")
        task = (await send(client, "ask"))[0].task
        leaving = asyncio.create_task(block.__aexit__(None, None, None))
        await asyncio.to_thread(until, lambda: Node().get("shop/desk").instances[0].draining)
        with pytest.raises(Exception, match="no instance of shop/desk can take the call"):
            await send(client, "another")
        assert not leaving.done()
        assert text_of(await send(client, "that", task_id=task.id, context_id=task.context_id)) == "echo: that"
        await leaving

    asyncio.run(scenario())
    assert statuses(Node()) == {}


def test_a_task_that_never_ends_holds_the_block_only_for_the_drain_time(node, agent, caplog):
    with node.publish(card("Desk", agent.url), drain=0.5):
        asyncio.run(send(node.connect("shop/desk"), "ask"))
    assert statuses(node) == {}
    assert "cannot finish draining shop/desk" in caplog.text


@pytest.mark.parametrize("drain", [-1, 3601, float("inf")])
def test_a_drain_time_that_the_node_would_refuse_is_refused_before_the_block(node, drain):
    with pytest.raises(ValueError, match="0 to 3600 for drain"), node.publish(card("Desk"), drain=drain):
        pytest.fail("the block ran")


def test_cards_are_renewed_through_a_restart_of_the_node(either_token, sidecar, node, caplog):
    with node.publish(card("Desk"), ttl=1):
        sidecar.kill()
        until(lambda: "cannot renew" in caplog.text)
        (sidecar.data / "cache.db").unlink()
        sidecar.start()
        until(lambda: statuses(node) == {"shop/desk": "up"})


def test_a_drain_that_a_killed_process_left_does_not_hold_its_successor(sidecar, node):
    sidecar.publish(card("Desk"))
    sidecar.run("drain", "shop/desk")
    with node.publish(card("Desk"), ttl=PATIENCE):
        assert statuses(node) == {"shop/desk": "up"}
    sidecar.run("drain")
    with node.publish(card("Desk"), ttl=PATIENCE):
        assert statuses(node) == {"shop/desk": "down"}


PROGRAMS = {
    "sync": """
with Node().publish(card, ttl=1):
    print(flush=True)
    sys.stdin.read()
""",
    "async": """
async def main():
    async with AsyncNode().publish(card, ttl=1):
        print(flush=True)
        await asyncio.Event().wait()
asyncio.run(main())
""",
}


@pytest.mark.parametrize(
    ("program", "number", "left"),
    [
        ("sync", signal.SIGKILL, {"shop/desk": "down"}),
        ("sync", signal.SIGTERM, {}),
        ("async", signal.SIGTERM, {}),
    ],
)
def test_a_process_that_is_stopped_leaves_no_agent_up(node, program, number, left):
    source = f"import asyncio, sys\nfrom a2a_node import *\ncard = {card('Desk')}\n{PROGRAMS[program]}"
    with subprocess.Popen([sys.executable, "-c", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.send_signal(number)
        process.wait(PATIENCE)
    until(lambda: statuses(node) == left)


def test_a_forked_worker_that_exits_leaves_its_parents_agents_alone(sidecar):
    source = f"""
import os, sys
from a2a_node import Node
with Node().publish({card("Desk")}, ttl={PATIENCE}):
    if os.fork() == 0:
        sys.exit()
    os.wait()
    print(Node().find().total)
"""
    assert subprocess.check_output([sys.executable, "-c", source], timeout=PATIENCE) == b"1\n"


def test_a_token_that_was_only_found_goes_to_no_other_listener(sidecar, start_sidecar, stranger):
    with (
        pytest.raises(NodeError, match="token were not sent"),
        Node(start_sidecar("hr", "--name", "hr").address).publish(card("Desk")),
    ):
        pytest.fail("the block ran")
    with pytest.raises(NodeError), Node(stranger.address).publish(card("Desk")):
        pytest.fail("the block ran")
    with pytest.raises(NodeError):
        Node(stranger.address).find()
    assert stranger.received
    assert sidecar.token_file.read_bytes().strip() not in b"".join(stranger.received)


def test_with_no_token_and_no_binary_the_error_says_what_to_do(node, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(NodeError, match="A2A_NODE_TOKEN_FILE"), node.publish(card("Desk")):
        pytest.fail("the block ran")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_are_read_however_they_were_saved(sidecar, tmp_path, encoding):
    (tmp_path / "token").write_text(f"\r\n{sidecar.token_file.read_text()} \r\n", encoding)
    (tmp_path / "card.json").write_text(json.dumps(card("Café"), ensure_ascii=False), encoding)
    with Node(token_file=tmp_path / "token").publish(tmp_path / "card.json") as agents:
        assert agents[0].id == "shop/café"


def test_a_file_that_is_no_token_is_not_sent(stranger, tmp_path):
    (tmp_path / "key").write_text("two\nlines")
    for name, why in {"key": "just the token", "missing": "cannot read the token"}.items():
        with pytest.raises(NodeError, match=why):
            Node(stranger.address, token_file=tmp_path / name).find()
    assert not stranger.received
