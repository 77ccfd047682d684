import json
from collections.abc import Iterable

from a2a.types import Part, StreamResponse, TaskState, TaskStatus
from google.protobuf.json_format import MessageToDict

from a2a_node import _limits
from a2a_node._untrusted import cut


class Reply:
    """The events of one call, added up to what a model needs of them."""

    def __init__(self) -> None:
        self._state = self._task_id = self._context_id = self._message = ""
        self._artifacts: dict[str, str] = {}

    def add(self, event: StreamResponse) -> None:
        if event.HasField("message"):
            self._message, self._context_id = _text_of(event.message.parts), event.message.context_id
        elif event.HasField("task"):
            self._task_id, self._context_id = event.task.id, event.task.context_id
            self._artifacts = {artifact.artifact_id: _text_of(artifact.parts) for artifact in event.task.artifacts}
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

    def summary(self) -> dict[str, str]:
        text = "\n".join(filter(None, [*self._artifacts.values(), self._message]))
        about = {"state": self._state, "task_id": self._task_id, "context_id": self._context_id}
        known = {name: cut(value, _limits.ID_SIZE) for name, value in about.items() if value}
        return {"reply": cut(text, _limits.REPLY_SIZE)} | known


def _text_of(parts: Iterable[Part]) -> str:
    return "\n".join(map(_describe, parts))


def _describe(part: Part) -> str:
    if part.HasField("text"):
        return part.text
    if part.HasField("data"):
        return json.dumps(MessageToDict(part.data), ensure_ascii=False)
    return f"[file {part.url or part.filename or part.media_type}]"
