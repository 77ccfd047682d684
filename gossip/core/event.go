package core

import (
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// An Event is something that has happened to a node.
type Event interface{ apply(*Core) }

// A LinkID names one connection. The caller chooses it, and never uses one twice.
type LinkID uint64

// Tick says that [Core.Deadline] has come.
type Tick struct{}

// Resolved gives the result of looking up one of Config.Join.
type Resolved struct {
	Target    string
	Addresses []string
	Err       error
}

// Connected says that a connection is open, to a verified member of the fleet.
type Connected struct {
	Link LinkID
	// Dialled is the address of the [Dial] that opened it, or empty if the peer did.
	Dialled string
	// Peer and Own are the identities that the two ends presented.
	Peer, Own *signing.Identity
}

// DialFailed is the other result of a [Dial].
type DialFailed struct {
	Address string
	Err     error
}

// Received brings a frame.
type Received struct {
	Link  LinkID
	Frame *peerv1.Frame
	// Took is the time from its first byte to its last.
	Took time.Duration
}

// Receiving says that part of a slow frame has come.
type Receiving struct{ Link LinkID }

// Disconnected says that a connection has ended. Err is a [Violation] if the peer sent
// something that is no frame.
type Disconnected struct {
	Link LinkID
	Err  error
}

// DialledBack is the result of a [DialBack].
type DialledBack struct {
	Link LinkID
	Err  error
}

// Admitted is the result of an [Admit].
type Admitted struct {
	Number uint64
	// Incomplete is the records whose blobs were missing.
	Incomplete []*record.Unverified
	// Refusal is one refusal: a hostile one, if there was any.
	Refusal error
}

// Merged tells of records that the store has taken, from any origin. For those of an
// [Admit], it comes before [Admitted].
type Merged struct {
	Records []*record.Verified
	Origin  record.Origin
}

// RecordsLost says that the store has lost records, so the first sync starts over.
type RecordsLost struct{}

// PoolChanged says how many other members of this node's pool are alive.
type PoolChanged struct{ Alive int }

// Suspected says that this node's pool has declared a member dead.
type Suspected struct{ Node topology.Incarnation }

// Flush asks for a [Flushed] once a peer holds all that this node does. Each Number is higher
// than the last, and than 1.
type Flush struct{ Number uint64 }

// Ask puts a survey to every node in contact. The answers come as [Answered].
type Ask struct{ Survey *peerv1.Survey }

func (Tick) apply(c *Core)          { c.tick() }
func (e Resolved) apply(c *Core)    { c.resolved(e) }
func (e Connected) apply(c *Core)   { c.connected(e) }
func (e DialFailed) apply(c *Core)  { c.dialFailed(e) }
func (e Merged) apply(c *Core)      { c.merged(e) }
func (RecordsLost) apply(c *Core)   { c.restartFirstSync() }
func (e PoolChanged) apply(c *Core) { c.poolChanged(e.Alive) }
func (e Suspected) apply(c *Core)   { c.suspected(e.Node) }
func (e Flush) apply(c *Core)       { c.flush(e.Number) }
func (e Ask) apply(c *Core)         { c.ask(e.Survey) }

func (e Admitted) apply(c *Core) {
	done := c.admissions[e.Number]
	delete(c.admissions, e.Number)
	done(e)
}

// An event about a link that the core has closed is ignored.

func (e Received) apply(c *Core) {
	if l := c.linkByID[e.Link]; l != nil {
		l.receive(e)
	}
}

func (e Receiving) apply(c *Core) {
	if l := c.linkByID[e.Link]; l != nil {
		l.hearPart()
	}
}

func (e Disconnected) apply(c *Core) {
	if l := c.linkByID[e.Link]; l != nil {
		l.close(e.Err)
	}
}

func (e DialledBack) apply(c *Core) {
	if l := c.linkByID[e.Link]; l != nil {
		l.reportDialBack(e.Err)
	}
}
