from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from pydantic.alias_generators import to_camel

from a2a_node._answers import Status

Parameters = dict[str, list[str]]


class Filters(TypedDict, total=False):
    """The filters of a lookup, all of which must hold. docs/finding.md says what each means."""

    min_confidence: float
    namespace: str | Sequence[str]
    fleet: str | Sequence[str]
    tag: str | Sequence[str]
    skill: str
    version: str
    region: str | Sequence[str]
    capability: str | Sequence[str]
    auth: str | Sequence[str]
    binding: str
    protocol_version: str
    input_mode: str
    output_mode: str
    status: Status | Sequence[Status]
    affinity: str
    exclude: str | Sequence[str]


def to_parameters(filters: Mapping[str, object], **optional: object) -> Parameters:
    """Spells filters as the API does. An empty filter is an error, since to drop it would widen the lookup."""
    parameters = {to_camel(name): [str(value)] for name, value in optional.items() if value is not None}
    for name, value in filters.items():
        values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        if None in values or not (values or name == "exclude"):
            raise ValueError(f"the filter {name} is {value!r}: give it a value, or leave it out")
        parameters[to_camel(name)] = [str(each) for each in values]
    return parameters
