package ledger

// A Glance is what a node can tell of the ledger without asking anyone.
type Glance struct {
	Founded bool
	// Leader is set on the voter that leads.
	Leader                  bool
	Voters, VotersInContact int
	// Entries is the length of the longest history that a voter has signed.
	Entries uint64
}

// Glance reads only this node's memory.
func (l *Ledger) Glance() Glance {
	charter := l.charter()
	if charter == nil {
		return Glance{}
	}
	voters := l.roster()
	present, absent := voters.split(l.seated(voters))
	glance := Glance{
		Founded: true, Voters: len(present) + len(absent), VotersInContact: len(present),
		Entries: furthest(l.checkpoints(charter)).GetIndex(),
	}
	if l.voter != nil {
		if g := l.voter.group.Load(); g != nil {
			glance.Leader = g.leader() == g.self
		}
	}
	return glance
}
