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
	among := func(filter, asked string, offered []string) {
		unless(asked == "" || slices.Contains(offered, asked), filter, []string{asked}, "it offers "+quoteSome(offered))
	}
	unless(anyOf(f.Namespaces, NamespaceOf(i.Agent)), "namespace", f.Namespaces, "it is in "+NamespaceOf(i.Agent))
	unless(anyOf(f.Regions, i.Region), "region", f.Regions, "it runs in "+i.Region)
	found = append(found, f.skillMismatches(i.Card)...)
	if f.version != nil {
		unless(i.Card.version != nil && f.version.Check(i.Card.version), "version", []string{f.Version}, versionOffer(i.Card))
	}
	for _, capability := range f.Capabilities {
		among("capability", capability, facts.Capabilities)
	}
	unless(len(f.Auth) == 0 || facts.Accepts(f.Auth), "auth", f.Auth, authOffer(facts))
	among("inputMode", f.InputMode, facts.InputModes)
	among("outputMode", f.OutputMode, facts.OutputModes)
	found = append(found, f.interfaceMismatches(i)...)
	// The text is not repeated, since it may be a user's prompt.
	if f.text != nil && !f.text.Matches(i.Card.text) {
		found = append(found, fmt.Sprintf("text: its card has none of those words, and describes it as %.200q", facts.Title+": "+facts.Description))
	}
	return found
}

func (f *filter) skillMismatches(card *Card) (found []string) {
	if len(f.Tags) == 0 && f.Skill == "" || slices.ContainsFunc(card.skills, f.admitsSkill) {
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

func authOffer(facts *agentcard.Facts) string {
	alternatives := make([]string, len(facts.Auth))
	for i, kinds := range facts.Auth {
		alternatives[i] = strings.Join(kinds, " with ")
	}
	return "it takes one of " + quoteSome(alternatives)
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
