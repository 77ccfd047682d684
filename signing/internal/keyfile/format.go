package keyfile

import (
	"fmt"
	"strings"
)

// A credential and a fleet's root.crt name their format in a line before the first
// PEM block, where other readers of PEM pass over it. The line in root.crt speaks
// for the fleet's whole folder. A file without it has format 1.
const (
	formatPrefix = "a2a-node format "
	format       = "1"
)

// WithFormat puts the line that names the format before text.
func WithFormat(text []byte) []byte {
	return append([]byte(formatPrefix+format+"\n"), text...)
}

func checkFormat(text []byte) error {
	for line := range strings.Lines(string(text)) {
		if has, ok := strings.CutPrefix(strings.TrimSpace(line), formatPrefix); ok && has != format {
			return fmt.Errorf("it has format %.20q, and this version reads format %s\n  run the version that wrote it", has, format)
		}
	}
	return nil
}
