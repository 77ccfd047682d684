package agentcard_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/testkit/corpus"
)

func load(t testing.TB, elem ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(corpus.Path(t, elem...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// publish reads, serves and describes each card of a file, as a node does.
func publish(t *testing.T, elem ...string) ([]*agentcard.Facts, error) {
	t.Helper()
	cards, err := agentcard.ReadAll(load(t, elem...))
	if err != nil {
		return nil, err
	}
	var all []*agentcard.Facts
	for _, c := range cards {
		served, err := c.Serve(agentcard.Placement{AdvertisedHost: "10.0.0.7"})
		if err != nil {
			return nil, err
		}
		all = append(all, checkServed(t, c, served))
		if again, _ := serve(t, string(served), agentcard.Placement{}); !bytes.Equal(again, served) {
			t.Errorf("serving a served card changes it:\n%s\n%s", served, again)
		}
	}
	return all, nil
}

func TestRealCardsGiveTheExpectedResult(t *testing.T) {
	causes := map[string]string{"no name": "no name", "no usable endpoint": "--public-url", "not JSON": "not valid JSON"}
	rows := strings.Split(strings.Trim(string(load(t, "cards", "wild", "EXPECTED.tsv")), "\n"), "\n")
	for _, row := range rows[1:] {
		want := strings.Split(row, "\t")
		t.Run(want[0], func(t *testing.T) {
			all, err := publish(t, "cards", "wild", want[0])
			if want[1] == "refuse" {
				wantError(t, err, causes[want[2]])
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if got := []string{all[0].Name, all[0].Interfaces[0].URL, strconv.Itoa(len(all[0].Skills))}; !slices.Equal(got, want[2:]) {
				t.Errorf("got %q, want %q", got, want[2:])
			}
		})
	}
}

func TestSmallCardsGiveTheExpectedResult(t *testing.T) {
	const old = "https://ledger.example.com/a2a JSONRPC 0.3"
	for file, want := range map[string]string{
		"no-transport":     "| " + old + " |",
		"powershell":       "| " + old + " |",
		"wildcard-host":    "| http://10.0.0.7:8080/a2a JSONRPC 0.3 |",
		"localhost":        "| http://localhost:9999/ JSONRPC 0.3 loopback |",
		"scope-spellings":  "| [[bearer]] |",
		"openapi-security": "| [[apiKey]] |",
		"unknown-auth":     "| [[unknown]] |",
		"snake-case-nulls": "HTTP+JSON 1.0 | [[none]] | [pushNotifications] [text/plain]",
		"non-ascii":        "rapprochement-café-对账 |",
	} {
		all, err := publish(t, "cards", "small", file+".json")
		if len(all) == 0 {
			t.Errorf("%s: %v", file, err)
		}
		for _, f := range all {
			if got := fmt.Sprintf("%s | %s | %v | %v %v", f.Name, interfaces(f), f.Auth, f.Capabilities, f.InputModes); !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", file, got, want)
			}
		}
	}
	for file, want := range map[string][]string{
		"no-endpoint":    {"--public-url"},
		"duplicate-key":  {"line 16:", `duplicate key "url"`},
		"trailing-comma": {"line 15:", "trailing comma"},
	} {
		_, err := publish(t, "cards", "small", file+".json")
		wantError(t, err, want...)
	}
}

func TestCardsFromGuidesGiveTheirCounts(t *testing.T) {
	type counts struct{ agents, skills, push, bearer, oauth, open int }
	one := map[bool]int{true: 1}
	for file, want := range map[string]counts{
		"outdoorgear": {agents: 3, skills: 7, push: 2, bearer: 2, oauth: 1},
		"hotel":       {agents: 1, skills: 1, push: 1, bearer: 1},
		"claims":      {agents: 1, skills: 1, bearer: 1},
	} {
		all, err := publish(t, "cards", "guides", file+".json")
		got := counts{agents: len(all)}
		for _, f := range all {
			got.skills += len(f.Skills)
			got.push += one[slices.Contains(f.Capabilities, "pushNotifications")]
			got.bearer += one[f.Accepts([]string{"bearer"})]
			got.oauth += one[f.Accepts([]string{"oauth2"})]
			got.open += one[f.Accepts([]string{"none"})]
		}
		if got != want {
			t.Errorf("%s: got %+v, %v; want %+v", file, got, err, want)
		}
	}
}

func TestPayloadsEqualThoseOfTheSDKs(t *testing.T) {
	files, _ := filepath.Glob(corpus.Path(t, "signatures", "cards", "*.json"))
	if len(files) == 0 {
		t.Fatal("no cards found")
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		for suffix, payload := range map[string]func([]byte) ([]byte, error){".go.txt": agentcard.PayloadA, ".js.txt": agentcard.FormB.Payload} {
			got, err := payload(load(t, "signatures", "cards", name+".json"))
			if want := load(t, "signatures", "payloads", name+suffix); !bytes.Equal(got, want) {
				t.Errorf("%s%s: %v\n got %s\nwant %s", name, suffix, err, got, want)
			}
		}
	}
}

func TestTheFormThatEverySDKAcceptedIsServedUnchanged(t *testing.T) {
	for _, name := range []string{"01-plain", "12-dual", "13-dual-sec", "16-dual-apikey-oauth"} {
		served, _ := serve(t, string(load(t, "signatures", "cards", name+".json")), agentcard.Placement{})
		if got, _ := agentcard.PayloadA(served); !bytes.Equal(got, load(t, "signatures", "payloads", name+".go.txt")) {
			t.Errorf("%s is served as %s", name, got)
		}
	}
}
