package cli

import (
	"io"
	"log/slog"
)

// newLogger returns the log that --log-level and --log-format ask for.
func newLogger(w io.Writer, level, format string) (*slog.Logger, error) {
	var threshold slog.Level
	if err := threshold.UnmarshalText([]byte(level)); err != nil {
		return nil, usagef("unknown --log-level %q: use debug, info, warn or error", level)
	}
	options := &slog.HandlerOptions{Level: threshold}
	switch {
	case format == "text", format == "" && isTerminal(w):
		return slog.New(slog.NewTextHandler(w, options)), nil
	case format == "json", format == "":
		return slog.New(slog.NewJSONHandler(guardTerminal(w), options)), nil
	}
	return nil, usagef("unknown --log-format %q: use text or json", format)
}
