package node

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	reloadInterval = time.Second
	// expiryWarning is how long before its end a certificate is warned of, unless
	// a tenth of its life is less.
	expiryWarning = 30 * 24 * time.Hour
)

// followKeys takes each new credential and intermediate that appears, and logs each warning about them once.
func (n *Node) followKeys(ctx context.Context) error {
	tick := time.NewTicker(reloadInterval)
	defer tick.Stop()
	for warned := []string(nil); ; {
		n.credentialFiles.reload()
		n.issuerFiles.reload()
		var topics []string
		for _, warning := range slices.Concat(n.expiring(), n.enrolmentProblems()) {
			topic, _, _ := strings.Cut(warning, ": ") // The cause may differ at each attempt.
			if topics = append(topics, topic); !slices.Contains(warned, topic) {
				n.cfg.Log.Warn(warning)
			}
		}
		warned = topics
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		}
	}
}

func (n *Node) takeCredential(credential *signing.Credential) error {
	if bytes.Equal(credential.Identity().Chain(), n.Credential().Identity().Chain()) {
		return nil
	}
	err := n.publisher.Rotate(credential)
	if err == nil {
		n.cfg.Log.Info("took a new credential", "credential", credential.Identity().KeyID, "expires", credential.Identity().NotAfter)
	}
	return err
}

// expiring returns a warning for each certificate of the chain that is near its end, and that no
// renewal will replace.
func (n *Node) expiring() (warnings []string) {
	identity, path := n.Credential().Identity(), n.cfg.Credential
	for _, cert := range identity.Certificates {
		left, end := cert.NotAfter.Sub(n.cfg.Now()), record.Stamp(cert.NotAfter)
		switch {
		case left < 0 || left > min(expiryWarning, cert.NotAfter.Sub(cert.IssuedAt)/10):
		case cert.Role == "root":
			warnings = append(warnings, fmt.Sprintf("the fleet's root expires at %s, and every credential with it; move the nodes to a new fleet", end))
		case n.enrolment.keeper != nil:
		case cert.Role != "credential":
			warnings = append(warnings, fmt.Sprintf("the intermediate above the credential (%s) expires at %s, and every credential under it; "+
				"give its issuer a new one from `a2a-node issue --intermediate`", cert.Role, end))
		case len(identity.KeyIDs) > 1:
			warnings = append(warnings, fmt.Sprintf("the credential expires at %s; have its issuer renew it at %s, with no restart", end, path))
		default:
			warnings = append(warnings, fmt.Sprintf("the credential expires at %s; put a new one from `%s` at %s, with no restart",
				end, record.RenewalCommand(identity), path))
		}
	}
	return warnings
}

func (n *Node) credentialProblems() []string {
	return slices.Concat(n.expiring(), n.credentialFiles.problems(), n.issuerFiles.problems(), n.enrolmentProblems(), n.scopedIssuerProblems())
}
