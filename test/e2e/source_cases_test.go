package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/internal/testkit/corpus"
)

// A sourceCase is a card file, or a mock agent and the source that names it at
// ORIGIN, with the right result.
type sourceCase struct {
	Right   string
	Card    json.RawMessage
	Source  string
	Options []string
	Routes  map[string]mockRoute
	Expect  struct {
		Interfaces [][2]string // each a URL and a binding
		// OrRefusedNaming allows a refusal in place of Interfaces. A node needs none.
		OrRefusedNaming string
		FoundBy         map[string]string
		CheckPasses     bool
		CheckFlags      string // a field
		// The rest must hold for so many seconds.
		Seconds      int
		CardURLHolds bool
		Stays        struct{ Version string }
		AtMost       map[int]int // answers by status
	}
}

func TestReportedSourcesGiveTheRightResult(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(corpus.Path(t, "sources", "*.json"))
	if check(t, err); len(paths) == 0 {
		t.Fatal("the test data has no sources")
	}
	// The cases mostly wait, so they all run at once, whatever the number of cores.
	var cases sync.WaitGroup
	defer cases.Wait()
	for _, path := range paths {
		cases.Go(func() { t.Run(filepath.Base(path), func(t *testing.T) { readSourceCase(t, path).run(t) }) })
	}
}

func readSourceCase(t *testing.T, path string) (c sourceCase) {
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	dec := json.NewDecoder(file)
	dec.DisallowUnknownFields() // Or an expectation could go unchecked.
	check(t, dec.Decode(&c))
	return c
}

func (c sourceCase) run(t *testing.T) {
	t.Log(c.Right)
	agent := newMockAgent(t, c.Routes)
	source := strings.ReplaceAll(strings.Join(append([]string{c.Source}, c.Options...), ";"), "ORIGIN", agent.URL)
	if c.Card != nil {
		source = cardFile(t, c.Card)
	}
	if field := c.Expect.CheckFlags; field != "" {
		if printed, _ := runOffline(t, "check", source); !strings.Contains(printed, "."+field+": ") {
			t.Errorf("check has no finding at %s:\n%s", field, printed)
		}
		return
	}
	if c.Expect.CheckPasses {
		_, err := runOffline(t, "check", "--dev", source)
		check(t, err)
	}

	n, query := followSources(t, source), url.Values{}
	for name, value := range c.Expect.FoundBy {
		query.Set(name, value)
	}
	first := awaitOneUp(t, n, query.Encode())
	c.checkInterfaces(t, first, agent.URL)
	for end := time.Now().Add(time.Duration(c.Expect.Seconds) * time.Second); time.Now().Before(end); <-time.After(10 * pollInterval) {
		c.checkSteady(t, n, first)
	}
	for status, most := range c.Expect.AtMost {
		if got := agent.answered(status); got == 0 || got > most {
			t.Errorf("the agent answered %d times with %d, want 1 to %d", got, status, most)
		}
	}
}

func (c sourceCase) checkInterfaces(t *testing.T, a Agent, origin string) {
	var served struct {
		SupportedInterfaces []struct{ URL, ProtocolBinding string }
	}
	check(t, json.Unmarshal(a.Card, &served))
	var got [][2]string
	for _, in := range served.SupportedInterfaces {
		got = append(got, [2]string{strings.Replace(in.URL, origin, "ORIGIN", 1), in.ProtocolBinding})
	}
	if want := c.Expect.Interfaces; want != nil && !slices.Equal(got, want) {
		t.Errorf("the interfaces are %q, want %q", got, want)
	}
}

func (c sourceCase) checkSteady(t *testing.T, n *Node, first Agent) {
	agents, err := n.Find(t.Context(), "")
	check(t, are(agents, err, first.ID+" "+cmp.Or(c.Expect.Stays.Version, first.Version)+" up"))
	if !c.Expect.CardURLHolds {
		return
	}
	_, err = n.Get(t.Context(), strings.TrimPrefix(first.CardURL, "http://"+n.API))
	check(t, err)
	if !bytes.Equal(agents[0].Card, first.Card) {
		t.Fatalf("the card was published again:\n%s\n%s", first.Card, agents[0].Card)
	}
}
