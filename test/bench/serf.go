package main

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// serfPayload is about the most that fits Serf's limit of 512 bytes for an event.
const serfPayload = 400

// serfSystem runs a Serf agent for each member, with its default settings for
// a LAN. It reads their logs, which tell of news before their event streams do.
type serfSystem struct {
	lab          *lab
	board        *board
	gossip, apis []string
}

func (l *lab) serfCrowd() *crowd {
	b := newBoard()
	return &crowd{system: &serfSystem{lab: l, board: b}, board: b, host: serfHost}
}

func (s *serfSystem) start(ctx context.Context, member int) (int, error) {
	s.gossip, s.apis = append(s.gossip, s.lab.address(serfHost)), append(s.apis, s.lab.address(apiHost))
	args := []string{"agent", "-node", fmt.Sprint("serf-", member), "-bind", s.gossip[member], "-rpc-addr", s.apis[member]}
	// Gossip may miss a join, and then only a slow timer mends it. Joining every member does not.
	for _, address := range s.gossip[:member] {
		args = append(args, "-join", address)
	}
	cmd, err := s.lab.start(ctx, s.apis[member], &serfLog{board: s.board, member: member}, string(serf), args...)
	if err != nil {
		return 0, err
	}
	return cmd.Process.Pid, nil
}

func (s *serfSystem) change(ctx context.Context, member, revision int) error {
	payload := newAuthor(member, revision).prose(serfPayload)
	output, err := e2e.Command(ctx, string(serf), "event", "-coalesce=false", "-rpc-addr", s.apis[member], changed(member, revision), payload).CombinedOutput()
	if err != nil {
		return fmt.Errorf("serf event: %w: %s", err, output)
	}
	return nil
}

// A serfLog turns one agent's output into news.
type serfLog struct {
	board   *board
	member  int
	partial []byte
}

func (l *serfLog) Write(p []byte) (int, error) {
	l.partial = append(l.partial, p...)
	for {
		line, rest, complete := bytes.Cut(l.partial, []byte("\n"))
		if !complete {
			return len(p), nil
		}
		if news := serfNews(string(line)); news != "" {
			l.board.note(l.member, news)
		}
		l.partial = rest
	}
}

func serfNews(line string) string {
	if _, name, ok := strings.Cut(line, "Received event: user-event: "); ok {
		return name
	}
	_, event, _ := strings.Cut(line, "serf: EventMember")
	var kind string
	var member int
	if _, err := fmt.Sscanf(event, "%s serf-%d", &kind, &member); err != nil {
		return ""
	}
	return map[string]string{"Join:": joined(member), "Failed:": lost(member)}[kind]
}
