package signing

const (
	// MaxChainSize bounds the bytes of an Identity's chain.
	MaxChainSize = 16 << 10

	// rootSignatureSize is that of ECDSA P-256, which every root's key is, as r and s side by side.
	rootSignatureSize = 64

	// maxSignaturesTried bounds the verifications that one card can cost.
	maxSignaturesTried = 4

	// cachedIdentities is how many verified chains a fleet remembers.
	cachedIdentities = 64
)
