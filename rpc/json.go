package rpc

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/a2a-node/a2a-node/cardstore"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// JSON returns a response of either service as the HTTP API gives it,
// less the newline that ends an HTTP answer. A WatchEvent gives the data of its
// server-sent event, which is always one line. An Agent gives its object.
func JSON(message proto.Message) ([]byte, error) {
	var e encoder
	if err := e.message(message); err != nil {
		return nil, err
	}
	return e.buf, nil
}

// An encoder appends JSON to a buffer. It is written out by hand because the
// lookup is the hot path, and because a card must go in as the bytes that were
// signed, where protojson would quote it.
//
// The writers of members take their name with its punctuation, as `,"name":`.
type encoder struct {
	buf []byte
}

func (e *encoder) message(message proto.Message) error {
	switch m := message.(type) {
	case *a2anodev1.FindResponse:
		list(e, `{"agents":`, m.GetAgents(), (*encoder).agent)
		e.endPage(m.GetTotal(), m.GetNextPageToken())
	case *a2anodev1.GetResponse:
		e.raw(`{"agent":`)
		e.agent(m.GetAgent())
		list(e, `,"instances":`, m.GetInstances(), (*encoder).instance)
		e.flag(`,"drift":`, m.GetDrift())
		if len(m.GetMatches()) > 0 {
			list(e, `,"matches":`, m.GetMatches(), (*encoder).agent)
		}
		e.raw(`}`)
	case *a2anodev1.WhyResponse:
		e.text(`{"reason":`, m.GetReason())
		list(e, `,"explanation":`, m.GetExplanation(), (*encoder).quote)
		e.raw(`}`)
	case *a2anodev1.Rollout:
		e.rollout(m)
	case *a2anodev1.PublishResponse:
		list(e, `{"agents":`, m.GetAgents(), (*encoder).agent)
		e.raw(`}`)
	case *a2anodev1.ListPeersResponse:
		list(e, `{"peers":`, m.GetPeers(), (*encoder).peer)
		e.raw(`}`)
	case *a2anodev1.WithdrawResponse:
		e.raw(`{}`)
	case *a2anodev1.GetOriginalResponse:
		e.buf = append(e.buf, m.GetOriginal()...)
	case *a2anodev1.GetKeysResponse:
		e.raw(m.GetJwks())
	case *a2anodev1.Status:
		e.status(m)
	case *a2anodev1.WatchEvent:
		e.event(m)
	case *a2anodev1.Agent:
		e.agent(m)
	default:
		return e.governance(message)
	}
	return nil
}

// page writes what a FindResponse of the page would give, and makes none.
func (e *encoder) page(host string, page cardstore.Page) {
	list(e, `{"agents":`, page.Matches, func(e *encoder, match cardstore.Match) { e.agent(agentMessage(host, match)) })
	e.endPage(int32(page.Total), page.NextPageToken)
}

func (e *encoder) endPage(total int32, nextPageToken string) {
	e.number(`,"total":`, total)
	e.text(`,"nextPageToken":`, nextPageToken)
	e.raw(`}`)
}

func (e *encoder) agent(a *a2anodev1.Agent) {
	e.text(`{"id":`, a.GetId())
	if a.GetCard() == "" { // the agent of a delete event
		e.raw(`}`)
		return
	}
	e.text(`,"status":`, a.Status)
	e.time(`,"lastContact":`, a.LastContact)
	e.text(`,"version":`, a.Version)
	e.text(`,"digest":`, a.Digest)
	e.text(`,"region":`, a.Region)
	e.text(`,"node":`, a.Node)
	e.number(`,"instances":`, a.Instances)
	e.text(`,"url":`, a.Url)
	e.text(`,"binding":`, a.Binding)
	e.text(`,"protocolVersion":`, a.ProtocolVersion)
	e.optionalText(`,"tenant":`, a.Tenant)
	if a.Score > 0 { // the answer to a search
		e.score(`,"score":`, a.Score)
		list(e, `,"matchingSkills":`, a.MatchingSkills, (*encoder).quote)
	}
	e.text(`,"cardUrl":`, a.CardUrl)
	e.raw(`,"card":`)
	e.raw(a.Card)
	e.raw(`}`)
}

// event keeps to one line, since a line break in a peer's card would end the
// event's data and start a field of that peer's choosing. In valid JSON a line
// break is only ever space between tokens, which no signature covers.
func (e *encoder) event(event *a2anodev1.WatchEvent) {
	if event.GetAgent() == nil {
		e.raw(`{}`)
		return
	}
	start := len(e.buf)
	e.agent(event.Agent)
	for i := start; i < len(e.buf); i++ {
		if e.buf[i] == '\n' || e.buf[i] == '\r' {
			e.buf[i] = ' '
		}
	}
}

func (e *encoder) instance(i *a2anodev1.Instance) {
	e.text(`{"node":`, i.GetNode())
	e.text(`,"nodeId":`, i.GetNodeId())
	e.text(`,"region":`, i.GetRegion())
	e.text(`,"status":`, i.GetStatus())
	e.time(`,"lastContact":`, i.GetLastContact())
	e.text(`,"version":`, i.GetVersion())
	e.text(`,"digest":`, i.GetDigest())
	e.text(`,"signer":{"spiffeId":`, i.GetSigner().GetSpiffeId())
	e.text(`,"keyId":`, i.GetSigner().GetKeyId())
	e.raw(`}`)
	e.optionalText(`,"hiddenBy":`, i.GetHiddenBy())
	e.raw(`}`)
}

func (e *encoder) peer(p *a2anodev1.Peer) {
	e.text(`{"id":`, p.GetId())
	e.text(`,"name":`, p.GetName())
	e.text(`,"region":`, p.GetRegion())
	e.text(`,"address":`, p.GetAddress())
	e.flag(`,"inContact":`, p.GetInContact())
	e.time(`,"lastContact":`, p.GetLastContact())
	e.flag(`,"self":`, p.GetSelf())
	e.flag(`,"voter":`, p.GetVoter())
	list(e, `,"links":`, p.GetLinks(), (*encoder).quote)
	e.raw(`}`)
}

func (e *encoder) status(s *a2anodev1.Status) {
	e.text(`{"name":`, s.GetName())
	e.text(`,"id":`, s.GetId())
	e.text(`,"region":`, s.GetRegion())
	e.text(`,"fleet":`, s.GetFleet())
	e.text(`,"namespace":`, s.GetNamespace())
	e.text(`,"version":`, s.GetVersion())
	e.text(`,"address":`, s.GetAddress())
	e.text(`,"credentialId":`, s.GetCredentialId())
	e.time(`,"credentialExpires":`, s.GetCredentialExpires())
	e.raw(`,"counts":`)
	e.counts(s.GetCounts())
	list(e, `,"sources":`, s.GetSources(), (*encoder).source)
	list(e, `,"problems":`, s.GetProblems(), (*encoder).quote)
	e.raw(`}`)
}

func (e *encoder) counts(c *a2anodev1.Counts) {
	e.number(`{"agents":`, c.GetAgents())
	e.number(`,"instances":`, c.GetInstances())
	e.number(`,"published":`, c.GetPublished())
	e.number(`,"peers":`, c.GetPeers())
	e.number(`,"peersInContact":`, c.GetPeersInContact())
	e.number(`,"links":`, c.GetLinks())
	e.number(`,"refusedRecords":`, c.GetRefusedRecords())
	e.number(`,"droppedPeers":`, c.GetDroppedPeers())
	e.raw(`}`)
}

func (e *encoder) source(s *a2anodev1.Source) {
	e.text(`{"source":`, s.GetSource())
	list(e, `,"agents":`, s.GetAgents(), (*encoder).quote)
	e.flag(`,"healthy":`, s.GetHealthy())
	e.optionalText(`,"error":`, s.GetError())
	e.raw(`}`)
}

func (e *encoder) refusal(r *refusal) {
	e.number(`{"error":{"code":`, int32(r.class.http))
	e.text(`,"status":`, r.class.name)
	e.text(`,"message":`, r.message)
	e.raw(`}}`)
}

func list[T any](e *encoder, name string, items []T, write func(*encoder, T)) {
	e.raw(name)
	e.raw(`[`)
	for i, item := range items {
		if i > 0 {
			e.raw(`,`)
		}
		write(e, item)
	}
	e.raw(`]`)
}

func (e *encoder) raw(json string) { e.buf = append(e.buf, json...) }

func (e *encoder) quote(value string) {
	// The error only reports that invalid UTF-8 was replaced.
	e.buf, _ = jsontext.AppendQuote(e.buf, value)
}

func (e *encoder) text(name, value string) {
	e.raw(name)
	e.quote(value)
}

func (e *encoder) optionalText(name, value string) {
	if value != "" {
		e.text(name, value)
	}
}

func (e *encoder) number(name string, value int32) {
	e.buf = strconv.AppendInt(append(e.buf, name...), int64(value), 10)
}

// score writes no more digits than the store works with.
func (e *encoder) score(name string, value float64) {
	e.buf = strconv.AppendFloat(append(e.buf, name...), value, 'f', -1, 32)
}

func (e *encoder) flag(name string, value bool) {
	e.buf = strconv.AppendBool(append(e.buf, name...), value)
}

// time leaves out a time that is not set.
func (e *encoder) time(name string, value *timestamppb.Timestamp) {
	if value != nil {
		e.text(name, value.AsTime().Format(time.RFC3339))
	}
}
