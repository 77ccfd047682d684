package demo

import (
	"context"
	"errors"
	"net"
	"os"
	"regexp"
	"strings"
	"testing"
)

func expectEmpty(t *testing.T, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("the demo left %v, %v", left, err)
	}
}

func TestTheTourLeavesNoFileOrPortBehind(t *testing.T) {
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	var narration strings.Builder
	if err := Run(t.Context(), Config{Out: &narration, Once: true}); err != nil {
		t.Fatalf("%v, after:\n%s", err, &narration)
	}
	expectEmpty(t, tmp)
	addresses := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindAllString(narration.String(), -1)
	if len(addresses) == 0 {
		t.Fatalf("no address in:\n%s", &narration)
	}
	for _, address := range addresses {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			t.Fatalf("a port is still held: %v", err)
		}
		listener.Close()
	}
}

// An interrupter cancels a context when the narration reaches a phrase.
type interrupter struct {
	phrase string
	cancel context.CancelFunc
}

func (w interrupter) Write(p []byte) (int, error) {
	if strings.Contains(string(p), w.phrase) {
		w.cancel()
	}
	return len(p), nil
}

func TestAnInterruptedTourCleansUp(t *testing.T) {
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	for _, s := range tour() {
		ctx, cancel := context.WithCancel(t.Context())
		if err := Run(ctx, Config{Out: interrupter{s.title, cancel}, Once: true}); !errors.Is(err, context.Canceled) {
			t.Errorf("interrupted at %q, it returns %v", s.title, err)
		}
		cancel()
		expectEmpty(t, tmp)
	}
}
