package presence

import "time"

const (
	// Retention is how long a region's peak is remembered, and how long an expired record
	// is served when nothing shows whether its node is dead or only cut off.
	Retention = 30 * 24 * time.Hour

	// ForgetAfter is how long a node must be out of contact to be forgotten.
	ForgetAfter = 45 * time.Minute
	// MajorityFor is how long a node must be with the majority before it forgets another, so
	// that one which was itself cut off first regains all the contact that it can.
	MajorityFor = 5 * time.Minute
	// recentContact is how long a lost node counts toward this one being cut off.
	recentContact = 24 * time.Hour
	// reviewInterval is the time between two searches for nodes to forget.
	reviewInterval = 30 * time.Second

	// Freshness is how long an instance is evidence that its node runs, if it arrives as soon after its signing.
	Freshness = 10 * time.Second
	// maxNewNodeAge is how soon it must arrive if its node has never been in contact. In a fleet that is short of
	// CPU, a card can take longer than Freshness to spread, and still be ahead of its node's record.
	maxNewNodeAge = 30 * time.Second
	maxFresh      = 64 << 10

	// A state of up to smallState entries is stored at each change. A larger one waits
	// saveDelay for each entry, so that the bytes written in a second do not grow with it.
	smallState = 256
	saveDelay  = 3 * time.Millisecond
	// saveInterval is the most time between two saves. It bounds the error, after a crash,
	// in when the nodes in contact were last so.
	saveInterval = time.Minute
)
