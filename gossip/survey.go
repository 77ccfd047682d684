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
	// Node is its latest node record, or only its id if none is held.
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
	echoes := make(localCaller, surveyTimeout/surveyTick+1)
	g.queueSurveyFrame(echoes, &peerv1.Frame{Kind: &peerv1.Frame_Survey{Survey: survey}})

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
		return nil, fault.Errorf(fault.ErrUnavailable, "this node is passing on too many questions to the whole fleet: try again in %s", surveyLife)
	}
	return g.graph.Load().findings(answers), nil
}

// findings matches answers with the nodes in contact. A negative answer overrides a
// positive one, and counts even from a node that the link graph does not reach.
func (lg *linkGraph) findings(answers []*peerv1.SurveyAnswer) []Finding {
	said := make(map[uint64]*peerv1.SurveyAnswer)
	for _, answer := range answers {
		for _, bootID := range answer.GetStarts() {
			if said[bootID] == nil || !answer.GetMet() {
				said[bootID] = answer
			}
		}
	}
	findings := make([]Finding, 0, len(lg.contact))
	for p := range lg.contact {
		node := lg.record(p)
		if node == nil {
			node = &peerv1.Node{Id: p.id}
		}
		findings = append(findings, Finding{node, said[p.bootID]})
		delete(said, p.bootID)
	}
	for _, answer := range said {
		if !answer.GetMet() {
			findings = append(findings, Finding{Answer: answer})
		}
	}
	return findings
}

// A localCaller takes the echoes of a survey that began here.
type localCaller chan *peerv1.Echo

func (a localCaller) sendSurveyFrame(frame *peerv1.Frame) {
	select {
	case a <- frame.GetEcho():
	default:
	}
}

func isLocalCaller(c surveyPeer) bool {
	_, ok := c.(localCaller)
	return ok
}

// sendSurveyFrame queues a survey's frame, to go after the records that wait.
func (l *link) sendSurveyFrame(frame *peerv1.Frame) {
	const frameOverhead = 128
	size := proto.Size(frame) + frameOverhead
	l.outbox.edit(func(w *work) {
		if w.surveyLoad+size <= maxSurveyLoad {
			w.surveys, w.surveyLoad = append(w.surveys, frame), w.surveyLoad+size
		}
	})
}

// A surveyMessage is a survey or echo frame in the queue of relaySurveys.
type surveyMessage struct {
	from  surveyPeer
	frame *peerv1.Frame
}

// queueSurveyFrame never blocks, since a link's reader calls it.
func (g *Gossip) queueSurveyFrame(from surveyPeer, frame *peerv1.Frame) {
	if proto.Size(frame.GetSurvey()) > maxSurveySize || max(proto.Size(frame), answersSize(frame.GetEcho().GetAnswers()...)) > maxEchoSize {
		return
	}
	select {
	case g.surveyMessages <- surveyMessage{from, frame}:
	default:
	}
}

// relaySurveys is the one goroutine that takes part in surveys. It sleeps while
// there are none.
func (g *Gossip) relaySurveys(ctx context.Context) {
	r := &surveyRelay{answer: g.answerSurvey, links: g.surveyPeers, nodes: func() int { return len(g.graph.Load().contact) }}
	var tick <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case message := <-g.surveyMessages:
			r.receive(message.from, message.frame, time.Now())
		case <-tick:
			r.tick(time.Now())
			tick = nil
		}
		if tick == nil && len(r.open) > 0 {
			tick = time.After(surveyTick)
		}
	}
}

func (g *Gossip) answerSurvey(survey *peerv1.Survey) *peerv1.SurveyAnswer {
	answer := g.answer(survey)
	if answer != nil {
		answer.Starts = []uint64{g.bootID}
	}
	return answer
}

func (g *Gossip) surveyPeers() (links []surveyPeer) {
	for _, l := range g.allLinks() {
		if !l.isAuditLink() && l.revokedFrame.Load() == nil {
			links = append(links, l)
		}
	}
	return links
}
