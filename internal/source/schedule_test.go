package source

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const farURL = "http://agent.example"

// A meter counts GET requests, and passes all requests to a handler that a test may replace.
type meter struct {
	mu      sync.Mutex
	handler http.Handler
	gets    int
}

func newMeter(h http.Handler) *meter { return new(meter).use(h) }

// use replaces the handler, and starts counting again.
func (m *meter) use(h http.Handler) *meter {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.handler, m.gets = h, 0
	return m
}

func (m *meter) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	m.mu.Lock()
	if req.Method == http.MethodGet {
		m.gets++
	}
	h := m.handler
	m.mu.Unlock()
	h.ServeHTTP(w, req)
}

func (m *meter) wantGets(t *testing.T, least, most int) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if got := m.gets; got < least || got > most {
		t.Errorf("%d GET requests, want %d to %d", got, least, most)
	}
}

// answering gives one answer to every request. Each header is "NAME: VALUE".
func answering(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func serving(body string, headers ...string) http.HandlerFunc {
	return answering(http.StatusOK, body, headers...)
}

func delayed(d time.Duration, h http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		select {
		case <-time.After(d):
			h.ServeHTTP(w, req)
		case <-req.Context().Done():
		}
	}
}

func TestOnlyWhatLooksLikeANeighbourIsNear(t *testing.T) {
	for location, want := range map[string]bool{
		"http://127.0.0.1": true, "https://[::1]:8443": true, "https://LOCALHOST.": true, "http://0.0.0.0:8000": true,
		"http://10.0.3.7": true, "http://scorer": true, "http://host.docker.internal:8000": true,
		"https://scorer.run.example": false, "https://10.0.3.7:8443": false, "http://203.0.113.7:8000": false,
		"http://scorer.payments.svc.cluster.local": false,
	} {
		u, err := url.Parse(location)
		check(t, err)
		if isNear(u) != want {
			t.Errorf("%s: near is not %t", location, want)
		}
	}
}

func TestFarAgentIsAskedOnceAMinuteAndItsDeathConfirmedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMeter(serving(card("a")))
		r := newRig(t, Spec{Location: farURL}).on(m).start()
		advance(24 * time.Hour)
		r.want("up a@1")
		m.wantGets(t, 1440, 1441)

		m.use(answering(http.StatusInternalServerError, ""))
		advance(farInterval + 3*nearInterval)
		r.want("down a@1")
		advance(time.Hour)
		m.wantGets(t, 60, 70)

		m.use(serving(card("a")))
		advance(farInterval)
		r.want("up a@1")
	})
}

func TestIntervalAndTimeoutApplyToFetchesAndChecks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMeter(serving(card("a")))
		r := newRig(t, Spec{Location: agentURL, Health: healthURL, Interval: 10 * time.Minute, Timeout: 30 * time.Second}).on(m).start()
		m.use(delayed(20*time.Second, serving(cardAt("a", "2"))))
		advance(55 * time.Minute)
		r.want("up a@1", "up a@2")
		check(t, r.err())
		m.wantGets(t, 10, 10)
	})
}

func TestLongMaxAgeKeepsNoDeadAgentUp(t *testing.T) {
	const cached = "Cache-Control: public, max-age=86400"
	for name, fail := range map[string]func(*rig, *meter){
		"killed":     func(r *rig, _ *meter) { _ = r.agent.Close() },
		"hanging":    func(_ *rig, m *meter) { m.use(delayed(time.Hour, nil)) },
		"failing":    func(_ *rig, m *meter) { m.use(answering(http.StatusBadGateway, "")) },
		"200, error": func(_ *rig, m *meter) { m.use(serving(`{"error":"no model"}`, cached)) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newMeter(serving(card("a"), cached))
				r := newRig(t, Spec{Location: agentURL}).on(m).start()
				advance(30 * time.Second)
				m.wantGets(t, 1, 1)
				fail(r, m)
				advance(10 * time.Second)
				r.want("up a@1", "down a@1")
			})
		})
	}
}

func TestSlowAgentIsPublishedAndStaysUp(t *testing.T) {
	for _, delays := range [][]time.Duration{{10 * time.Second, 12 * time.Second}, {0, 3 * time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			m := newMeter(delayed(delays[0], serving(card("a"))))
			r := newRig(t, Spec{Location: agentURL}).on(m).start()
			advance(delays[0])
			r.want("up a@1")
			m.use(delayed(delays[1], serving(card("a"))))
			advance(10 * time.Minute)
			r.want()
		})
	}
}

func TestRetryAfterIsHonouredWithinABound(t *testing.T) {
	for _, c := range []struct {
		status     int
		retryAfter string
		quiet      time.Duration
		want       []string
	}{
		{http.StatusTooManyRequests, "60", time.Minute, nil},
		{http.StatusTooManyRequests, "Sat, 01 Jan 2000 00:02:02 GMT", 2 * time.Minute, nil},
		{http.StatusTooManyRequests, "99999999999999999999", 10 * time.Minute, nil},
		{http.StatusServiceUnavailable, "60", time.Minute, []string{"down a@1", "up a@1"}},
		{http.StatusServiceUnavailable, "3", 3 * time.Second, nil},
	} {
		for _, spec := range []Spec{{Location: agentURL}, {Location: write(t, t.TempDir()+"/a.json", card("a")), Health: healthURL}} {
			synctest.Test(t, func(t *testing.T) {
				m := newMeter(serving(card("a")))
				r := newRig(t, spec).on(m).start()
				r.want("up a@1")
				m.use(answering(c.status, "", "Retry-After: "+c.retryAfter))
				advance(nearInterval + c.quiet - time.Millisecond)
				m.wantGets(t, 1, 1)
				m.use(serving(card("a")))
				advance(time.Millisecond)
				r.want(c.want...)
				check(t, r.err())
			})
		}
	}
}

func TestAgentThatDiesDuringARetryAfterGoesDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMeter(serving(card("a")))
		r := newRig(t, Spec{Location: agentURL}).on(m).start()
		m.use(answering(http.StatusTooManyRequests, "", "Retry-After: 600"))
		advance(time.Minute)
		r.want("up a@1")
		wantError(t, r.err(), "429", "interval=")
		check(t, r.agent.Close())
		advance(3 * nearInterval)
		r.want("down a@1")
	})
}

func TestEndlessRateLimitIsBackedOffFromAndEndsInDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMeter(serving(card("a")))
		r := newRig(t, Spec{Location: agentURL}).on(m).start()
		m.use(answering(http.StatusTooManyRequests, ""))
		advance(rateLimitGrace)
		r.want("up a@1")
		m.wantGets(t, 5, 10)
		advance(time.Minute)
		r.want("down a@1")
	})
}

func TestErrorInPlaceOfTheCardMeansDown(t *testing.T) {
	for _, body := range []string{
		"", "OK", webPage, "{}", `{"name":`, `{"error":"no model"}`, `{"jsonrpc":"2.0","error":{"code":-32603}}`,
		`{"name":"TypeError","message":"x is undefined"}`, `{"name":"gateway","status":"starting"}`,
	} {
		synctest.Test(t, func(t *testing.T) {
			m := newMeter(serving(card("a")))
			r := newRig(t, Spec{Location: agentURL, PublicURL: "https://a.example"}).on(m).start()
			m.use(serving(body))
			advance(3 * nearInterval)
			r.want("up a@1", "down a@1")
			if got := strings.Count(fmt.Sprint(r.err()), "cannot publish"); got != 1 {
				t.Errorf("%q is reported %d times: %v", body, got, r.err())
			}
			m.use(serving(card("a")))
			advance(nearInterval)
			r.want("up a@1")
		})
	}
}
