package preflight

import "time"

const (
	// probeTimeout bounds the call to one endpoint.
	probeTimeout = 5 * time.Second
	// maxProbes bounds the endpoints that one run calls, all at once.
	maxProbes = 16
	// maxAnswerSize bounds what is read of an endpoint's headers, and of its body.
	maxAnswerSize = 64 << 10

	// maxSkillsCompared bounds the skills of a card that are sought in the fleet.
	maxSkillsCompared = 100
	// maxCandidates is how many agents are fetched for each question on a skill.
	maxCandidates = 50
	// maxCandidatesKept bounds those whose skills are kept for the card's next question.
	maxCandidatesKept = 200
	// maxQueryWords keeps a search for a skill within a node's limits.
	maxQueryWords = 16
	// maxOverlapsShown bounds the agents that are named for one skill.
	maxOverlapsShown = 5

	// A card's tags are compared with the fleet's commonest, of which these many are read. The page that reaches the tags
	// of a single agent is the last.
	tagsPerPage, maxTagPages = 1000, 10
	maxTagWarnings           = 100
	// maxExamplesTried bounds the searches of one run, each of which may run a model.
	maxExamplesTried   = 200
	maxExamplesOfSkill = 5
	// rivalConfidence is what another agent must have for an example that is not yet published.
	rivalConfidence = 0.99
)
