package node

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/gossip/survey"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A survey crosses every link. So one about a private agent is sealed, and its answers say only yes or no.

// questionPadding is what the size of a sealed question is rounded up to.
const questionPadding = 256

// surveyAudience puts a question to the nodes that may read what a key has sealed.
func (n *Node) surveyAudience(ctx context.Context, question *peerv1.Survey, ref audience.Ref) ([]survey.Finding, error) {
	if ref.Audience == audience.Public {
		return n.gossip.Survey(ctx, question)
	}
	key := cmp.Or(n.keys.CurrentKey(ref.Audience), n.store.Keys().Find(ref))
	if key == nil {
		return nil, errAwaitingKeys
	}
	padded := proto.CloneOf(question)
	padded.Padding = make([]byte, questionPadding-proto.Size(question)%questionPadding)
	data, err := proto.Marshal(padded)
	if err != nil {
		return nil, err
	}
	findings, err := n.gossip.Survey(ctx, &peerv1.Survey{KeyId: key.ID[:], Sealed: key.Seal(audience.Question, "", data)})
	return slices.DeleteFunc(findings, func(f survey.Finding) bool { return !mayRead(f.Node, ref.Audience) }), err
}

// mayRead reports whether a node, which may be nil, is in an audience.
func mayRead(node *peerv1.Node, members audience.Audience) bool {
	return members == audience.Public || node.GetProtocol() > 0 && members.Has(record.NamespaceOf(node.GetId()))
}

// answerSealed says no to a question that this node cannot read. The node that asks knows whether it should have.
func (n *Node) answerSealed(sealed *peerv1.Survey) *peerv1.SurveyAnswer {
	var id audience.KeyID
	copy(id[:], sealed.GetKeyId())
	key, question := n.store.Keys().Key(id), new(peerv1.Survey)
	if key == nil {
		return new(peerv1.SurveyAnswer)
	}
	if data, err := key.Open(audience.Question, "", sealed.GetSealed()); err != nil || proto.Unmarshal(data, question) != nil {
		return new(peerv1.SurveyAnswer)
	}
	return &peerv1.SurveyAnswer{Met: n.answerGoal(question, key.Audience).GetMet()}
}
