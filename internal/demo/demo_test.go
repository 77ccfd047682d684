package demo

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2acrypto"

	"github.com/a2a-node/a2a-node/examples/agent/shop"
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

func TestTheDeskTrustsOnlyACardThatTheTeamSigned(t *testing.T) {
	ctx := t.Context()
	d := &demo{Config: Config{Out: io.Discard}, dir: t.TempDir()}
	t.Cleanup(func() {
		if err := d.stop(); err != nil {
			t.Error(err)
		}
	})
	if err := d.startFleet(ctx); err != nil {
		t.Fatal(err)
	}
	scorer, err := shop.FindScorer(ctx, d.support.Client)
	if err != nil {
		t.Fatal(err)
	}
	resolve := func(card, namespace string) error {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, card) }))
		defer server.Close()
		_, err := shop.ResolveSigned(ctx, server.URL, "http://"+d.support.api+"/agents/"+namespace+"/jwks.json")
		return err
	}

	card := scorer.GetCard()
	if err := resolve(card, "payments"); err != nil {
		t.Errorf("the true card fails: %v", err)
	}
	if err := resolve(strings.ReplaceAll(card, "2.1.0", "6.6.6"), "payments"); !errors.Is(err, a2acrypto.ErrVerificationFailed) {
		t.Errorf("a changed card gives %v", err)
	}
	if resolve(strings.Replace(card, `"signatures"`, `"removed"`, 1), "payments") == nil {
		t.Error("a card with no signature passes")
	}
	if resolve(card, "support") == nil {
		t.Error("another team's keys verify the card")
	}
}
