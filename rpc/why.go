package rpc

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/explain"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

// maxSourcesExplained is how many failing card sources one explanation quotes.
const maxSourcesExplained = 3

func (f *httpFace) why(w http.ResponseWriter, r *http.Request) error {
	query, err := parseFilters(r.URL.RawQuery)
	if err != nil {
		return err
	}
	response, err := f.service.why(agentOf(r), query)
	if err != nil {
		return err
	}
	return writeMessage(w, response)
}

func (f *grpcFace) Why(_ context.Context, request *a2anodev1.WhyRequest) (*a2anodev1.WhyResponse, error) {
	query, err := storeQuery(request.GetQuery())
	if err != nil {
		return nil, err
	}
	return f.service.why(request.GetId(), query)
}

// why adds to the store's explanation what only the node knows. Unlike a lookup
// it answers before the first sync, since that is one of the things to explain.
func (s *service) why(id string, query catalog.Query) (*a2anodev1.WhyResponse, error) {
	unsynced := s.node.Unsynced()
	e, err := explain.Why(s.view, id, query)
	if err != nil {
		return nil, err
	}
	if status := s.node.Status(); record.NamespaceOf(e.Agent) == status.GetNamespace() {
		e = withSources(e, status.GetSources())
	}
	if unsynced != nil && e.Verdict != explain.VerdictReturned {
		e.Sentences = slices.Insert(e.Sentences, 1, fmt.Sprintf("That proves little, since %v. Check --join.", unsynced))
	}
	response := &a2anodev1.WhyResponse{Reason: string(e.Verdict)}
	for _, sentence := range e.Sentences {
		response.Explanation = append(response.Explanation, strings.ToValidUTF8(oneLine(sentence), "?"))
	}
	return response, nil
}

func oneLine(text string) string { return strings.NewReplacer("\n  ", "; ", "\n", "; ").Replace(text) }

// withSources adds the failures of this node's card sources that bear on an agent
// of its namespace. A card that was refused there never reached the gate.
func withSources(e explain.Explanation, sources []*a2anodev1.Source) explain.Explanation {
	_, name, _ := strings.Cut(e.Agent, "/")
	absent := e.Verdict == explain.VerdictUnknown || e.Verdict == explain.VerdictWithdrawn
	var notes []string
	for _, source := range sources {
		failure := source.GetError()
		switch refusal := refusalIn(failure, name); {
		case failure == "":
		case absent && refusal != "":
			return explain.Explanation{Agent: e.Agent, Verdict: explain.VerdictRefused, Sentences: []string{
				fmt.Sprintf("This node refused its own card of %s: %s.", e.Agent, refusal),
				"Mend the card, and the node takes it with no restart.",
			}}
		case slices.Contains(source.GetAgents(), name):
			notes = append(notes, fmt.Sprintf("This node's source of it has a problem: %s.", cmp.Or(refusal, failure)))
		case e.Verdict == explain.VerdictUnknown:
			notes = append(notes, fmt.Sprintf("A source of this node has a problem, and may be the one that holds it: %s.", failure))
		}
	}
	e.Sentences = append(e.Sentences, notes[:min(len(notes), maxSourcesExplained)]...)
	return e
}

// refusalIn picks out of a source's failures the refusal of a card with that name
// or, as one that cannot be read has none, of a file with that name. A refusal
// reads "cannot publish from ORIGIN: [NAME: ]CAUSE", with its fix indented below.
func refusalIn(failures, name string) string {
	for failure := range strings.Lines(strings.ReplaceAll(failures, "\n  ", "; ")) {
		if rest, ok := strings.CutPrefix(failure, "cannot publish from "); ok {
			origin, rest, _ := strings.Cut(rest, ": ")
			card, _, _ := strings.Cut(rest, ": ")
			if agentcard.NameOf(card) == name || agentcard.NameOf(strings.TrimSuffix(path.Base(origin), ".json")) == name {
				return strings.TrimSpace(failure)
			}
		}
	}
	return ""
}
