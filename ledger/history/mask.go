package history

import (
	"bytes"

	"github.com/a2a-node/a2a-node/agentcard/secret"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// Mask returns an entry as it may be shown. A card that holds a secret is withheld,
// since no part of it can be changed under its signature, and a masked copy takes
// its place. The entry's hash stays the same. A private card stays sealed; see [Open].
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
	if rec.Seal != nil {
		if rec.Published() && make(record.Blobs).Add(entry.GetBody()) == rec.BodyHash() {
			shown.Body = entry.GetBody()
		}
		return shown
	}
	body, err := rec.Unpack(entry.GetBody())
	if err != nil {
		return shown
	}
	if masked, hasSecret := maskCard(body.GetOriginal(), body.GetServed()); hasSecret {
		shown.Withheld, shown.MaskedCard = true, masked
	} else {
		shown.Body = entry.GetBody()
	}
	return shown
}

// maskCard masks a card's original, and reports whether either of its forms holds a secret.
func maskCard(original, served []byte) (masked []byte, hasSecret bool) {
	masked = secret.Mask(original)
	return masked, !bytes.Equal(masked, original) || !bytes.Equal(secret.Mask(served), served)
}
