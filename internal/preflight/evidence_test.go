package preflight_test

import (
	"crypto/tls"
	"errors"
	"net/http"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/a2a-node/a2a-node/internal/preflight"
)

func TestEvidenceClaimsOnlyTheChecksThatRan(t *testing.T) {
	agent, _ := sdkAgent("1.0")
	live, network := serveTLS(t, agent, tls.NoClientCert)
	busy, _ := serveTLS(t, answer(http.StatusTooManyRequests, "text/plain", nil), tls.NoClientCert)
	noFleet := preflight.Check("card", card(""), false)
	noFleet.FailCompare(errors.New("no node answers"))

	for name, tc := range map[string]struct {
		report *preflight.Report
		result string
		checks map[string]string
	}{
		"a file":     {preflight.Check("card", card(""), false), "passed", map[string]string{"endpoint-not-https": "passed", "url-status": "", "probe-dead": "", "fleet-overlap": ""}},
		"not JSON":   {preflight.Check("card", []byte("{"), false), "failed", map[string]string{"unreadable": "failed", "secret": ""}},
		"probed":     {probe(t, network, card(requiresBearer, offer(live.URL+"/rpc", "JSONRPC", "1.0"))), "failed", map[string]string{"endpoint-not-https": "", "probe-dead": "passed", "probe-auth": "failed"}},
		"unanswered": {probe(t, network, card("", offer(busy.URL, "JSONRPC", "1.0"))), "passed", map[string]string{"probe-auth": "", "probe-unclear": "warned"}},
		"no node":    {noFleet, "failed", map[string]string{"fleet-unreachable": "failed", "fleet-version-reused": ""}},
	} {
		text, err := tc.report.Evidence(preflight.Release{Owner: "a: b\nresult: x"}, time.Now())
		var got struct {
			Result, Owner string
			Checks        map[string]string
		}
		if err := errors.Join(err, yaml.Unmarshal(text, &got)); err != nil || got.Result != tc.result || got.Owner != "a: b\nresult: x" {
			t.Errorf("%s: got %v and\n%s", name, err, text)
		}
		for rule, want := range tc.checks {
			if got.Checks[rule] != want {
				t.Errorf("%s: %s is %q, want %q", name, rule, got.Checks[rule], want)
			}
		}
	}
}
