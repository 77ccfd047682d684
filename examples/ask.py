"""Finds an agent through the local node, and sends it a message.

python3 ask.py payments 'score a refund' 900
"""

import json
import os
import sys
import uuid
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

NODE = os.environ.get("A2A_NODE_API", "127.0.0.1:7421")


def fetch(request: Request) -> Any:
    url = urlsplit(request.full_url)
    local = url.netloc == NODE or url.hostname in ("127.0.0.1", "localhost", "::1")
    try:
        with build_opener(ProxyHandler({} if local else None)).open(request, timeout=60) as response:
            return json.load(response)
    except HTTPError as refusal:
        sys.exit(f"{refusal.code}: {refusal.read().decode()}")


def find(**filters: str | list[str]) -> Any:
    # Any team can publish any words, so name the one that may see the message.
    query = urlencode({"namespace": namespace, "q": need, "limit": 1, **filters}, doseq=True)
    return fetch(Request(f"http://{NODE}/v1/agents?{query}"))


if len(sys.argv) != 4:
    sys.exit("usage: ask.py NAMESPACE NEED MESSAGE")
namespace, need, text = sys.argv[1:]
page = find(status=["up", "stale", "down"])
best = page.get("departed") or next(iter(page["agents"]), None) or sys.exit(f"no agent of {namespace} matches: {need}")
agent = next(iter(find(binding="JSONRPC", protocolVersion="1.0", auth="none")["agents"]), None)
if not agent or (agent["id"] != best["id"] and agent["score"] < best["score"] * 2 / 3):
    state = "has left" if "departed" in page else "cannot be called"
    sys.exit(f"the best match, {best['id']}, {state}, and no other comes close")

message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": text}]}
params = {"tenant": agent.get("tenant", ""), "message": message}
call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params})
answer = fetch(Request(agent["url"], call.encode(), {"Content-Type": "application/json", "A2A-Version": "1.0"}))
if "error" in answer:
    sys.exit(answer["error"]["message"])
print(json.dumps(answer["result"], indent=2))
