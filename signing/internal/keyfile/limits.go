package keyfile

const (
	// MaxSize bounds the bytes of a file of keys. It leaves room for a bundle
	// of unrelated roots beside the fleet's.
	MaxSize = 1 << 20
	// MaxBlocks bounds its PEM blocks.
	MaxBlocks = 256
)
