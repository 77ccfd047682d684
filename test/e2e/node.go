package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const freePort = "127.0.0.1:0"

// A Node is one data folder and the process that runs on it, across restarts.
type Node struct {
	Name    string
	DataDir string
	// Peer and API are where the latest process listens.
	Peer, API string

	binary       Binary
	prefix, args []string
	log          nodeLog
	cmd          *exec.Cmd
	exited       chan struct{}
}

// Start runs a stopped node again, on new ports, and returns once it listens.
// The flags are added to its own, for this process only.
func (n *Node) Start(ctx context.Context, flags ...string) error {
	listening := n.log.nextListening()
	cmd := n.binary.command(ctx, n.prefix, slices.Concat(n.args, flags)...)
	cmd.Stderr = &n.log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	n.cmd, n.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // The outcome stays in cmd.ProcessState.
		close(exited)
	}()
	select {
	case line := <-listening:
		n.Peer, n.API = line.Peers, line.API
		return nil
	case <-exited:
		return fmt.Errorf("node %s did not start (%s):\n%s", n.Name, cmd.ProcessState, n.Log())
	case <-time.After(patience):
		return fmt.Errorf("node %s does not listen after %s:\n%s", n.Name, patience, n.Log())
	}
}

// UseBinary chooses the binary of the node's commands and of its next start.
func (n *Node) UseBinary(binary Binary) { n.binary = binary }

// PID is the id of the latest process.
func (n *Node) PID() int { return n.cmd.Process.Pid }

// Signal sends a signal and does not wait for its effect.
func (n *Node) Signal(signal os.Signal) error { return n.cmd.Process.Signal(signal) }

// Stop sends SIGTERM, and fails unless the node then exits with status 0.
func (n *Node) Stop() error {
	if err := n.Signal(syscall.SIGTERM); err != nil {
		return fmt.Errorf("cannot stop node %s: %w", n.Name, err)
	}
	select {
	case <-n.exited:
	case <-time.After(patience):
		return fmt.Errorf("node %s still runs %s after SIGTERM", n.Name, patience)
	}
	if !n.cmd.ProcessState.Success() {
		return fmt.Errorf("node %s answered SIGTERM with %s", n.Name, n.cmd.ProcessState)
	}
	return nil
}

// Kill is "kill -9". It returns once the process is gone.
func (n *Node) Kill() {
	if n.cmd != nil {
		_ = n.cmd.Process.Kill() // It may have exited already.
		<-n.exited
	}
}

// Log returns what all the node's processes have written to stderr.
func (n *Node) Log() string {
	n.log.mu.Lock()
	defer n.log.mu.Unlock()
	return n.log.text.String()
}

type logLine struct{ Msg, Peers, API string }

// A nodeLog keeps a node's stderr, and picks out the line that names its ports.
type nodeLog struct {
	mu        sync.Mutex
	text      bytes.Buffer
	from      int // where the latest process's text starts
	listening chan logLine
}

func (l *nodeLog) nextListening() <-chan logLine {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.from, l.listening = l.text.Len(), make(chan logLine, 1)
	return l.listening
}

func (l *nodeLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text.Write(p)
	if l.listening == nil {
		return len(p), nil
	}
	for text := range strings.Lines(l.text.String()[l.from:]) {
		var line logLine
		if json.Unmarshal([]byte(text), &line) == nil && line.Msg == "listening" {
			l.listening <- line
			l.listening = nil
			break
		}
	}
	return len(p), nil
}
