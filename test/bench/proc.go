package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// procField reads one "name: value" line of a file in /proc.
func procField(path, name string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, name)
}

// procMegabytes reads a size, in millions of bytes.
func procMegabytes(path, name string) (float64, error) {
	value, err := procField(path, name)
	if err != nil {
		return 0, err
	}
	var kibibytes float64
	_, err = fmt.Sscan(value, &kibibytes)
	return kibibytes * 1024 / 1e6, err
}

// cpuTime is how long the processes have run, in user and kernel mode. The
// scheduler counts nanoseconds, where /proc/PID/stat would miss an idle node's work.
func cpuTime(pids ...int) (total time.Duration, err error) {
	for _, pid := range pids {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		if len(threads) == 0 {
			return 0, fmt.Errorf("cannot read the CPU time of process %d: it has ended", pid)
		}
		for _, thread := range threads {
			text, _ := os.ReadFile(thread) // A thread may end meanwhile.
			var ran time.Duration
			_, _ = fmt.Sscan(string(text), &ran)
			total += ran
		}
	}
	return total, nil
}

// memoryOf returns the median of one of the processes' sizes, in millions of bytes.
func memoryOf(field string, pids ...int) (_ float64, err error) {
	sizes := make([]float64, len(pids))
	for i, pid := range pids {
		if sizes[i], err = procMegabytes(fmt.Sprintf("/proc/%d/status", pid), field); err != nil {
			return 0, err
		}
	}
	return median(sizes), nil
}

// socketsOf counts a process's open sockets, listeners included.
func socketsOf(pid int) (count float64, err error) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	if len(files) == 0 {
		return 0, fmt.Errorf("cannot count the sockets of process %d: it has ended", pid)
	}
	for _, file := range files {
		target, _ := os.Readlink(file) // It may be closed meanwhile.
		if strings.HasPrefix(target, "socket:") {
			count++
		}
	}
	return count, nil
}
