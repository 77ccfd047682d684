"""Keeps a search from settling for a weak match when there is no right agent, or it cannot be called."""

from a2a_node import _limits
from a2a_node._answers import Agent, Departed, Page, Status

ANY_STATUS: tuple[Status, ...] = ("up", "stale", "down")
# These filters say what an agent does. The rest say how to reach it.
PURPOSE_FILTERS = ("namespace", "fleet", "tag", "skill", "input_mode", "output_mode")

Leader = Agent | Departed


def leader_of(page: Page) -> Leader | None:
    """Takes a search of agents in any status."""
    return page.departed or next(iter(page.agents), None)


def fits(match: Leader, floor: float) -> bool:
    """A node of the first release gives no confidence, and would refuse a floor. So the default is applied here."""
    return match.confidence is None or match.confidence >= floor


def comes_close(agent: Agent, leader: Leader) -> bool:
    """Goes by both measures, since scores by meaning lie close together, and so do confidences near 1."""
    share = 0 if agent.id == leader.id else _limits.MIN_RELEVANCE
    return agent.score >= share * leader.score and fits(agent, share * (leader.confidence or 0))


def explain_absence(leader: Leader) -> str:
    if isinstance(leader, Departed):
        return f"the best match, {leader.id}, has left"
    return f"the best match, {leader.id}, " + ("is down" if leader.status == "down" else "cannot be called as asked")
