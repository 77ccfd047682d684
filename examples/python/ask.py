"""Finds an agent through the local node, sends it a message and prints the reply as it streams.

python ask.py shop 'track a parcel' 'Where is order 7?'
"""

import asyncio
import re
import sys

from a2a.helpers import get_message_text, get_stream_response_text, new_text_message
from a2a.types import Role, SendMessageRequest
from a2a.utils.errors import A2AError

from a2a_node import AsyncNode, NodeError


async def ask(namespace: str, need: str, text: str) -> None:
    node = AsyncNode()
    client = await node.connect(await node.best(need, namespace=namespace, auth="none"))
    async for event in client.send_message(SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER))):
        # An agent that does not stream may answer in its task's status.
        for said in filter(None, [get_stream_response_text(event), get_message_text(event.task.status.message)]):
            print(re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", said))  # Its text must not steer the terminal.


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit("usage: ask.py NAMESPACE NEED MESSAGE")
    try:
        asyncio.run(ask(*sys.argv[1:]))
    except (NodeError, A2AError) as error:
        sys.exit(str(error))
