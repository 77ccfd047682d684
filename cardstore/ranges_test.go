package cardstore

import (
	"fmt"
	"testing"

	"github.com/Masterminds/semver/v3"
)

func TestRangesThatShareAPlaceInTheCacheKeepTheirMeaning(t *testing.T) {
	var cache rangeCache
	for i := range 8 * cachedRanges {
		major := uint64(i / 2)
		admits := must(cache.parse(fmt.Sprint("^", major))).Check
		if !admits(semver.New(major, 0, 0, "", "")) || admits(semver.New(major+1, 0, 0, "", "")) {
			t.Errorf("^%d was taken for another range", major)
		}
	}
}
