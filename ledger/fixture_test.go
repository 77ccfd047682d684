package ledger_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/internal/testkit/simnet"
	"github.com/a2a-node/a2a-node/ledger/history"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
	"github.com/a2a-node/a2a-node/test/fullsim"
)

const (
	initialize = a2anodev1.DraftCharterRequest_ACTION_INIT
	remove     = a2anodev1.DraftCharterRequest_ACTION_REMOVE
	recovery   = a2anodev1.DraftCharterRequest_ACTION_RECOVER
)

// A fleet has a voter in each of three regions 250 ms apart, and a member that
// does not vote in the first.
type fleet struct {
	*fullsim.World
	voters []*fullsim.Node
	member *fullsim.Node
}

// unfounded runs test on a fleet that has not been started.
func unfounded(t *testing.T, seed uint64, test func(*fleet)) {
	fullsim.Run(t, seed, func(w *fullsim.World) {
		f := &fleet{World: w}
		for _, region := range []string{"eu", "us", "ap"} {
			f.voters = append(f.voters, f.addVoter(region, region))
		}
		f.member = w.Add("member", "eu", "payments", f.voters[0])
		w.SetPaths(w.Nodes, w.Nodes, simnet.Path{Delay: 125 * time.Millisecond})
		w.SetPaths(f.voters[:1], []*fullsim.Node{f.member}, simnet.Path{})
		test(f)
	})
}

func founded(t *testing.T, seed uint64, test func(*fleet)) {
	unfounded(t, seed, func(f *fleet) {
		f.found()
		test(f)
	})
}

func (f *fleet) addVoter(name, region string) *fullsim.Node {
	n := f.Add(name, region, "platform", f.voters...)
	n.Config.Voter = true
	n.Issue(ca.Request{Namespace: "platform", Voter: true})
	return n
}

func (f *fleet) found() {
	f.T.Helper()
	for _, n := range f.Nodes {
		n.Start()
	}
	f.Within(time.Minute, "founding through the member", func() error { return f.enact(f.member, initialize, "") })
	f.awaitVoters(3)
}

func (f *fleet) must(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

func (f *fleet) refused(err, class error, words ...string) {
	f.T.Helper()
	if !errors.Is(err, class) || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		f.T.Fatalf("got %v, want %v with %q", err, class, words)
	}
}

func (f *fleet) sign(rec *peerv1.Record) *record.Unverified {
	signed, err := record.SignAsRoot(f.Authority, rec)
	f.must(err)
	return signed
}

func (f *fleet) enact(n *fullsim.Node, action a2anodev1.DraftCharterRequest_Action, voter string) error {
	draft, err := n.DraftCharter(f.T.Context(), &a2anodev1.DraftCharterRequest{Action: action, Voter: voter})
	if err != nil {
		return err
	}
	return n.EnactCharter(f.T.Context(), f.sign(draft.GetDraft()).Signed)
}

// rules signs a policy that blocks an agent and follows the one that n has.
func (f *fleet) rules(n *fullsim.Node, blocked string) *record.Unverified {
	rules := &peerv1.Rules{Block: []*peerv1.Block{{Agent: blocked}}}
	rec := &peerv1.Record{Sequence: 1, SignedAt: f.Now().UnixMilli(), Kind: &peerv1.Record_Rules{Rules: rules}}
	if last := n.Store().Policy(); last != nil {
		rec.Sequence, rules.Predecessor = last.GetSequence()+1, last.Rules.ID[:]
	}
	return f.sign(rec)
}

func (f *fleet) apply(n *fullsim.Node, blocked string) error {
	return n.ApplyPolicy(f.T.Context(), f.rules(n, blocked).Signed)
}

func (f *fleet) publish(n *fullsim.Node, name string, tags ...string) {
	f.T.Helper()
	card, err := agentcard.Read(nodetest.Card(name, tags...))
	f.must(err)
	f.publishCard(n, card)
}

func (f *fleet) publishCard(n *fullsim.Node, card *agentcard.Card) {
	f.T.Helper()
	_, err := n.Publish([]*agentcard.Card{card}, 0, record.Weight{})
	f.must(err)
}

func (f *fleet) awaitVoters(want int) (status *a2anodev1.Ledger) {
	f.T.Helper()
	f.Within(time.Minute, "the voters to join", func() (err error) {
		if status, err = f.member.Ledger(f.T.Context()); err == nil && (!status.GetQuorum() || len(status.GetVoters()) != want) {
			return fmt.Errorf("want a quorum of %d voters, have %v", want, status)
		}
		return err
	})
	return status
}

func (f *fleet) leader() *fullsim.Node {
	f.T.Helper()
	name := f.awaitVoters(len(f.voters)).GetLeader()
	return f.voters[slices.IndexFunc(f.voters, func(n *fullsim.Node) bool { return n.Config.Name == name })]
}

// describeHistory tells a history with a short label for each entry, and checks its
// proofs.
func (f *fleet) describeHistory(n *fullsim.Node, agent string) (string, error) {
	var events []string
	var head []byte
	for entry, err := range n.History(f.T.Context(), agent) {
		if err != nil {
			return "", err
		}
		blobs := make(record.Blobs)
		blobs.Add(entry.GetChain())
		blobs.Add(entry.GetBody())
		rec, err := (record.Verifier{Fleet: n.Store().Fleet()}).VerifyWhole(entry.GetRecord(), blobs)
		f.must(err)
		if agent == "" && !bytes.Equal(entry.GetPrevious(), head) {
			f.T.Fatalf("the chain breaks at entry %d", entry.GetIndex())
		}
		head = history.Hash(entry)
		switch {
		case rec.Published():
			events = append(events, fmt.Sprint(rec.Key.Name, "@", rec.GetInstance().GetRevision()))
		case rec.GetInstance() != nil:
			events = append(events, "-"+rec.Key.Name)
		default:
			events = append(events, strings.ToLower(strings.TrimPrefix(rec.Key.Kind.String(), "KIND_")))
		}
	}
	return strings.Join(events, " "), nil
}

func (f *fleet) awaitHistory(limit time.Duration, n *fullsim.Node, agent, want string) {
	f.T.Helper()
	f.Within(limit, "the history", func() error {
		got, err := f.describeHistory(n, agent)
		if err == nil && got != want {
			return fmt.Errorf("it is %q, want %q", got, want)
		}
		return err
	})
}

func (f *fleet) awaitProblem(n *fullsim.Node, words string) {
	f.T.Helper()
	f.Within(time.Minute, "a problem with "+words, func() error {
		if problems := strings.Join(n.Status().GetProblems(), "\n"); !strings.Contains(problems, words) {
			return fmt.Errorf("the problems are %q", problems)
		}
		return nil
	})
}

// awaitCheckpoints waits until each of these voters has vouched for the head.
func (f *fleet) awaitCheckpoints(voters ...*fullsim.Node) {
	f.T.Helper()
	f.Within(time.Minute, "checkpoints", func() error {
		status, err := f.member.Ledger(f.T.Context())
		for _, n := range voters {
			held := f.member.Store().Record(record.CheckpointKey(n.ID(), f.Now()))
			if held == nil || fmt.Sprintf("%x", held.GetCheckpoint().GetHash()) != status.GetHead() {
				return fmt.Errorf("%s has not signed the head of %v", n.Config.Name, status)
			}
		}
		return err
	})
}
