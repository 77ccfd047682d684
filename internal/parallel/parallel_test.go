package parallel_test

import (
	"errors"
	"io"
	"testing"

	"github.com/a2a-node/a2a-node/internal/parallel"
)

func numbersThenError(count int) func(func(int, error) bool) {
	return func(yield func(int, error) bool) {
		for i := range count {
			if !yield(i, nil) {
				return
			}
		}
		yield(0, io.ErrUnexpectedEOF)
	}
}

func double(i int) int { return 2 * i }

func TestMapYieldsEveryResultInOrderBeforeAnError(t *testing.T) {
	for _, count := range []int{0, 1, 64, 10_001} {
		next, last := 0, error(nil)
		for result, err := range parallel.Map(numbersThenError(count), double, double) {
			if last = err; err == nil && result != double(next) {
				t.Fatalf("result %d is %d", next, result)
			}
			next++
		}
		if next != count+1 || !errors.Is(last, io.ErrUnexpectedEOF) {
			t.Errorf("%d items gave %d results, and then %v", count, next-1, last)
		}
	}
}

func TestMapReadsOnlySoFarAhead(t *testing.T) {
	for size, most := range map[int]int{1: 10_000, 64 << 20: 1} {
		read := 0
		endless := func(yield func(int, error) bool) {
			for more := true; more; more = yield(read, nil) {
				read++
			}
		}
		for _, err := range parallel.Map(endless, func(int) int { return size }, double) {
			if err != nil {
				t.Fatal(err)
			}
			break
		}
		if read > most {
			t.Errorf("it read %d items of %d bytes for one result", read, size)
		}
	}
}
