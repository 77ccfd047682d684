package gossip

import (
	"context"
	"math/rand/v2"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A Finding is what a survey learned of one node.
type Finding struct {
	// Node is what it last said of itself, as far as that is known here.
	Node *peerv1.Node
	// Answer is nil if it gave none.
	Answer *peerv1.SurveyAnswer
}

// Survey puts a question to every node in contact, over the links, and chooses its id.
// It returns a finding for each, this node included, within a few seconds.
func (g *Gossip) Survey(ctx context.Context, question *peerv1.Survey) ([]Finding, error) {
	survey := proto.CloneOf(question)
	survey.Id = rand.Uint64()
	if proto.Size(survey) > maxSurveySize {
		return nil, fault.Errorf(fault.ErrInvalid, "the question takes over %d bytes: skip fewer regions", maxSurveySize)
	}
	echoes := make(asker, surveyTimeout/waveTick+1)
	g.post(echoes, &peerv1.Frame{Kind: &peerv1.Frame_Survey{Survey: survey}})

	var answers []*peerv1.SurveyAnswer
	timeout := time.After(surveyTimeout)
	for waiting := true; waiting; {
		select {
		case echo := <-echoes:
			answers, waiting = append(answers, echo.GetAnswers()...), !echo.GetLast()
		case <-timeout:
			waiting = false
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if len(answers) == 0 {
		return nil, fault.Errorf(fault.ErrUnavailable, "this node is passing on too many questions to the whole fleet: try again in %s", waveLife)
	}
	return g.chart.Load().findings(answers), nil
}

// findings matches answers with the nodes in contact. A no outweighs a yes, and
// counts even from a node that the chart does not reach.
func (c *chart) findings(answers []*peerv1.SurveyAnswer) []Finding {
	said := make(map[uint64]*peerv1.SurveyAnswer)
	for _, answer := range answers {
		for _, start := range answer.GetStarts() {
			if said[start] == nil || !answer.GetMet() {
				said[start] = answer
			}
		}
	}
	findings := make([]Finding, 0, len(c.contact))
	for p := range c.contact {
		node := c.record(p)
		if node == nil {
			node = &peerv1.Node{Id: p.id}
		}
		findings = append(findings, Finding{node, said[p.start]})
		delete(said, p.start)
	}
	for _, answer := range said {
		if !answer.GetMet() {
			findings = append(findings, Finding{Answer: answer})
		}
	}
	return findings
}

// An asker takes the echoes of a survey that began here.
type asker chan *peerv1.Echo

func (a asker) tell(frame *peerv1.Frame) {
	select {
	case a <- frame.GetEcho():
	default:
	}
}

func isAsker(c correspondent) bool {
	_, ok := c.(asker)
	return ok
}

// tell queues a survey's frame, to go after the records that wait.
func (l *link) tell(frame *peerv1.Frame) {
	const frameOverhead = 128
	size := proto.Size(frame) + frameOverhead
	l.outbox.edit(func(w *work) {
		if w.surveyLoad+size <= maxSurveyLoad {
			w.surveys, w.surveyLoad = append(w.surveys, frame), w.surveyLoad+size
		}
	})
}

// A letter is a survey or an echo that waits to be heard.
type letter struct {
	from  correspondent
	frame *peerv1.Frame
}

// post never blocks, since a link's reader calls it.
func (g *Gossip) post(from correspondent, frame *peerv1.Frame) {
	if proto.Size(frame.GetSurvey()) > maxSurveySize || max(proto.Size(frame), weigh(frame.GetEcho().GetAnswers()...)) > maxEchoSize {
		return
	}
	select {
	case g.letters <- letter{from, frame}:
	default:
	}
}

// relaySurveys is the one goroutine that takes part in surveys. It sleeps while
// there are none.
func (g *Gossip) relaySurveys(ctx context.Context) {
	ws := &waves{answer: g.answerSurvey, links: g.correspondents, nodes: func() int { return len(g.chart.Load().contact) }}
	var tick <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case l := <-g.letters:
			ws.hear(l.from, l.frame, time.Now())
		case <-tick:
			ws.tick(time.Now())
			tick = nil
		}
		if tick == nil && len(ws.open) > 0 {
			tick = time.After(waveTick)
		}
	}
}

func (g *Gossip) answerSurvey(survey *peerv1.Survey) *peerv1.SurveyAnswer {
	answer := g.answer(survey)
	if answer != nil {
		answer.Starts = []uint64{g.start}
	}
	return answer
}

func (g *Gossip) correspondents() (links []correspondent) {
	for _, l := range g.allLinks() {
		if !l.isVisit() && l.severed.Load() == nil {
			links = append(links, l)
		}
	}
	return links
}
