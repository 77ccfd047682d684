package replica

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/maphash"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/record"
)

// A CardID numbers a card for as long as an instance names it. Zero is none.
type CardID uint32

// A Summary is what is kept in memory of a stored card. Most of it is hashes.
type Summary struct {
	// Profile is the same for cards that every filter and search treats alike, and
	// Shape for those that differ only in their hosts.
	Profile, Shape uint64
	// Ref is the start of the name by which a card URL knows it.
	Ref    uint64
	Digest agentcard.Digest
	// Name is the same for names that differ only in case and spacing.
	Name uint32
	// Size is that of the served card.
	Size         uint32
	OnlyLoopback bool
}

// A card is one that instances name, whether or not it is stored.
type card struct {
	Summary
	body    record.Hash
	claim   cardClaim
	size    uint32 // of the body, inflated
	users   uint32
	holding Holding
}

// A cardClaim hashes all that a record claims of its card. A record with the claim of
// a stored card needs no check against that card.
type cardClaim [16]byte

func claimOf(r *record.Verified) cardClaim {
	said := r.GetInstance()
	data := binary.BigEndian.AppendUint32(append([]byte(r.Signer.KeyID), said.GetDigest()...), said.GetBodySize())
	if r.Seal != nil {
		data = append(data, r.Seal.ID[:]...)
	}
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(data, said.GetLoopback()), r.Agent()...))
	return cardClaim(sum[:])
}

// A Holding says whether a node has a card.
type Holding uint8

const (
	// OverQuota is a card that does not fit. Only its record is held.
	OverQuota Holding = iota
	// Wanted is a card that fits, and has yet to arrive.
	Wanted
	// Stored is a card on disk.
	Stored
)

func hashOfBody(body record.Hash) uint32 { return uint32(maphash.Comparable(seed, body)) }

func (t *Table) findCard(r *record.Verified) CardID {
	body := r.BodyHash()
	for number := range t.byBody.find(hashOfBody(body)) {
		if c := &t.cards.values[number]; c.body == body && c.claim == claimOf(r) {
			return CardID(number)
		}
	}
	return 0
}

// HoldingOfBody is the most that is held of any card with this body, if one is named at all.
func (t *Table) HoldingOfBody(body record.Hash) (holding Holding, named bool) {
	for number := range t.byBody.find(hashOfBody(body)) {
		if c := &t.cards.values[number]; c.body == body {
			holding, named = max(holding, c.holding), true
		}
	}
	return holding, named
}

// HasCardOf reports whether the card of a published record is stored, and was checked
// against the same claim.
func (t *Table) HasCardOf(r *record.Verified) bool {
	number := t.findCard(r)
	return number != 0 && t.cards.values[number].holding == Stored
}

func (t *Table) useCard(r *record.Verified) CardID {
	number := t.findCard(r)
	if number == 0 {
		number = CardID(t.cards.add(card{body: r.BodyHash(), claim: claimOf(r), size: r.GetInstance().GetBodySize()}))
		t.byBody.add(hashOfBody(r.BodyHash()), uint32(number))
	}
	t.cards.values[number].users++
	return number
}

// releaseCard ends a row's use of its card, which it is no longer charged for.
func (t *Table) releaseCard(i Instance) {
	number := i.row().card
	if number == 0 {
		return
	}
	i.row().card = 0
	c := &t.cards.values[number]
	if c.users--; c.users > 0 {
		return
	}
	t.setHolding(number, i.Publisher().usage, OverQuota)
	t.byBody.remove(hashOfBody(c.body), uint32(number))
	t.cards.remove(uint32(number))
}

// setHolding charges for a card's own bytes, and lets go of one that is stored no longer.
func (t *Table) setHolding(number CardID, u *usage, holding Holding) {
	c := &t.cards.values[number]
	was := c.holding
	c.holding = holding
	u.count(was, c, -1)
	u.count(holding, c, 1)
	if was == Stored && holding != Stored {
		t.observer.CardReleased(number)
		if other, _ := t.HoldingOfBody(c.body); other != Stored {
			t.observer.BlobReleased(c.body)
		}
	}
}

// hold changes the holding of an instance's card, for all the instances that share it.
func (t *Table) hold(i Instance, holding Holding) {
	number := i.CardID()
	each := func(do func(Instance)) {
		if t.cards.values[number].users == 1 {
			do(i)
			return
		}
		for other := range t.InstancesOf(i.AgentID()) {
			if other.CardID() == number {
				do(other)
			}
		}
	}
	each(func(user Instance) { t.charge(user, -1) })
	t.setHolding(number, i.Publisher().usage, holding)
	each(func(user Instance) {
		t.charge(user, 1)
		t.changed(user)
	})
}

// StoreCard notes that the caller has stored an instance's card.
func (t *Table) StoreCard(i Instance, summary Summary) {
	t.cards.values[i.CardID()].Summary = summary
	t.hold(i, Stored)
}

// WantCard notes that an instance's card, which is not stored, would fit.
func (t *Table) WantCard(i Instance) { t.hold(i, Wanted) }

// CardID is the number of the instance's card, or zero if it names none.
func (i Instance) CardID() CardID { return i.row().card }

// Stored reports whether the instance has a card, and that is on disk.
func (i Instance) Stored() bool { return i.CardID() != 0 && i.card().holding == Stored }

// Holding says what is held of the card of an instance that names one.
func (i Instance) Holding() Holding { return i.card().holding }

// Summary describes a stored card.
func (i Instance) Summary() *Summary { return &i.card().Summary }

// Body names the blob of the instance's card.
func (i Instance) Body() record.Hash { return i.card().body }

func (i Instance) card() *card { return &i.t.cards.values[i.CardID()] }
