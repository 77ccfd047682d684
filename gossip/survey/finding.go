package survey

import (
	"iter"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A Finding is what a survey learned of one node.
type Finding struct {
	// Node is its latest node record, or only its id if none is held.
	Node *peerv1.Node
	// Answer is nil if it gave none.
	Answer *peerv1.SurveyAnswer
}

// Findings matches answers with the nodes in contact. A negative answer overrides a
// positive one, and counts even from a node that is not among them.
func Findings(inContact iter.Seq[*peerv1.Node], answers []*peerv1.SurveyAnswer) (findings []Finding) {
	said := make(map[uint64]*peerv1.SurveyAnswer)
	for _, answer := range answers {
		for _, start := range answer.GetStarts() {
			if said[start] == nil || !answer.GetMet() {
				said[start] = answer
			}
		}
	}
	for node := range inContact {
		findings = append(findings, Finding{node, said[node.GetStart()]})
		delete(said, node.GetStart())
	}
	for _, answer := range said {
		if !answer.GetMet() {
			findings = append(findings, Finding{Answer: answer})
		}
	}
	return findings
}

// Join returns the findings of two surveys, in which a node has met the goal only if it did in each that asked it.
func Join(first, second []Finding) []Finding {
	places := make(map[string]int, len(first))
	for place, f := range first {
		places[f.Node.GetId()] = place
	}
	for _, f := range second {
		if place, asked := places[f.Node.GetId()]; !asked {
			first = append(first, f)
		} else if !f.Answer.GetMet() {
			first[place] = f
		}
	}
	return first
}
