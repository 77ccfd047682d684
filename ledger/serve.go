package ledger

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

func (v *voter) accept(ctx context.Context) {
	for {
		c, err := v.port.Accept()
		if err != nil {
			return
		}
		v.tasks.Go(func() { v.receive(ctx, newCallConn(v.port, c)) })
	}
}

// receive takes a connection that a peer has dialled.
func (v *voter) receive(ctx context.Context, c *callConn) {
	if !c.peer.Voter {
		select {
		case v.calls <- struct{}{}:
			defer func() { <-v.calls }()
		default:
			_ = c.Close()
			return
		}
	}
	stop := c.closeWith(ctx)
	greeting := new(peerv1.Greeting)
	err := c.receive(greeting, maxCallSize, messageTimeout)
	stop()
	switch {
	case err == nil && !greeting.GetPark():
		v.serve(ctx, c)
	case err == nil && c.isVoter(greeting.GetNode()) && v.store.Record(record.NodeKey(greeting.GetNode())) != nil:
		v.reverseConns.put(greeting.GetNode(), c)
	default:
		_ = c.Close()
	}
}

// serve answers the call on a connection whose peer has sent its Greeting.
func (v *voter) serve(ctx context.Context, c *callConn) {
	defer c.closeWith(ctx)()
	call := new(peerv1.Call)
	err := c.send(&peerv1.Greeting{Node: v.self.ID()}, messageTimeout)
	if err == nil {
		err = c.receive(call, maxCallSize, messageTimeout)
	}
	if g := v.group.Load(); err == nil && g != nil && call.GetRaft() == g.name && c.peer.Voter {
		g.transport.Deliver(g.transport.wrap(c))
		return
	}
	defer c.Close()
	if err == nil && call.GetRaft() == "" {
		err = v.answer(ctx, call, func(answer *peerv1.Answer) error { return c.send(answer, readerTimeout) })
		_ = c.send(&peerv1.Answer{Kind: &peerv1.Answer_Outcome{Outcome: outcomeOf(err)}}, readerTimeout)
	}
}

// answer passes a call to the leader, whose history is the latest. Failing that, a read is
// answered from this voter's own file.
func (v *voter) answer(ctx context.Context, call *peerv1.Call, take answerFunc) error {
	if charter := call.GetFound(); charter != nil {
		return v.askToFound(ctx, charter)
	}
	if call.GetBacklog() {
		return v.sendBacklog(take)
	}
	g := v.group.Load()
	if leader := g.remoteLeader(); leader != "" && !call.GetDirect() {
		begun, err := v.relay(ctx, g, leader, call, take)
		if isFinal(err) || begun || call.GetApply() != nil {
			return err
		}
	}

	switch kind := call.GetKind().(type) {
	case *peerv1.Call_Report:
		return v.report(ctx, g, call.GetDirect(), take)
	case *peerv1.Call_History:
		return v.read(g, subject{kind.History, call.GetReader()}, take)
	case *peerv1.Call_Apply:
		return v.propose(ctx, g, kind.Apply, take)
	}
	return invalid("the voter does not know that request: upgrade it")
}

// relay makes a call of the leader, and reports whether any answer came. Until one
// has, it gives up as soon as Raft gives up on that leader.
func (v *voter) relay(ctx context.Context, g *group, leader string, call *peerv1.Call, take answerFunc) (bool, error) {
	var begun atomic.Bool
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watching.Go(func() {
		for sleep.For(ctx, tickInterval) && !begun.Load() {
			if g.leader() != leader {
				cancel()
			}
		}
	})
	err := v.callVoter(ctx, leader, &peerv1.Call{Kind: call.GetKind(), Reader: call.GetReader(), Direct: true}, func(answer *peerv1.Answer) error {
		begun.Store(true)
		return take(answer)
	})
	return begun.Load(), err
}

// remoteLeader is the leader's id if that is another voter. g may be nil.
func (g *group) remoteLeader() string {
	if g != nil {
		if leader := g.leader(); leader != g.self {
			return leader
		}
	}
	return ""
}

// A node of the first release names no reader, and would call a private entry forged.
var errReaderTooOld = invalid("the history goes on with private agents, which this node's release cannot verify: upgrade it, or ask another node")

func isPrivate(entry *peerv1.Entry) bool {
	rec := recordIn(entry)
	return rec != nil && rec.Seal != nil
}

var errNotCaughtUp = unavailable("the voter has not caught up with the ledger yet")

func hasHistoryOf(progress *peerv1.Progress, g *group) bool {
	return g != nil && progress.GetGroup() == g.name && progress.GetApplied() > 0
}

func (v *voter) report(ctx context.Context, g *group, direct bool, take answerFunc) error {
	v.headWanted.Store(true) // Whoever asks where the history ends may want that signed.
	report := new(peerv1.Report)
	if g != nil {
		report.Voters = g.committedVoters()
		if g.leader() == g.self && g.confirm(ctx) == nil {
			report.Leader = g.self
		}
	}
	err := v.file.read(func(h historyTx) error {
		policy, err := h.last(record.PolicyKey())
		report.Progress, report.PolicyVersion = h.progress, versionOf(policy)
		return err
	})
	if err != nil {
		return err
	}
	if !direct && !hasHistoryOf(report.GetProgress(), g) {
		return errNotCaughtUp
	}
	return take(&peerv1.Answer{Kind: &peerv1.Answer_Report{Report: report}})
}

func (v *voter) read(g *group, about subject, take answerFunc) error {
	end, err := v.file.progress()
	if err != nil {
		return err
	}
	if !hasHistoryOf(end, g) {
		return errNotCaughtUp
	}
	for entry, err := range v.file.entries(about, 0, end) {
		if err == nil && about.reader == "" && isPrivate(entry) {
			return errReaderTooOld
		}
		if err == nil {
			err = take(&peerv1.Answer{Kind: &peerv1.Answer_Entry{Entry: entry}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// propose countersigns rules and commits them. The countersignature leaves the
// Raft log only if they win.
func (v *voter) propose(ctx context.Context, g *group, signed *peerv1.SignedRecord, take answerFunc) error {
	rules, err := record.ParseRules(v.store.Fleet(), signed)
	if err != nil {
		return err
	}
	if err := (record.Verifier{Fleet: v.store.Fleet()}).VerifyInForce(rules, v.retirement()); err != nil {
		return invalid("the policy was not applied: %v", err)
	}
	// Asking first keeps a policy out of the log of a leader that is cut off,
	// where its fate would be unknown.
	charter := v.charterOf(g)
	if charter == nil || g.confirm(ctx) != nil {
		return errNoLeader
	}
	if err := v.store.CheckIdentity(v.self.Credential().Identity(), v.now()); err != nil {
		return unavailable("the leader cannot sign: %v", err)
	}
	command := &peerv1.Command{At: v.now().UnixMilli()}
	if command.Proposed, err = v.countersign(rules, charter); err != nil {
		return invalid("cannot countersign the policy: %v", err)
	}
	// The backlog may not have brought these yet. After a recovery, the policy in
	// force can be later than the history's.
	command.Observed = []*peerv1.Entry{charter.Proof()}
	if policy := v.store.Policy(); policy != nil {
		command.Observed = append(command.Observed, policy.Proof())
	}
	if err := v.checkMembersCanVerify(g, append(command.Observed, command.Proposed)); err != nil {
		return err
	}
	entry, err := g.commit(ctx, command)
	if err != nil {
		return err
	}
	if err := take(&peerv1.Answer{Kind: &peerv1.Answer_Entry{Entry: entry}}); err != nil {
		return uncertain("%v", err)
	}
	return nil
}

func (v *voter) askToFound(ctx context.Context, signed *peerv1.SignedRecord) error {
	charter, err := record.ParseCharter(v.store.Fleet(), signed)
	if err != nil {
		return err
	}
	if charter.GetCharter().GetFounder() != v.self.ID() {
		return invalid("the charter names another founder than this voter")
	}
	f := founding{charter: charter, done: make(chan error, 1)}
	select {
	case v.foundings <- f:
		return <-f.done
	case <-ctx.Done():
		return unavailable("the voter is busy or stopping")
	}
}
