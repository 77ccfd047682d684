package cardstore

import "github.com/a2a-node/a2a-node/signing"

// Revokes reports whether the record is a revocation that covers an identity.
func (c *Claim) Revokes(identity *signing.Identity) bool {
	return c.GetRevocation() != nil && covers(c.GetRevocation(), identity)
}
