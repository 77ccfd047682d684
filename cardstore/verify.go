package cardstore

import (
	"bytes"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// Verify makes the gate's checks that need no store: the form of a record, its
// signatures and its signer's right to say it. blobs must hold its chain and card.
func Verify(fleet *signing.Fleet, signed *peerv1.SignedRecord, blobs Blobs) (*Record, error) {
	claim, err := decode(signed)
	if err != nil {
		return nil, err
	}
	empty := &Store{fleet: fleet, table: newTable(), index: newIndex()}
	records, errs := empty.verifyAll([]*Claim{claim}, blobs)
	if errors.Is(errs[0], errIncomplete) {
		return nil, refuse(Malformed, "a record lacks its signer's certificates or its card")
	}
	return records[0], errs[0]
}

// VerifyWithoutCard is [Verify] for an instance whose card is not at hand. The
// record that it returns has no Card.
func VerifyWithoutCard(fleet *signing.Fleet, signed *peerv1.SignedRecord, chain []byte) (*Record, error) {
	claim, err := decode(signed)
	if err != nil {
		return nil, err
	}
	if !claim.Published() || make(Blobs).Add(chain) != claim.chainHash() {
		return nil, refuse(Malformed, "a record names no card, or other certificates than it came with")
	}
	empty := &Store{fleet: fleet, table: newTable()}
	signer, err := empty.identify(claim.chainHash(), Blobs{claim.chainHash(): chain})
	if err == nil {
		err = empty.checkSignature(claim, signer)
	}
	if err != nil {
		return nil, err
	}
	return &Record{Claim: *claim, Signer: signer}, nil
}

// Unpack returns the two forms of the card in blob, if the record names that blob.
func (c *Claim) Unpack(blob []byte) (*peerv1.Body, error) {
	if !c.Published() || make(Blobs).Add(blob) != c.bodyHash() {
		return nil, refuse(Malformed, "a record came with another card than it names")
	}
	return inflate(blob, c.GetInstance().GetBodySize())
}

// verifyAll verifies claims on every core. Each gets a record or an error.
func (s *Store) verifyAll(claims []*Claim, blobs Blobs) ([]*Record, []error) {
	records, errs := make([]*Record, len(claims)), make([]error, len(claims))
	signers := make(map[Hash]func() (*signing.Identity, error))
	for _, claim := range claims {
		if claim.byRoot() {
			continue
		}
		if hash := claim.chainHash(); signers[hash] == nil {
			signers[hash] = sync.OnceValues(func() (*signing.Identity, error) { return s.identify(hash, blobs) })
		}
	}

	one := func(claim *Claim) (*Record, error) {
		if claim.byRoot() {
			if err := VerifyRoot(s.fleet, claim); err != nil {
				return nil, err
			}
			return &Record{Claim: *claim}, nil
		}
		signer, err := signers[claim.chainHash()]()
		if err != nil {
			return nil, err
		}
		return s.verify(claim, signer, blobs)
	}

	onEveryCore(len(claims), func(i int) { records[i], errs[i] = one(claims[i]) })
	return records, errs
}

// onEveryCore calls do with each number below n.
func onEveryCore(n int, do func(int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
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

// verify makes the checks on which all nodes agree at all times.
func (s *Store) verify(claim *Claim, signer *signing.Identity, blobs Blobs) (*Record, error) {
	if err := s.checkSignature(claim, signer); err != nil {
		return nil, err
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
	if s.index.searchable.Load() {
		card.text.Prepare()
	}
	record.Card = card
	return record, nil
}

func (s *Store) checkSignature(claim *Claim, signer *signing.Identity) error {
	if err := signer.VerifyRecord(claim.Signed.GetRecord(), claim.Signed.GetSignature()); err != nil {
		return refuse(Forged, "the signature on a record of node %s does not hold: %v", claim.Key.Node, err)
	}
	if err := signer.ValidAt(claim.Time()); err != nil {
		return refuse(Forged, "a record of node %s was signed outside its credential's life: %v", claim.Key.Node, err)
	}
	return s.checkRight(claim, signer)
}

// checkRight checks that it is for signer to say what claim does.
func (s *Store) checkRight(claim *Claim, signer *signing.Identity) error {
	forVoters := claim.Rules != nil || claim.GetCheckpoint() != nil || claim.GetNode().GetVoter()
	switch {
	case forVoters && !signer.Voter:
		return refuse(Trespass, "credential %s signed what only a voter may", signer)
	case claim.Rules != nil:
		return VerifyRoot(s.fleet, claim.Rules)
	case signer.Namespace != claim.Namespace():
		return refuse(Trespass, "a credential of namespace %s signed a record of namespace %s", signer.Namespace, claim.Namespace())
	}
	return nil
}

// VerifyRoot checks that the fleet's root signed claim.
func VerifyRoot(fleet *signing.Fleet, claim *Claim) error {
	if err := fleet.VerifyRecord(claim.Signed.GetRecord(), claim.Signed.GetSignature()); err != nil {
		return refuse(Forged, "%v", err)
	}
	return nil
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
