package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/rpc"
)

type token struct {
	secret string
	origin string // where it came from, or why there is none, for an error message
}

// findToken returns the token in the named file, or else the first in a data
// folder. That one belongs to a node on this machine, so it never leaves it.
func findToken(named string, address client.Address) (token, error) {
	if named != "" {
		return readToken(named)
	}
	if !address.IsLoopback() {
		return token{origin: "no token was sent, since " + address.String() + " is not a loopback address"}, nil
	}
	dirs := dataDirs()
	none := token{origin: "there is no token in " + strings.Join(dirs, " or ")}
	for _, dir := range dirs {
		for _, name := range []string{"api-token", "read-token"} {
			// Most calls need no token, so another user's file is no reason to stop.
			found, err := readToken(filepath.Join(dir, name))
			if err == nil {
				return found, nil
			}
			if !errors.Is(err, fs.ErrNotExist) && name == "api-token" {
				none.origin = err.Error()
				if dir == serviceDataDir && errors.Is(err, fs.ErrPermission) {
					none.origin += " (members of the group " + programName + " may read it)"
				}
			}
		}
	}
	return none, nil
}

// dataDirs lists where a node on this machine may keep its tokens, likeliest first.
func dataDirs() (dirs []string) {
	if dir := strings.TrimSpace(os.Getenv(variableFor("data-dir"))); dir != "" {
		dirs = append(dirs, dir)
	}
	if dir, err := userDataDir(); err == nil {
		dirs = append(dirs, dir)
	}
	return append(dirs, serviceDataDir)
}

func readToken(path string) (token, error) {
	secret, err := rpc.ReadToken(path)
	return token{secret, "the token came from " + path}, err
}
