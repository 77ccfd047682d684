package core

import (
	"log/slog"
	"time"

	"github.com/a2a-node/a2a-node/gossip/topology"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// An Action is something for the caller to do. None may block a step.
type Action interface{ action() }

// Dial opens a connection, and ends in [Connected] or [DialFailed].
type Dial struct{ Address string }

// Send writes frames to a link, in order.
type Send struct {
	Link   LinkID
	Frames []*peerv1.Frame
}

// Close ends a connection.
type Close struct {
	Link  LinkID
	Cause error
}

// DialBack checks that a peer's advertised address leads to it, and ends in [DialledBack].
type DialBack struct {
	Link LinkID
	Peer *peerv1.Hello
}

// Admit has the store verify and merge records, and ends in [Admitted]. Several may run at once.
type Admit struct {
	Number  uint64
	Records []*record.Unverified
	Blobs   record.Blobs
	Origin  record.Origin
}

// SetPool says which other nodes this one shares a pool with.
type SetPool struct{ Members []*peerv1.Node }

// Flushed answers every [Flush] up to Number. If no link was open, Confirmed is false.
type Flushed struct {
	Number    uint64
	Confirmed bool
}

// RevocationConfirmed says that a peer that is not revoked holds a revocation of this node.
type RevocationConfirmed struct{ Revocation record.ID }

// Answered brings some of the answers to an [Ask].
type Answered struct{ Echo *peerv1.Echo }

// Log is a line for the node's log.
type Log struct {
	Level   slog.Level
	Message string
	Attrs   []slog.Attr
}

// The rest change the store or what is said of it, and must take effect in their order.

// Announce signs the node's record, with the links and the state in Node.
type Announce struct{ Node *peerv1.Node }

// SetContact tells the store who is in contact.
type SetContact struct {
	Self string
	// Reset is set if the change is from nobody.
	Reset bool
	topology.Change
}

// Apply changes the regions of the nodes in contact, by id, and returns them. They may be nil at first.
func (s SetContact) Apply(regions map[string]string) map[string]string {
	if s.Reset {
		regions = make(map[string]string, len(s.Came))
	}
	for _, id := range s.Gone {
		delete(regions, id)
	}
	for _, peer := range s.Came {
		regions[peer.ID] = peer.Region
	}
	return regions
}

// SetRoundTrips tells the store how far other regions are, in milliseconds by name. Nobody changes the map.
type SetRoundTrips struct{ Millis map[string]uint32 }

// Reconciled tells the store that a reconcile has ended, which began when these records were
// abandoned. Skew is how far the peer's clock is ahead.
type Reconciled struct {
	Abandoned []record.ID
	Skew      time.Duration
}

// SetState says how far the node's answers can be trusted.
type SetState struct{ State }

func (Dial) action()                {}
func (Send) action()                {}
func (Close) action()               {}
func (DialBack) action()            {}
func (Admit) action()               {}
func (SetPool) action()             {}
func (Flushed) action()             {}
func (RevocationConfirmed) action() {}
func (Answered) action()            {}
func (Log) action()                 {}
func (Announce) action()            {}
func (SetContact) action()          {}
func (SetRoundTrips) action()       {}
func (Reconciled) action()          {}
func (SetState) action()            {}
