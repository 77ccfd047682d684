package keyfile

const (
	// MaxSize and MaxBlocks bound a file of keys. They leave room for a bundle
	// of unrelated roots beside the fleet's.
	MaxSize   = 1 << 20
	MaxBlocks = 256
)
