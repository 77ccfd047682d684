package cardstore

import (
	"strings"
	"sync/atomic"

	"github.com/Masterminds/semver/v3"
	"github.com/cespare/xxhash/v2"
)

// A rangeCache remembers version ranges, since callers repeat a few, and reading
// one takes longer than the rest of a lookup. A nil cache remembers none.
type rangeCache [cachedRanges]atomic.Pointer[cachedRange]

type cachedRange struct {
	text   string
	parsed *semver.Constraints
}

func (c *rangeCache) parse(text string) (*semver.Constraints, error) {
	if c == nil || len(text) > maxCachedRangeSize {
		return semver.NewConstraint(text)
	}
	place := &c[xxhash.Sum64String(text)%cachedRanges]
	if known := place.Load(); known != nil && known.text == text {
		return known.parsed, nil
	}
	text = strings.Clone(text) // It may be part of a large request.
	parsed, err := semver.NewConstraint(text)
	if err == nil {
		place.Store(&cachedRange{text, parsed})
	}
	return parsed, err
}
