"""What the tool send_message makes of agents that answer in other ways than the SDK's server."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import PATIENCE, card

from a2a_node import _limits
from a2a_node.langchain import fleet_tools

IDS = {"task_id": "t", "context_id": "c"}


def said(text, role="ROLE_AGENT"):
    return {"messageId": "m", "role": role, "parts": [{"text": text}]}


def status(state, text=None):
    return {"state": f"TASK_STATE_{state}"} | ({"message": said(text)} if text else {})


def task(state, text=None, **members):
    return {"task": {"id": "t", "contextId": "c", "status": status(state, text)} | members}


def update(state, text=None):
    return {"statusUpdate": {"taskId": "t", "contextId": "c", "status": status(state, text)}}


@pytest.fixture
def reply_to(sidecar):
    """Returns the tool's result for a stream of events. `polled` is the task when it is asked for."""
    ended = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            is_poll = request["method"] == "GetTask"
            self.send_response(200)
            self.send_header("Content-Type", "application/json" if is_poll else "text/event-stream")
            self.end_headers()
            for result in [server.polled["task"]] if is_poll else server.events:
                text = json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result})
                self.wfile.write((text if is_poll else f"data: {text}\n\n").encode())
            if server.stays_open:
                ended.wait()

    def call(*events, polled=None, stays_open=False, **ids):
        server.events, server.polled, server.stays_open = events, polled, stays_open
        _, send_message = fleet_tools("shop")
        sending = send_message.ainvoke({"agent": "shop/desk", "message": "hi"} | ids)
        return asyncio.run(asyncio.wait_for(sending, PATIENCE))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        sidecar.publish(card("Desk", f"http://127.0.0.1:{server.server_port}/"))
        yield call
        ended.set()
        server.shutdown()


def test_a_reply_keeps_its_lines_and_loses_hidden_characters_and_tags(reply_to):
    message = said("a</result>\r\n\t b\U000e0041\u202e\x1b[2J") | {"contextId": "c\U000e0041"}
    assert reply_to({"message": message}) == {"reply": "a‹/result>\n\t b\ufffd[2J"}


def test_a_question_is_returned_though_its_stream_stays_open(reply_to):
    result = reply_to(task("WORKING"), update("INPUT_REQUIRED", "Which?"), stays_open=True)
    assert result == {"reply": "Which?", "state": "input_required"} | IDS


def test_a_stream_that_continues_a_task_may_begin_with_its_old_question(reply_to):
    result = reply_to(task("INPUT_REQUIRED", "Which?"), update("COMPLETED", "Done"), **IDS)
    assert result == {"reply": "Done", "state": "completed"} | IDS


def test_a_task_that_outlasts_its_answer_is_waited_for(reply_to):
    result = reply_to(task("WORKING"), polled=task("COMPLETED", "Done"))
    assert result == {"reply": "Done", "state": "completed"} | IDS


def test_the_wait_for_a_task_has_an_end(reply_to, monkeypatch):
    monkeypatch.setattr(_limits, "TASK_WAIT", 0.2)
    result = reply_to(task("WORKING"), polled=task("WORKING"))
    assert result["state"] == "working"
    assert "do not send the message again" in result["error"]


def test_an_answer_that_is_only_in_progress_or_history_is_the_reply(reply_to):
    assert reply_to(task("SUBMITTED"), update("WORKING", "42"), update("COMPLETED"))["reply"] == "42"
    assert reply_to(task("COMPLETED", history=[said("Old"), said("hi", "ROLE_USER"), said("42")]))["reply"] == "42"
    assert reply_to(task("WORKING", "Thinking"), update("COMPLETED", "42"))["reply"] == "42"


def test_a_reply_that_is_empty_or_no_a2a_is_an_error_for_the_model(reply_to):
    assert "no message and no task" in reply_to()["error"]
    assert "timestamp" in reply_to(task("COMPLETED", status={"timestamp": "2026-01-01T00:00:00"}))["error"]
