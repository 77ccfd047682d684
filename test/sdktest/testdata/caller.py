"""Resolves and verifies cards as a caller would.

argv[1] is a JWKS, and the rest are base URLs. For each it prints a line of JSON:
what the SDK read, or why it refused, and what it logged.
"""

import asyncio
import json
import logging
import logging.handlers
import sys

import httpx
import jwt
from a2a.client import A2ACardResolver
from a2a.utils.signing import create_signature_verifier

keys = jwt.PyJWKSet.from_json(sys.argv[1])
verify = create_signature_verifier(lambda kid, jku: keys[kid].key, ["ES256"])
log = logging.handlers.BufferingHandler(capacity=sys.maxsize)
logging.getLogger().addHandler(log)
logging.captureWarnings(True)


async def read(client: httpx.AsyncClient, url: str) -> dict[str, object]:
    try:
        card = await A2ACardResolver(client, url).get_agent_card(signature_verifier=verify)
    except Exception as error:
        return {"refusal": repr(error)}
    return {
        "name": card.name,
        "endpoints": [interface.url for interface in card.supported_interfaces],
        "schemes": sorted(name for name, scheme in card.security_schemes.items() if scheme.WhichOneof("scheme")),
    }


async def main() -> None:
    async with httpx.AsyncClient(trust_env=False) as client:
        for url in sys.argv[2:]:
            result = await read(client, url)
            print(json.dumps(result | {"logged": [record.getMessage() for record in log.buffer]}))
            log.flush()


asyncio.run(main())
