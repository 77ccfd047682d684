package signing

import (
	"github.com/a2a-node/a2a-node/signing/internal/detached"
)

const MaxSignaturesTried = maxSignaturesTried

var CredentialOf = credentialOf

func (c *Credential) CardSigner() detached.Signer { return c.cardSigner() }
