package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	trimInterval = 10 * time.Second
	// minTrim is the least memory worth a collection.
	minTrim = 1 << 20
)

// trimMemory hands unused memory back to the system whenever the node is quiet,
// until ctx ends. A sidecar idles for most of its life, and the runtime would
// keep what its last burst needed.
func trimMemory(ctx context.Context) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"},
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	tick := time.NewTicker(trimInterval)
	defer tick.Stop()
	for before := uint64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		metrics.Read(samples)
		allocated, live := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		held := samples[2].Value.Uint64() + samples[3].Value.Uint64()
		// In proportion to the heap, so that a large cache is not walked for little.
		worth := max(minTrim, live/4)
		if allocated-before < 2*worth && held > live+worth {
			debug.FreeOSMemory()
		}
		before = allocated
	}
}
