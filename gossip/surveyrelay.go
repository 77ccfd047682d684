package gossip

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A surveyPeer is where a survey's frames come from and go: a link, or the caller that
// began it. sendSurveyFrame does not block, and may drop the frame.
type surveyPeer interface{ sendSurveyFrame(*peerv1.Frame) }

// surveyRelay is one node's part in the echo algorithm. It does no I/O.
//
// A node that first hears a survey passes it to its other links. Each of those
// sends one frame back: the same survey, if it heard it elsewhere first, or else
// an echo with the answers of all the nodes behind it. So a link carries one frame
// each way. Whatever goes wrong only loses answers, and the node that asked
// counts a missing answer as a no.
type surveyRelay struct {
	// answer is this node's own, or nil for a survey that it cannot read.
	answer func(*peerv1.Survey) *peerv1.SurveyAnswer
	links  func() []surveyPeer
	// nodes counts those in contact.
	nodes func() int

	open []*surveyState // oldest first
}

// A surveyState is this node's state for one survey.
type surveyState struct {
	id      uint64
	began   time.Time
	parent  surveyPeer
	awaited []surveyPeer
	answers []*peerv1.SurveyAnswer // not yet sent to the parent
	budget  int                    // bytes of echoes still to be taken
}

func (r *surveyRelay) receive(from surveyPeer, frame *peerv1.Frame, now time.Time) {
	survey, echo := frame.GetSurvey(), frame.GetEcho()
	id := max(survey.GetId(), echo.GetId()) // Only one is set.
	at := slices.IndexFunc(r.open, func(s *surveyState) bool { return s.id == id })
	switch {
	case at < 0 && survey != nil:
		r.begin(from, survey, now)
	case at < 0:
	case slices.Contains(r.open[at].awaited, from):
		r.open[at].take(from, echo.GetAnswers(), survey != nil || echo.GetLast())
	case survey != nil && from != r.open[at].parent:
		from.sendSurveyFrame(echoFrame(id, nil, true)) // The link is newer than the survey.
	}
}

func (r *surveyRelay) begin(parent surveyPeer, survey *peerv1.Survey, now time.Time) {
	var own *peerv1.SurveyAnswer
	if r.hasRoomFor(parent) {
		own = r.answer(survey)
	}
	if own == nil {
		parent.sendSurveyFrame(echoFrame(survey.GetId(), nil, true))
		return
	}
	s := &surveyState{
		id: survey.GetId(), began: now, parent: parent, answers: []*peerv1.SurveyAnswer{own},
		awaited: slices.DeleteFunc(r.links(), func(c surveyPeer) bool { return c == parent }),
		budget:  (r.nodes() + spareEchoNodes) * echoBytesPerNode,
	}
	r.open = append(r.open, s)
	frame := &peerv1.Frame{Kind: &peerv1.Frame_Survey{Survey: survey}}
	for _, link := range s.awaited {
		link.sendSurveyFrame(frame)
	}
	if len(s.awaited) == 0 {
		s.echo()
	}
}

func (r *surveyRelay) hasRoomFor(parent surveyPeer) bool {
	share := 0
	for _, s := range r.open {
		if s.parent == parent || isLocalCaller(s.parent) && isLocalCaller(parent) {
			share++
		}
	}
	return len(r.open) < maxSurveys && share < maxSurveysPerLink
}

// tick forgets old surveys, and keeps one silent node from holding back the answers of all
// the others.
func (r *surveyRelay) tick(now time.Time) {
	r.open = slices.DeleteFunc(r.open, func(s *surveyState) bool { return now.Sub(s.began) >= surveyLife })
	for _, s := range r.open {
		if len(s.answers) > 0 && now.Sub(s.began) >= echoBatchDelay {
			s.echo()
		}
	}
}

func (s *surveyState) take(from surveyPeer, answers []*peerv1.SurveyAnswer, last bool) {
	for _, answer := range answers {
		size := answersSize(answer)
		if size > s.budget {
			break
		}
		s.budget -= size
		s.merge(answer)
	}
	if last {
		s.awaited = slices.DeleteFunc(s.awaited, func(c surveyPeer) bool { return c == from })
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
func (s *surveyState) merge(answer *peerv1.SurveyAnswer) {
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

func (s *surveyState) echo() {
	s.parent.sendSurveyFrame(echoFrame(s.id, s.answers, len(s.awaited) == 0))
	s.answers = nil
}

func echoFrame(id uint64, answers []*peerv1.SurveyAnswer, last bool) *peerv1.Frame {
	return &peerv1.Frame{Kind: &peerv1.Frame_Echo{Echo: &peerv1.Echo{Id: id, Answers: answers, Last: last}}}
}
