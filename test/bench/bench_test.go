package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

func TestEveryCardHasTheStatedSizeAndItsOwnProse(t *testing.T) {
	descriptions := map[string]bool{}
	for a := agent(0); a < manyNamespaces*namespaceSize; a += 997 {
		for _, revision := range []int{0, 1000} {
			text := a.card(revision)
			var card struct{ Description string }
			if err := json.Unmarshal(text, &card); err != nil || len(text) != cardSize {
				t.Fatalf("a card has %d bytes (%v): %s", len(text), err, text)
			}
			if descriptions[card.Description] {
				t.Fatalf("two cards say %q", card.Description)
			}
			descriptions[card.Description] = true
		}
	}
}

func TestOnlyTheRightAgentWithItsCardPassesALookup(t *testing.T) {
	q := lookup{want: 7}
	right := e2e.Agent{ID: q.want.id(), Card: q.want.card(0)}
	if err := q.check([]e2e.Agent{right}); err != nil {
		t.Error(err)
	}
	for name, found := range map[string][]e2e.Agent{
		"no agent":       nil,
		"two agents":     {right, right},
		"another agent":  {{ID: agent(8).id(), Card: right.Card}},
		"another's card": {{ID: right.ID, Card: agent(8).card(0)}},
		"no card":        {{ID: right.ID}},
	} {
		if q.check(found) == nil {
			t.Errorf("%s passes", name)
		}
	}
}

func TestATargetIsJudgedByTheMedianRound(t *testing.T) {
	ours, theirs := []float64{10, 20, 100}, []float64{100, 100, 100}
	for _, c := range []struct {
		row row
		met bool
	}{
		{row{Ours: ours, Theirs: theirs, Target: atLeast(0.2)}, true},
		{row{Ours: ours, Theirs: theirs, Target: atLeast(0.3)}, false},
		{row{Ours: ours, Theirs: theirs, Faster: true, Target: atLeast(5)}, true},
		{row{Ours: ours, Theirs: theirs, Faster: true, Target: atLeast(6)}, false},
		{row{Ours: ours, Target: atMost(20)}, true},
		{row{Ours: ours, Target: under(20)}, false},
	} {
		if c.row.met() != c.met {
			t.Errorf("scores %v against %v: met is %t", c.row.scores(), *c.row.Target, !c.met)
		}
	}
}

func TestSavedResultsPrintAndChartWithoutMeasuring(t *testing.T) {
	saved, chart := filepath.Join(t.TempDir(), "run.json"), filepath.Join(t.TempDir(), "run.svg")
	r := results{Setup: setup{Hardware: "2 cores <of> R&D"}, Rows: []row{
		{Measure: "kill", Name: "All see it", Unit: "ms", Ours: []float64{100}, Peer: "Serf", Theirs: []float64{8000}, Faster: true, Target: atLeast(20)},
	}}
	if err := r.save(saved); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	if code := exitCode(t.Context(), []string{"--from", saved, "--chart", chart}, &stdout, &stderr); code != 0 {
		t.Fatalf("exit %d: %s", code, &stderr)
	}
	if want := "100 ms Serf 8000 ms 80x faster >= 20 yes"; !strings.Contains(strings.Join(strings.Fields(stdout.String()), " "), want) {
		t.Errorf("want %q in:\n%s", want, &stdout)
	}
	text, err := os.ReadFile(chart)
	if err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Bars []struct {
			Width int `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal(text, &svg); err != nil || len(svg.Bars) != 2 || svg.Bars[0].Width != barsWidth/80 || svg.Bars[1].Width != barsWidth {
		t.Errorf("the bars are not to scale (%v):\n%s", err, text)
	}
}

func TestAMissingToolIsNamedWithItsDebianPackage(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := etcd.version(t.Context()); err == nil || !strings.Contains(err.Error(), "apt-get install etcd-server") {
		t.Errorf("got %v", err)
	}
}

func TestSerfsLogBecomesNewsWhereverItIsSplit(t *testing.T) {
	const log = "03:58:00 [INFO] serf: EventMemberJoin: serf-1 127.0.0.3\n" +
		"03:58:01 [INFO] agent: Received event: user-event: changed-1-2\n" +
		"03:58:02 [INFO] memberlist: Suspect serf-12 has failed, no acks received\n" +
		"03:58:07 [INFO] serf: EventMemberFailed: serf-12 127.0.0.3\n"
	for split := range len(log) {
		l := &serfLog{board: newBoard()}
		_, _ = l.Write([]byte(log[:split]))
		_, _ = l.Write([]byte(log[split:]))
		if r := l.board.reports; len(r) != 3 || r[joined(1)] != 1 || r[changed(1, 2)] != 1 || r[lost(12)] != 1 {
			t.Fatalf("split at %d: %v", split, r)
		}
	}
}

// A command has the form of a reply, so each must come back as it was written.
func FuzzRedisReply(f *testing.F) {
	f.Add("*2\r\n$-1\r\n$1\r\na\r\n")
	f.Add("-ERR wrong\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = readReply(bufio.NewReader(strings.NewReader(text)))
		command := []string{"SET", text[:min(len(text), maxReplyString)]}
		reply, err := readReply(bufio.NewReader(bytes.NewReader(appendCommand(nil, command))))
		if err != nil || !slices.EqualFunc(reply, command, func(got []byte, want string) bool { return string(got) == want }) {
			t.Errorf("%q came back as %q (%v)", command, reply, err)
		}
	})
}
