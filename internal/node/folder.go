package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/internal/atomicfile"
	"github.com/a2a-node/a2a-node/internal/publisher"
	"github.com/a2a-node/a2a-node/record"
)

const (
	// labelFile gives the format of the data folder's plain files, the id and the
	// tokens, which have no room for one. A folder that lacks it is of format 1.
	labelFile    = "folder.json"
	folderFormat = 1
)

type folderLabel struct {
	Format    int    `json:"format"`
	Namespace string `json:"namespace"`
}

// A dataFolder is what a data folder held before the node touched it.
type dataFolder struct {
	dir   string
	label folderLabel
	// namespace is the one that has used it, if any.
	namespace string
	// lostCache is set if it has been used, and has no cache.
	lostCache bool
}

// inspectFolder changes nothing, and refuses a folder that a later release wrote.
func inspectFolder(dir string) (*dataFolder, error) {
	f, path := &dataFolder{dir: dir}, filepath.Join(dir, labelFile)
	// A label that cannot be read is written again, from the node's id.
	if data, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(data, &f.label)
	}
	if f.label.Format > folderFormat {
		return nil, fmt.Errorf("%s has format %d, and this release reads format %d\n"+
			"  run the release that wrote it, or choose another folder with --data-dir", path, f.label.Format, folderFormat)
	}
	id, _ := publisher.StoredID(dir) // Opening the cache or the publisher reports a failure.
	f.namespace = cmp.Or(record.NamespaceOf(id), f.label.Namespace)
	_, err := os.Stat(filepath.Join(dir, cardstore.FileName))
	f.lostCache = f.namespace != "" && errors.Is(err, fs.ErrNotExist)
	return f, nil
}

// bindNamespace refuses a folder of another namespace, whose cards this node would publish
// as its own. The caller holds the cache's lock.
func (f *dataFolder) bindNamespace(namespace string) error {
	if f.namespace != "" && f.namespace != namespace {
		return fmt.Errorf("the data folder %s belongs to namespace %.80q, and this credential to %q\n"+
			"  use a credential of that namespace, or choose another folder with --data-dir", f.dir, f.namespace, namespace)
	}
	if label := (folderLabel{folderFormat, namespace}); f.label != label {
		data, _ := json.Marshal(label) // It has only a number and a string.
		// A full disk must not keep a node from answering, and the id says the same.
		_ = atomicfile.Write(filepath.Join(f.dir, labelFile), append(data, '\n'))
	}
	return nil
}
