package cardstore

import (
	"bytes"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/signing"
)

// Needs reports whether the store would take claim if it proved genuine, and
// which blobs it lacks to find out. It costs no cryptography, so that a record
// which arrives over several links is verified and its card fetched only once.
func (s *Store) Needs(claim *Claim) (lacking []Hash, wanted bool) {
	now := s.now()
	s.mu.RLock()
	defer s.mu.RUnlock()
	if err := s.screen(claim, now); err != nil {
		s.count(err)
		return nil, false
	}
	if s.table.signer(claim.chainHash()) == nil {
		lacking = append(lacking, claim.chainHash())
	}
	if claim.Published() && s.table.card(claim.bodyHash()) == nil {
		lacking = append(lacking, claim.bodyHash())
	}
	return lacking, true
}

// screen makes the checks that depend on the clock and on what is held.
func (s *Store) screen(claim *Claim, now time.Time) error {
	switch {
	case claim.expired(now):
		return refuse(Expired, "a record of node %s expired at %s", claim.Key.Node, stamp(claim.Expiry()))
	case claim.Time().After(now.Add(MaxSkew)):
		return refuse(Early, "a record of node %s is dated %s, and this node's clock reads %s", claim.Key.Node, stamp(claim.Time()), stamp(now))
	case !supersedes(claim, s.table.get(claim.Key), now):
		return errSuperseded
	}
	return s.checkQuota(claim.Namespace(), s.table.leastGrowth(claim))
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// checkQuota lets a namespace grow only within its quota. What does not grow it
// always passes, so that a full namespace can still withdraw.
func (s *Store) checkQuota(namespace string, growth int64) error {
	if growth > 0 && s.table.used[namespace]+growth > s.quota {
		return refuse(OverQuota, "namespace %s would hold more than its quota of %d bytes\n"+
			"  withdraw some of its agents, or raise --namespace-quota on every node", namespace, s.quota)
	}
	return nil
}

// Admit verifies claims and merges those that hold. It returns the claims whose
// blobs were missing, and one refusal: a hostile one, if there was any.
func (s *Store) Admit(claims []*Claim, blobs Blobs, origin Origin) (incomplete []*Claim, refusal error) {
	records, errs := s.verifyAll(claims, blobs)
	now := s.now()
	var admitted []*Record

	s.mu.Lock()
	for i, record := range records {
		err := errs[i]
		if err == nil {
			err = s.screen(&record.Claim, now)
		}
		if err == nil {
			err = s.checkQuota(record.Namespace(), s.table.growth(record))
		}
		s.count(err)
		switch {
		case err == nil:
			s.put(record)
			admitted = append(admitted, record)
		case errors.Is(err, errIncomplete):
			incomplete = append(incomplete, claims[i])
		case !errors.Is(err, errSuperseded) && !IsHostile(refusal):
			refusal = err
		}
	}
	s.refresh(now)
	s.mu.Unlock()

	s.tell(admitted, origin)
	return incomplete, refusal
}

// verifyAll verifies claims on every core. Each gets a record or an error.
func (s *Store) verifyAll(claims []*Claim, blobs Blobs) ([]*Record, []error) {
	records, errs := make([]*Record, len(claims)), make([]error, len(claims))
	signers := make(map[Hash]func() (*signing.Identity, error))
	for _, claim := range claims {
		if hash := claim.chainHash(); signers[hash] == nil {
			signers[hash] = sync.OnceValues(func() (*signing.Identity, error) { return s.identify(hash, blobs) })
		}
	}

	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < len(claims); i = int(next.Add(1)) - 1 {
			signer, err := signers[claims[i].chainHash()]()
			if err == nil {
				records[i], err = s.verify(claims[i], signer, blobs)
			}
			errs[i] = err
		}
	}
	var workers sync.WaitGroup
	for range min(len(claims), runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return records, errs
}

func (s *Store) identify(chain Hash, blobs Blobs) (*signing.Identity, error) {
	s.mu.RLock()
	signer := s.table.signer(chain)
	s.mu.RUnlock()
	if signer != nil {
		return signer, nil
	}
	blob, ok := blobs[chain]
	if !ok {
		return nil, errIncomplete
	}
	signer, err := s.fleet.Identify(blob)
	if err != nil {
		return nil, refuse(Forged, "a record's signer is not of this fleet: %v", err)
	}
	return signer, nil
}

// verify makes the checks on which all nodes agree at all times. It is the only
// place where a [Record] is made.
func (s *Store) verify(claim *Claim, signer *signing.Identity, blobs Blobs) (*Record, error) {
	if err := signer.VerifyRecord(claim.Signed.GetRecord(), claim.Signed.GetSignature()); err != nil {
		return nil, refuse(Forged, "the signature on a record of node %s does not hold: %v", claim.Key.Node, err)
	}
	if err := signer.ValidAt(claim.Time()); err != nil {
		return nil, refuse(Forged, "a record of node %s was signed outside its credential's life: %v", claim.Key.Node, err)
	}
	if signer.Namespace != claim.Namespace() {
		return nil, refuse(Trespass, "a credential of namespace %s signed a record of namespace %s", signer.Namespace, claim.Namespace())
	}
	record := &Record{Claim: *claim, Signer: signer}
	if !claim.Published() {
		return record, nil
	}

	card, err := s.verifyCard(claim, signer, blobs)
	if err != nil {
		return nil, err
	}
	instance := claim.GetInstance()
	if card.Facts.Name != instance.GetName() || !bytes.Equal(card.Digest[:], instance.GetDigest()) || card.size != instance.GetBodySize() {
		return nil, refuse(Malformed, "the record of %s does not describe its card", claim.Agent())
	}
	record.Card = card
	return record, nil
}

func (s *Store) verifyCard(claim *Claim, signer *signing.Identity, blobs Blobs) (*Card, error) {
	hash := claim.bodyHash()
	s.mu.RLock()
	card := s.table.card(hash)
	s.mu.RUnlock()

	if card == nil {
		blob, ok := blobs[hash]
		if !ok {
			return nil, errIncomplete
		}
		var err error
		if card, err = readCard(hash, blob, claim.GetInstance().GetBodySize()); err != nil {
			return nil, refuse(Malformed, "the card of %s cannot be read: %v", claim.Agent(), err)
		}
		card.keyID = signer.KeyID
	} else if card.keyID == signer.KeyID {
		return card, nil
	}
	if err := signer.VerifyCard(card.Served); err != nil {
		return nil, refuse(Forged, "the card of %s is not signed by its publisher: %v", claim.Agent(), err)
	}
	return card, nil
}
