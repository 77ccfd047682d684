package agentcall

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// A Reply is what an agent has said to one message. All of its text is untrusted.
type Reply struct {
	TaskID, ContextID string
	// State is unspecified if the agent answered with a message, and no task.
	State a2a.TaskState

	listener Listener
	// sections are the answer: one for each artifact and message, in order.
	sections  []*strings.Builder
	artifacts map[a2a.ArtifactID]*strings.Builder
	// last is the section that grew last, by lastText.
	last     *strings.Builder
	lastText string
	// status is the text of the latest status. It waits for the end, since the state tells what it is.
	status string
	// remarks are what the agent said while it worked, which for some agents is the answer.
	remarks    []string
	hasMessage bool
}

// Text is the answer so far.
func (r *Reply) Text() string {
	var texts []string
	for _, section := range r.sections {
		if section.Len() > 0 {
			texts = append(texts, strings.TrimSuffix(section.String(), "\n"))
		}
	}
	return strings.Join(texts, "\n")
}

// StateName is the state as A2A 0.3 spells it, such as input-required, or empty.
func (r *Reply) StateName() string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(string(r.State), "TASK_STATE_"), "_", "-"))
}

// IsWaiting reports whether the task goes on only after another message.
func (r *Reply) IsWaiting() bool {
	return r.State == a2a.TaskStateInputRequired || r.State == a2a.TaskStateAuthRequired
}

// Failure is nil unless the task has failed, was rejected or cancelled, or needs authorization.
func (r *Reply) Failure() error {
	outcome := failedOutcome(r.State)
	if outcome == "" {
		return nil
	}
	return fmt.Errorf("the task %s: %s", outcome, cmp.Or(r.status, "the agent gives no reason"))
}

// failedOutcome continues the sentence "the task", or is empty if the state is no failure.
func failedOutcome(state a2a.TaskState) string {
	return map[a2a.TaskState]string{
		a2a.TaskStateFailed: "failed", a2a.TaskStateRejected: "was rejected",
		a2a.TaskStateCanceled: "was canceled", a2a.TaskStateAuthRequired: "needs authorization",
	}[state]
}

func (r *Reply) isSettled() bool {
	return r.State.Terminal() || r.IsWaiting() || r.hasMessage && r.State == a2a.TaskStateUnspecified
}

func (r *Reply) add(event a2a.Event) error {
	info := event.TaskInfo()
	r.TaskID, r.ContextID = cmp.Or(string(info.TaskID), r.TaskID), cmp.Or(info.ContextID, r.ContextID)
	if err := tell(r.listener.Event, event); err != nil {
		return err
	}
	switch event := event.(type) {
	case *a2a.Message:
		r.hasMessage = r.hasMessage || event.Role != a2a.MessageRoleUser
		return r.write(r.newSection(), messageText(event))
	case *a2a.TaskStatusUpdateEvent:
		return r.setStatus(event.Status, false)
	case *a2a.TaskArtifactUpdateEvent:
		return r.addArtifact(event.Artifact, event.Append)
	case *a2a.Task:
		return r.addTask(event)
	}
	return nil
}

// addTask takes a whole task, which repeats what earlier events have said.
func (r *Reply) addTask(task *a2a.Task) error {
	for _, artifact := range task.Artifacts {
		if err := r.addArtifact(artifact, false); err != nil {
			return err
		}
	}
	var remarks []string
	for _, message := range task.History {
		if text := messageText(message); text != "" {
			remarks = append(remarks, text)
		} else if message != nil && message.Role == a2a.MessageRoleUser {
			remarks = nil
		}
	}
	if remarks != nil && task.Status.State == a2a.TaskStateCompleted {
		r.remarks = remarks
	}
	return r.setStatus(task.Status, true)
}

func (r *Reply) setStatus(status a2a.TaskStatus, mayRepeat bool) error {
	before := r.status
	r.State, r.status = status.State, messageText(status.Message)
	if r.status == "" || r.isSettled() || mayRepeat && r.status == before {
		return nil
	}
	r.remarks = append(r.remarks, r.status)
	return tell(r.listener.Progress, r.status)
}

// addArtifact tells the listener only what is new of an artifact that comes again, whole.
func (r *Reply) addArtifact(artifact *a2a.Artifact, isMore bool) error {
	if artifact == nil {
		return nil
	}
	section := r.artifacts[artifact.ID]
	if section != nil && isMore {
		return r.write(section, artifactText(section.String(), artifact.Parts))
	}
	switch text := artifactText("", artifact.Parts); {
	case section == nil || artifact.ID == "" && section.String() != text:
		r.artifacts[artifact.ID] = r.newSection()
		return r.write(r.artifacts[artifact.ID], text)
	case text == "":
		return nil
	case strings.HasPrefix(text, section.String()):
		return r.write(section, text[section.Len():])
	default:
		section.Reset()
		return r.write(section, text)
	}
}

func (r *Reply) newSection() *strings.Builder {
	r.sections = append(r.sections, new(strings.Builder))
	return r.sections[len(r.sections)-1]
}

// write adds to a section. To the listener, a section that starts or resumes does so on a new line.
func (r *Reply) write(section *strings.Builder, text string) error {
	if text == "" {
		return nil
	}
	told := text
	if section.Len() == 0 || section != r.last {
		told = lineBreakAfter(r.lastText) + text
	}
	section.WriteString(text)
	r.last, r.lastText = section, text
	return tell(r.listener.Answer, told)
}

// finish adds the last status to the answer, unless it repeats that or is the reason of a failure.
func (r *Reply) finish() error {
	text := r.status
	switch {
	case failedOutcome(r.State) != "" || r.last != nil && text == r.last.String():
		return nil
	case text == "" && r.last == nil:
		text = strings.Join(r.remarks, "\n")
	}
	return r.write(r.newSection(), text)
}

func tell[T any](listen func(T) error, news T) error {
	if listen == nil {
		return nil
	}
	return listen(news)
}
