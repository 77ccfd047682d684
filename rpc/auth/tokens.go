package auth

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/a2a-node/a2a-node/internal/atomicfile"
)

const (
	apiTokenFile  = "api-token"
	readTokenFile = "read-token"
)

// Tokens are a node's bearer tokens. An empty one admits nobody.
type Tokens struct {
	API  string // allows everything
	Read string // allows only reads
}

// LoadTokens reads api-token and read-token from the data folder. It makes
// each that is missing, readable only by its owner or, in a setgid folder, by
// the folder's group too.
func LoadTokens(dataDir string) (Tokens, error) {
	api, err := loadToken(filepath.Join(dataDir, apiTokenFile))
	if err != nil {
		return Tokens{}, err
	}
	read, err := loadToken(filepath.Join(dataDir, readTokenFile))
	if err != nil {
		return Tokens{}, err
	}
	if api == read {
		return Tokens{}, fmt.Errorf("%s and %s in %s hold the same token, which would let readers write: change or delete one",
			apiTokenFile, readTokenFile, dataDir)
	}
	return Tokens{API: api, Read: read}, nil
}

func loadToken(path string) (string, error) {
	token, err := ReadToken(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	token = rand.Text()
	if err := writeToken(path, token); err != nil {
		return "", fmt.Errorf("cannot make the token file %s: %w", path, err)
	}
	return token, nil
}

// ReadToken returns the token in a file. A byte order mark, UTF-16 and space
// around the token make no difference. Its errors never show the token.
func ReadToken(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the token: %w", err)
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxTokenFileSize+1))
	if err != nil {
		return "", fmt.Errorf("cannot read the token: %w", err)
	}
	// The path may be a slip for a key file, so the fix must not be to delete it.
	const fix = "it should hold just the token, like the api-token that a node makes in its data folder when there is none"
	token := strings.TrimSpace(string(text))
	switch {
	case len(text) > maxTokenFileSize:
		return "", fmt.Errorf("the token file %s is larger than %d KiB: %s", path, maxTokenFileSize>>10, fix)
	case token == "":
		return "", fmt.Errorf("the token file %s is empty: %s", path, fix)
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", fmt.Errorf("the token file %s holds more than one word of printable ASCII: %s", path, fix)
	}
	return token, nil
}

// writeToken lets the group read a token if its folder is setgid, which is how the
// packaged service and a pod's fsGroup say that a folder is for a group. A folder
// that the group can merely read says nothing: most are made that way.
func writeToken(path, token string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return err
	}
	mode := atomicfile.Private
	if folder.Mode()&fs.ModeSetgid != 0 {
		mode = 0o640
	}
	return atomicfile.WriteMode(path, []byte(token+"\n"), mode)
}
