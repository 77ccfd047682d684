package cli

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	memoryInterval = time.Second
	// minTrim is the least memory worth a collection.
	minTrim = 1 << 20
	// trimPause keeps a node that works in bursts from collecting after each.
	trimPause = 2 * time.Second
	// After a tick that is over starvedLag late, it waits starvedPause.
	starvedLag   = 50 * time.Millisecond
	starvedPause = 20 * time.Second

	// The heap may grow by headroom between collections, or by minGrowth percent if that
	// is more. Go takes no heap for smaller than minHeap.
	headroom  = 8 << 20
	minGrowth = 33
	minHeap   = 4 << 20
)

// A heapState is the runtime's account of the heap, in bytes.
type heapState struct {
	allocated uint64 // since the start
	live      uint64 // at the last collection
	held      uint64 // by objects, live or not, or free and not handed back
}

func readHeap() heapState {
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"},
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	return heapState{samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64() + samples[3].Value.Uint64()}
}

// growth is the GOGC for the heap. By Go's default a busy node with a small heap would
// collect dozens of times a second, and one with a large index would double it.
func (h heapState) growth() int { return int(max(minGrowth, 100*headroom/max(h.live, minHeap))) }

// worthTrimming reports whether the node has been quiet since before, and holds
// memory to spare. Both are in proportion to the heap, so that a large cache is
// not walked for little.
func (h heapState) worthTrimming(before heapState) bool {
	worth := max(minTrim, h.live/16)
	return h.allocated-before.allocated < worth/4 && h.held > h.live+worth
}

// manageMemory sizes the collector's headroom, unless GOGC does, and hands unused
// memory back to the system when the node is quiet, until ctx ends. A sidecar
// idles for most of its life, and the runtime would keep what its last burst needed.
func manageMemory(ctx context.Context) {
	tick := time.NewTicker(memoryInterval)
	defer tick.Stop()
	var before heapState
	var trimAt time.Time // the earliest
	growth := 0          // as last set
	for heap := readHeap(); ; before = heap {
		// Setting it stops every goroutine for a moment.
		if heap.growth() != growth && os.Getenv("GOGC") == "" {
			growth = heap.growth()
			debug.SetGCPercent(growth)
		}
		select {
		case <-ctx.Done():
			return
		case due := <-tick.C:
			// A node that is short of CPU only looks quiet, and would take the memory again.
			if time.Since(due) > starvedLag {
				trimAt = due.Add(starvedPause)
			}
		}
		if heap = readHeap(); heap.worthTrimming(before) && time.Now().After(trimAt) {
			runtime.GC() // What is pooled outlives one collection.
			debug.FreeOSMemory()
			trimAt = time.Now().Add(trimPause)
		}
	}
}
