package fullsim

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// A witness is what a machine has been seen to serve with its present disk.
type witness struct {
	sightings   map[record.Key][]sighting
	synced      time.Time
	revocations map[*revocation]time.Time // since when each has been held
	policies    map[uint64]time.Time      // likewise, by version
}

// A sighting is a card that was served, or whose withdrawal was held.
type sighting struct {
	card      *word
	withdrawn bool
	at        time.Time         // on the bubble's clock
	expiry    time.Time         // of the record behind it
	signer    *signing.Identity // of that record
}

func (s sighting) String() string {
	if s.withdrawn {
		return "the withdrawal of " + s.card.String()
	}
	return s.card.String()
}

// sees notes that card is served, and fails if that is a step back.
func (w *witness) sees(key record.Key, card *word, rec *record.Verified, now time.Time) error {
	// A step back that a restore excuses starts the history afresh.
	var kept []sighting
	for _, seen := range w.sightings[key] {
		if card.serial > seen.card.serial || card == seen.card && !seen.withdrawn {
			kept = append(kept, seen)
		} else if !seen.excuses(card, now) {
			return fmt.Errorf("goes back to %s's %s after %s", card.by, card, seen)
		}
	}
	if w.sightings == nil {
		w.sightings = make(map[record.Key][]sighting)
	}
	w.sightings[key] = kept
	w.add(key, sighting{card: card, at: time.Now(), expiry: rec.Expiry(), signer: rec.Signer})
	return nil
}

// excuses reports whether the publisher's restore from a backup allows a step back
// to card. No node could prevent either case.
func (s sighting) excuses(card *word, now time.Time) bool {
	// What it said since and what it forgot are numbered on from the same backup, so
	// they have no order until it meets the forgotten word and jumps past it.
	if card.forgotten() && s.card.afterRestore() {
		return true
	}
	// The backup's card is signed anew, and the word that replaced it has expired, so
	// it can no longer reach the publisher.
	return card.revived() && !now.Before(s.expiry)
}

func (w *witness) add(key record.Key, s sighting) {
	seen := w.sightings[key]
	if last := len(seen) - 1; last >= 0 && seen[last].card == s.card && seen[last].withdrawn == s.withdrawn && seen[last].signer.KeyID == s.signer.KeyID {
		seen[last].expiry = s.expiry
		return
	}
	w.sightings[key] = append(seen, s)
}

// noteWithdrawals notes which cards are gone for good. One that went with its
// node's stop or with its lease may rightly return.
func (w *witness) noteWithdrawals(instances served, store *cardstore.Store, now time.Time) {
	for key, seen := range w.sightings {
		rec := store.Record(key)
		if len(seen) == 0 || instances[key] != nil || rec == nil || !now.Before(rec.Expiry()) {
			continue
		}
		if rec.GetInstance().GetState() == peerv1.Instance_STATE_WITHDRAWN {
			w.add(key, sighting{card: seen[len(seen)-1].card, withdrawn: true, at: time.Now(), expiry: rec.Expiry(), signer: rec.Signer})
		}
	}
}

func (w *witness) holds(r *revocation) {
	if w.revocations == nil {
		w.revocations = make(map[*revocation]time.Time)
	}
	w.revocations[r] = time.Now()
}

// seesPolicy notes the version in force, and fails if that is a step back.
func (w *witness) seesPolicy(version uint64) error {
	for seen := range w.policies {
		if seen > version {
			return fmt.Errorf("goes back to policy %d after policy %d", version, seen)
		}
	}
	if w.policies == nil {
		w.policies = make(map[uint64]time.Time)
	}
	if _, ok := w.policies[version]; !ok {
		w.policies[version] = time.Now()
	}
	return nil
}

func (w *witness) forget(void func(sighting) bool) {
	for key, seen := range w.sightings {
		w.sightings[key] = slices.DeleteFunc(seen, void)
	}
}

// forgetAfter drops what a crash may have kept from the disk.
func (w *witness) forgetAfter(t time.Time) {
	w.forget(func(s sighting) bool { return s.at.After(t) })
	maps.DeleteFunc(w.revocations, func(_ *revocation, since time.Time) bool { return since.After(t) })
	maps.DeleteFunc(w.policies, func(_ uint64, since time.Time) bool { return since.After(t) })
	if w.synced.After(t) {
		w.synced = time.Time{}
	}
}
