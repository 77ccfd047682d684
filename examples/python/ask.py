"""Finds an agent through the local node, sends it a message and prints the reply as it streams.

python ask.py shop 'track a parcel' 'Where is order 7?'
"""

import asyncio
import sys

from a2a.helpers import get_stream_response_text, new_text_message
from a2a.types import Role, SendMessageRequest
from a2a.utils.errors import A2AError

from a2a_node import AsyncNode, NodeError


async def ask(namespace: str, need: str, text: str) -> None:
    node = AsyncNode()
    client = await node.connect(await node.best(need, namespace=namespace, auth="none"))
    async for event in client.send_message(SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER))):
        if said := get_stream_response_text(event):
            print(said)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit("usage: ask.py NAMESPACE NEED MESSAGE")
    try:
        asyncio.run(ask(*sys.argv[1:]))
    except (NodeError, A2AError) as error:
        sys.exit(str(error))
