package cli

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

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

// An age is a [duration] that may be zero.
type age struct{ duration }

func (a *age) Set(text string) error {
	if value, err := time.ParseDuration(text); err == nil && value == 0 {
		a.duration = 0
		return nil
	}
	if a.duration.Set(text) != nil {
		return errors.New("give a duration such as 0s, 30m or 2d")
	}
	return nil
}

// A namespaceList is a repeatable flag, which also takes commas.
type namespaceList []string

func (l *namespaceList) Set(text string) error {
	for namespace := range strings.SplitSeq(text, ",") {
		namespace = strings.TrimSpace(namespace)
		if err := record.CheckAnyNamespace(namespace); err != nil {
			return err
		}
		if !slices.Contains(*l, namespace) {
			*l = append(*l, namespace)
		}
	}
	return nil
}

func (l *namespaceList) String() string { return strings.Join(*l, ",") }

func (*namespaceList) Type() string { return "namespace" }
