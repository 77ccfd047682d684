package node

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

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

	loaded string // the stamp of the files as last taken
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

// stamp changes when the credential's file, or a file in its folder, does.
func (f *credentialFile) stamp() (stamp string) {
	for _, name := range []string{"", "tls.crt", "tls.key", "ca.crt"} {
		if info, err := os.Stat(filepath.Join(f.path, name)); err == nil {
			stamp += fmt.Sprint(name, info.Size(), info.ModTime().UnixNano(), " ")
		}
	}
	return stamp
}

func (f *credentialFile) reload() {
	stamp := f.stamp()
	if stamp == f.loaded && stamp != "" {
		return
	}
	credential, err := signing.LoadCredential(f.path)
	if err == nil && !bytes.Equal(credential.Identity().Chain(), f.publisher.Credential().Identity().Chain()) {
		if err = f.publisher.Rotate(credential); err == nil {
			f.log.Info("took a new credential", "credential", credential.Identity().KeyID, "expires", credential.Identity().NotAfter)
		}
	}
	f.loaded = ""
	if err == nil {
		f.loaded = stamp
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
	return fmt.Sprintf("the credential expires at %s; put a new one from `a2a-node issue %s` at %s, with no restart",
		identity.NotAfter.UTC().Format(time.RFC3339), identity.Namespace, f.path)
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
