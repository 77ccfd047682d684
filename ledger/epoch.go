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

// draftRecovery begins the next epoch. Unless forced, it gives up no entry that a
// voter is known to have signed for.
func (l *Ledger) draftRecovery(ctx context.Context, charter *peerv1.Charter, force bool) error {
	status, err := l.Status(ctx)
	if err != nil {
		return err
	}
	if status.GetQuorum() {
		return conflict("the ledger has a quorum, and needs no recovery\n  take a lost voter out with `a2a-node ledger remove`")
	}
	if err := l.self.Synced(); err != nil {
		return err
	}
	founder, has, err := l.chooseFounder(ctx, charter)
	if err == nil && !force {
		err = l.checkNoLoss(charter, founder, has)
	}
	if err != nil {
		return err
	}
	charter.Founder = founder
	charter.Epoch++
	return nil
}

// chooseFounder returns the nearest of the voters that know the most, and how far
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

func (l *Ledger) checkNoLoss(charter *peerv1.Charter, founder string, has *peerv1.Progress) error {
	signed := furthest(l.checkpoints(charter))
	var loss string
	switch {
	case signed == nil:
		return nil
	case has.GetGroup() != groupOf(charter):
		loss = "has no history of this epoch"
	case has.GetEntries() < signed.GetIndex():
		loss = fmt.Sprintf("has only %d, so at least %d would be lost", has.GetEntries(), signed.GetIndex()-has.GetEntries())
	default:
		return nil
	}
	nodes := l.everyone()
	return conflict("a recovery would lose history: voter %s signed for %d entries, and the best voter within reach, %s, %s\n"+
		"  bring back a voter that has them, or if they are lost for good add --force",
		nodes.names([]string{signed.GetNode()}), signed.GetIndex(), nodes.names([]string{founder}), loss)
}
