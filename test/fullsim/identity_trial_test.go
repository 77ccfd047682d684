package fullsim_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/a2a-node/a2a-node/enrol/invitation"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

// renewalTime is how long a node has to renew once it can reach an issuer.
const renewalTime = 15 * time.Minute

// An identityTrial is a voter, two issuers and three enrolled members, under the faults of one seed.
type identityTrial struct {
	fleet
	random           *rand.Rand
	voter            *fullsim.Node
	issuers, members group
	intermediates    []ca.Issued
	// keys is the key that each member enrolled with.
	keys             map[*fullsim.Node]string
	revoked, blocked map[*fullsim.Node]bool
	// kept is what the roots have signed, and retired the roots that no longer count.
	kept           [][]byte
	roots, retired []*ca.Authority
	daysUnsettled  int
}

func TestCredentialsLookAfterThemselvesUnderSeededFaults(t *testing.T) {
	forEachSeed(t, "1-6", "1-2", func(t *testing.T, seed uint64) {
		fullsim.Run(t, seed, func(w *fullsim.World) {
			tr := &identityTrial{
				fleet: fleet{w}, random: rand.New(rand.NewPCG(seed, 2)), roots: []*ca.Authority{w.Authority},
				keys: map[*fullsim.Node]string{}, revoked: map[*fullsim.Node]bool{}, blocked: map[*fullsim.Node]bool{},
			}
			tr.build()
			steps := []func(){tr.toggle, tr.toggle, tr.cut, tr.cut, tr.passDays, tr.passDays, tr.passDays, tr.recover, tr.revoke, tr.block, tr.rotate, tr.rotate, tr.retire, tr.retire}
			for range 16 {
				steps[tr.random.IntN(len(steps))]()
				time.Sleep(time.Duration(tr.random.IntN(8000)) * time.Millisecond)
			}
			tr.recover()
			tr.checkThiefStaysOut()
		})
	})
}

func (tr *identityTrial) oneOf(nodes group) *fullsim.Node { return nodes[tr.random.IntN(len(nodes))] }

func (tr *identityTrial) build() {
	tr.voter = tr.Add("voter", "eu", "ledger")
	tr.voter.Config.Voter = true
	tr.issueVoter()
	tr.voter.Start()
	for i := range 2 {
		n := tr.Add(fmt.Sprint("issuer-", i), "eu", "seeds", tr.voter)
		n.Config.Credential, n.Config.Issuer = "", filepath.Join(tr.T.TempDir(), "intermediate")
		issued, err := tr.Authority.IssueIntermediate(n.Config.Issuer, ca.IntermediateRequest{Label: n.Config.Name, Life: 900 * oneDay, Namespaces: []string{"seeds", "team-*"}}, tr.Now())
		tr.check(err)
		n.Start()
		tr.issuers, tr.intermediates = append(tr.issuers, n), append(tr.intermediates, issued)
	}
	tr.Within(promptly, "the issuers join", inContact(tr.Nodes))
	for i := range 3 {
		tr.enrol(fmt.Sprint("team-", i), tr.intermediates[i%2])
	}
	draft, err := tr.voter.DraftCharter(tr.T.Context(), &a2anodev1.DraftCharterRequest{Action: a2anodev1.DraftCharterRequest_ACTION_INIT})
	tr.check(err)
	tr.check(tr.voter.EnactCharter(tr.T.Context(), tr.sign(draft.GetDraft())))
	tr.recover()
}

func (tr *identityTrial) issueVoter() {
	tr.voter.Issue(ca.Request{Namespace: "ledger", Voter: true, Life: 900 * oneDay})
}

// enrol starts a member, and checks that its invitation admits no other.
func (tr *identityTrial) enrol(namespace string, issuer ca.Issued) {
	text, err := invitation.New(tr.Authority, invitation.Terms{
		Fleet: tr.Authority.Fleet().ID(), Issuer: issuer.ID, Namespace: namespace, Label: "default", IssuedAt: tr.Now(), Expires: tr.Now().Add(time.Hour), Uses: 1,
	})
	tr.check(err)
	invited := func(name string) *fullsim.Node {
		n := tr.Add(name, []string{"eu", "edge"}[tr.random.IntN(2)], namespace, tr.oneOf(tr.Nodes[:3]))
		n.Config.Credential, n.Config.EnrollText = "", text
		return n
	}
	n := invited(namespace)
	n.Start()
	tr.members, tr.keys[n] = append(tr.members, n), n.Credential().Identity().KeyID
	tr.publish(n, namespace, "1.0.0")
	if err := invited("second").TryStart(); err == nil || !strings.Contains(err.Error(), "used") {
		tr.T.Fatalf("a second use of an invitation gives %v", err)
	}
	tr.Nodes = tr.Nodes[:len(tr.Nodes)-1]
}

func (tr *identityTrial) sign(rec *peerv1.Record) *peerv1.SignedRecord {
	signed, err := record.SignAsRoot(tr.Authority, rec)
	tr.check(err)
	if rec.GetRoot() == nil {
		tr.kept = append(tr.kept, signed.ID[:])
	}
	return signed.Signed
}

// submit goes through the voter, which always runs, and may be cut off.
func (tr *identityTrial) submit(rec *peerv1.Record) {
	tr.check(tr.voter.Submit(context.Background(), tr.sign(rec)))
}

func (tr *identityTrial) toggle() {
	n := tr.oneOf(slices.Concat(tr.issuers, tr.members))
	if tr.T.Logf("%s runs: %t", n.Config.Name, !n.Running()); n.Running() {
		n.Crash()
	} else {
		n.Start()
	}
}

func (tr *identityTrial) cut() {
	n := tr.oneOf(tr.Nodes)
	tr.T.Logf("%s is cut off", n.Config.Name)
	tr.Cut(group{n}, tr.Nodes)
}

// passDays may take a node past the end of its certificate, but not of the grace that follows.
func (tr *identityTrial) passDays() {
	const days = 13
	if tr.daysUnsettled+days > 40 {
		tr.recover()
	}
	tr.T.Logf("%d days pass", days)
	tr.daysUnsettled += days
	tr.pass(days * oneDay)
}

func (tr *identityTrial) revoke() {
	n := tr.oneOf(tr.members)
	tr.T.Logf("%s is revoked", n.Config.Name)
	tr.revoked[n] = true
	tr.submit(record.RevokeKey(tr.keys[n], tr.Now()))
}

// block blocks a member's namespace, or lifts the block that there is.
func (tr *identityTrial) block() {
	rules := &peerv1.Rules{Text: fmt.Sprint("# ", len(tr.kept))}
	version := uint64(1)
	if policy := tr.voter.Store().Policy(); policy != nil {
		rules.Predecessor, version = policy.Rules.ID[:], policy.Rules.GetSequence()+1
	}
	if clear(tr.blocked); version%2 == 1 {
		n := tr.oneOf(tr.members)
		rules.Block, tr.blocked[n] = []*peerv1.Block{{Namespace: n.Config.Name}}, true
	}
	tr.T.Logf("the policy blocks %v", rules.GetBlock())
	signed := tr.sign(&peerv1.Record{Sequence: version, SignedAt: tr.Now().UnixMilli(), Kind: &peerv1.Record_Rules{Rules: rules}})
	tr.Within(failover, "the policy is applied", func() error { return tr.voter.ApplyPolicy(tr.T.Context(), signed) })
}

func (tr *identityTrial) rotate() {
	tr.T.Log("the root is rotated")
	var err error
	tr.Authority, err = tr.Authority.Successor(newRootKey(tr.T), "", tr.Now())
	tr.check(err)
	tr.roots = append(tr.roots, tr.Authority)
	tr.submitRoot()
	tr.issueVoter()
	tr.Within(promptly, "the voter takes its new credential", func() error {
		if !slices.Equal(tr.voter.Credential().Identity().Lineage, tr.Authority.Lineage()) {
			return errors.New("it has not")
		}
		return nil
	})
}

func (tr *identityTrial) retire() {
	if len(tr.retired) < len(tr.roots)-1 {
		tr.T.Log("the earlier roots are retired")
		tr.retired = tr.roots[:len(tr.roots)-1]
		tr.submitRoot()
	}
}

func (tr *identityTrial) submitRoot() {
	root := &peerv1.Root{Lineage: tr.Authority.Lineage(), Retired: uint32(len(tr.retired))}
	if len(tr.retired) > 0 {
		root.Kept, root.Adopted = slices.Clone(tr.kept), []string{tr.intermediates[0].Fingerprint, tr.intermediates[1].Fingerprint}
	}
	tr.submit(record.NewRoot(root, tr.Now()))
}

// recover ends every fault. Then each member that is not revoked has renewed the key that it enrolled with, and
// its agent is up everywhere. No other agent is served. It checks a block first, and then lifts it.
func (tr *identityTrial) recover() {
	tr.T.Log("every fault ends")
	tr.Heal()
	for _, n := range tr.Nodes {
		if !n.Running() {
			n.Start()
		}
	}
	admitted := slices.DeleteFunc(slices.Clone(tr.Nodes), func(n *fullsim.Node) bool { return tr.revoked[n] || tr.blocked[n] })
	var agents []string
	for _, n := range admitted[3:] {
		agents = append(agents, n.Config.Name+" 1.0.0 up")
	}
	tr.Within(renewalTime, "all that may are renewed and found", allOf(answer(admitted, agents...), inContact(admitted), onEach(admitted, func(n *fullsim.Node) error {
		identity := n.Credential().Identity()
		if key, isMember := tr.keys[n]; isMember && identity.KeyID != key {
			return errors.New("it has another key")
		}
		return identity.ValidAt(tr.Now().Add(15 * oneDay)) // Renewal begins before half of the life has gone.
	})))
	if len(tr.blocked) > 0 {
		tr.block()
		tr.recover()
	}
	tr.daysUnsettled = 0
}

func (tr *identityTrial) checkThiefStaysOut() {
	if len(tr.retired) == 0 {
		return
	}
	tr.Authority = tr.retired[tr.random.IntN(len(tr.retired))]
	thief := tr.Add("thief", "eu", "team-0", tr.issuers...)
	thief.Start()
	_, _ = thief.Publish(tr.cards(1), 0, record.Weight{}) // It may have been told already.
	tr.throughout(promptly, "a retired root admits nobody", onEach(tr.issuers, func(n *fullsim.Node) error {
		if n.Store().Record(record.NodeKey(thief.ID())) != nil {
			return errors.New("it holds the thief's record")
		}
		return nil
	}))
}

func newRootKey(t *testing.T) signature.Signer {
	signer, _, err := signature.NewDefaultECDSASignerVerifier()
	if err != nil {
		t.Fatal(err)
	}
	return signer
}
