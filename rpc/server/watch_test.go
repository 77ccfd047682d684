package server_test

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apijson"
	"github.com/a2a-node/a2a-node/rpc/server"
)

// watch returns a function that reads the next server-sent event.
func (a api) watch(parameters string) func() (event, data string) {
	response, err := http.DefaultClient.Do(a.request("GET /v1/watch?"+parameters, nil))
	must(a.t, err)
	a.t.Cleanup(func() { response.Body.Close() })
	if got := response.Header.Get("Content-Type"); got != "text/event-stream" {
		a.t.Fatalf("got %s, of the type %s", response.Status, got)
	}
	lines := bufio.NewScanner(response.Body)
	return func() (event, data string) {
		a.t.Helper()
		for lines.Scan() && lines.Text() != "" {
			switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
			case "event":
				event = value
			case "data":
				data = value
			default:
				a.t.Fatalf("got the line %q", lines.Text())
			}
		}
		return event, data
	}
}

func TestBothTransportsWatchTheSameEvents(t *testing.T) {
	a := startAPI(t, []byte(scorer), nodetest.Card("Unrelated", "billing"))
	next := a.watch("tag=fraud")
	stream, err := a.discovery().Watch(t.Context(), &a2anodev1.WatchRequest{
		Query: &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{Tags: []string{"fraud"}}},
	})
	must(t, err)
	expect := func(want, holding string) {
		t.Helper()
		event, data := next()
		if event != want || !strings.Contains(data, holding) {
			t.Fatalf("got %s %s, want %s with %s", event, data, want, holding)
		}
		message, err := stream.Recv()
		must(t, err)
		rendered, err := apijson.Marshal(message)
		must(t, err)
		if message.Kind.String() != "KIND_"+strings.ToUpper(want) || string(rendered) != data {
			t.Fatalf("gRPC gives %v %s\nHTTP gives %s %s", message.Kind, rendered, event, data)
		}
	}

	expect("put", `"version":"2.1.0"`)
	expect("synced", `{}`)
	a.publish(nodetest.Card("Also Unrelated", "billing"))
	a.publish([]byte(strings.Replace(scorer, "2.1.0", `2.2.0\n\nevent: delete`, 1)))
	expect("put", `"version":"2.2.0\n\nevent: delete"`)
	a.write("DELETE /v1/agents/payments/fraud-scorer", "").ok()
	expect("delete", `{"id":"payments/fraud-scorer"}`)
}

func TestShutdownEndsWatchesAndSaysWhy(t *testing.T) {
	a, stop := serveAgain(t, nodetest.NewFleet(t).Start("payments"), listen(t), (*server.Server).Serve)
	next := a.watch("")
	next()
	stream, err := a.discovery().Watch(t.Context(), &a2anodev1.WatchRequest{})
	must(t, err)
	_, err = stream.Recv()
	must(t, err)

	stop()
	if event, data := next(); event != "error" || !strings.Contains(data, "shutting down") {
		t.Errorf("HTTP got %s %s", event, data)
	}
	if _, err := stream.Recv(); status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "shutting down") {
		t.Errorf("gRPC got %v", err)
	}
}
