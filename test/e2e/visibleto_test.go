package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func writingClient(t *testing.T, n *Node) *client.Client {
	t.Helper()
	token, err := os.ReadFile(n.tokenFile())
	check(t, err)
	c, err := client.New(client.Config{Address: n.API, Token: strings.TrimSpace(string(token))})
	check(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestEveryWayInMakesACardPrivateAndNoSlipMakesItPublic(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFleet(t, "acme")
	source := cardFile(t, card("Source", "1.0.0")) + ";visible-to=legal;visible-to=finance"
	n := start(t, f, Spec{Name: "publisher", Namespace: "hr", Flags: []string{"--card", source}})
	c, slip := writingClient(t, n), card("Slip", "1.0.0")

	for _, value := range []string{"", "finance,legal", "Finance", "*"} {
		_, byCommand := n.Run(ctx, "publish", cardFile(t, slip), "--visible-to", value)
		_, byHTTP := n.Publish(ctx, slip, "visibleTo="+value)
		_, byGRPC := c.PublishPrivate(ctx, slip, 0, value)
		for _, err := range []error{byCommand, byHTTP, byGRPC} {
			if err == nil || !strings.Contains(err.Error(), "namespace") {
				t.Errorf("visible to %q: %v", value, err)
			}
		}
	}
	for _, parameter := range []string{"visibleTo", "visibleto=legal", "visible-to=legal", "visible_to=legal", "visibleTo[]=legal", "ttl=1m;visibleTo=legal"} {
		if _, err := n.Publish(ctx, slip, parameter); err == nil {
			t.Errorf("%s was taken", parameter)
		}
	}
	if _, err := c.PublishPrivate(ctx, slip, 0); err == nil {
		t.Error("private cards with no audience were taken")
	}

	_, err := n.Run(ctx, "publish", cardFile(t, card("Command", "1.0.0")), "--visible-to", "legal", "--visible-to", "finance")
	check(t, err)
	_, err = n.Publish(ctx, card("HTTP", "1.0.0"), "visibleTo=legal", "visibleTo=finance", "visibleTo=hr")
	check(t, err)
	_, err = c.PublishPrivate(ctx, card("GRPC", "1.0.0"), 0, "finance", "legal")
	check(t, err)
	awaitEveryWay(t, n, "hr/command 1.0.0 up", "hr/grpc 1.0.0 up", "hr/http 1.0.0 up", "hr/source 1.0.0 up")
	byHTTP, err := n.Find(ctx, "")
	check(t, err)
	byGRPC, err := n.FindGRPC(ctx, &a2anodev1.Query{})
	check(t, err)
	for _, agent := range slices.Concat(byHTTP, byGRPC) {
		if !slices.Equal(agent.VisibleTo, []string{"finance", "hr", "legal"}) {
			t.Errorf("%s is visible to %q", agent.ID, agent.VisibleTo)
		}
	}
}

func TestFlagOfRunMakesEverySourcePrivate(t *testing.T) {
	t.Parallel()
	first, second := cardFile(t, card("First", "1.0.0")), cardFile(t, card("Second", "1.0.0"))
	n := start(t, newFleet(t, "acme"), Spec{Name: "publisher", Namespace: "hr", Flags: []string{"--card", first, "--card", second, "--visible-to", "legal"}})
	awaitFound(t, n, "", "hr/first 1.0.0 up", "hr/second 1.0.0 up")
	found, err := n.Find(t.Context(), "")
	check(t, err)
	for _, agent := range found {
		if !slices.Equal(agent.VisibleTo, []string{"hr", "legal"}) {
			t.Errorf("%s is visible to %q", agent.ID, agent.VisibleTo)
		}
	}
}
