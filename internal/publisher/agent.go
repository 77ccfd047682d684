package publisher

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/audience"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// An agent is the desired state of one card that this node publishes.
type agent struct {
	name      string
	original  []byte
	digest    agentcard.Digest
	placement agentcard.Placement
	healthy   bool
	weight    record.Weight
	audience  audience.Audience
	// label is for its first private record.
	label uint64

	// source is empty for a card from the API, and then the rest apply.
	source      string
	posted      *peerv1.Posted
	deadline    time.Time         // when it goes down unless posted again; zero for never
	fresh       bool              // posted since the start
	adoptedFrom *signing.Identity // read from posted on first use
	secret      error             // what it seems to hold, if it was stored unchecked

	body *body
}

// A body is an agent's card, signed and packed.
type body struct {
	credential *signing.Credential
	// These are as the card travels. A private card has none until it is sealed.
	blob []byte
	hash record.Hash
	size uint32
	seal *record.Seal
	// packed and packedSize are from before any sealing.
	packed     []byte
	packedSize uint32
	title      string // the card's name, as written
	// Which of its endpoints are on loopback.
	someLoopback, onlyLoopback bool
}

func newAgent(card *agentcard.Card) *agent {
	return &agent{name: card.Name(), original: card.Original(), digest: card.Digest(), healthy: true, label: rand.Uint64()}
}

// sourceID stands for a source in records, which must not reveal a path or URL.
func sourceID(source string) uint64 {
	if source == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(source))
	return binary.BigEndian.Uint64(sum[:]) | 1
}

// pack signs the agent's card, unless credential has signed it already. card is
// the agent's, or nil to read it again.
func (p *Publisher) pack(a *agent, card *agentcard.Card, credential *signing.Credential) (err error) {
	if a.body != nil && a.body.credential == credential {
		return nil
	}
	serve := card.Serve
	if card == nil {
		if card, err = agentcard.Read(a.original); err != nil {
			return err
		}
		serve = card.ServeStored
	}
	served, err := p.serve(a, serve)
	if err != nil {
		return err
	}
	packed := p.heldBody(a, served, credential)
	if packed == nil {
		if packed, err = signBody(a, served, credential); err != nil {
			return err
		}
	}
	a.body = packed
	return nil
}

func (p *Publisher) serve(a *agent, serve func(agentcard.Placement) ([]byte, error)) ([]byte, error) {
	placement := a.placement
	placement.AdvertisedHost = p.host
	served, err := serve(placement)
	if err != nil {
		return nil, fault.Errorf(fault.ErrInvalid, "%w", err)
	}
	return served, nil
}

// heldBody returns the body in the store if it is what [signBody] would make, as
// it is after a restart, and otherwise nil.
func (p *Publisher) heldBody(a *agent, served []byte, credential *signing.Credential) *body {
	held := p.heldFor(a.name).like(a)
	if held == nil || !a.isStatedBy(held) || held.Signer.KeyID != credential.Identity().KeyID {
		return nil
	}
	whole := p.store.WithCard(held)
	if whole == nil {
		return nil
	}
	card := whole.Card
	if !bytes.Equal(card.Original, a.original) || !samePayload(served, card.Served) || !held.Signer.SignedInOrder(card.Served) {
		return nil
	}
	if held.Seal == nil {
		return newBody(a, credential, card.Blob, held.GetInstance().GetBodySize(), card.Facts)
	}
	packed, size, err := record.Pack(card.Original, card.Served)
	if err != nil || held.GetInstance().GetSource() != sourceID(a.source) {
		return nil
	}
	b := newBody(a, credential, packed, size, card.Facts)
	b.blob, b.hash, b.size, b.seal = card.Blob, held.BodyHash(), held.GetInstance().GetBodySize(), held.Seal
	return b
}

// isStatedBy reports whether a record is of the agent's card and audience.
func (a *agent) isStatedBy(held *record.Verified) bool {
	return bytes.Equal(held.GetInstance().GetDigest(), a.digest[:]) && held.Audience() == a.audience
}

func samePayload(a, b []byte) bool {
	payloadA, errA := agentcard.PayloadA(a)
	payloadB, errB := agentcard.PayloadA(b)
	return errA == nil && errB == nil && bytes.Equal(payloadA, payloadB)
}

func signBody(a *agent, served []byte, credential *signing.Credential) (*body, error) {
	served, err := credential.SignCard(served)
	if err != nil {
		return nil, fmt.Errorf("cannot sign %s: %w", a.name, err)
	}
	facts, err := agentcard.Describe(served)
	if err != nil {
		return nil, fault.Errorf(fault.ErrInvalid, "cannot publish %s: %w", a.name, err)
	}
	blob, size, err := record.Pack(a.original, served)
	if err != nil {
		return nil, err
	}
	return newBody(a, credential, blob, size, facts), nil
}

func newBody(a *agent, credential *signing.Credential, packed []byte, size uint32, facts *agentcard.Facts) *body {
	b := &body{
		credential: credential, packed: packed, packedSize: size, title: facts.Title,
		someLoopback: slices.ContainsFunc(facts.Interfaces, func(i agentcard.Interface) bool { return i.Loopback }),
		onlyLoopback: !slices.ContainsFunc(facts.Interfaces, func(i agentcard.Interface) bool { return !i.Loopback }),
	}
	if a.audience == audience.Public {
		b.blob, b.hash, b.size = packed, sha256.Sum256(packed), size
	}
	return b
}

// instance builds the record of the agent's desired state.
func (p *Publisher) instance(a *agent) *peerv1.Instance {
	return &peerv1.Instance{
		Node: p.ID(), Name: a.name, State: p.state(a), Region: p.cfg.Region, NodeName: p.cfg.Name,
		Body: a.body.hash[:], BodySize: a.body.size, Digest: a.digest[:], Source: sourceID(a.source), Loopback: p.loopback(a),
		TtlMs: a.posted.GetTtlMs(), Weight: p.weight(a).Field(), Draining: p.drains.has(a.name),
	}
}

// matches reports whether a stored instance matches the agent's desired state. It is
// called for every agent at each pass, so it builds nothing.
func (p *Publisher) matches(stated *peerv1.Instance, a *agent) bool {
	return stated.GetState() == p.state(a) && bytes.Equal(stated.GetBody(), a.body.hash[:]) && stated.GetSource() == sourceID(a.source) &&
		stated.GetRegion() == p.cfg.Region && stated.GetNodeName() == p.cfg.Name && stated.GetLoopback() == p.loopback(a) &&
		stated.GetTtlMs() == a.posted.GetTtlMs() && record.WeightOf(stated.Weight) == p.weight(a) && stated.GetDraining() == p.drains.has(a.name)
}

func (p *Publisher) weight(a *agent) record.Weight { return cmp.Or(a.weight, p.cfg.Weight) }

func (p *Publisher) state(a *agent) peerv1.Instance_State {
	if !a.healthy || p.drains.has(a.name) || !a.deadline.IsZero() && !time.Now().Before(a.deadline) {
		return peerv1.Instance_STATE_DOWN
	}
	return peerv1.Instance_STATE_UP
}

func (p *Publisher) loopback(a *agent) uint64 {
	if a.body.someLoopback {
		return p.cfg.Loopback
	}
	return 0
}

// withdrawal builds the record that withdraws held.
func (p *Publisher) withdrawal(held *record.Verified, state peerv1.Instance_State) *peerv1.Instance {
	was := held.GetInstance()
	gone := &peerv1.Instance{
		Node: was.GetNode(), Name: was.GetName(), State: state,
		Region: was.GetRegion(), NodeName: was.GetNodeName(), Digest: was.GetDigest(), PassedOver: was.GetPassedOver(),
	}
	if held.Published() && was.GetNode() == p.ID() {
		gone.PassedOver = p.store.PassedOver(held.Agent())
	}
	if state == peerv1.Instance_STATE_LEFT {
		gone.Source = was.GetSource() // A card from the API that does not return is a loss.
	}
	return gone
}

// An Agent is one that this node publishes.
type Agent struct {
	Name string
	// OnlyLoopback is set when no other machine can reach any of its endpoints.
	OnlyLoopback bool
	// Secret says what secret it seems to hold, if it was stored without a check for one.
	Secret   error
	Draining bool
}

// Agents lists what this node publishes, by name.
func (p *Publisher) Agents() []Agent {
	p.mu.Lock()
	defer p.mu.Unlock()
	agents := make([]Agent, 0, len(p.agents))
	for name, a := range p.agents {
		agents = append(agents, Agent{Name: name, OnlyLoopback: a.body != nil && a.body.onlyLoopback, Secret: a.secret, Draining: p.drains.has(name)})
	}
	slices.SortFunc(agents, func(a, b Agent) int { return strings.Compare(a.Name, b.Name) })
	return agents
}
