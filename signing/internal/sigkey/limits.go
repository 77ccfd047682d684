package sigkey

// MinRSABits is the least that JWS allows, and MaxRSABits the most that
// crypto/tls does.
const (
	MinRSABits = 2048
	MaxRSABits = 8192
)
