package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/rpc/auth"
)

// tokens are what a command may present to a node.
type tokens struct {
	named  string   // by the user, and so sent with every call
	found  []string // in data folders, and so sent only as [client.Config.LocalTokens] are
	origin string   // where they came from, or why there are none, for an error message
}

// findTokens returns the token in the named file, or else those in data folders.
func findTokens(named string, address client.Address) (tokens, error) {
	if named != "" {
		secret, err := auth.ReadToken(named)
		return tokens{named: secret, origin: "the token came from " + named}, err
	}
	if !address.IsLoopback() {
		return tokens{origin: "no token was sent, since " + address.String() + " is not a loopback address"}, nil
	}
	return searchDataDirs(dataDirs()), nil
}

// searchDataDirs only notes a file that it cannot read, since most calls need no token.
func searchDataDirs(dirs []string) tokens {
	var found, paths, notes []string
	for _, dir := range dirs {
		path := filepath.Join(dir, "api-token")
		switch secret, err := auth.ReadToken(path); {
		case err == nil:
			found, paths = append(found, secret), append(paths, path)
		case dir == serviceDataDir && errors.Is(err, fs.ErrPermission):
			notes = append(notes, err.Error()+" (members of the group "+programName+" may read it)")
		case !errors.Is(err, fs.ErrNotExist):
			notes = append(notes, err.Error())
		}
	}
	if len(found) > 0 {
		notes = append(notes, "a token that is only found, as in "+strings.Join(paths, " and ")+", goes only with writes to its own node")
	}
	if len(notes) == 0 {
		return tokens{origin: "there is no token in " + strings.Join(dirs, " or ")}
	}
	return tokens{found: found, origin: strings.Join(notes, "; ")}
}

// dataDirs lists where a node on this machine may keep its tokens, likeliest first.
func dataDirs() (dirs []string) {
	if dir := strings.TrimSpace(os.Getenv(variableFor("data-dir"))); dir != "" {
		dirs = append(dirs, dir)
	}
	if dir, err := userDataDir(); err == nil {
		dirs = append(dirs, dir)
	}
	if !slices.Contains(dirs, serviceDataDir) {
		dirs = append(dirs, serviceDataDir)
	}
	return dirs
}
