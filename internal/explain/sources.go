package explain

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// maxSourcesExplained is how many failing card sources one explanation quotes.
const maxSourcesExplained = 3

// WithSources adds the failures of this node's card sources that bear on an agent
// of its namespace. A card that was refused there never reached the store.
func WithSources(e Explanation, sources []*a2anodev1.Source) Explanation {
	_, name, _ := strings.Cut(e.Agent, "/")
	absent := e.Verdict == VerdictUnknown || e.Verdict == VerdictWithdrawn
	var notes []string
	for _, source := range sources {
		failure := source.GetError()
		switch refusal := refusalIn(failure, name); {
		case failure == "":
		case absent && refusal != "":
			return Explanation{Agent: e.Agent, Verdict: VerdictRefused, Sentences: []string{
				fmt.Sprintf("This node refused its own card of %s: %s.", e.Agent, refusal),
				"Mend the card, and the node takes it with no restart.",
			}}
		case slices.Contains(source.GetAgents(), name):
			notes = append(notes, fmt.Sprintf("This node's source of it has a problem: %s.", cmp.Or(refusal, failure)))
		case e.Verdict == VerdictUnknown:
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

// BeforeSync adds that the node has yet to sync, unless the agent is returned anyway.
func BeforeSync(e Explanation, unsynced error) Explanation {
	if unsynced != nil && e.Verdict != VerdictReturned {
		e.Sentences = slices.Insert(e.Sentences, 1, fmt.Sprintf("That proves little, since %v. Check --join.", unsynced))
	}
	return e
}

// OneLine puts an error and its fix on one line of valid UTF-8.
func OneLine(text string) string {
	return strings.ToValidUTF8(strings.NewReplacer("\n  ", "; ", "\n", "; ").Replace(text), "?")
}
