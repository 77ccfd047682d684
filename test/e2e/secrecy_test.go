package e2e

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A secrecyTrial is a fleet in which every link has one end at an outsider, which is also the only voter.
type secrecyTrial struct {
	t        *testing.T
	fleet    *Fleet
	tap      *Wiretap
	outsider *Node
}

func newSecrecyTrial(t *testing.T) *secrecyTrial {
	t.Helper()
	s := &secrecyTrial{t: t, fleet: newFleet(t, "acme")}
	s.tap = s.fleet.Wiretap("shop")
	var err error
	s.outsider, err = s.tap.Start(t.Context(), Spec{Name: "outsider", Flags: []string{"--voter", "--log-level", "debug"}}, issueAnother(t, s.fleet, "shop", "--voter"))
	check(t, err)
	eventually(t, func() error {
		_, err := s.outsider.Run(t.Context(), "ledger", "init", "--fleet", s.fleet.Folder())
		return err
	})
	return s
}

func (s *secrecyTrial) join(name, namespace string, flags ...string) *Node {
	s.t.Helper()
	n, err := s.tap.Start(s.t.Context(), Spec{Name: name, Join: []*Node{s.outsider}, Flags: flags}, issueAnother(s.t, s.fleet, namespace))
	check(s.t, err)
	return n
}

func (s *secrecyTrial) run(n *Node, args ...string) (out string) {
	s.t.Helper()
	eventually(s.t, func() error {
		data, err := n.Run(s.t.Context(), args...)
		out = string(data)
		return err
	})
	return out
}

const secretAgent = "hr/layoff-planner"

func secretCard(version, url string) []byte {
	return fmt.Appendf(nil, `{"name":"Layoff Planner","description":"Ranks redundancies.","version":%q,"url":%q,
		"skills":[{"id":"downsize","name":"Severance","description":"Works out payouts.","tags":["restructuring"]}]}`, version, url)
}

func TestALateMemberBehindOutsidersFindsAndCallsAnAgentWhosePublisherHasGone(t *testing.T) {
	t.Parallel()
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"result":{"kind":"message","messageId":"1","role":"agent","parts":[{"kind":"text","text":"planned"}]}}`)
	}))
	defer agent.Close()
	s := newSecrecyTrial(t)
	publisher := s.join("publisher", "hr", "--card", cardFile(t, secretCard("1.0.0", agent.URL))+";visible-to=finance;visible-to=legal")
	holder := s.join("holder", "legal")
	awaitFound(t, holder, "tag=restructuring", secretAgent+" 1.0.0 up")
	publisher.Kill()

	late := s.join("late", "finance")
	awaitFound(t, late, "q=redundancies", secretAgent+" 1.0.0 stale")
	answer, err := http.Post("http://"+late.API+"/call/"+secretAgent+"/", "application/json",
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":{"role":"user","messageId":"1","parts":[]}}}`))
	check(t, err)
	defer answer.Body.Close()
	if body, _ := io.ReadAll(answer.Body); !bytes.Contains(body, []byte("planned")) {
		t.Errorf("the call got %s: %s", answer.Status, body)
	}
	awaitFound(t, s.outsider, "")
}

func TestAnOutsiderStoresLogsServesAndIsSentNoWordOfAPrivateCard(t *testing.T) {
	t.Parallel()
	for place, words := range liveAndSearch(t, true) {
		if len(words) > 0 {
			t.Errorf("%s: %q", place, words)
		}
	}
}

// It shows that the search can fail. A node logs nothing of another's cards, public or not.
func TestTheSameSearchFindsEveryWordOfACardThatIsNotSealed(t *testing.T) {
	t.Parallel()
	found := liveAndSearch(t, false)
	for _, place := range []string{"sent", "served", "cache.db", "history.db"} {
		if len(found[place]) != len(secretWords)+1 {
			t.Errorf("%s has only %q", place, found[place])
		}
	}
}

var secretWords = []string{"layoff", "redundanc", "downsize", "severance", "payouts", "restructuring", "hush.internal", "7.31.9"}

// liveAndSearch does all that can be done with an agent, and returns which of its words the outsider has, by place.
func liveAndSearch(t *testing.T, isPrivate bool) map[string][]string {
	t.Helper()
	s := newSecrecyTrial(t)
	publisher, member := s.join("publisher", "hr"), s.join("member", "finance")
	var flags []string
	if isPrivate {
		flags = []string{"--visible-to", "finance"}
	}
	// Before the agent exists, nobody knows that it will be private.
	if _, err := member.Run(t.Context(), "wait", secretAgent, "--everywhere", "--timeout", "200ms"); err == nil {
		t.Fatal("the wait ended with no agent")
	}
	for _, version := range []string{"7.31.8", "7.31.9"} {
		s.run(publisher, append([]string{"publish", cardFile(t, secretCard(version, "https://hush.internal/a2a"))}, flags...)...)
		s.run(member, "wait", secretAgent, "--everywhere", "--version", version)
	}
	agents, err := member.Find(t.Context(), "tag=restructuring")
	check(t, are(agents, err, secretAgent+" 7.31.9 up"))
	s.run(publisher, "drain", secretAgent, "--wait", "1m")
	awaitFound(t, member, "status=down", secretAgent+" 7.31.9 down")
	s.run(publisher, "drain", secretAgent, "--undo")
	s.run(member, "why", secretAgent)
	eventually(t, func() error { return mentions(s.run(member, "audit", secretAgent), "7.31.9") })
	awaitFound(t, s.join("late", "finance"), "", secretAgent+" 7.31.9 up")

	places := map[string][]byte{"served": s.askOutsider()}
	gather := func() {
		places["served"] = append(places["served"], s.askOutsider()...)
		s.readOutsidersFiles(places)
	}
	s.block(member, isPrivate) // A policy has the cache written.
	gather()
	s.run(publisher, "withdraw", secretAgent)
	eventually(t, func() error { return mentions(s.run(member, "audit", secretAgent), "withdr") })
	gather()
	check(t, s.outsider.Stop())
	s.readOutsidersFiles(places)
	places["sent"], places["logged"] = s.tap.Heard(), []byte(s.outsider.Log())

	found := make(map[string][]string)
	for place, data := range places {
		found[place] = searchFor(data, strings.TrimPrefix(agents[0].Digest, "sha256:"))
	}
	return found
}

// readOutsidersFiles adds each to the place of its name.
func (s *secrecyTrial) readOutsidersFiles(places map[string][]byte) {
	s.t.Helper()
	check(s.t, filepath.WalkDir(s.outsider.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		places[entry.Name()] = append(places[entry.Name()], data...)
		return err
	}))
}

// block blocks the agent, by the line that a refusal gives if it is private.
func (s *secrecyTrial) block(through *Node, isPrivate bool) {
	s.t.Helper()
	policy := func(agent string) []string {
		return []string{"policy", "apply", cardFile(s.t, []byte("block:\n  - agent: "+agent+"\n")), "--fleet", s.fleet.Folder()}
	}
	agent := secretAgent
	if isPrivate {
		_, err := through.Run(s.t.Context(), policy(agent)...)
		failsSaying(s.t, err, "is private")
		agent = regexp.MustCompile(`hr/private:[\w-]+`).FindString(err.Error())
	}
	s.run(through, policy(agent)...)
	awaitFound(s.t, through, "")
	later := s.join("after-the-block", "finance")
	eventually(s.t, func() error { return mentions(s.run(later, "policy", "show", "--hidden"), secretAgent) })
	awaitFound(s.t, later, "")
}

// askOutsider names nothing of the card, since an answer may repeat its question.
func (s *secrecyTrial) askOutsider() (served []byte) {
	s.t.Helper()
	for _, path := range []string{
		"/v1/agents?status=up&status=stale&status=down", "/v1/agents?namespace=hr", "/v1/agents?q=planner+ranks+works", "/v1/tags", "/v1/status", "/v1/peers",
		"/v1/policy", "/v1/ledger", "/metrics", "/.well-known/ai-catalog.json", "/",
	} {
		body, err := s.outsider.Get(s.t.Context(), path)
		check(s.t, err)
		served = append(served, body...)
	}
	for _, args := range [][]string{{"audit"}, {"audit", "--json"}, {"audit", "verify"}, {"policy", "show", "--hidden"}} {
		served = append(served, s.run(s.outsider, args...)...)
	}
	out, err := s.outsider.Run(s.t.Context(), "why", "hr/layof-planer") // Near enough for a suggestion.
	return fmt.Append(served, string(out), err)
}

// searchFor lists the secret words and the digest that are in data: as they are, in base64, or deflated as cards travel.
func searchFor(data []byte, digest string) []string {
	layers := [][]byte{data}
	for _, text := range regexp.MustCompile(`[A-Za-z0-9+/]{24,}`).FindAll(data, -1) {
		decoded, _ := base64.RawStdEncoding.DecodeString(string(text))
		layers = append(layers, decoded)
	}
	for _, layer := range layers {
		layers = append(layers, inflateEverywhere(layer))
	}
	rawDigest, _ := hex.DecodeString(digest)
	found := make(map[string]bool)
	for _, layer := range layers {
		lower := bytes.ToLower(layer)
		for _, word := range secretWords {
			if bytes.Contains(lower, []byte(word)) {
				found[word] = true
			}
		}
		if bytes.Contains(layer, rawDigest) || bytes.Contains(layer, []byte(digest)) {
			found["its digest"] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// inflateEverywhere tries each byte that could begin a block with codes of its own, as a card's does.
func inflateEverywhere(data []byte) []byte {
	const blockType, dynamicCodes = 0b110, 0b100
	var all bytes.Buffer
	inflater := flate.NewReader(nil)
	for at, first := range data {
		if first&blockType == dynamicCodes {
			_ = inflater.(flate.Resetter).Reset(bytes.NewReader(data[at:]), nil)
			_, _ = io.CopyN(&all, inflater, 1<<16) // Most are no stream.
		}
	}
	return all.Bytes()
}
