package auth

const (
	// maxTokenFileSize bounds a token file.
	maxTokenFileSize = 4 << 10
)
