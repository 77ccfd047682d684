package requestlog

const (
	// maxRequestIDSize bounds a caller's X-Request-Id.
	maxRequestIDSize = 64
	// How fast calls may add lines to the log, above the level debug.
	writeLinesPerSecond, writeLineBurst     = 20, 200
	refusalLinesPerSecond, refusalLineBurst = 1, 20
)
