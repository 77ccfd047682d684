package ledger

// A Summary is what a node can tell of the ledger without asking anyone.
type Summary struct {
	Founded bool
	// Leader is set on the voter that leads.
	Leader                  bool
	Voters, VotersInContact int
	// Entries is the length of the longest history that a voter has signed.
	Entries uint64
}

// Summary reads only this node's memory.
func (l *Ledger) Summary() Summary {
	charter := l.charter()
	if charter == nil {
		return Summary{}
	}
	voters := l.roster()
	present, absent := voters.split(l.knownVoters(voters))
	summary := Summary{
		Founded: true, Voters: len(present) + len(absent), VotersInContact: len(present),
		Entries: furthest(l.checkpoints(charter)).GetIndex(),
	}
	if l.voter != nil {
		if g := l.voter.group.Load(); g != nil {
			summary.Leader = g.leader() == g.self
		}
	}
	return summary
}
