package core

import (
	"github.com/a2a-node/a2a-node/gossip/survey"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// localCaller is where the surveys that begin here come from.
type localCaller struct{ *Core }

func (c localCaller) SendSurveyFrame(frame *peerv1.Frame) { c.do(Answered{frame.GetEcho()}) }

func (l *link) SendSurveyFrame(frame *peerv1.Frame) {
	if l.isOpen() {
		l.send(frame)
	}
}

func (c *Core) ask(question *peerv1.Survey) {
	c.receiveSurvey(localCaller{c}, &peerv1.Frame{Kind: &peerv1.Frame_Survey{Survey: question}})
}

func (c *Core) receiveSurvey(from survey.Peer, frame *peerv1.Frame) {
	c.surveys.Receive(from, frame, c.now.Uptime)
	c.wakeAt(c.now.Uptime + survey.TickInterval)
}

func (c *Core) tickSurveys() {
	if c.surveys.Tick(c.now.Uptime) {
		c.wakeAt(c.now.Uptime + survey.TickInterval)
	}
}

func (c *Core) answerSurvey(question *peerv1.Survey) *peerv1.SurveyAnswer {
	answer := c.Self.AnswerSurvey(question)
	if answer != nil {
		answer.Starts = []uint64{c.node.GetStart()}
	}
	return answer
}

func (c *Core) surveyLinks() (links []survey.Peer) {
	for _, l := range c.links {
		if l.isOpen() && !l.isVisit() {
			links = append(links, l)
		}
	}
	return links
}

// Findings matches the answers to an [Ask] with the nodes in contact.
func (c *Core) Findings(answers []*peerv1.SurveyAnswer) []survey.Finding {
	return survey.Findings(c.graph.Contacts, answers)
}
