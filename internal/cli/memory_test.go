package cli

import "testing"

func TestHeadroomIsFixedUntilTheHeapIsLarge(t *testing.T) {
	for live, want := range map[uint64]int{0: 200, headroom: 100, 2 * headroom: 50, 1 << 30: minGrowth} {
		if got := (heapState{live: live}).growth(); got != want {
			t.Errorf("a heap of %d bytes may grow by %d%%, want %d%%", live, got, want)
		}
	}
}

func TestMemoryIsTrimmedOnlyWhenQuietAndSpare(t *testing.T) {
	const live = 96 << 20
	for heap, want := range map[heapState]bool{
		{live: live, held: 2 * live}:                  true,
		{live: live, held: 2 * live, allocated: live}: false,
		{live: live, held: live + minTrim}:            false,
	} {
		if got := heap.worthTrimming(heapState{}); got != want {
			t.Errorf("%+v is worth trimming: %v, want %v", heap, got, want)
		}
	}
}
