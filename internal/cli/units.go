package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/a2a-node/a2a-node/record"
)

// A duration is a flag for a positive length of time. It also reads whole
// days, which is how people think of a credential's life.
type duration time.Duration

func (d *duration) Set(text string) error {
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(number, 10, 32); inDays && err == nil {
		text = strconv.FormatUint(days*24, 10) + "h"
	}
	value, err := time.ParseDuration(text)
	if err != nil || value <= 0 {
		return errors.New("give a positive duration such as 30s, 12h or 90d")
	}
	*d = duration(value)
	return nil
}

func (d *duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (*duration) Type() string { return "duration" }

// A byteSize is a flag for a positive number of bytes.
type byteSize int64

func (s *byteSize) Set(text string) error {
	value, err := humanize.ParseBytes(text)
	// The parser drops commas, and would read 1,5GiB as 15 GiB.
	if err != nil || value == 0 || value > math.MaxInt64 || strings.Contains(text, ",") {
		return errors.New("give a positive size such as 256MiB or 1.5GB")
	}
	*s = byteSize(value)
	return nil
}

// String is exact, so that the flag can be repeated in a suggested command.
func (s *byteSize) String() string {
	if *s%humanize.MiByte == 0 {
		return strconv.FormatInt(int64(*s/humanize.MiByte), 10) + "MiB"
	}
	return strconv.FormatInt(int64(*s), 10)
}

func (*byteSize) Type() string { return "size" }

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func formatTimestamp(t *timestamppb.Timestamp) string {
	if t == nil {
		return "-"
	}
	return formatTime(t.AsTime())
}

// A weight is a flag for an instance's share of calls.
type weight struct{ record.Weight }

func (w *weight) Set(text string) (err error) {
	w.Weight, err = record.ParseWeight(strings.TrimSpace(text))
	return err
}

func (w *weight) String() string {
	if !w.IsOwn() {
		return ""
	}
	return strconv.Itoa(w.Share())
}

func (*weight) Type() string { return "weight" }
