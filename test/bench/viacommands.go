package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const commandName = "Command"

// viaCommands times each command from the start of its process to its end.
func (l *lab) viaCommands(ctx context.Context, s *stage) (accessPath, error) {
	invitation, err := s.fleet.Invite(ctx, "joiners", "--uses", "1000")
	command := func(ctx context.Context, args ...string) *exec.Cmd {
		cmd := e2e.Command(ctx, l.binary, args...)
		cmd.Env = append(cmd.Environ(), "A2A_NODE_API="+s.node.API)
		return cmd
	}
	run := func(line func(sample) (stdin string, args []string)) action {
		return timed(func(ctx context.Context, a sample) ([]byte, error) {
			stdin, args := line(a)
			return outputOf(command(ctx, args...), []byte(stdin))
		})
	}
	with := func(args func(sample) []string) action {
		return run(func(a sample) (string, []string) { return "", args(a) })
	}
	return accessPath{name: commandName, ceiling: fetchWithCurl, actions: map[string]action{
		"find":   with(func(a sample) []string { return []string{"find", "--limit=5", "--tag=" + a.Tag} }),
		"search": with(func(a sample) []string { return []string{"find", "--limit=5", "--", a.Text} }),
		"get":    with(func(a sample) []string { return []string{"get", a.ID} }),
		"why":    with(func(a sample) []string { return []string{"why", a.ID, "--tag=" + a.Tag} }),
		"tags":   with(func(sample) []string { return []string{"tags"} }),
		"call":   with(func(sample) []string { return []string{"call", echoAgent, echoText} }),
		"audit":  with(func(a sample) []string { return []string{"audit", a.ID} }),
		"export": with(func(sample) []string { return []string{"audit", "--json"} }),
		"wait":   with(func(sample) []string { return []string{"wait", echoAgent} }),
		"policy": run(func(a sample) (string, []string) {
			return "block: [{agent: " + a.ID + "}]", []string{"policy", "apply", "-", "--dry-run"}
		}),
		"check": run(func(a sample) (string, []string) { return a.Card, []string{"check", "-", "--against-fleet"} }),
		"publish": run(func(a sample) (string, []string) {
			return a.Card, []string{"publish", "-", "--token-file", s.tokenFile}
		}),
		"watch": func(ctx context.Context, a sample) ([]byte, time.Duration, error) {
			return timeUntil(command(ctx, "watch", "--tag="+a.Tag), "synced")
		},
		"enrol": func(ctx context.Context, _ sample) ([]byte, time.Duration, error) { return s.enrol(ctx, invitation) },
	}}, err
}

// outputOf returns all that a command prints.
func outputOf(cmd *exec.Cmd, stdin []byte) ([]byte, error) {
	cmd.Stdin = bytes.NewReader(stdin)
	printed, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %.2000s", cmd, err, printed)
	}
	return printed, nil
}

// timeUntil runs a command until it prints a line that begins with last.
func timeUntil(cmd *exec.Cmd, last string) ([]byte, time.Duration, error) {
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, 0, err
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, 0, err
	}
	printed, err := readUntil(stdout, last)
	took := time.Since(began)
	_ = cmd.Process.Kill() // It may have ended already.
	_ = cmd.Wait()
	return printed, took, err
}

// enrol times a new node until it has its credential and listens.
func (s *stage) enrol(ctx context.Context, invitation string) ([]byte, time.Duration, error) {
	began := time.Now()
	n, err := s.fleet.Start(ctx, e2e.Spec{Name: fmt.Sprint("enrolled-", s.samples), Enroll: invitation, Join: []*e2e.Node{s.node}})
	if err != nil {
		return nil, 0, err
	}
	defer n.Kill()
	return []byte(n.Log()), time.Since(began), nil
}

func fetchWithCurl(url string, body []byte) action {
	args := []string{"--silent", "--fail", url}
	if body != nil {
		args = append(args, "--data-binary", "@-")
	}
	return timed(func(ctx context.Context, _ sample) ([]byte, error) {
		return outputOf(e2e.Command(ctx, string(curl), args...), body)
	})
}
