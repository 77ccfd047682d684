"""Streams a task from each URL with the A2A SDK alone, 1.x or 0.3. It prints the events, or the error, of each."""

import asyncio
import json
import sys
from importlib.metadata import version


async def stream_current(url):
    from a2a.client import create_client
    from a2a.types import Message, Part, Role, SendMessageRequest

    client = await create_client(url)
    message = Message(message_id="1", role=Role.ROLE_USER, parts=[Part(text="hi")])
    return [str(event) async for event in client.send_message(SendMessageRequest(message=message))]


async def stream_old(url):
    from a2a.client import ClientFactory, create_text_message_object

    client = await ClientFactory.connect(url)
    return [
        repr(update or task) async for task, update in client.send_message(create_text_message_object(content="hi"))
    ]


async def main():
    stream = stream_old if version("a2a-sdk").startswith("0.") else stream_current
    results = await asyncio.gather(*map(stream, sys.argv[1:]), return_exceptions=True)
    print(json.dumps(results, default=str))


asyncio.run(main())
