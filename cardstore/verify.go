package cardstore

import (
	"sync"

	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/cardstore/replica"
	"github.com/a2a-node/a2a-node/internal/parallel"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// An entrant is a record on its way in. Once err is set, that way has ended.
type entrant struct {
	*record.Verified
	// blob is its card, if that is at hand. It is opened only if the card is not stored,
	// which sets Card and analysis.
	blob     []byte
	analysis *catalog.Analysis
	// keyTried is set if it is private and its key is held. If it is sealed all the same, it cannot be read.
	keyTried bool
	err      error
}

// verifyAll verifies records on every core, and holds no lock meanwhile.
func (s *Store) verifyAll(c *contents, records []*record.Unverified, blobs record.Blobs) []*entrant {
	signers := make(map[signerKey]func() (*signing.Identity, error))
	for _, r := range records {
		if !r.ByRoot() && signers[signerKeyOf(r)] == nil {
			signers[signerKeyOf(r)] = sync.OnceValues(func() (*signing.Identity, error) { return s.identify(c, r, blobs) })
		}
	}
	entrants := make([]*entrant, len(records))
	_ = parallel.Each(len(records), func(i int) error {
		r, e := records[i], new(entrant)
		var signer *signing.Identity
		if !r.ByRoot() {
			signer, e.err = signers[signerKeyOf(r)]()
		}
		if e.err == nil && r.Imported != nil {
			e.Verified, e.err = s.verifier.VerifyImport(r, signer, c.partnerOf(r))
		} else if e.err == nil {
			e.Verified, e.err = s.verifier.Verify(r, signer)
		}
		if e.err == nil && r.Seal != nil {
			e.unseal(&s.keys)
		}
		if e.err == nil && r.Published() {
			e.err = c.verifyCard(e, blobs)
		}
		entrants[i] = e
		return nil
	})
	return entrants
}

// A signerKey is a chain, and the mark under which an import names it.
type signerKey struct {
	chain, root record.Hash
	partner     string
}

func signerKeyOf(r *record.Unverified) signerKey {
	if r.Imported != nil {
		return signerKey{r.ChainHash(), r.Imported.Root, r.Imported.Partner}
	}
	return signerKey{chain: r.ChainHash()}
}

func (s *Store) identify(c *contents, r *record.Unverified, blobs record.Blobs) (*signing.Identity, error) {
	if r.Imported != nil {
		return c.identifyImported(r, blobs)
	}
	chain := r.ChainHash()
	c.mu.RLock()
	signer := c.table.Signer(chain)
	c.mu.RUnlock()
	if signer != nil {
		return signer, nil
	}
	if blob, ok := blobs[chain]; ok {
		return s.verifier.Identify(blob)
	}
	return nil, errIncomplete
}

// verifyCard checks an entrant's card against what the record says of it, unless the
// stored card has passed that check. If that one goes meanwhile, [Store.merge] notices.
func (c *contents) verifyCard(e *entrant, blobs record.Blobs) error {
	c.mu.RLock()
	checked, isStored := c.table.HasCardOf(e.Verified), c.table.HoldingFor(&e.Unverified) == replica.Stored
	c.mu.RUnlock()

	if e.blob = blobs[e.BodyHash()]; checked {
		return nil
	}
	if e.blob == nil && isStored {
		e.blob = c.blob(e.BodyHash()) // A record that says something else of it may have brought it.
	}
	if e.blob == nil {
		return nil
	}
	return e.openCard()
}

func (e *entrant) openCard() error {
	whole, err := e.WithCard(e.blob)
	switch {
	case err != nil && e.Seal != nil && !e.IsSealed():
		e.Verified = e.Resealed() // As in [entrant.unseal].
		return e.openCard()
	case err != nil && e.HeaderOnly:
		// Its sender never saw the card, so only its signer is at fault.
		return record.Refuse(record.Unproven, "%v", err)
	case err != nil:
		return err
	}
	if e.Verified = whole; !e.IsSealed() {
		e.analysis = catalog.Analyze(whole)
	}
	return nil
}
