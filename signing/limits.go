package signing

const (
	// MaxChainSize bounds the bytes of an Identity's chain.
	MaxChainSize = 16 << 10

	// maxSignaturesTried bounds the verifications that one card can cost.
	maxSignaturesTried = 4
)
