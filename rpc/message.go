package rpc

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

func agentMessages(c Caller, matches []cardstore.Match, versions string) []*a2anodev1.Agent {
	agents := make([]*a2anodev1.Agent, len(matches))
	for i, match := range matches {
		agents[i] = AgentMessage(c, match, versions)
	}
	return agents
}

// AgentMessage describes a match, of a query for a range of versions or for any.
func AgentMessage(c Caller, match cardstore.Match, versions string) *a2anodev1.Agent {
	agent := new(a2anodev1.Agent)
	Describe(agent, c, match, versions)
	agent.Card = string(match.Card.Served)
	return agent
}

// Describe is AgentMessage without the card, for a transport that copies that itself.
func Describe(agent *a2anodev1.Agent, c Caller, match cardstore.Match, versions string) {
	*agent = a2anodev1.Agent{
		Id:             match.Agent,
		Status:         match.Status.String(),
		Version:        match.Version,
		Digest:         match.Digest.String(),
		Region:         match.Region,
		Node:           match.NodeName,
		NodeId:         match.Node,
		Instances:      int32(match.Instances),
		CardUrl:        cardURL(c.Host, match.Agent, match.Card.Ref),
		LastContact:    timestamp(match.LastContact),
		Score:          float64(match.Score),
		MatchingSkills: match.MatchingSkills,
		VisibleTo:      match.Key.Audience.Namespaces(),
	}
	if match.Score > 0 {
		agent.Confidence = new(match.Confidence)
	}
	if in := match.Interface; in != nil {
		agent.Url, agent.Binding, agent.ProtocolVersion, agent.Tenant = in.URL, in.Binding, in.ProtocolVersion, in.Tenant
	}
	if slices.ContainsFunc(match.Card.Interfaces, func(face agentcard.Interface) bool { return face.IsHTTP() && match.Reaches(&face) }) {
		agent.CallUrl = CallURL(c.Host, match.Agent, versions)
	}
}

// cardURL ends in a slash, without which some SDKs drop the last segment.
func cardURL(host, id, ref string) string {
	namespace, name, _ := strings.Cut(id, "/")
	return "http://" + host + "/agents/" + namespace + "/" + url.PathEscape(name) + "/" + ref + "/"
}

// DepartedMessage returns nil for nil.
func DepartedMessage(d *catalog.Departed) *a2anodev1.Departed {
	if d == nil {
		return nil
	}
	return &a2anodev1.Departed{Id: d.Agent, Score: float64(d.Score), Confidence: d.Confidence, Until: timestamp(d.Until)}
}

func instanceMessage(c Caller, view cardstore.View, instance cardstore.Instance) *a2anodev1.Instance {
	signer := instance.Signer
	message := &a2anodev1.Instance{
		Node:        instance.NodeName,
		NodeId:      instance.Node,
		Region:      instance.Region,
		Status:      instance.Status.String(),
		Version:     instance.Version,
		Digest:      instance.Digest.String(),
		LastContact: timestamp(instance.LastContact),
		Signer:      &a2anodev1.Signer{SpiffeId: view.SPIFFEID(signer), KeyId: signer.KeyID},
		HiddenBy:    instance.HiddenBy,
		Url:         instance.URL,
		Weight:      int32(instance.Weight.Share()),
		Share:       instance.Share,
		Draining:    instance.Draining,
		VisibleTo:   instance.Key.Audience.Namespaces(),
	}
	if instance.Ref != "" {
		message.CardUrl = cardURL(c.Host, instance.Agent, instance.Ref)
	}
	return message
}

func peerMessage(peer record.Peer, links []string) *a2anodev1.Peer {
	message := &a2anodev1.Peer{
		Id:        peer.ID,
		Name:      peer.Name,
		Region:    peer.Region,
		Address:   peer.Address,
		InContact: peer.InContact,
		Self:      peer.Self,
		Voter:     peer.Node.GetVoter(),
		Links:     links,
	}
	if !peer.InContact {
		// Its peers have dropped their links to it, so these are the ones that it listed last.
		message.LastContact, message.Links = timestamp(peer.LastContact), nil
		for _, link := range peer.Node.GetLinks() {
			message.Links = append(message.Links, link.GetId())
		}
	}
	return message
}

func eventMessage(c Caller, event cardstore.Event, versions string) *a2anodev1.WatchEvent {
	switch event.Kind {
	case cardstore.Put:
		return &a2anodev1.WatchEvent{Kind: a2anodev1.WatchEvent_KIND_PUT, Agent: AgentMessage(c, event.Match, versions)}
	case cardstore.Delete:
		return &a2anodev1.WatchEvent{Kind: a2anodev1.WatchEvent_KIND_DELETE, Agent: &a2anodev1.Agent{Id: event.Agent}}
	default:
		return &a2anodev1.WatchEvent{Kind: a2anodev1.WatchEvent_KIND_SYNCED}
	}
}

// timestamp leaves the zero time unset.
func timestamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}
