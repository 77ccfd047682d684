package source

import (
	"context"
	"fmt"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/signing"
)

// checkAuthor demands a signature over all of each card, because the node's own
// will vouch for all of it.
func checkAuthor(data []byte, spec Spec) error {
	cards, err := agentcard.ReadAll(data)
	if err != nil {
		return err
	}
	for _, card := range cards {
		if err := spec.keys.VerifyWholeCard(card.Original()); err != nil {
			return fmt.Errorf("%s does not verify against %s: %w", card.Name(), spec.JWKS, err)
		}
	}
	return nil
}

// A keyFollower keeps a reader's keys in step with their file, so that an
// author's new key and new card may arrive in either order.
type keyFollower struct {
	reader
	path string
	keys *signing.KeySet
}

func followKeys(r reader, path string) (*keyFollower, error) {
	f := &keyFollower{reader: r, path: path}
	return f, f.reload()
}

func (f *keyFollower) reload() error {
	keys, err := signing.LoadKeySet(f.path)
	if err == nil && (f.keys == nil || !keys.Equal(f.keys)) {
		f.keys = keys
		f.trust(keys)
	}
	return err
}

// read accepts no card while the keys cannot be read.
func (f *keyFollower) read(ctx context.Context) reading {
	err := f.reload()
	r := f.reader.read(ctx)
	if err != nil {
		for key, doc := range r.documents {
			r.documents[key] = document{origin: doc.origin, err: cannotPublish(key, err)}
		}
	}
	return r
}
