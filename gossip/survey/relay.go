// Package survey puts a question to every node over the links, by the echo algorithm. It does
// no I/O and reads no clock.
package survey

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A Peer is where a survey's frames come from and go: a link, or the caller that
// began it. SendSurveyFrame does not block, and may drop the frame.
type Peer interface{ SendSurveyFrame(*peerv1.Frame) }

// A Relay is one node's part in the echo algorithm.
//
// A node that first hears a survey passes it to its other links. Each of those
// sends one frame back: the same survey, if it heard it elsewhere first, or else
// an echo with the answers of all the nodes behind it. So a link carries one frame
// each way. Whatever goes wrong only loses answers, and the node that asked
// counts a missing answer as a no.
type Relay struct {
	// Answer is this node's own, or nil for a survey that it cannot read.
	Answer func(*peerv1.Survey) *peerv1.SurveyAnswer
	Links  func() []Peer
	// Nodes counts those in contact.
	Nodes func() int

	open []*state // oldest first
}

// A state is this node's state for one survey.
type state struct {
	id      uint64
	began   time.Duration
	parent  Peer
	awaited []Peer
	answers []*peerv1.SurveyAnswer // not yet sent to the parent
	budget  int                    // bytes of echoes still to be taken
}

// Receive takes a survey or an echo. One that is too large is dropped, and reads as silence.
func (r *Relay) Receive(from Peer, frame *peerv1.Frame, now time.Duration) {
	survey, echo := frame.GetSurvey(), frame.GetEcho()
	if proto.Size(survey) > MaxSize || max(proto.Size(frame), answersSize(echo.GetAnswers()...)) > maxEchoSize {
		return
	}
	id := max(survey.GetId(), echo.GetId()) // Only one is set.
	at := slices.IndexFunc(r.open, func(s *state) bool { return s.id == id })
	switch {
	case at < 0 && survey != nil:
		r.begin(from, survey, now)
	case at < 0:
	case slices.Contains(r.open[at].awaited, from):
		r.open[at].take(from, echo.GetAnswers(), survey != nil || echo.GetLast())
	case survey != nil && from != r.open[at].parent:
		from.SendSurveyFrame(echoFrame(id, nil, true)) // The link is newer than the survey.
	}
}

func (r *Relay) begin(parent Peer, survey *peerv1.Survey, now time.Duration) {
	var own *peerv1.SurveyAnswer
	if r.hasRoomFor(parent) {
		own = r.Answer(survey)
	}
	if own == nil {
		parent.SendSurveyFrame(echoFrame(survey.GetId(), nil, true))
		return
	}
	s := &state{
		id: survey.GetId(), began: now, parent: parent, answers: []*peerv1.SurveyAnswer{own},
		awaited: slices.DeleteFunc(r.Links(), func(c Peer) bool { return c == parent }),
		budget:  (r.Nodes() + spareEchoNodes) * echoBytesPerNode,
	}
	r.open = append(r.open, s)
	frame := &peerv1.Frame{Kind: &peerv1.Frame_Survey{Survey: survey}}
	for _, link := range s.awaited {
		link.SendSurveyFrame(frame)
	}
	if len(s.awaited) == 0 {
		s.echo()
	}
}

func (r *Relay) hasRoomFor(parent Peer) bool {
	share := 0
	for _, s := range r.open {
		if s.parent == parent {
			share++
		}
	}
	return len(r.open) < maxSurveys && share < maxSurveysPerLink
}

// Tick forgets old surveys, and keeps one silent node from holding back the answers of all
// the others. It reports whether another is needed after [TickInterval].
func (r *Relay) Tick(now time.Duration) (isBusy bool) {
	r.open = slices.DeleteFunc(r.open, func(s *state) bool { return now-s.began >= Life })
	for _, s := range r.open {
		if len(s.answers) > 0 && now-s.began >= echoBatchDelay {
			s.echo()
		}
	}
	return len(r.open) > 0
}

func (s *state) take(from Peer, answers []*peerv1.SurveyAnswer, last bool) {
	for _, answer := range answers {
		size := answersSize(answer)
		if size > s.budget {
			break
		}
		s.budget -= size
		s.merge(answer)
	}
	if last {
		s.awaited = slices.DeleteFunc(s.awaited, func(c Peer) bool { return c == from })
	}
	if len(s.awaited) == 0 {
		s.echo()
	}
}

// answersSize is the encoded size of answers, plus an overhead for each part, so that
// empty ones are not free.
func answersSize(answers ...*peerv1.SurveyAnswer) (size int) {
	const partOverhead = 32
	for _, answer := range answers {
		size += proto.Size(answer) + partOverhead*(1+len(answer.GetServes()))
	}
	return size
}

// merge lets nodes that say the same share one answer, at eight bytes each. A
// fleet has few different answers, so it looks only at the first of them.
func (s *state) merge(answer *peerv1.SurveyAnswer) {
	const compared = 16
	same := func(a, b *peerv1.Served) bool { return proto.Equal(a, b) }
	for _, held := range s.answers[:min(len(s.answers), compared)] {
		if held.GetMet() == answer.GetMet() && slices.EqualFunc(held.GetServes(), answer.GetServes(), same) {
			held.Starts = append(held.Starts, answer.GetStarts()...)
			return
		}
	}
	s.answers = append(s.answers, answer)
}

func (s *state) echo() {
	s.parent.SendSurveyFrame(echoFrame(s.id, s.answers, len(s.awaited) == 0))
	s.answers = nil
}

func echoFrame(id uint64, answers []*peerv1.SurveyAnswer, last bool) *peerv1.Frame {
	return &peerv1.Frame{Kind: &peerv1.Frame_Echo{Echo: &peerv1.Echo{Id: id, Answers: answers, Last: last}}}
}
