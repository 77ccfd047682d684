package publisher

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/a2a-node/a2a-node/internal/atomicfile"
	"github.com/a2a-node/a2a-node/internal/fault"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

// idFile is apart from the cache, so that a node whose cache is damaged keeps its
// id and gets its own cards back from its peers.
const idFile = "node-id"

var errNeedsNewID = errors.New("this node's id cannot be used any longer")

// ID is the node's id. It changes only when another node proves to share it.
func (p *Publisher) ID() string { return *p.id.Load() }

// StoredID returns the id in a data folder, or "" if it has none that is well formed.
func StoredID(dir string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, idFile))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("cannot read the node's id: %w", err)
	}
	if id := strings.TrimSpace(string(text)); record.IsNodeID(id) {
		return id, nil
	}
	return "", nil
}

func (p *Publisher) loadID() error {
	id, err := StoredID(p.cfg.Dir)
	if err != nil {
		return err
	}
	if record.NamespaceOf(id) != p.Credential().Identity().Namespace {
		return p.drawID()
	}
	p.id.Store(&id)
	return nil
}

func (p *Publisher) drawID() error {
	id := record.NewNodeID(p.Credential().Identity().Namespace)
	if err := atomicfile.Write(filepath.Join(p.cfg.Dir, idFile), []byte(id+"\n")); err != nil {
		return fault.Errorf(fault.ErrStorage, "cannot store the node's id: %w", err)
	}
	p.id.Store(&id)
	return nil
}

// changeID moves the node to a new id, and withdraws what it can of the old. A
// clone that still uses the old id restates its own agents.
func (p *Publisher) changeID(cause error) error {
	old := p.ID()
	if err := p.drawID(); err != nil {
		return err
	}
	p.cfg.Log.Warn("took a new node id", "old", old, "new", p.ID(), "cause", cause)
	p.resetIDConflicts()

	batch := p.newBatch()
	for _, held := range p.store.RecordsOf(old) {
		switch {
		case !p.canFollow(held):
		case held.Published():
			batch.addInstance(p.withdrawal(held, peerv1.Instance_STATE_LEFT), held)
		case held.GetNode() != nil:
			batch.addNode(departure(held.GetNode()), held)
		}
	}
	return batch.admit()
}
