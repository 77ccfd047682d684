package forward

import (
	"cmp"
	"strings"
)

// A name is that of a member of an A2A message which says what the message is about.
type name uint8

const (
	noName name = iota
	nameID
	nameMethod
	nameError
	nameCode
	// nameBody holds, in JSON-RPC, what is the whole body in HTTP+JSON.
	nameBody
	nameTask
	// nameEvent is a message or an update, which names its task by taskId.
	nameEvent
	nameTaskID
	nameContextID
	nameStatus
	nameState
	nameTenant
)

// nameOf takes a name with its quotes, as A2A 0.3 or 1.0 spells it, or as protobuf's JSON may.
func nameOf(quoted []byte) name {
	switch string(quoted) {
	case `"id"`:
		return nameID
	case `"method"`:
		return nameMethod
	case `"error"`:
		return nameError
	case `"code"`:
		return nameCode
	case `"params"`, `"result"`:
		return nameBody
	case `"task"`:
		return nameTask
	case `"message"`, `"statusUpdate"`, `"status_update"`, `"artifactUpdate"`, `"artifact_update"`:
		return nameEvent
	case `"taskId"`, `"task_id"`:
		return nameTaskID
	case `"contextId"`, `"context_id"`:
		return nameContextID
	case `"status"`:
		return nameStatus
	case `"state"`:
		return nameState
	case `"tenant"`:
		return nameTenant
	}
	return noName
}

// A subject is what one request, answer or event is about. Any of it may be empty.
type subject struct {
	// requestID and errorCode are JSON text. With method, they are JSON-RPC's.
	requestID, method, errorCode string
	// id is a task's own, unless there is a taskID.
	id, taskID, contextID, state, tenant string
}

func (s *subject) task() string { return cmp.Or(s.taskID, s.id) }

// isOver reports whether its state is one that a task never leaves.
func (s *subject) isOver() bool {
	switch strings.TrimPrefix(strings.ToLower(s.state), "task_state_") {
	case "completed", "failed", "canceled", "cancelled", "rejected":
		return true
	}
	return false
}

// A subjectReader is the [valueSink] that finds the subject of each message.
type subjectReader struct {
	isJSONRPC bool
	found     func(subject)
	subject
}

func (r *subjectReader) end() {
	r.found(r.subject)
	r.subject = subject{}
}

func (r *subjectReader) value(path []name, text []byte) {
	switch {
	case !r.isJSONRPC:
		r.bodyValue(path, text)
	case len(path) > 1 && path[0] == nameBody:
		r.bodyValue(path[1:], text)
	case len(path) == 1 && path[0] == nameID:
		r.requestID = string(text)
	case len(path) == 1 && path[0] == nameMethod:
		r.method = unquote(text)
	case len(path) == 2 && path[0] == nameError && path[1] == nameCode:
		r.errorCode = string(text)
	}
}

func (r *subjectReader) bodyValue(path []name, text []byte) {
	isEvent := path[0] == nameEvent
	if len(path) > 1 && (isEvent || path[0] == nameTask) {
		path = path[1:]
	}
	switch {
	case len(path) == 2 && path[0] == nameStatus && path[1] == nameState:
		r.state = unquote(text)
	case len(path) > 1:
	case path[0] == nameID && !isEvent:
		r.id = unquote(text)
	case path[0] == nameTaskID:
		r.taskID = unquote(text)
	case path[0] == nameContextID:
		r.contextID = unquote(text)
	case path[0] == nameTenant:
		r.tenant = unquote(text)
	}
}
