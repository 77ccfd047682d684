"""Serves the card in argv[1], signed, with the SDK's own server.

ORIGIN in the card stands for the server's. Once it listens it prints its origin
and its public keys, as one line of JSON.
"""

import json
import socket
import sys
from importlib.metadata import version

import uvicorn
from a2a.types import AgentCard
from a2a.utils.signing import create_agent_card_signer
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm
from starlette.applications import Starlette

key = ec.generate_private_key(ec.SECP256R1())
sign = create_agent_card_signer(key, {"alg": "ES256", "kid": "author", "typ": "JOSE"})


def current_app(text: str) -> Starlette:
    from a2a.server.routes import create_agent_card_routes
    from google.protobuf.json_format import Parse

    return Starlette(routes=create_agent_card_routes(sign(Parse(text, AgentCard()))))


def old_app(text: str) -> Starlette:
    from a2a.server.apps import A2AStarletteApplication

    return A2AStarletteApplication(sign(AgentCard.model_validate_json(text)), http_handler=None).build()


listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
build = old_app if version("a2a-sdk").startswith("0.") else current_app
app = build(sys.argv[1].replace("ORIGIN", origin))
public = ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "author"}
print(json.dumps({"origin": origin, "jwks": {"keys": [public]}}), flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run(sockets=[listener])
