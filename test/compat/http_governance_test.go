package compat

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"math/big"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/test/e2e"
)

// signedByRoot returns a request whose one field is the record, signed as the
// release signs. It does not use the package signing, which it would not notice change.
func (g *golden) signedByRoot(line, field string, record *peerv1.Record) request {
	g.t.Helper()
	block, _ := pem.Decode(read(g.t, g.path("fleet/root.key")))
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	check(g.t, err)
	record.SignedAt = time.Now().UnixMilli()
	payload, err := proto.Marshal(record)
	check(g.t, err)
	hash := sha256.Sum256(append([]byte("a2a-node record v1\x00"), payload...))
	r, s, err := ecdsa.Sign(rand.Reader, key.(*ecdsa.PrivateKey), hash[:])
	check(g.t, err)
	if negated := new(big.Int).Sub(elliptic.P256().Params().N, s); negated.Cmp(s) < 0 {
		s = negated // Nodes accept only the lesser of the two values that verify.
	}
	signature := append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...)
	body, err := json.Marshal(map[string]map[string][]byte{field: {"record": payload, "signature": signature}})
	check(g.t, err)
	return request{line: line, body: string(body)}
}

func TestRevocationsAnswerAsReleased(t *testing.T) {
	withGolden(t, "revocations", func(t *testing.T, g *golden) {
		eu, us := g.twoRegions()
		g.get(eu, "/v1/fleet")
		key := parse[struct{ CredentialID string }](t, get(t, us, "/v1/status")).CredentialID
		g.exchange("a preview for a namespace", eu, request{line: "POST /v1/revocations/preview", body: `{"namespace":"support"}`})
		g.exchange("a preview for a credential", eu, request{line: "POST /v1/revocations/preview", body: `{"credentialId":"` + key + `"}`})

		stored := request{line: "POST /v1/revocations", body: string(read(t, g.path("revocation.json")))}
		g.exchange("a revocation from a file", eu, stored)
		g.exchange("the same again", eu, stored)
		stored.body = strings.Replace(stored.body, `"signature":"`, `"signature":"AAAA`, 1)
		g.exchange("a wrong signature", eu, stored)

		g.exchange("a revocation of a credential", eu, g.signedByRoot("POST /v1/revocations", "revocation",
			&peerv1.Record{Kind: &peerv1.Record_Revocation{Revocation: &peerv1.Revocation{KeyId: key}}}))
		g.get(eu, "/v1/agents/support/refund-desk/why")
	})
}

func TestTheLedgerAndPolicyAnswerAsReleased(t *testing.T) {
	withGolden(t, "ledger", func(t *testing.T, g *golden) {
		voter := g.start("voter-1", "voter-1", "eu", "--voter")
		g.exchange("no ledger", voter, request{line: "GET /v1/ledger"})
		g.exchange("no policy", voter, request{line: "GET /v1/policy"})
		us := g.start("us-1", "support", "us", "--join", voter.Peer)
		awaitAnswer(t, us, "/v1/status", `{"counts":{"peersInContact":2}}`)

		g.exchange("the founding", voter, g.signedByRoot("POST /v1/ledger", "charter", &peerv1.Record{
			Sequence: 1, Kind: &peerv1.Record_Charter{Charter: &peerv1.Charter{Ledger: "74hfdnf53juk5qtlvtsl557wnf", Epoch: 1, Founder: nodeID(t, voter)}},
		}))
		run(t, us, "publish", cardPath("imitator"))
		awaitAnswer(t, us, "/v1/ledger", `{"entries":2}`)
		_, err := us.Publish(t.Context(), []byte(strings.Replace(string(read(t, cardPath("imitator"))), "1.0.0", "1.1.0", 1)))
		check(t, err)
		awaitAnswer(t, us, "/v1/ledger", `{"entries":3}`)

		g.policies(voter)
		awaitAnswer(t, us, "/v1/ledger", `{"entries":5,"policyVersion":1}`)
		g.get(us, "/v1/ledger", "/v1/history", "/v1/history?agent=support/imitator", "/v1/agents/support/imitator/history")
	})
}

// policies previews and applies a policy that hides the agent support/imitator.
func (g *golden) policies(n *e2e.Node) {
	g.exchange("a preview that hides", n, request{line: "POST /v1/policy/preview",
		body: `{"rules":{"block":[{"agent":"support/nobody"}],"reserve":[{"tag":"fraud","namespaces":["payments"]}]}}`})

	rules := func(text string) request {
		return g.signedByRoot("POST /v1/policy", "rules", &peerv1.Record{Sequence: 1, Kind: &peerv1.Record_Rules{
			Rules: &peerv1.Rules{Text: text, Reserve: []*peerv1.Reserve{{Tag: "fraud", Namespaces: []string{"payments"}}}},
		}})
	}
	answer, body := g.ask(n, rules("reserve: [{tag: fraud, namespaces: [payments]}]\n"))
	g.name(parse[struct{ ID string }](g.t, body).ID, "id of the policy")
	g.compare("a policy is applied", answer)
	g.exchange("another policy took its place", n, rules("# A rival.\nreserve: [{tag: fraud, namespaces: [payments]}]\n"))
	g.exchange("a preview that restores", n, request{line: "POST /v1/policy/preview", body: `{"rules":{}}`})
	g.get(n, "/v1/policy", "/v1/agents/support/imitator", "/v1/agents/support/imitator/why")

	// An agent with one instance hidden and one not.
	replica := g.start("us-2", "support", "us", "--join", n.Peer)
	_, err := replica.Publish(g.t.Context(), []byte(strings.Replace(string(read(g.t, cardPath("imitator"))), `"fraud"`, `"guesses"`, 1)))
	check(g.t, err)
	awaitAnswer(g.t, n, "/v1/agents/support/imitator", `{"agent":{"status":"up"}}`)
	g.exchange("a hidden instance", n, request{line: "GET /v1/agents/support/imitator"})
}
