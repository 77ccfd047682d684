package server_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
)

func TestEveryFilterSelectsAlikeByGetAndPost(t *testing.T) {
	a := startAPI(t, []byte(scorer), nodetest.Card("Other", "fraud"))
	for _, test := range []struct{ parameters, query, want string }{
		{"", `{}`, "fraud-scorer other"},
		{"tag=FRAUD&tag=scoring", `{"skills":{"tags":["FRAUD","scoring"]}}`, "fraud-scorer"},
		{"q=scored", `{"text":"scored"}`, "fraud-scorer"},
		{"q=fraud&auth=none", `{"text":"fraud","auth":["none"]}`, "other"},
		{"q=zeppelin", `{"text":"zeppelin"}`, ""},
		{"skill=score", `{"skills":{"id":"score"}}`, "fraud-scorer"},
		{"version=>=2.1.0+<3", `{"version":">=2.1.0 <3"}`, "fraud-scorer"},
		{"namespace=support", `{"namespaces":["support"]}`, ""},
		{"namespace=support&namespace=payments", `{"namespaces":["support","payments"]}`, "fraud-scorer other"},
		{"region=mars", `{"regions":["mars"]}`, ""},
		{"capability=pushNotifications", `{"capabilities":["pushNotifications"]}`, "fraud-scorer"},
		{"auth=none", `{"auth":["none"]}`, "other"},
		{"binding=HTTP+JSON", `{"binding":"HTTP+JSON"}`, "fraud-scorer"},
		{"protocolVersion=0.3&binding=HTTP%2BJSON", `{"protocolVersion":"0.3","binding":"HTTP+JSON"}`, "fraud-scorer"},
		{"protocolVersion=9.0", `{"protocolVersion":"9.0"}`, ""},
		{"inputMode=application/ld+json", `{"inputMode":"application/ld+json"}`, "fraud-scorer"},
		{"outputMode=image/svg+xml", `{"outputMode":"image/svg+xml"}`, "fraud-scorer"},
		{"status=down", `{"statuses":["down"]}`, ""},
	} {
		get := a.get("/v1/agents?" + test.parameters)
		if got := get.page().names(); got != test.want {
			t.Errorf("%s found %q, want %q", test.parameters, got, test.want)
		}
		if post := a.call("POST /v1/query", `{"query":`+test.query+`}`); post.ok() != get.body {
			t.Errorf("%s found %q, unlike %s", test.query, post.page().names(), test.parameters)
		}
	}
}

func TestResultDescribesTheInterfaceThatMatched(t *testing.T) {
	response := startAPI(t, []byte(scorer)).get("/v1/agents?binding=HTTP+JSON")
	a := response.page().Agents[0]
	got := fmt.Sprintln(a.ID, a.Status, a.Version, a.Region, a.Instances, a.URL, a.Binding, a.ProtocolVersion, a.Tenant)
	if want := "payments/fraud-scorer up 2.1.0 default 1 https://fraud.acme.example/rest HTTP+JSON 0.3 eu\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if a.LastContact != "" || !strings.HasPrefix(a.Digest, "sha256:") {
		t.Errorf("lastContact is %q and digest %q", a.LastContact, a.Digest)
	}
	if got := response.header.Get("Content-Length"); got != strconv.Itoa(len(response.body)) {
		t.Errorf("Content-Length is %q for %d bytes", got, len(response.body))
	}
}

func TestNoMatchIsAnEmptyList(t *testing.T) {
	if got, want := startAPI(t).get("/v1/agents?tag=none").ok(), `{"agents":[],"total":0,"nextPageToken":""}`+"\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPagesCoverEveryAgentOnce(t *testing.T) {
	a := startAPI(t, nodetest.Card("a"), nodetest.Card("b"), nodetest.Card("c"))
	first := a.get("/v1/agents?limit=2&pageToken=").page()
	last := a.call("POST /v1/query", `{"limit":2,"pageToken":"`+first.NextPageToken+`"}`).page()
	if first.names() != "a b" || first.Total != 3 || last.names() != "c" || last.NextPageToken != "" {
		t.Errorf("got %q of %d, then %q and the token %q", first.names(), first.Total, last.names(), last.NextPageToken)
	}
}

func TestQueryBodyMayComeFromAWindowsEditor(t *testing.T) {
	a := startAPI(t, nodetest.Card("a"), nodetest.Card("b"))
	const query = "{\"limit\":1}\r\n"
	for _, body := range []string{"\ufeff" + query, utf16LE(query)} {
		if got := a.call("POST /v1/query", body).page().names(); got != "a" {
			t.Errorf("%q found %q", body, got)
		}
	}
}

func TestMistakesAreRefusedWithTheirCause(t *testing.T) {
	a := startAPI(t, []byte(scorer))
	huge := strings.Repeat("x", 64<<10)
	for _, test := range []struct {
		request, body string
		code          int
		cause         string
	}{
		{"GET /v1/agents?tags=fraud", "", 400, `unknown parameter "tags"`},
		{"GET /v1/agents?skill=a&skill=b", "", 400, `"skill" is repeated`},
		{"GET /v1/agents?limit=1&limit=1", "", 400, `"limit" is repeated`},
		{"GET /v1/agents?tag=", "", 400, `"tag" is empty`},
		{"GET /v1/agents?version=+", "", 400, `"version" is empty`},
		{"GET /v1/agents?tag=100%", "", 400, "percent-encode"},
		{"GET /v1/agents?tag=%ff", "", 400, "UTF-8"},
		{"GET /v1/agents?tag=a;tag=b", "", 400, "semicolon"},
		{"GET /v1/agents?limit=0", "", 400, "1 to 1000"},
		{"GET /v1/agents?limit=1001", "", 400, "1 to 1000"},
		{"GET /v1/agents?limit=4294967297", "", 400, "1 to 1000"},
		{"GET /v1/agents?status=alive", "", 400, "stale"},
		{"GET /v1/agents?auth=password", "", 400, "bearer"},
		{"GET /v1/agents?version=newest", "", 400, "version range"},
		{"GET /v1/agents?pageToken=x", "", 400, "page token"},
		{"GET /v1/agents?tag=" + huge, "", 413, "64 KiB"},
		{"GET /v1/watch?limit=5", "", 400, `unknown parameter "limit"`},
		{"GET /v1/peers?region=eu", "", 400, `unknown parameter "region"`},
		{"POST /v1/query?tag=fraud", "{}", 400, `unknown parameter "tag"`},
		{"POST /v1/query", "", 400, "no body"},
		{"POST /v1/query", `{"query":{"skills":{"tag":["a"]}}}`, 400, `unknown field "tag"`},
		{"POST /v1/query", `{"query":{"version":"1","version":"2"}}`, 400, `duplicate field "version"`},
		{"POST /v1/query", `{"query":{"regions":"eu"}}`, 400, "lists"},
		{"POST /v1/query", `{"query":{"skills":{"tags":[""]}}}`, 400, "blank"},
		{"POST /v1/query", `{"limit":-1}`, 400, "1 to 1000"},
		{"POST /v1/query", `{}{}`, 400, "cannot read the query"},
		{"POST /v1/query", `{"pageToken":"` + huge + `"}`, 413, "64 KiB"},
		{"GET /v1/agents/payments/nobody", "", 404, "payments/nobody"},
		{"GET /v1/agents/payments/nobody/original", "", 404, "payments/nobody"},
		{"GET /agents/payments/fraud-scorer/00ff/", "", 404, "no longer published"},
		{"GET /agents/Bad_Name/jwks.json", "", 400, "Bad_Name"},
		{"GET /v1/agent", "", 404, "/v1/agents"},
		{"GET /v1/query", "", 405, "use POST"},
		{"PUT /v1/agents", "", 405, "use GET, HEAD, POST"},
	} {
		t.Run(fmt.Sprintf("%.50s %.40s", test.request, test.body), func(t *testing.T) {
			api{t, a.address, a.tokens}.call(test.request, test.body).refused(test.code, test.cause)
		})
	}
}

func TestStaleResultSaysWhenItsNodeWasLastInContact(t *testing.T) {
	fleet := nodetest.NewFleet(t)
	publisher := fleet.Start("payments")
	reader := apiOf(t, fleet.Start("support", joining(publisher.Peer)))
	apiOf(t, publisher).publish([]byte(scorer))
	reader.await("up")
	crashed := time.Now()
	publisher.Crash()

	last, err := time.Parse(time.RFC3339, reader.await("stale").LastContact)
	if err != nil || last.Sub(crashed).Abs() > time.Minute {
		t.Errorf("lastContact is %v (%v), for a crash at %v", last, err, crashed)
	}
	var peers struct {
		Peers []struct {
			InContact, Self bool
			LastContact     string
		}
	}
	reader.get("/v1/peers").decode(&peers)
	if len(peers.Peers) != 2 {
		t.Fatalf("got the peers %+v, want two", peers.Peers)
	}
	for _, peer := range peers.Peers {
		if peer.InContact != peer.Self || (peer.LastContact == "") != peer.Self {
			t.Errorf("got the peer %+v", peer)
		}
	}
}

func TestNodeThatHasNeverSyncedDoesNotSayThereIsNone(t *testing.T) {
	stranger := nodetest.NewFleet(t).Start("payments")
	n := nodetest.NewFleet(t).Start("support", joining(stranger.Peer))
	nodetest.Eventually(t, "the join to fail", func() bool { return n.Ready() == nil })
	a := apiOf(t, n)
	a.publish(nodetest.Card("Local", "local"))

	for _, target := range []string{"/v1/agents?tag=fraud", "/v1/watch", "/v1/agents/payments/x", "/agents/payments/x/", "/agents/payments/jwks.json"} {
		a.get(target).refused(http.StatusServiceUnavailable, "sync")
	}
	if got := a.get("/v1/agents?tag=local").page().names(); got != "local" {
		t.Errorf("a lookup with a match found %q", got)
	}
	a.get("/v1/agents?status=alive").refused(http.StatusBadRequest, "alive")
}

func joining(address string) func(*node.Config) {
	return func(c *node.Config) { c.Join = []string{address} }
}

// await returns the first agent to have the status.
func (a api) await(status string) (found agent) {
	a.t.Helper()
	nodetest.Eventually(a.t, "an agent is "+status, func() bool {
		response := a.get("/v1/agents?status=" + status)
		if response.code != http.StatusOK || response.page().Total == 0 {
			return false
		}
		found = response.page().Agents[0]
		return true
	})
	return found
}
