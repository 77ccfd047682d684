import os
from urllib.parse import quote, urlsplit

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7421


def find_address(named: str | None) -> str:
    """Returns the node's HOST:PORT, from what the commands take for --api."""
    text = (named or os.environ.get("A2A_NODE_API", "")).strip()
    authority = text.removeprefix("http://").removesuffix("/")
    mistake = f"{text!r} is not a node's address: write HOST:PORT, such as {DEFAULT_HOST}:{DEFAULT_PORT}"
    try:
        url = urlsplit("//" + authority)
        host, port = url.hostname, url.port
    except ValueError as error:
        raise ValueError(mistake) from error
    if url.netloc != authority or authority.isdigit() or "@" in authority or " " in authority or port == 0:
        raise ValueError(mistake)
    if host is None or host in ("0.0.0.0", "::"):
        host = DEFAULT_HOST
    return f"[{host}]:{port or DEFAULT_PORT}" if ":" in host else f"{host}:{port or DEFAULT_PORT}"


def agent_path(agent_id: str) -> str:
    """Returns an id as two segments of a URL's path, whatever it holds."""
    segments = agent_id.split("/")
    if len(segments) != 2 or not all(segment.strip(".") for segment in segments):
        raise ValueError(f"{agent_id!r} does not name an agent: write NAMESPACE/NAME, such as payments/fraud-scorer")
    return "/".join(quote(segment, safe="@") for segment in segments)
