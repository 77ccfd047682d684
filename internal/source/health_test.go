package source

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const (
	agentURL  = "http://localhost"
	healthURL = agentURL + "/health"
)

func TestThreeFailedFetchesMeanDownAndOneSuccessUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := new(site).set(cardPath, card("a"))
		r := newRig(t, Spec{Location: agentURL}).on(s).start()
		r.want("up a@1")

		for range 2 { // Only failures in a row count.
			s.set(cardPath, failing)
			advance(4 * time.Second)
			check(t, r.err())
			s.set(cardPath, card("a"))
			advance(2 * time.Second)
		}
		r.want()

		s.set(cardPath, failing)
		advance(6 * time.Second)
		r.want("down a@1")
		wantError(t, r.err(), "503")

		advance(time.Minute)
		s.set(cardPath, cardAt("a", "2"))
		advance(2 * time.Second)
		r.want("up a@2")
		if log := r.logged(); strings.Count(log, "\n") != 2 {
			t.Errorf("want the problem and its end, once each:\n%s", log)
		}
	})
}

func TestLateAgentIsPublishedWhenItFirstAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := new(site).set(cardPath, failing).set("/health", "ok")
		plain := newRig(t, Spec{Location: agentURL}).on(s).start()
		checked := newRig(t, Spec{Location: agentURL, Health: healthURL}).on(s).start()
		advance(time.Minute)
		s.set(cardPath, card("a"))
		advance(nearInterval)
		plain.want("up a@1")
		checked.want("up a@1")
	})
}

func TestCardThatTurnsBadLeavesTheLastGoodOneDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := new(site).set(oldCardPath, card("a"))
		r := newRig(t, Spec{Location: agentURL}).on(s).start()
		s.set(cardPath, "{")
		advance(time.Minute)
		r.want("up a@1", "down a@1")
		wantError(t, r.err(), cardPath, "not valid JSON")
	})
}

func TestHealthURLAloneDecidesHealth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := new(site).set(cardPath, card("a")).set("/health", failing)
		r := newRig(t, Spec{Location: agentURL, Health: healthURL}).on(s).start()
		r.want("down a@1")
		wantError(t, r.err(), "health check", healthURL)

		s.set("/health", "ok").set(cardPath, failing)
		advance(time.Minute)
		r.want("up a@1")
		wantError(t, r.err(), "cannot fetch")
	})
}

func TestHangingCheckMeansDownAndDelaysNoEdit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := write(t, filepath.Join(t.TempDir(), "a.json"), card("a"))
		s := new(site).set("/health", "ok")
		r := newRig(t, Spec{Location: path, Health: healthURL}).on(s).start()
		s.set("/health", hanging)
		advance(nearInterval)
		write(t, path, cardAt("a", "20"))
		advance(fileDelay)
		r.want("up a@1", "up a@20")

		r.refuse("b") // Nor does a refused card delay a change of health.
		write(t, path, card("b"))
		advance(3*nearTimeout - fileDelay)
		r.want("down a@20")
		wantError(t, r.err(), "no answer within 2s", "the name is taken")
	})
}
