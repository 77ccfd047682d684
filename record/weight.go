package record

import (
	"fmt"
	"strconv"
)

const (
	// DefaultWeight is the share of an instance that has no weight of its own.
	DefaultWeight = 100
	// MaxWeight is the largest share.
	MaxWeight = 10_000
)

// A Weight is an instance's share of calls. The zero value is that of one that names none.
type Weight struct {
	share uint16
	own   bool
}

// WeightOf reads the optional field of a message. A record's is not refused for being too
// large, since older nodes take it.
func WeightOf(field *uint32) Weight {
	if field == nil {
		return Weight{}
	}
	return Weight{uint16(min(*field, MaxWeight)), true}
}

// ParseWeight reads one as a user writes it.
func ParseWeight(text string) (Weight, error) {
	share, err := strconv.ParseUint(text, 10, 16)
	if err != nil || share > MaxWeight {
		return Weight{}, fmt.Errorf("a weight is a whole number from 0 to %d, where the default is %d", MaxWeight, DefaultWeight)
	}
	return Weight{uint16(share), true}, nil
}

// Field is the inverse of [WeightOf].
func (w Weight) Field() *uint32 {
	if !w.own {
		return nil
	}
	return new(uint32(w.share))
}

// IsOwn reports whether somebody gave the instance this weight.
func (w Weight) IsOwn() bool { return w.own }

// Share is the weight as a number.
func (w Weight) Share() int {
	if !w.own {
		return DefaultWeight
	}
	return int(w.share)
}
