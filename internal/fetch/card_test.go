package fetch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	currentPath = "/.well-known/agent-card.json"
	olderPath   = "/.well-known/agent.json"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// routes has a handler for each path, and one for any other at "*".
type routes map[string]http.HandlerFunc

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// text serves body. Its headers are names and values in turn.
func text(body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		fmt.Fprint(w, body)
	}
}

func cardText(name string) string {
	return fmt.Sprintf(`{"name":%q,"url":"https://agent.example/a2a/","skills":[]}`, name)
}

func named(name string, headers ...string) http.HandlerFunc { return text(cardText(name), headers...) }

// A rig is an agent, and a fetcher of its card.
type rig struct {
	*CardFetcher
	t *testing.T

	mu       sync.Mutex
	routes   routes
	requests []string
}

func newRig(t *testing.T, path string, routes routes) *rig {
	r := &rig{t: t, routes: routes}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.CardFetcher = NewCardFetcher(newClient(t, server.URL+path, Options{}))
	r.MaxReuse = time.Hour
	return r
}

func newClient(t *testing.T, location string, o Options) *Client {
	t.Helper()
	u, err := ParseURL(location)
	check(t, err)
	c, err := NewClient(u, o)
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

func (r *rig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	r.requests = append(r.requests, req.Method)
	handlers := []http.HandlerFunc{r.routes[req.URL.Path], r.routes["*"], http.NotFound}
	r.mu.Unlock()
	for _, h := range handlers {
		if h != nil {
			h(w, req)
			return
		}
	}
}

func (r *rig) setCurrent(h http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.routes[currentPath] = h
}

// want fetches, checks that the body or the error has part, and returns the
// methods of the requests that this took.
func (r *rig) want(part string) (Card, string) {
	r.t.Helper()
	card, err := r.Fetch(r.t.Context(), DefaultTimeout)
	got := string(card.Body)
	if err != nil {
		got = r.client.Explain(err).Error()
	}
	if !strings.Contains(got, part) {
		r.t.Fatalf("got %s, want %q", got, part)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	methods := strings.Join(r.requests, " ")
	r.requests = nil
	return card, methods
}

func TestSearchFindsTheRightCardOrSaysWhyNot(t *testing.T) {
	right, wrong, other := named("right"), named("wrong"), text(`{"status":"running"}`)
	stream := func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.(http.Flusher).Flush()
		<-req.Context().Done()
	}
	elsewhere := httptest.NewServer(wrong)
	defer elsewhere.Close()
	const under = "/a2a" + currentPath
	for name, c := range map[string]struct {
		path   string
		routes routes
		want   string
	}{
		"the URL given comes first":      {"/a2a", routes{"/a2a": right, "*": wrong}, "right"},
		"a minimal card there":           {"/a2a", routes{"/a2a": text(`{"name":"right"}`), "*": other}, "right"},
		"a home page with a name":        {"/a2a", routes{"/a2a": text(`{"name":"wrong","url":"https://docs.example"}`), under: right}, "right"},
		"a guarded endpoint":             {"/a2a", routes{"/a2a": status(401), under: right}, "right"},
		"an endpoint that fails on GET":  {"/a2a", routes{"/a2a": status(500), under: right}, "right"},
		"an endpoint that streams":       {"/a2a", routes{"/a2a": stream, under: right}, "right"},
		"an endpoint that redirects":     {"/a2a", routes{"/a2a": http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP, under: right}, "right"},
		"the endpoint's card at origin":  {"/a2a", routes{"/a2a": status(405), olderPath: right}, "right"},
		"another agent's card at origin": {"/billing", routes{currentPath: wrong}, "no endpoint with that path"},
		"other JSON at unknown paths":    {"", routes{olderPath: right, "*": other}, "right"},
		"403 at unknown paths":           {"", routes{olderPath: right, "*": status(403)}, "right"},
		"a rate limit":                   {"", routes{currentPath: status(429), olderPath: wrong}, "429"},
		"a timeout":                      {"", routes{currentPath: status(408), olderPath: wrong}, "408"},
		"a failure":                      {"", routes{currentPath: status(502), olderPath: wrong}, "502"},
		"a broken card":                  {"", routes{currentPath: text(`{"name":"broken",}`), olderPath: wrong}, "broken"},
		"a guarded card":                 {"/a2a", routes{"/a2a": status(401), "*": other}, "header-file="},
		"a guarded older card":           {"", routes{olderPath: status(403)}, "header-file="},
		"nothing":                        {"/a2a", routes{}, under + ": it answers 404 Not Found\n  give the agent's base URL"},
	} {
		t.Run(name, func(t *testing.T) { newRig(t, c.path, c.routes).want(c.want) })
	}
}

func TestOnlyALastingAbsenceLeadsToTheOlderPath(t *testing.T) {
	r := newRig(t, "", routes{currentPath: named("new"), olderPath: named("old")})
	for _, code := range []int{400, 401, 403, 404, 410, 429, 500, 503} {
		r.setCurrent(named("new"))
		r.want("new")
		r.setCurrent(status(code))
		for range missesToMove - 1 {
			r.want(fmt.Sprint(code))
		}
	}
	for _, code := range []int{400, 403} {
		r.setCurrent(status(code))
		for range 2 * missesToMove {
			r.want(fmt.Sprint(code))
		}
	}
	r.setCurrent(status(404))
	for range missesToMove - 1 {
		r.want("404")
	}
	r.want("old")
	r.setCurrent(named("new"))
	r.want("new")
}

func TestFailingHomePageHidesNoCardThatWasFound(t *testing.T) {
	var code atomic.Int32
	code.Store(http.StatusNotFound)
	home := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(code.Load())) }
	r := newRig(t, "/a2a", routes{"/a2a": home, "/a2a" + currentPath: named("right")})
	r.MaxReuse = 0
	r.want("right")
	code.Store(http.StatusServiceUnavailable)
	r.want("right")
}

func TestAgentIsAskedInAVersionThatItSpeaks(t *testing.T) {
	by := func(current, unversioned http.HandlerFunc) routes {
		return routes{currentPath: func(w http.ResponseWriter, req *http.Request) {
			map[string]http.HandlerFunc{"1.0": current, "": unversioned}[req.Header.Get("A2A-Version")](w, req)
		}}
	}
	for name, routes := range map[string]routes{
		"only 1.0":          by(named("right"), status(400)),
		"both":              by(named("right"), named("wrong")),
		"only 0.3":          by(status(400), named("right")),
		"only 0.3, in JSON": by(text(`{"jsonrpc":"2.0","error":{"code":-32009}}`), named("right")),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", routes)
			r.want("right")
			if _, methods := r.want("right"); methods != "GET" {
				t.Errorf("the second fetch made the requests %s", methods)
			}
			check(t, newClient(t, r.client.URL().String()+currentPath, Options{}).CheckHealth(t.Context(), DefaultTimeout))
		})
	}
}

func TestDownloadIsReusedAsFarAsTheAgentAllows(t *testing.T) {
	yesterday := time.Now().Add(-24 * time.Hour)
	conditional := func(tag string, modified time.Time) http.HandlerFunc {
		return func(w http.ResponseWriter, req *http.Request) {
			w.Header().Set("ETag", tag)
			http.ServeContent(w, req, "card.json", modified, strings.NewReader(cardText("a")))
		}
	}
	getOnly := func(w http.ResponseWriter, req *http.Request) {
		map[string]http.HandlerFunc{"GET": named("a", "Cache-Control", "max-age=600"), "HEAD": status(405)}[req.Method](w, req)
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		methods string
		reused  bool
	}{
		"ETag":              {conditional(`W/"1"`, time.Time{}), "GET", true},
		"Last-Modified":     {conditional("", yesterday), "GET", true},
		"max-age":           {named("a", "Cache-Control", `public, Max-Age="600"`), "HEAD", true},
		"max-age, GET only": {getOnly, "HEAD", true},
		"Expires":           {named("a", "Expires", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)), "HEAD", true},
		"aged":              {named("a", "Cache-Control", "max-age=600", "Age", "600"), "GET", false},
		"no-cache":          {named("a", "Cache-Control", "max-age=600, no-cache"), "GET", false},
		"nothing":           {named("a"), "GET", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", routes{currentPath: c.handler})
			r.want(`"a"`)
			if card, methods := r.want(`"a"`); methods != c.methods || card.Reused != c.reused {
				t.Errorf("made the requests %s, and reused: %t", methods, card.Reused)
			}
			r.MaxReuse = 0
			if card, _ := r.want(`"a"`); card.Reused {
				t.Error("the download is reused past its bound")
			}
			r.MaxReuse = time.Hour
			r.setCurrent(named("changed"))
			r.want("changed")
		})
	}
}

func FuzzCachingHeaders(f *testing.F) {
	f.Add("max-age=60", "10", "Sat, 01 Jan 2000 00:02:02 GMT")
	f.Add(`no-cache="x", max-age=99999999999999999999`, "-1", "Fri, 31 Dec 9999 23:59:59 GMT")
	f.Fuzz(func(t *testing.T, control, age, when string) {
		h, now := http.Header{"Cache-Control": {control}, "Age": {age}, "Expires": {when}, "Retry-After": {when}}, time.Unix(0, 0)
		if wait, fresh := retryAfter(h, now), freshness(h, now); wait < 0 || wait > MaxRetryAfter || fresh < 0 {
			t.Errorf("waits %s, and is fresh for %s", wait, fresh)
		}
	})
}
