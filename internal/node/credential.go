package node

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/publisher"
	"github.com/a2a-node/a2a-node/signing"
)

const (
	reloadInterval = time.Second
	// expiryWarning is how long before its end a credential is warned of, unless
	// a tenth of its life is less.
	expiryWarning = 30 * 24 * time.Hour
)

// A credentialFile hands the publisher each new credential that appears at a path.
type credentialFile struct {
	path      string
	publisher *publisher.Publisher
	now       func() time.Time
	log       *slog.Logger

	loaded stamp // of the files as last taken
	warned bool

	mu  sync.Mutex
	err error
}

func (f *credentialFile) Run(ctx context.Context) error {
	tick := time.NewTicker(reloadInterval)
	defer tick.Stop()
	for {
		f.reload()
		warning := f.expiring()
		if warning != "" && !f.warned {
			f.log.Warn(warning)
		}
		f.warned = warning != ""
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		}
	}
}

// A stamp describes a credential's file, or the files in its folder.
type stamp []os.FileInfo

func (f *credentialFile) stamp() (s stamp) {
	for _, name := range []string{"", "tls.crt", "tls.key", "ca.crt"} {
		if info, err := os.Stat(filepath.Join(f.path, name)); err == nil {
			s = append(s, info)
		}
	}
	return s
}

// equal also tells apart files of one size and time, which a swap of links, as
// Kubernetes makes it, may exchange.
func (s stamp) equal(other stamp) bool {
	return slices.EqualFunc(s, other, func(a, b os.FileInfo) bool {
		return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
	})
}

func (f *credentialFile) reload() {
	before := f.stamp()
	if before != nil && before.equal(f.loaded) {
		return
	}
	credential, err := signing.LoadCredential(f.path)
	if !before.equal(f.stamp()) {
		return // The files may be half old and half new. The next look settles it.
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

	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil && f.err == nil {
		f.log.Warn("cannot take the changed credential; keeping the last one", "path", f.path, "error", err)
	}
	f.err = err
}

// expiring is a warning that the credential is near its end, or else empty.
func (f *credentialFile) expiring() string {
	identity := f.publisher.Credential().Identity()
	left := identity.NotAfter.Sub(f.now())
	if left < 0 || left > min(expiryWarning, identity.NotAfter.Sub(identity.IssuedAt)/10) {
		return ""
	}
	if len(identity.KeyIDs) > 1 {
		return fmt.Sprintf("the credential, or an intermediate above it, expires at %s; have its issuer renew it at %s, with no restart",
			identity.NotAfter.UTC().Format(time.RFC3339), f.path)
	}
	return fmt.Sprintf("the credential expires at %s; put a new one from `%s` at %s, with no restart",
		identity.NotAfter.UTC().Format(time.RFC3339), cardstore.RenewalCommand(identity), f.path)
}

func (f *credentialFile) problems() (problems []string) {
	if warning := f.expiring(); warning != "" {
		problems = append(problems, warning)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err != nil {
		problems = append(problems, fmt.Sprintf("the node keeps its last credential, since it cannot take the one at %s: %v", f.path, f.err))
	}
	return problems
}
