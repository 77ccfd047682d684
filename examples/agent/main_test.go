package main

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/examples/agent/shop"
)

func TestACallFailsUnlessTheAgentDoesTheWork(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	url := "http://" + server.Listener.Addr().String()
	server.Config.Handler = shop.Scorer("eu-2").Handler(url)
	server.Start()
	defer server.Close()

	expect := func(failure string, args ...string) {
		t.Helper()
		err := run(t.Context(), "", args)
		if (err == nil) != (failure == "") || err != nil && !strings.Contains(err.Error(), failure) {
			t.Errorf("agent %q gives %v, want %q", args, err, failure)
		}
	}
	expect("", "check", url)
	expect("", "ask", url, "900")
	expect("not a whole number", "ask", url, "lots")
	expect("usage", "ask", url)
	expect("http://HOST:PORT", "check", "eu-2")
	server.Close()
	expect("refused", "check", url)
}
