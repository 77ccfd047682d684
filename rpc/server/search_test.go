package server_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"slices"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/internal/testkit/corpus"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

func TestSearchGivesTheSameScoreAndSkillsOverHTTPAndGRPC(t *testing.T) {
	a := startAPI(t, nodetest.Card("Forecaster", "天气预报"), nodetest.Card("Other", "fraud"))
	var page struct {
		Agents []struct {
			Score          float32
			MatchingSkills []string
		}
	}
	a.get("/v1/agents?q=" + url.QueryEscape("明天的天气")).decode(&page)
	found, err := a.discovery().Find(t.Context(), &a2anodev1.FindRequest{Query: &a2anodev1.Query{Text: "明天的天气"}})
	must(t, err)
	if len(page.Agents) != 1 || len(found.GetAgents()) != 1 {
		t.Fatalf("HTTP found %d agents and gRPC %d, want 1", len(page.Agents), len(found.GetAgents()))
	}
	overHTTP, overGRPC := page.Agents[0], found.GetAgents()[0]
	if overHTTP.Score <= 0 || float64(overHTTP.Score) != overGRPC.GetScore() {
		t.Errorf("the scores are %v and %v", overHTTP.Score, overGRPC.GetScore())
	}
	if want := []string{"work"}; !slices.Equal(overHTTP.MatchingSkills, want) || !slices.Equal(overGRPC.GetMatchingSkills(), want) {
		t.Errorf("the skills are %q and %q, want %q", overHTTP.MatchingSkills, overGRPC.GetMatchingSkills(), want)
	}
}

func TestSearchForNothingIsRefused(t *testing.T) {
	a := startAPI(t, nodetest.Card("Other", "fraud"))
	a.get("/v1/agents?q=").refused(http.StatusBadRequest, "is empty")
	a.get("/v1/agents?q=what+is+it%3F").refused(http.StatusBadRequest, "no word to search for")
	a.get("/v1/watch?q=*").refused(http.StatusBadRequest, "no word to search for")
	a.call("POST /v1/query", `{"query":{"text":" "}}`).refused(http.StatusBadRequest, "no word to search for")
}

// publishTools publishes MetaTool's tools, with a name and a description only.
func publishTools(t *testing.T) api {
	data, err := os.ReadFile(corpus.Path(t, "search", "tools.json"))
	must(t, err)
	var tools map[string]string
	must(t, json.Unmarshal(data, &tools))
	var cards []map[string]string
	for name, description := range tools {
		cards = append(cards, map[string]string{"name": name, "description": description, "url": "https://agent.example/a2a"})
	}
	body, err := json.Marshal(cards)
	must(t, err)
	a := startAPI(t)
	a.write("POST /v1/agents", string(body)).ok()
	return a
}

func TestSearchFindsTheRightToolForLabelledQueries(t *testing.T) {
	a := publishTools(t)
	data, err := os.ReadFile(corpus.Path(t, "search", "queries.csv"))
	must(t, err)
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	must(t, err)
	rows = rows[1:]

	var first, topFive [2]int // of the even and the odd rows
	for i, row := range rows {
		found := a.get("/v1/agents?limit=5&q=" + url.QueryEscape(row[0])).page().Agents
		at := slices.IndexFunc(found, func(a agent) bool { return a.ID == "payments/"+agentcard.NameOf(row[1]) })
		if at == 0 {
			first[i%2]++
		}
		if at >= 0 {
			topFive[i%2]++
		}
	}
	t.Logf("in two halves of %d queries: first for %d, in the top five for %d", len(rows)/2, first, topFive)
	percent := func(halves [2]int) float64 { return float64(100*(halves[0]+halves[1])) / float64(len(rows)) }
	if first, topFive := percent(first), percent(topFive); first < 42 || topFive < 62 {
		t.Errorf("the right tool is first for %.1f%% and in the top five for %.1f%%, want 42%% and 62%%", first, topFive)
	}
}
