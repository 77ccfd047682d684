package limit

import "fmt"

// A fileLimit is how many files, sockets included, the process may have open.
type fileLimit uint64

// scale shrinks a cap in proportion to a limit below ampleFiles. At any limit,
// the API and probe ports together then leave a third to peers and to files.
func (l fileLimit) scale(size int64) int64 {
	return max(1, size*int64(min(l, ampleFiles))/ampleFiles)
}

// advice ends a refusal whose cap was shrunk.
func (l fileLimit) advice() string {
	if l >= ampleFiles {
		return ""
	}
	return fmt.Sprintf(", or raise the node's limit on open files (ulimit -n) from %d to %d", l, ampleFiles)
}
