package ledger

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/audience"
	"github.com/a2a-node/a2a-node/ledger/history"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// History yields the entries about an agent in order, or all if agent is empty.
// Without a quorum they are those of the nearest voter. Cards that hold a secret
// are withheld, as by [history.Mask], and private ones are opened if this node can read them.
//
// Unless the agent is known to be public, it also yields those that may be about it, and whose key no holder has given.
func (l *Ledger) History(ctx context.Context, agent string) iter.Seq2[*peerv1.Entry, error] {
	return func(yield func(*peerv1.Entry, error) bool) {
		if err := l.checkFounded(); err != nil {
			yield(nil, err)
			return
		}
		r := &historyReading{
			Ledger: l, agent: agent, isPublic: l.store.HasPublic(agent), reader: record.NamespaceOf(l.self.ID()),
			missing: make(map[audience.Ref]bool),
		}
		enough := errors.New("the reader has had enough")
		_, err := l.ask(ctx, r.call(), func(answer *peerv1.Answer) error {
			if entry := r.show(ctx, answer.GetEntry()); entry != nil && !yield(entry, nil) {
				return enough
			}
			return nil
		})
		if err != nil && !errors.Is(err, enough) {
			yield(nil, unavailable("cannot read the history: %v%s", err, l.advice()))
		}
	}
}

// A historyReading is one call of [Ledger.History].
type historyReading struct {
	*Ledger
	agent    string
	isPublic bool
	// reader is this node's namespace.
	reader string
	// missing has the keys that did not come, and waited is how long they have cost.
	missing map[audience.Ref]bool
	waited  time.Duration
}

// call names the agent to a voter only if its own namespace has published that name to all. Any other name may be private,
// whatever this node has yet to read or has forgotten. The voter is then asked for more, and the rest is dropped here.
func (r *historyReading) call() *peerv1.Call {
	isOlderVoter := func(p record.Peer) bool { return p.Node.GetVoter() && p.Node.GetProtocol() == 0 }
	var agents string
	switch {
	case r.agent == "" || r.isPublic:
		agents = r.agent
	case !slices.ContainsFunc(r.store.Nodes(), isOlderVoter): // One of those would take a namespace for a name.
		agents = record.NamespaceOf(r.agent) + "/"
	}
	return &peerv1.Call{Kind: &peerv1.Call_History{History: agents}, Reader: r.reader}
}

// show returns an entry as it may be shown, or nil if it is nil or about something else.
func (r *historyReading) show(ctx context.Context, entry *peerv1.Entry) *peerv1.Entry {
	if entry == nil {
		return nil
	}
	rec, err := record.Parse(entry.GetRecord())
	switch {
	case err != nil:
		return history.Mask(entry) // It is for the reader to refuse.
	case r.agent != "" && (rec.GetInstance() == nil || rec.Namespace() != record.NamespaceOf(r.agent)):
		return nil
	case rec.Seal == nil && r.agent != "" && rec.Agent() != r.agent:
		return nil
	}
	shown, isMember := history.Mask(entry), rec.Audience().Has(r.reader)
	var key *audience.Key
	if isMember {
		key = r.key(ctx, rec.Seal.Ref)
	}
	if key != nil {
		shown.Opened = history.Open(r.store.Fleet(), shown, key, r.agent)
	}
	if mayBeAbout := isMember && key == nil && !r.isPublic; r.agent == "" || rec.Seal == nil || shown.Opened != nil || mayBeAbout {
		return shown
	}
	return nil
}

func (r *historyReading) key(ctx context.Context, ref audience.Ref) *audience.Key {
	if r.missing[ref] {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxKeyWait-r.waited)
	defer cancel()
	began := time.Now()
	key := r.keys.Fetch(ctx, ref)
	if key == nil {
		r.missing[ref], r.waited = true, r.waited+time.Since(began)
	}
	return key
}
