package signing

// An Import says whose an identity of another fleet is.
type Import struct {
	// Partner is this fleet's name for that one, and Root the SHA-256 of its first root certificate.
	Partner string
	Root    [32]byte
	// Original is the identity as its own fleet knows it.
	Original *Identity
}

// ImportedAs returns a partner's identity as this fleet knows it. Its namespace is NAMESPACE.PARTNER,
// which no certificate can name, and it has no right here but to sign in that.
func (id *Identity) ImportedAs(partner string, root [32]byte) *Identity {
	return &Identity{
		Namespace: id.Namespace + "." + partner, Label: id.Label, KeyID: id.KeyID, KeyIDs: id.KeyIDs,
		IssuedAt: id.IssuedAt, NotBefore: id.NotBefore, NotAfter: id.NotAfter, Certificates: id.Certificates,
		Imported: &Import{partner, root, id},

		certs: id.certs, chain: id.chain, key: id.key, alg: id.alg, verifier: id.verifier,
	}
}
