"""The node's answers. A test holds them to its /openapi.json."""

from datetime import datetime
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from a2a_node._errors import NodeError

Status = Literal["up", "stale", "down"]


class Answer(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)


class Agent(Answer):
    """An agent, as its best matching instance presents it. The text of `card` is its publisher's."""

    id: str
    status: Status
    version: str
    digest: str
    region: str
    node: str
    node_id: str = ""
    instances: int
    url: str
    binding: str
    protocol_version: str
    tenant: str = ""
    card_url: str
    call_url: str = ""
    card: dict[str, Any]
    last_contact: datetime | None = None
    score: float = 0
    confidence: float | None = None
    matching_skills: list[str] = []
    visible_to: list[str] = []


class Departed(Answer):
    """An agent that has left, and would have led the search."""

    id: str
    score: float
    confidence: float
    until: datetime | None = None


class Page(Answer):
    agents: list[Agent]
    total: int
    next_page_token: str
    departed: Departed | None = None


class TagCount(Answer):
    """A tag, which is a publisher's text, and how many agents a lookup gives with it added."""

    tag: str
    count: int


class TagPage(Answer):
    tags: list[TagCount]
    total: int
    next_page_token: str


class Signer(Answer):
    spiffe_id: str
    key_id: str


class Instance(Answer):
    """One agent as one node publishes it."""

    node: str
    node_id: str
    region: str
    status: Status
    version: str
    digest: str
    signer: Signer
    url: str = ""
    card_url: str = ""
    weight: int = 0
    share: float = 0
    draining: bool = False
    last_contact: datetime | None = None
    hidden_by: str = ""
    visible_to: list[str] = []


class AuthAlternative(Answer):
    """One way to be let in. A caller presents all of its kinds."""

    kinds: list[str]


class AgentDetails(Answer):
    agent: Agent
    instances: list[Instance]
    drift: bool
    matches: list[Agent] = []
    auth: list[AuthAlternative] = []


class Published(Answer):
    agents: list[Agent]


A = TypeVar("A", bound=Answer)


def read_answer(kind: type[A], body: bytes) -> A:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        raise NodeError(f"the answer is not a node's: {body[:200]!r}; check the node's address") from error
