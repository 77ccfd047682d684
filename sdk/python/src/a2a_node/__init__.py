"""Find, call and publish A2A agents through the node beside this program.

The node chooses an instance for each call and fails over, so nothing here sends a message twice.
"""

from a2a_node._answers import (
    Agent,
    AgentDetails,
    AuthAlternative,
    Departed,
    Instance,
    Page,
    Signer,
    Status,
    TagCount,
    TagPage,
)
from a2a_node._async_node import AsyncNode
from a2a_node._errors import NoAgentError, NodeError, NoFitError
from a2a_node._filters import Filters
from a2a_node._node import Node
from a2a_node._publication import Card
from a2a_node._watch import Delete, Event, Put, Synced

__all__ = [
    "Agent",
    "AgentDetails",
    "AsyncNode",
    "AuthAlternative",
    "Card",
    "Delete",
    "Departed",
    "Event",
    "Filters",
    "Instance",
    "NoAgentError",
    "NoFitError",
    "Node",
    "NodeError",
    "Page",
    "Put",
    "Signer",
    "Status",
    "Synced",
    "TagCount",
    "TagPage",
]
