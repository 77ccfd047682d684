package gossip

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A correspondent is where a survey's frames come from and go: a link, or the
// caller that began it. tell does not block, and may drop the frame.
type correspondent interface{ tell(*peerv1.Frame) }

// waves is one node's part in the echo algorithm. It does no I/O.
//
// A node that first hears a survey passes it to its other links. Each of those
// sends one frame back: the same survey, if it heard it elsewhere first, or else
// an echo with the answers of all the nodes behind it. So a link carries one frame
// each way. Whatever goes wrong only loses answers, and the node that asked
// counts a missing answer as a no.
type waves struct {
	// answer is this node's own, or nil for a survey that it cannot read.
	answer func(*peerv1.Survey) *peerv1.SurveyAnswer
	links  func() []correspondent
	// nodes counts those in contact.
	nodes func() int

	open []*wave // oldest first
}

// A wave is one survey, as it passes through this node.
type wave struct {
	id      uint64
	began   time.Time
	parent  correspondent
	awaited []correspondent
	answers []*peerv1.SurveyAnswer // not yet sent to the parent
	room    int                    // bytes of echoes still to be taken
}

func (ws *waves) hear(from correspondent, frame *peerv1.Frame, now time.Time) {
	survey, echo := frame.GetSurvey(), frame.GetEcho()
	id := max(survey.GetId(), echo.GetId()) // Only one is set.
	at := slices.IndexFunc(ws.open, func(w *wave) bool { return w.id == id })
	switch {
	case at < 0 && survey != nil:
		ws.begin(from, survey, now)
	case at < 0:
	case slices.Contains(ws.open[at].awaited, from):
		ws.open[at].take(from, echo.GetAnswers(), survey != nil || echo.GetLast())
	case survey != nil && from != ws.open[at].parent:
		from.tell(echoFrame(id, nil, true)) // The link is newer than the wave.
	}
}

func (ws *waves) begin(parent correspondent, survey *peerv1.Survey, now time.Time) {
	var own *peerv1.SurveyAnswer
	if ws.hasRoomFor(parent) {
		own = ws.answer(survey)
	}
	if own == nil {
		parent.tell(echoFrame(survey.GetId(), nil, true))
		return
	}
	w := &wave{
		id: survey.GetId(), began: now, parent: parent, answers: []*peerv1.SurveyAnswer{own},
		awaited: slices.DeleteFunc(ws.links(), func(c correspondent) bool { return c == parent }),
		room:    (ws.nodes() + spareShares) * echoShare,
	}
	ws.open = append(ws.open, w)
	frame := &peerv1.Frame{Kind: &peerv1.Frame_Survey{Survey: survey}}
	for _, link := range w.awaited {
		link.tell(frame)
	}
	if len(w.awaited) == 0 {
		w.echo()
	}
}

func (ws *waves) hasRoomFor(parent correspondent) bool {
	share := 0
	for _, w := range ws.open {
		if w.parent == parent || isAsker(w.parent) && isAsker(parent) {
			share++
		}
	}
	return len(ws.open) < maxWaves && share < maxWavesPerLink
}

// tick forgets old waves, and keeps one silent node from holding back the answers
// of all the others.
func (ws *waves) tick(now time.Time) {
	ws.open = slices.DeleteFunc(ws.open, func(w *wave) bool { return now.Sub(w.began) >= waveLife })
	for _, w := range ws.open {
		if len(w.answers) > 0 && now.Sub(w.began) >= echoPatience {
			w.echo()
		}
	}
}

func (w *wave) take(from correspondent, answers []*peerv1.SurveyAnswer, last bool) {
	for _, answer := range answers {
		size := weigh(answer)
		if size > w.room {
			break
		}
		w.room -= size
		w.merge(answer)
	}
	if last {
		w.awaited = slices.DeleteFunc(w.awaited, func(c correspondent) bool { return c == from })
	}
	if len(w.awaited) == 0 {
		w.echo()
	}
}

// weigh is the size of answers, with a charge for each part, so that empty ones
// are not free.
func weigh(answers ...*peerv1.SurveyAnswer) (size int) {
	const partOverhead = 32
	for _, answer := range answers {
		size += proto.Size(answer) + partOverhead*(1+len(answer.GetServes()))
	}
	return size
}

// merge lets nodes that say the same share one answer, at eight bytes each. A
// fleet has few different answers, so it looks only at the first of them.
func (w *wave) merge(answer *peerv1.SurveyAnswer) {
	const compared = 16
	same := func(a, b *peerv1.Served) bool { return proto.Equal(a, b) }
	for _, held := range w.answers[:min(len(w.answers), compared)] {
		if held.GetMet() == answer.GetMet() && slices.EqualFunc(held.GetServes(), answer.GetServes(), same) {
			held.Starts = append(held.Starts, answer.GetStarts()...)
			return
		}
	}
	w.answers = append(w.answers, answer)
}

func (w *wave) echo() {
	w.parent.tell(echoFrame(w.id, w.answers, len(w.awaited) == 0))
	w.answers = nil
}

func echoFrame(id uint64, answers []*peerv1.SurveyAnswer, last bool) *peerv1.Frame {
	return &peerv1.Frame{Kind: &peerv1.Frame_Echo{Echo: &peerv1.Echo{Id: id, Answers: answers, Last: last}}}
}
