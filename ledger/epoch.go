package ledger

import (
	"context"
	"fmt"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// draftFounding begins the first epoch on this node if it votes.
func (l *Ledger) draftFounding(ctx context.Context, charter *peerv1.Charter) (err error) {
	if err := l.self.Synced(); err != nil {
		return err
	}
	founder := l.self.ID()
	if l.voter == nil {
		founder, _, err = l.chooseFounder(ctx, charter)
	}
	charter.Founder, charter.Epoch = founder, 1
	return err
}

// draftRecovery begins the next epoch, and says what that may lose. It must always
// be forced: no node can tell voters that are gone from voters that are cut off.
func (l *Ledger) draftRecovery(ctx context.Context, charter *peerv1.Charter, force bool) (loss string, err error) {
	status, err := l.Status(ctx)
	if err != nil {
		return "", err
	}
	if status.GetQuorum() {
		return "", conflict("the ledger has a quorum, and needs no recovery\n  take a lost voter out with `a2a-node ledger remove`")
	}
	if err := l.self.Synced(); err != nil {
		return "", err
	}
	founder, has, err := l.chooseFounder(ctx, charter)
	if err != nil {
		return "", err
	}
	loss = l.describeLoss(charter, founder, has)
	if !force {
		return "", conflict("%s\n  bring the missing voters back, or if they are stopped for good, and not just cut off, add --force", loss)
	}
	charter.Founder, charter.InheritedEntries = founder, new(has.GetEntries())
	charter.Epoch++
	return loss, nil
}

// chooseFounder returns the nearest of the voters with the longest history, and how far
// its history goes.
func (l *Ledger) chooseFounder(ctx context.Context, charter *peerv1.Charter) (founder string, most *peerv1.Progress, err error) {
	voters := l.roster()
	present, _ := voters.split(voters.eligible(charter.GetRemoved(), l.region))
	for _, id := range present {
		report, err := l.reportOf(ctx, id)
		if err == nil && (founder == "" || isAhead(report.GetProgress(), most, groupOf(charter))) {
			founder, most = id, report.GetProgress()
		}
	}
	if founder == "" {
		return "", nil, conflict("no voter is within reach of this node\n  run a node with --voter and a credential from `a2a-node issue NAMESPACE --voter`")
	}
	return founder, most, nil
}

// isAhead compares histories. One of the current group beats any that a recovery
// has left behind, however long.
func isAhead(a, b *peerv1.Progress, group string) bool {
	current := func(p *peerv1.Progress) bool { return p.GetGroup() == group && p.GetEntries() > 0 }
	if current(a) != current(b) {
		return current(a)
	}
	return a.GetEntries() > b.GetEntries()
}

// describeLoss says what is given up by going on from the history that founder has.
func (l *Ledger) describeLoss(charter *peerv1.Charter, founder string, has *peerv1.Progress) string {
	nodes, voters := l.allNodes(), l.roster()
	missing := "the missing voters"
	if _, absent := voters.split(l.knownVoters(voters)); len(absent) > 0 {
		missing += ", " + nodes.names(absent) + ","
	}
	best := fmt.Sprintf("the best voter within reach, %s,", nodes.names([]string{founder}))
	state := fmt.Sprintf("%s has %d entries", best, has.GetEntries())
	switch signed := furthest(l.checkpoints(charter)); {
	case has.GetGroup() != groupOf(charter):
		state = best + " has no history of this epoch"
	case has.GetEntries() < signed.GetIndex():
		state = fmt.Sprintf("voter %s signed for %d entries, and %s has only %d, so at least %d would be lost",
			nodes.names([]string{signed.GetNode()}), signed.GetIndex(), best, has.GetEntries(), signed.GetIndex()-has.GetEntries())
	}
	return fmt.Sprintf("a recovery may lose history: %s; any further entry or policy that %s have committed, or go on to commit, is lost", state, missing)
}
