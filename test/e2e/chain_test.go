package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"sync/atomic"
	"testing"
)

const (
	scorerUp    = "payments/fraud-scorer 1.0.0 up"
	scorerStale = "payments/fraud-scorer 1.0.0 stale"
	anyStatus   = "status=up&status=stale&status=down"
)

func scorer() []byte { return card("Fraud Scorer", "1.0.0") }

func TestEveryWayOfAskingGivesTheSameAgentAtTheFarEnd(t *testing.T) {
	t.Parallel()
	_, _, last := chain(t, "--card", cardFile(t, scorer()))
	awaitEveryWay(t, last, scorerUp)

	overHTTP, err := last.Find(t.Context(), "")
	check(t, err)
	overGRPC, err := last.FindGRPC(t.Context(), nil)
	check(t, err)
	byCommand, err := last.FindCLI(t.Context())
	check(t, err)
	if !reflect.DeepEqual(overHTTP, overGRPC) || !reflect.DeepEqual(overHTTP, byCommand) {
		t.Errorf("the answers differ:\nHTTP %s\ngRPC %s\nfind %s", overHTTP, overGRPC, byCommand)
	}
}

func TestAnEditAndARenameReachTheFarEnd(t *testing.T) {
	t.Parallel()
	path := cardFile(t, scorer())
	_, _, last := chain(t, "--card", path)
	awaitFound(t, last, "", scorerUp)

	check(t, os.WriteFile(path, card("Fraud Scorer", "1.1.0"), 0o600))
	awaitEveryWay(t, last, "payments/fraud-scorer 1.1.0 up")

	check(t, os.WriteFile(path, card("Risk Scorer", "1.1.0"), 0o600))
	awaitEveryWay(t, last, "payments/risk-scorer 1.1.0 up")
	awaitFound(t, last, anyStatus, "payments/risk-scorer 1.1.0 up")
}

func TestAnAgentIsDownWhileItFailsItsHealthCheck(t *testing.T) {
	t.Parallel()
	var failing atomic.Bool
	health := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if failing.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer health.Close()
	_, _, last := chain(t, "--card", cardFile(t, scorer()), "--health", health.URL)
	awaitFound(t, last, "", scorerUp)

	failing.Store(true)
	awaitFound(t, last, anyStatus, "payments/fraud-scorer 1.0.0 down")
	awaitEveryWay(t, last)

	failing.Store(false)
	awaitEveryWay(t, last, scorerUp)
}

func TestSIGTERMWithdrawsAgentsUntilTheNextStart(t *testing.T) {
	t.Parallel()
	first, middle, last := chain(t, "--card", cardFile(t, scorer()))
	publish(t, first, card("Posted", "2.0.0"))
	awaitFound(t, last, "", scorerUp, "payments/posted 2.0.0 up")

	check(t, first.Stop())
	awaitFound(t, last, anyStatus)
	awaitEveryWay(t, last)

	check(t, first.Start(t.Context(), "--join", middle.Peer))
	awaitEveryWay(t, last, scorerUp, "payments/posted 2.0.0 up")
}

func TestAKilledNodesAgentIsStaleUntilTheNodeReturns(t *testing.T) {
	t.Parallel()
	first, middle, last := chain(t, "--card", cardFile(t, scorer()))
	awaitFound(t, last, "", scorerUp)

	first.Kill()
	awaitEveryWay(t, last, scorerStale)

	check(t, first.Start(t.Context(), "--join", middle.Peer))
	awaitEveryWay(t, last, scorerUp)
}

func TestTheEndsOfAChainOutliveItsMiddle(t *testing.T) {
	t.Parallel()
	first, middle, last := chain(t, "--card", cardFile(t, scorer()))
	awaitFound(t, last, "", scorerUp)

	middle.Kill()
	publish(t, first, card("Posted", "2.0.0"))
	awaitFound(t, last, "", scorerUp, "payments/posted 2.0.0 up")
}
