package sim

import (
	"io"
	"time"
)

// coldStart starts a fleet all at once, as the benchmark does with real processes: three regions on
// one machine, a credential and a card for each node, and two seeds. It returns the time until all
// agree, and the bytes for each ordered pair of nodes a little later.
func coldStart(seed uint64, size int, log io.Writer) (took time.Duration, pairBytes int, err error) {
	const settling = 10 * time.Second
	t := newEmptyTrial(seed)
	t.log, t.regions = log, t.newRegions(3)
	for i := range size {
		t.regions[i%3].local = true
		m := t.addMachine(t.regions[i%3], t.issue("team"))
		m.edit("agent", cardSize)
		if i < 2 {
			t.seeds = append(t.seeds, m.address)
		}
		t.after(time.Duration(i)*5*time.Millisecond, func() { m.run(t.seeds) })
	}
	t.run(time.Duration(size) * 5 * time.Millisecond)
	t.await(t.agreement)
	took = t.now
	t.run(settling)
	for _, received := range t.receivedBytes() {
		pairBytes += received
	}
	return took, pairBytes / (size * (size - 1)), t.failure
}
