import json
from collections.abc import Iterable

from a2a.types import Message, Part, Role, StreamResponse, TaskState, TaskStatus
from google.protobuf.json_format import MessageToDict

from a2a_node import _limits
from a2a_node._untrusted import clean, clean_lines

_UNSETTLED = ("", "unspecified", "submitted", "working")


class Reply:
    """The events of one call, added up to what a model needs of them."""

    def __init__(self) -> None:
        self._state = self._task_id = self._context_id = self._message = ""
        self._artifacts: dict[str, str] = {}
        # What the agent said while it worked, which for some agents is the answer.
        self._remarks: list[str] = []
        self._has_message = False

    @property
    def task_id(self) -> str:
        return self._task_id

    @property
    def is_settled(self) -> bool:
        """Whether the agent has answered, or its task has ended or waits for the caller."""
        return self._has_message or self._state not in _UNSETTLED

    def add(self, event: StreamResponse) -> None:
        if event.HasField("message"):
            self._message, self._context_id = _text_of(event.message.parts), event.message.context_id
            self._has_message = True
        elif event.HasField("task"):
            self._task_id, self._context_id = event.task.id, event.task.context_id
            self._artifacts = {artifact.artifact_id: _text_of(artifact.parts) for artifact in event.task.artifacts}
            self._remarks = _last_answers(event.task.history) or self._remarks
            self._set_status(event.task.status)
        elif event.HasField("status_update"):
            self._task_id, self._context_id = event.status_update.task_id, event.status_update.context_id
            self._set_status(event.status_update.status)
        elif event.HasField("artifact_update"):
            artifact = event.artifact_update.artifact
            before = self._artifacts.get(artifact.artifact_id, "") if event.artifact_update.append else ""
            self._artifacts[artifact.artifact_id] = before + _text_of(artifact.parts)

    def _set_status(self, status: TaskStatus) -> None:
        self._state = TaskState.Name(status.state).removeprefix("TASK_STATE_").lower()
        self._message = _text_of(status.message.parts)
        if self._message and not self.is_settled and self._remarks[-1:] != [self._message]:
            self._remarks.append(self._message)

    def summary(self) -> dict[str, str]:
        text = "\n".join(filter(None, [*self._artifacts.values(), self._message]))
        if not text and self._state == "completed":
            text = "\n".join(self._remarks)
        about = {"state": self._state, "task_id": self._task_id, "context_id": self._context_id}
        # An id is shown exactly or left out, since a changed one names nothing.
        known = {name: value for name, value in about.items() if value and clean(value, _limits.ID_SIZE) == value}
        return {"reply": clean_lines(text, _limits.REPLY_SIZE)} | known


def _last_answers(history: Iterable[Message]) -> list[str]:
    answers: list[str] = []
    for message in history:
        if message.role == Role.ROLE_USER:
            answers.clear()
        else:
            answers.append(_text_of(message.parts))
    return answers


def _text_of(parts: Iterable[Part]) -> str:
    return "\n".join(map(_describe, parts))


def _describe(part: Part) -> str:
    if part.HasField("text"):
        return part.text
    if part.HasField("data"):
        return json.dumps(MessageToDict(part.data), ensure_ascii=False)
    return f"[file {part.url or part.filename or part.media_type}]"
