package ca

import "time"

const (
	// kmsTimeout bounds a call of a KMS plugin, which may wait for a touch or a
	// login.
	kmsTimeout = 2 * time.Minute

	// backdate lets a node with a slow clock accept a new certificate.
	backdate = 24 * time.Hour

	// minLife is the resolution of a certificate's dates.
	minLife     = time.Second
	defaultLife = 365 * 24 * time.Hour
	rootLife    = 100 * defaultLife
)
