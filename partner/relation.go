package partner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/wake"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// A relation is all that a gateway has of one partner.
type relation struct {
	cfg       *Config
	name      string
	addresses []string
	// changed says that the gateway's record may be out of date.
	changed wake.Signal
	// ruleRate slows the partner's records of its roots and its exports.
	ruleRate *rate.Limiter

	mu    sync.Mutex
	links []*link
	// ended are links whose contact still counts.
	ended []endedLink
	// lastExporter is that of the latest link.
	lastExporter *exporter
	// failures has the last of each address, and under "" that of the links which the partner opens.
	failures map[string]error
}

func newRelation(cfg *Config, name string) *relation {
	return &relation{
		cfg: cfg, name: name, addresses: cfg.Partners[name], changed: wake.New(), failures: make(map[string]error),
		ruleRate: rate.NewLimiter(rate.Every(ruleInterval), ruleBurst),
	}
}

type endedLink struct {
	contact contact
	at      time.Time
}

// list returns the root's record of the partner, or why there may be no link.
func (r *relation) list() (*record.Verified, error) {
	switch list := r.cfg.Store.Record(record.PartnerKey(r.name)); {
	case r.cfg.Ready() != nil:
		// The cache may have a list that has since been narrowed.
		return nil, errors.New("this node has yet to sync with its own fleet")
	case list == nil:
		return nil, fmt.Errorf("the fleet has no partner of that name: add it with `a2a-node partner add %s --root FILE`", r.name)
	case list.Partner.Removed:
		return nil, errors.New("it has been removed: add it again, or leave it out of --partner")
	case r.cfg.Store.Partner(r.name) == nil:
		return nil, errors.New("it is not in force: `a2a-node partner list` shows the partners")
	default:
		return list, nil
	}
}

// serve runs a link until it ends, and reports whether it was ever up. address is empty for one that was accepted.
func (r *relation) serve(ctx context.Context, conn *transport.PartnerConn, address string) (wasUp bool) {
	defer conn.Close()
	l := &link{relation: r, conn: conn, partner: r.cfg.Store.Partner(r.name), accepted: address == "", woken: wake.New()}
	if l.partner == nil || l.partner.Fleet.ID() != conn.Fleet.ID() {
		return false // It has changed since the handshake.
	}
	err := r.add(l)
	if err == nil {
		l.exporter.noteLink(conn.Own, conn.Peer)
		r.eachLink(func(*link) {}) // They have a caller to tell of.
		err = l.run(ctx)
		wasUp = r.remove(l)
	}
	if ctx.Err() == nil {
		r.fail(address, err)
	}
	return wasUp
}

func (r *relation) add(l *link) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	all, same := 0, 0
	for _, other := range r.links {
		if other.accepted && l.accepted {
			if all++; other.conn.Peer.KeyID == l.conn.Peer.KeyID {
				same++
			}
		}
	}
	if all >= maxAccepted || same >= maxAcceptedPerCredential {
		return fmt.Errorf("it may open %d links to this node, and %d with one credential", maxAccepted, maxAcceptedPerCredential)
	}
	if r.lastExporter == nil || r.lastExporter.root != l.partner.Root {
		r.lastExporter = newExporter(r.cfg.Store, l.partner.Root)
	}
	r.links, l.exporter = append(r.links, l), r.lastExporter
	return nil
}

func (r *relation) remove(l *link) (wasUp bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.links = slices.DeleteFunc(r.links, func(other *link) bool { return other == l })
	if l.isUp {
		r.ended = append(r.ended[max(0, len(r.ended)-maxAccepted):], endedLink{l.contact, time.Now()})
		time.AfterFunc(contactGrace, r.changed.Notify)
	}
	return l.isUp
}

// setContact takes a link's word. Its first shows that the link is up.
func (r *relation) setContact(l *link, c contact) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isLinked() {
		r.cfg.Log.Info("linked to a partner", "partner", r.name, "credential", l.conn.Peer.String())
		clear(r.failures)
	}
	l.isUp, l.contact = true, c
	r.changed.Notify()
}

// contactOn returns the word of a link, if it has given any.
func (r *relation) contactOn(l *link) (_ contact, isUp bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return l.contact, l.isUp
}

// isLinked needs mu.
func (r *relation) isLinked() bool {
	return slices.ContainsFunc(r.links, func(l *link) bool { return l.isUp })
}

// fail logs only the first failure since the last link.
func (r *relation) fail(address string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isLinked() {
		r.cfg.Log.Debug("a further link to a partner has failed", "partner", r.name, "address", address, "error", err)
		return
	}
	if len(r.failures) == 0 {
		r.cfg.Log.Warn("not linked to a partner", "partner", r.name, "address", address, "error", err)
	}
	r.failures[address] = err
}

// eachLink calls f for each link, and wakes its sender.
func (r *relation) eachLink(f func(*link)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.links {
		f(l)
		l.woken.Notify()
	}
}

// onAdmitted queues what may be news to the partner. The exporter has the last word.
func (r *relation) onAdmitted(records []*record.Verified) {
	var news []queuedRecord
	partner, hasRule, hasPolicy := r.cfg.Store.Partner(r.name), false, false
	for _, rec := range records {
		switch {
		case rec.IsOf(partner):
			r.changed.Notify()
		case rec.Key.Kind == peerv1.Kind_KIND_REVOCATION, partner != nil && covers(partner, rec.Key):
			news = append(news, queuedRecord{rec.ID, rec.Card != nil})
		}
		hasRule, hasPolicy = hasRule || rec.FleetWide(), hasPolicy || rec.Rules != nil
	}
	if len(news) == 0 && !hasRule {
		return
	}
	r.eachLink(func(l *link) {
		l.news.add(news...)
		if hasPolicy {
			l.mustOffer.Store(true)
		}
	})
}
