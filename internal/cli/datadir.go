package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// serviceDataDir is the data folder of the packaged service.
const serviceDataDir = "/var/lib/a2a-node"

// userDataDir returns the data folder of a node that was given none.
func userDataDir() (string, error) {
	variable := "XDG_STATE_HOME"
	if runtime.GOOS == "windows" {
		variable = "LocalAppData"
	}
	if state := os.Getenv(variable); filepath.IsAbs(state) {
		return filepath.Join(state, programName), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot choose a data folder: %w\n  name one with --data-dir", err)
	}
	return filepath.Join(home, ".local", "state", programName), nil
}
