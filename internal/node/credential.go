package node

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/a2a-node/a2a-node/internal/lasterror"
	"github.com/a2a-node/a2a-node/internal/publisher"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	reloadInterval = time.Second
	// expiryWarning is how long before its end a certificate is warned of, unless
	// a tenth of its life is less.
	expiryWarning = 30 * 24 * time.Hour
)

// A credentialFile hands the publisher each new credential that appears at a path.
type credentialFile struct {
	path      string
	publisher *publisher.Publisher
	now       func() time.Time
	log       *slog.Logger

	loaded fileVersions // of the files as last taken
	warned []string

	failure lasterror.Value
}

func (f *credentialFile) Run(ctx context.Context) error {
	tick := time.NewTicker(reloadInterval)
	defer tick.Stop()
	for {
		f.reload()
		warnings := f.expiring()
		for _, warning := range warnings {
			if !slices.Contains(f.warned, warning) {
				f.log.Warn(warning)
			}
		}
		f.warned = warnings
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		}
	}
}

// fileVersions describes a credential's file, or the files in its folder.
type fileVersions []os.FileInfo

func (f *credentialFile) stat() (s fileVersions) {
	for _, name := range []string{"", "tls.crt", "tls.key", "ca.crt"} {
		if info, err := os.Stat(filepath.Join(f.path, name)); err == nil {
			s = append(s, info)
		}
	}
	return s
}

// equal also tells apart files of one size and time, which a swap of links, as
// Kubernetes makes it, may exchange.
func (s fileVersions) equal(other fileVersions) bool {
	return slices.EqualFunc(s, other, func(a, b os.FileInfo) bool {
		return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
	})
}

func (f *credentialFile) reload() {
	before := f.stat()
	if before != nil && before.equal(f.loaded) {
		return
	}
	credential, err := signing.LoadCredential(f.path)
	if !before.equal(f.stat()) {
		return // The files may be half old and half new. The next reload reads them again.
	}
	if err == nil && !bytes.Equal(credential.Identity().Chain(), f.publisher.Credential().Identity().Chain()) {
		if err = f.publisher.Rotate(credential); err == nil {
			f.log.Info("took a new credential", "credential", credential.Identity().KeyID, "expires", credential.Identity().NotAfter)
		}
	}
	f.loaded = nil
	if err == nil {
		f.loaded = before
	}

	change := f.failure.Set(err)
	if change == lasterror.Failed {
		f.log.Warn("cannot take the changed credential; keeping the last one", "path", f.path, "error", err)
	}
}

// expiring returns a warning for each certificate of the chain that is near its end.
func (f *credentialFile) expiring() (warnings []string) {
	identity := f.publisher.Credential().Identity()
	for _, cert := range identity.Certificates {
		left, end := cert.NotAfter.Sub(f.now()), record.Stamp(cert.NotAfter)
		switch {
		case left < 0 || left > min(expiryWarning, cert.NotAfter.Sub(cert.IssuedAt)/10):
		case cert.Role == "root":
			warnings = append(warnings, fmt.Sprintf("the fleet's root expires at %s, and every credential with it; move the nodes to a new fleet", end))
		case cert.Role != "credential":
			warnings = append(warnings, fmt.Sprintf("the intermediate above the credential (%s) expires at %s, and every credential under it; "+
				"give its issuer a new one from `a2a-node issue --intermediate`", cert.Role, end))
		case len(identity.KeyIDs) > 1:
			warnings = append(warnings, fmt.Sprintf("the credential expires at %s; have its issuer renew it at %s, with no restart", end, f.path))
		default:
			warnings = append(warnings, fmt.Sprintf("the credential expires at %s; put a new one from `%s` at %s, with no restart",
				end, record.RenewalCommand(identity), f.path))
		}
	}
	return warnings
}

func (f *credentialFile) problems() []string {
	problems := f.expiring()
	if err := f.failure.Err(); err != nil {
		problems = append(problems, fmt.Sprintf("the node keeps its last credential, since it cannot take the one at %s: %v", f.path, err))
	}
	return problems
}
