package cardstore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
)

// mismatches lists the filters, status apart, that an instance fails. Each is
// the filter's name, what was asked, and what the instance offers in its place.
func (f *filter) mismatches(i *Instance) (found []string) {
	facts := i.Card.Facts
	unless := func(holds bool, filter string, asked []string, offer string) {
		if !holds {
			found = append(found, fmt.Sprintf("%s %s: %s", filter, quoteSome(asked), offer))
		}
	}
	mode := func(filter, asked, subject string, offered []string) {
		unless(asked == "" || agentcard.OffersMode(offered, asked), filter, []string{asked}, subject+" offers "+quoteSome(offered))
	}
	unless(anyOf(f.Namespaces, NamespaceOf(i.Agent)), "namespace", f.Namespaces, "it is in "+NamespaceOf(i.Agent))
	unless(anyOf(f.Regions, i.Region), "region", f.Regions, "it runs in "+i.Region)
	found = append(found, f.skillMismatches(i.Card)...)
	if f.version != nil {
		unless(i.Card.version != nil && f.version.Check(i.Card.version), "version", []string{f.Version}, versionOffer(i.Card))
	}
	for _, capability := range f.Capabilities {
		unless(slices.Contains(facts.Capabilities, capability), "capability", []string{capability}, "it offers "+quoteSome(facts.Capabilities))
	}
	subject, terms := f.closestTerms(i.Card)
	unless(terms.Accepts(f.Auth), "auth", f.Auth, subject+" takes "+authOffer(terms))
	mode("inputMode", f.InputMode, subject, terms.InputModes)
	mode("outputMode", f.OutputMode, subject, terms.OutputModes)
	found = append(found, f.interfaceMismatches(i)...)
	// The text is not repeated, since it may be a user's prompt.
	if f.text != nil && !f.text.Matches(i.Card.text) {
		found = append(found, fmt.Sprintf("text: its card has none of those words, and describes it as %.200q", facts.Title+": "+facts.Description))
	}
	return found
}

// closestTerms returns the terms that the filter is held to, and whose they are:
// those of a skill that it names, one that meets them if there is any.
func (f *filter) closestTerms(card *Card) (subject string, terms agentcard.Terms) {
	subject, terms = "it", card.Facts.TermsOf(nil)
	for i, skill := range card.skills {
		if f.namesSkill() && f.admitsSkill(skill) && card.Facts.HasSkillTerms() {
			subject, terms = fmt.Sprintf("its skill %.80q", skill.id), card.Facts.TermsOf(&card.Facts.Skills[i])
			if f.admitsTerms(terms) {
				break
			}
		}
	}
	return subject, terms
}

func (f *filter) skillMismatches(card *Card) (found []string) {
	if !f.namesSkill() || slices.ContainsFunc(card.skills, f.admitsSkill) {
		return nil
	}
	var ids, tags []string
	for _, skill := range card.skills {
		ids, tags = append(ids, skill.id), append(tags, skill.tags...)
	}
	if f.Skill != "" && !slices.Contains(ids, f.Skill) {
		found = append(found, fmt.Sprintf("skill %.80q: its skills are %s", f.Skill, quoteSome(ids)))
	}
	if missing := slices.DeleteFunc(slices.Clone(f.Tags), func(tag string) bool { return slices.Contains(tags, tag) }); len(missing) > 0 {
		found = append(found, fmt.Sprintf("tag %s: its tags are %s", quoteSome(missing), quoteSome(tags)))
	}
	if found != nil {
		return found
	}
	at := slices.IndexFunc(card.skills, func(skill skillKeys) bool {
		return f.Skill == skill.id || f.Skill == "" && slices.Contains(skill.tags, f.Tags[0])
	})
	return []string{fmt.Sprintf("tag %s: one skill must pass every filter on tags and skills, and its skill %.80q has %s",
		quoteSome(f.Tags), card.skills[at].id, quoteSome(card.skills[at].tags))}
}

func (f *filter) interfaceMismatches(i *Instance) []string {
	var offers []string
	for _, face := range i.Card.Facts.Interfaces {
		offer := face.Binding + " " + face.ProtocolVersion
		switch {
		case !i.reaches(&face) && i.shade != elsewhere: // which has a sentence of its own
			offer += " on another machine's loopback"
		case f.admitsInterface(&face):
			return nil
		}
		offers = append(offers, offer)
	}
	var asked []string
	if f.Binding != "" {
		asked = append(asked, fmt.Sprintf("binding %.80q", f.Binding))
	}
	if f.ProtocolVersion != "" {
		asked = append(asked, fmt.Sprintf("protocolVersion %.80q", f.ProtocolVersion))
	}
	return []string{strings.Join(asked, " with ") + ": its interfaces are " + quoteSome(offers)}
}

func versionOffer(card *Card) string {
	switch {
	case card.version == nil:
		return fmt.Sprintf("it has %.40q, which is no semantic version and so is in no range", card.Facts.Version)
	case card.version.Prerelease() != "":
		return fmt.Sprintf("it has %.40q, and a pre-release is only in a range that names one, such as >=2.0.0-0", card.Facts.Version)
	}
	return fmt.Sprintf("it has %.40q", card.Facts.Version)
}

func authOffer(terms agentcard.Terms) string {
	var offers []string
	for _, alternatives := range [][][]string{terms.SkillAuth, terms.Auth} {
		var ways []string
		for _, kinds := range alternatives {
			ways = append(ways, strings.Join(kinds, " with "))
		}
		if len(ways) > 0 && (len(offers) == 0 || !slices.Contains(ways, "none")) {
			offers = append(offers, "one of "+quoteSome(ways))
		}
	}
	return strings.Join(offers, ", and also ")
}

// quoteSome lists the first few distinct values of untrusted text.
func quoteSome(values []string) string {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	if len(values) == 0 {
		return "none"
	}
	quoted := make([]string, min(len(values), maxQuoted))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%.80q", values[i])
	}
	if more := len(values) - len(quoted); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), more)
	}
	return strings.Join(quoted, ", ")
}
