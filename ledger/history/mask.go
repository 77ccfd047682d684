package history

import (
	"bytes"

	"github.com/a2a-node/a2a-node/agentcard/secret"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Mask returns an entry as it may be shown. A card that holds a secret is withheld,
// since no part of it can be changed under its signature, and a masked copy takes
// its place. The entry's hash stays the same.
//
// A card that the record does not name is left out and not marked as withheld, so
// that the entry fails its check without showing what the card holds.
func Mask(entry *peerv1.Entry) *peerv1.Entry {
	shown := &peerv1.Entry{
		Index: entry.GetIndex(), Previous: entry.GetPrevious(), RecordedAt: entry.GetRecordedAt(), Record: entry.GetRecord(), Chain: entry.GetChain(),
	}
	rec, err := record.Parse(entry.GetRecord())
	if err != nil {
		return shown
	}
	body, err := rec.Unpack(entry.GetBody())
	if err != nil {
		return shown
	}
	masked := secret.Mask(body.GetOriginal())
	if bytes.Equal(masked, body.GetOriginal()) && bytes.Equal(secret.Mask(body.GetServed()), body.GetServed()) {
		shown.Body = entry.GetBody()
	} else {
		shown.Withheld, shown.MaskedCard = true, masked
	}
	return shown
}
