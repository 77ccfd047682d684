"""Keeps a search from settling for a weak match when the right agent cannot be called."""

from a2a_node import _limits
from a2a_node._answers import Agent, Departed, Page, Status

ANY_STATUS: tuple[Status, ...] = ("up", "stale", "down")
# These filters say what an agent does. The rest say how to reach it.
PURPOSE_FILTERS = ("namespace", "tag", "skill", "input_mode", "output_mode")

Leader = Agent | Departed


def leader_of(page: Page) -> Leader | None:
    """Takes a search of agents in any status."""
    return page.departed or next(iter(page.agents), None)


def comes_close(agent: Agent, leader: Leader) -> bool:
    return agent.id == leader.id or agent.score >= _limits.MIN_RELEVANCE * leader.score


def explain_absence(leader: Leader) -> str:
    if isinstance(leader, Departed):
        return f"the best match, {leader.id}, has left"
    return f"the best match, {leader.id}, " + ("is down" if leader.status == "down" else "cannot be called as asked")
