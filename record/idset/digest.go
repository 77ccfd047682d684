package idset

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// The shape of the tree, which is part of the peer protocol.
const (
	// Branches is how many children a prefix has, one for each hex digit.
	Branches = 16
	// MaxDigits is the length of the longest prefix that has children.
	MaxDigits = 15
	// MaxListed is the most ids that a [Digest] lists.
	MaxListed = 48
)

// A Prefix is the ids whose first hex digits are the number Value.
type Prefix struct {
	Digits uint32
	Value  uint64
}

// Child is the prefix with one more digit.
func (p Prefix) Child(digit int) Prefix { return Prefix{p.Digits + 1, p.Value<<4 | uint64(digit)} }

// Place is zero for an id under the prefix, negative for one before and positive for one after.
func (p Prefix) Place(id record.ID) int {
	switch head := binary.BigEndian.Uint64(id[:]) >> (64 - 4*p.Digits); {
	case head < p.Value:
		return -1
	case head > p.Value:
		return 1
	}
	return 0
}

// Kinds is a set of kinds of record. It holds none that this version does not know.
type Kinds uint32

// KindsOf returns the known ones among kinds.
func KindsOf(kinds ...peerv1.Kind) (set Kinds) {
	for _, known := range record.Kinds() {
		if slices.Contains(kinds, known) {
			set |= 1 << known
		}
	}
	return set
}

// Has reports whether kind is in the set.
func (k Kinds) Has(kind peerv1.Kind) bool { return k&(1<<kind) != 0 }

// List returns the kinds in order.
func (k Kinds) List() []peerv1.Kind {
	return slices.DeleteFunc(record.Kinds(), func(kind peerv1.Kind) bool { return !k.Has(kind) })
}

// A Scope is the records of some kinds whose lease runs at Now, in Unix milliseconds.
type Scope struct {
	Kinds Kinds
	Now   int64
}

// A Fingerprint stands for a list of ids.
type Fingerprint [16]byte

// A Digest describes the ids under one prefix. It is shared, and must not be changed.
type Digest struct {
	Count       int
	Fingerprint Fingerprint
	// IDs holds them end to end, if there are at most [MaxListed].
	IDs []byte
}

var empty = sha256.Sum256(nil)

// DigestOf describes ids that are in order and end to end. It keeps no part of them.
//
// The fingerprint is a hash. A sum would be cheaper to keep, but a member could craft
// records that cancel out, and so hide another from a peer.
func DigestOf(ids []byte) Digest {
	if len(ids) == 0 {
		return Digest{Fingerprint: Fingerprint(empty[:])}
	}
	sum := sha256.Sum256(ids)
	d := Digest{Count: len(ids) / len(record.ID{}), Fingerprint: Fingerprint(sum[:])}
	if d.Count <= MaxListed {
		d.IDs = slices.Clone(ids)
	}
	return d
}
