package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxSourcesExplained is how many failing card sources one explanation quotes.
const maxSourcesExplained = 3

// A Source is the state of one of this node's card sources.
type Source struct {
	Agents []string // the names that it publishes
	Err    error    // all that is wrong with it
	// Refused has, by an agent's name, why its card cannot be published.
	Refused map[string]error
}

// WithSources adds the failures of this node's card sources that bear on an agent
// of its namespace. A card that was refused there never reached the store.
func WithSources(e Explanation, sources []Source) Explanation {
	_, name, _ := strings.Cut(e.Agent, "/")
	absent := e.Verdict == VerdictUnknown || e.Verdict == VerdictWithdrawn
	var notes []string
	for _, source := range sources {
		switch refusal := source.Refused[name]; {
		case source.Err == nil:
		case absent && refusal != nil:
			return Explanation{Agent: e.Agent, Verdict: VerdictRefused, Sentences: []string{
				fmt.Sprintf("This node refused its own card of %s: %v.", e.Agent, refusal),
				"Mend the card, and the node takes it with no restart.",
			}}
		case slices.Contains(source.Agents, name):
			notes = append(notes, fmt.Sprintf("This node's source of it has a problem: %v.", cmp.Or(refusal, source.Err)))
		case e.Verdict == VerdictUnknown:
			notes = append(notes, fmt.Sprintf("A source of this node has a problem, and may be the one that holds it: %v.", source.Err))
		}
	}
	e.Sentences = append(e.Sentences, notes[:min(len(notes), maxSourcesExplained)]...)
	return e
}

// BeforeSync adds that the node has yet to sync, unless the agent is returned anyway.
func BeforeSync(e Explanation, unsynced error) Explanation {
	if unsynced != nil && e.Verdict != VerdictReturned {
		e.Sentences = slices.Insert(e.Sentences, 1, fmt.Sprintf("That proves little, since %v. Check --join.", unsynced))
	}
	return e
}

var lineBreaks = strings.NewReplacer("\n  ", "; ", "\n", "; ")

// OneLine puts an error and its fix on one line of valid UTF-8.
func OneLine(text string) string {
	return strings.ToValidUTF8(lineBreaks.Replace(text), "?")
}
