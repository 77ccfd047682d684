package sigkey

const (
	// MinRSABits is the least that JWS allows, and maxRSABits the most that
	// crypto/tls does.
	MinRSABits = 2048
	MaxRSABits = 8192
)
