//go:build unix

package limit

import "syscall"

// currentFileLimit reads the soft limit, which Go has already raised as far as it may.
func currentFileLimit() fileLimit {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return ampleFiles
	}
	return fileLimit(limit.Cur)
}
