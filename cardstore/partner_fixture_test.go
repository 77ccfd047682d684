package cardstore_test

import (
	"errors"
	"testing"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// A partner is another fleet. Its nodes have the same ids as ours, and its name for itself is ours too.
type partner struct {
	*forge
	name string
	home *forge
	// mark is as the first record of it gives it.
	mark     *record.Partner
	sequence uint64
}

func (f *forge) partner(name string) *partner {
	p := &partner{forge: newForge(), name: name, home: f}
	p.blobs = f.blobs
	p.mark = must(record.Verifier{Fleet: f.authority.Fleet()}.Verify(p.added(record.Terms{}), nil)).Partner
	return p
}

func (p *partner) next() uint64 {
	p.sequence = max(p.sequence, uint64(p.home.now.UnixMilli())) + 1
	return p.sequence
}

// added and removed are records of our root.
func (p *partner) added(terms record.Terms) *record.Unverified {
	return must(record.SignAsRoot(p.home.authority, must(record.AddPartner(p.name, p.authority.Fleet(), terms, p.next(), p.home.now))))
}

func (p *partner) removed() *record.Unverified {
	return must(record.SignAsRoot(p.home.authority, record.RemovePartner(p.name, p.authority.Fleet(), p.next(), p.home.now)))
}

// sends marks a record as our gateway does.
func (p *partner) sends(r *record.Unverified) *record.Unverified {
	return must(p.mark.Import(r.Signed))
}

func (p *partner) exportsBy(root *ca.Authority, to *signing.Fleet, exports ...string) *record.Unverified {
	return p.sends(must(record.SignAsRoot(root, must(record.AddPartner("them", to, record.Terms{Exports: exports}, p.next(), p.now)))))
}

func (p *partner) exports(exports ...string) *record.Unverified {
	return p.exportsBy(p.authority, p.home.authority.Fleet(), exports...)
}

func (p *partner) offers(node string, sequence uint64, card []byte, edits ...edit) *record.Unverified {
	return p.sends(p.publish(node, sequence, card, edits...))
}

func (p *partner) revokes(keyID string) *record.Unverified {
	return p.sends(must(record.SignAsRoot(p.authority, record.RevokeKey(keyID, p.now))))
}

// gateway is the record of one of our nodes that is linked to the partner, with some of its nodes in contact.
func (p *partner) gateway(node string, inContact ...string) *record.Unverified {
	return p.gatewayRecord(&peerv1.Gateway{Node: node, Partner: p.name, Linked: true, InContact: inContact})
}

func (p *partner) gatewayRecord(g *peerv1.Gateway) *record.Unverified {
	next := record.NextGateway(g, nil, p.home.now)
	next.Sequence = p.next()
	return p.home.sign(g.GetNode(), next)
}

// withPartner returns a store that imports the namespace pay of globex, through a gateway on nodeS.
func withPartner(t *testing.T) (*cache, *partner) {
	f := newForge()
	c, p := f.open(t), f.partner("globex")
	c.hear(nodeS)
	c.admit(t, p.added(record.Terms{}), p.exports("pay/*"), p.gateway(nodeS, nodeA))
	return c, p
}

func ofFleets(names ...string) catalog.Query { return catalog.Query{Fleets: names} }

func refusedAs(t *testing.T, err error, reason record.Reason) {
	t.Helper()
	if refusal, ok := errors.AsType[*record.Refusal](err); !ok || refusal.Reason != reason {
		t.Fatalf("got %v, want a refusal as %s", err, reason)
	}
}
