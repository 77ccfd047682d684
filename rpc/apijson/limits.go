package apijson

const (
	// maxPooledSize keeps one huge answer from pinning its buffer.
	maxPooledSize = 1 << 20
)
