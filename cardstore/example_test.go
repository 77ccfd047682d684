package cardstore_test

import (
	"fmt"
	"os"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// A peer's signed record passes the gate, and its agent is found by tag.
func Example() {
	authority := must(ca.NewAuthority("acme", time.Now()))
	dir := must(os.MkdirTemp("", "cardstore"))
	defer os.RemoveAll(dir)
	store := must(cardstore.Open(cardstore.Config{Dir: dir, Fleet: authority.Fleet(), Region: "eu"}))
	defer store.Close()

	// What the peer does.
	credential := must(authority.Issue(ca.Request{Namespace: "payments"}, time.Now()))
	card := must(agentcard.Read([]byte(`{"name": "Fraud Scorer", "version": "2.1.0", "url": "https://fraud.example/a2a",
		"skills": [{"id": "score", "name": "Score", "tags": ["fraud"]}]}`)))
	blob, size, err := record.Pack(card.Original(), must(credential.SignCard(must(card.Serve(agentcard.Placement{})))))
	if err != nil {
		panic(err)
	}
	blobs := record.Blobs{}
	blobs.Add(credential.Identity().Chain())
	peer, body, digest := record.NewNodeID("payments"), blobs.Add(blob), card.Digest()
	claim := must(record.Sign(credential, &peerv1.Record{
		Sequence: 1, SignedAt: time.Now().UnixMilli(),
		Kind: &peerv1.Record_Instance{Instance: &peerv1.Instance{
			Node: peer, NodeName: "eu-1", Region: "eu", Name: card.Name(), State: peerv1.Instance_STATE_UP,
			Body: body[:], BodySize: size, Digest: digest[:],
		}},
	}))

	// What this node does.
	if _, refusal := store.Admit([]*record.Unverified{claim}, blobs, record.Origin{Peer: peer}); refusal != nil {
		panic(refusal)
	}
	store.SetContact(record.NewNodeID("support"), map[string]string{peer: "eu"})
	for _, match := range must(store.View(cardstore.Caller{}).Find(catalog.Query{Tags: []string{"fraud"}, Version: "^2"})).Matches {
		fmt.Println(match.Agent, match.Status, match.Interface.URL)
	}
	// Output: payments/fraud-scorer up https://fraud.example/a2a
}
