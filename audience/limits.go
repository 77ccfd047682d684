package audience

import "time"

const (
	// MaxNamespaces is the most that an audience may have.
	MaxNamespaces = 32
	// KeyLife is how long a key seals new cards, if nothing is revoked meanwhile.
	KeyLife = 30 * 24 * time.Hour
	// maxKeyLead is how far ahead a key may be dated.
	maxKeyLead = time.Hour

	// maxKeys is how many a ring keeps of those that one namespace granted, beyond those that are in use.
	maxKeys = 4096
	// maxPassedKeys is how many of one audience's are passed on, beyond those that were asked for.
	maxPassedKeys = 256

	secretSize = 32
	// sealOverhead is a nonce and a tag.
	sealOverhead = 12 + 16
)
