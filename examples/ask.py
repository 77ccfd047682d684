"""Finds an agent through the local node, and sends it a message.

    python3 ask.py payments 'score a refund' 900
"""
import json
import os
import sys
import uuid
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

if len(sys.argv) != 4:
    sys.exit("usage: ask.py NAMESPACE NEED MESSAGE")
namespace, need, text = sys.argv[1:]
node = os.environ.get("A2A_NODE_API", "127.0.0.1:7421")

# Any team can publish any words, so name the one that may see the message.
query = {"namespace": namespace, "q": need, "binding": "JSONRPC", "protocolVersion": "1.0", "auth": "none", "limit": 1}
try:
    with urlopen(f"http://{node}/v1/agents?{urlencode(query)}", timeout=5) as response:
        agents = json.load(response)["agents"]
except HTTPError as refusal:
    sys.exit(f"{refusal.code}: {refusal.read().decode()}")
if not agents:
    sys.exit(f"no agent of {namespace} matches: {need}")

message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": text}]}
params = {"tenant": agents[0].get("tenant", ""), "message": message}
call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params})
headers = {"Content-Type": "application/json", "A2A-Version": "1.0"}
with urlopen(Request(agents[0]["url"], call.encode(), headers), timeout=60) as response:
    answer = json.load(response)
if "error" in answer:
    sys.exit(answer["error"]["message"])
print(json.dumps(answer["result"], indent=2))
