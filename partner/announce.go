package partner

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/a2a-node/a2a-node/internal/sleep"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// announce keeps the gateway's record true until ctx ends.
func (r *relation) announce(ctx context.Context) {
	limiter := rate.NewLimiter(rate.Every(announceInterval), announceBurst)
	tick := time.NewTicker(time.Second) // The record also follows the node's id, credential and lease.
	defer tick.Stop()
	for gateway := r.gateway(); ; {
		signed, err := r.cfg.Publish(gateway)
		if err != nil {
			r.cfg.Log.Debug("cannot sign the gateway's record", "partner", r.name, "error", err) // The node's status has the cause.
		}
		if signed {
			limiter.Reserve()
		}
		// Before the next change is read, so that those which come meanwhile count as one.
		sleep.For(ctx, max(minAnnounceInterval, time.Duration((1-limiter.Tokens())*float64(announceInterval))))
		select {
		case <-ctx.Done():
			return
		case <-r.changed:
			gateway = r.gateway()
		case <-tick.C:
		}
	}
}

// gateway is what the record is to say.
func (r *relation) gateway() *peerv1.Gateway {
	gateway := &peerv1.Gateway{Partner: r.name}
	if partner, contacts := r.cfg.Store.Partner(r.name), r.contacts(); partner != nil && len(contacts) > 0 {
		gateway.Linked = true
		gateway.InContact, gateway.Retracted = mergeContact(contacts, r.cfg.Store.PublishedBy(partner))
	}
	return gateway
}

// contacts returns the word of each link that is up, or has only just ended.
func (r *relation) contacts() (contacts []contact) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = slices.DeleteFunc(r.ended, func(e endedLink) bool { return time.Since(e.at) >= contactGrace })
	for _, e := range r.ended {
		contacts = append(contacts, e.contact)
	}
	for _, l := range r.links {
		if l.isUp {
			contacts = append(contacts, l.contact)
		}
	}
	return contacts
}
