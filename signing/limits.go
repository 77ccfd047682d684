package signing

import "time"

const (
	// MaxChainSize bounds the bytes of an Identity's chain.
	MaxChainSize = 16 << 10

	// maxIntermediates bounds the certificates between a leaf and the root.
	maxIntermediates = 4

	// maxFileSize and maxBlocks bound a file of keys. They leave room for a bundle
	// of unrelated roots beside the fleet's.
	maxFileSize = 1 << 20
	maxBlocks   = 256

	// maxSignaturesTried bounds the verifications that one card can cost.
	maxSignaturesTried = 4

	// minRSABits is the least that JWS allows, and maxRSABits the most that
	// crypto/tls does.
	minRSABits = 2048
	maxRSABits = 8192

	// kmsTimeout bounds a call of a KMS plugin, which may wait for a touch or a
	// login.
	kmsTimeout = 2 * time.Minute

	// maxNameSize and maxLabelSize are Kubernetes' bounds on the names of a
	// namespace and of a service account.
	maxNameSize  = 63
	maxLabelSize = 253

	// backdate lets a node with a slow clock accept a new certificate.
	backdate = 24 * time.Hour

	// minLife is the resolution of a certificate's dates.
	minLife     = time.Second
	defaultLife = 365 * 24 * time.Hour
	rootLife    = 100 * defaultLife
)
