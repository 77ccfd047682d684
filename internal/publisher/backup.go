package publisher

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/atomicfile"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// While a node runs, its peers hold the cards from its API and give them back if its
// cache is lost. A clean stop withdraws those copies, so it leaves one in backupFile.
const (
	backupFile   = "posted.backup"
	backupFormat = 1
)

func (p *Publisher) backupPath() string { return filepath.Join(p.cfg.Dir, backupFile) }

// BackUp saves the cards from the API, with the end of each ttl, for the next start.
// It follows [Publisher.Leave].
func (p *Publisher) BackUp() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.noteExpiries(0)
	saving := p.savePosted()

	backup := &peerv1.PostedBackup{
		Format: backupFormat, Fleet: p.store.Fleet().ID(), At: max(p.cfg.Now().UnixMilli(), p.lastSigned()),
		Cards: make(map[string]*peerv1.Posted),
	}
	for name, a := range p.agents {
		if a.source == "" {
			backup.Cards[name] = a.posted
		}
	}
	data, err := proto.Marshal(backup)
	if err != nil {
		return err
	}
	return errors.Join(saving, atomicfile.Write(p.backupPath(), data))
}

// lastSigned is the time of this node's latest record, in Unix milliseconds.
func (p *Publisher) lastSigned() (at int64) {
	for _, record := range p.store.RecordsOf(p.ID()) {
		at = max(at, record.GetSignedAt())
	}
	return at
}

// loadPosted returns the cards of the backup, unless the cache is the later of the two.
func (p *Publisher) loadPosted() (map[string]*peerv1.Posted, error) {
	cached := p.store.Posted()
	backup, err := p.readBackup()
	if err != nil {
		return nil, err
	}
	p.hasBackup = backup != nil
	if backup == nil || p.lastSigned() > backup.GetAt() {
		return cached, nil
	}
	p.restored = true
	for name := range cached {
		p.unsaved[name] = nil
	}
	maps.Copy(p.unsaved, backup.GetCards())
	maps.DeleteFunc(p.unsaved, func(name string, posted *peerv1.Posted) bool { return proto.Equal(posted, cached[name]) })
	return backup.GetCards(), nil
}

// readBackup returns nil if there is none that can be used.
func (p *Publisher) readBackup() (*peerv1.PostedBackup, error) {
	data, err := os.ReadFile(p.backupPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	backup := new(peerv1.PostedBackup)
	if err == nil {
		err = proto.Unmarshal(data, backup)
	}
	if err == nil && backup.GetFormat() > backupFormat {
		return nil, fmt.Errorf("%s has format %d, and this release reads format %d\n"+
			"  run the release that wrote it, or choose another folder with --data-dir", p.backupPath(), backup.GetFormat(), backupFormat)
	}
	if err == nil {
		err = p.checkBackup(backup)
	}
	if err != nil {
		p.cfg.Log.Warn("ignoring the backup of the cards from the API", "path", p.backupPath(), "error", err)
		return nil, nil
	}
	return backup, nil
}

func (p *Publisher) checkBackup(backup *peerv1.PostedBackup) error {
	if backup.GetFleet() != p.store.Fleet().ID() {
		return errors.New("it is damaged, or of another fleet")
	}
	for key, posted := range backup.GetCards() {
		if name, digest, _ := agentcard.Identify(posted.GetOriginal()); name != key || string(digest[:]) != string(posted.GetDigest()) {
			return fmt.Errorf("the card of %.80q has changed on disk", key)
		}
	}
	return nil
}

// dropBackup removes the backup once the cache has all that it held. Left in place,
// it could bring back a card that has since been withdrawn.
func (p *Publisher) dropBackup() {
	if p.hasBackup && len(p.unsaved) == 0 {
		err := os.Remove(p.backupPath())
		p.hasBackup = err != nil && !errors.Is(err, fs.ErrNotExist)
	}
}

// Restored reports whether the cards from the API came from a clean stop's backup, and
// so are whole whatever became of the cache.
func (p *Publisher) Restored() bool { return p.restored }
