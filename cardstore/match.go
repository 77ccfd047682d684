package cardstore

import (
	"slices"

	"github.com/a2a-node/a2a-node/agentcard"
)

// A Match is an agent as its best instance that meets a query.
type Match struct {
	*Instance
	// Interface is the first that meets the query.
	Interface *agentcard.Interface
	// Instances counts the agent's instances that lookups consider.
	Instances int
	// Score is the instance's relevance to the query's text, if it has any.
	Score float32
	// MatchingSkills are the ids of the skills that have a word of that text,
	// the best first.
	MatchingSkills []string
}

// match returns the agent's best instance that meets the filter. a may be nil.
func (f *filter) match(a *agent) (Match, bool) { return f.matchAmong(a, f.text != nil) }

// matchAmong is match, for a caller that may know that every instance has the text.
func (f *filter) matchAmong(a *agent, checkText bool) (Match, bool) {
	if a == nil || len(f.Namespaces) > 0 && !slices.Contains(f.Namespaces, NamespaceOf(a.id)) {
		return Match{}, false
	}
	for _, instance := range a.eligible {
		if !f.admitsStatus(instance.Status) || !anyOf(f.Regions, instance.Region) || !f.admitsCard(instance.Card) {
			continue
		}
		if checkText && !f.text.Matches(instance.Card.text) {
			continue
		}
		if face := f.firstInterface(instance); face != nil {
			return Match{Instance: instance, Interface: face, Instances: len(a.eligible)}, true
		}
	}
	return Match{}, false
}

func (f *filter) admitsStatus(status Status) bool {
	if len(f.Statuses) == 0 {
		return status != Down
	}
	return slices.Contains(f.Statuses, status)
}

func (f *filter) admitsCard(card *Card) bool {
	facts := card.Facts
	for _, capability := range f.Capabilities {
		if !slices.Contains(facts.Capabilities, capability) {
			return false
		}
	}
	if f.version != nil && (card.version == nil || !f.version.Check(card.version)) {
		return false
	}
	if !f.namesSkill() {
		return f.admitsTerms(facts.TermsOf(nil))
	}
	for i, skill := range card.skills {
		if f.admitsSkill(skill) && f.admitsTerms(facts.TermsOf(&facts.Skills[i])) {
			return true
		}
	}
	return false
}

// namesSkill reports whether one skill must meet the filter, terms included.
func (f *filter) namesSkill() bool { return len(f.Tags) > 0 || f.Skill != "" }

func (f *filter) admitsTerms(terms agentcard.Terms) bool {
	return terms.Accepts(f.Auth) &&
		(f.InputMode == "" || agentcard.OffersMode(terms.InputModes, f.InputMode)) &&
		(f.OutputMode == "" || agentcard.OffersMode(terms.OutputModes, f.OutputMode))
}

func (f *filter) admitsSkill(skill skillKeys) bool {
	for _, tag := range f.Tags {
		if !slices.Contains(skill.tags, tag) {
			return false
		}
	}
	return f.Skill == "" || f.Skill == skill.id
}

func (f *filter) firstInterface(instance *Instance) *agentcard.Interface {
	faces := instance.Card.Facts.Interfaces
	for i := range faces {
		face := &faces[i]
		if instance.reaches(face) && f.admitsInterface(face) {
			return face
		}
	}
	return nil
}

func (f *filter) admitsInterface(face *agentcard.Interface) bool {
	return (f.Binding == "" || f.Binding == face.Binding) && (f.ProtocolVersion == "" || f.ProtocolVersion == face.ProtocolVersion)
}

// anyOf reports whether value is among choices, where no choices allow all.
func anyOf(choices []string, value string) bool {
	return len(choices) == 0 || slices.Contains(choices, value)
}
