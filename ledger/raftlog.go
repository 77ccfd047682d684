package ledger

import (
	"context"
	"io"
	"log/slog"

	"github.com/hashicorp/go-hclog"
)

// raftLogger passes Raft's log on at debug level. Raft repeats each failure many
// times a second; a voter logs the changes that matter itself.
func raftLogger(log *slog.Logger) hclog.Logger {
	if !log.Enabled(context.Background(), slog.LevelDebug) {
		return hclog.NewNullLogger()
	}
	logger := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	logger.RegisterSink(logSink{log})
	return logger
}

type logSink struct{ log *slog.Logger }

func (s logSink) Accept(_ string, level hclog.Level, message string, args ...any) {
	if level >= hclog.Info {
		s.log.Debug("raft: "+message, args...)
	}
}
