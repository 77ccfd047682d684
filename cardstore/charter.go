package cardstore

import (
	"time"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

func charterKey() Key { return Key{Kind: peerv1.Kind_KIND_CHARTER} }

// Charter returns the root's last word on the ledger, or nil if there is no ledger.
func (s *Store) Charter() *Record { return s.Record(charterKey()) }

// CheckpointKey is the key of a voter's checkpoint for the day of t, in UTC.
func CheckpointKey(node string, t time.Time) Key {
	return Key{Kind: peerv1.Kind_KIND_CHECKPOINT, Node: node, Name: t.UTC().Format(time.DateOnly)}
}
