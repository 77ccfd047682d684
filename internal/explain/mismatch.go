package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/record"
)

// mismatches lists the filters, status apart, that an instance fails. Each is
// the filter's name, what was asked, and what the instance offers in its place.
func mismatches(f *catalog.Filter, i *cardstore.Inspected) (found []string) {
	facts := i.Facts
	unless := func(holds bool, filter string, asked []string, offer string) {
		if !holds {
			found = append(found, fmt.Sprintf("%s %s: %s", filter, quoteSome(asked), offer))
		}
	}
	mode := func(filter, asked, subject string, offered []string) {
		unless(offers(offered, asked), filter, []string{asked}, subject+" offers "+quoteSome(offered))
	}
	if namespace := record.NamespaceOf(i.Agent); f.AdmitsFleetOf(namespace) {
		unless(f.AdmitsNamespace(namespace), "namespace", f.Namespaces, "it is in "+namespace)
	} else {
		asked, offer := fleetMismatch(f, namespace)
		unless(false, "fleet", asked, offer)
	}
	unless(f.AdmitsRegion(i.Region), "region", f.Regions, "it runs in "+i.Region)
	unless(f.AdmitsNode(i.Node), "exclude", f.Exclude, "its node is "+i.Node)
	found = append(found, skillMismatches(f, facts)...)
	unless(f.AdmitsVersion(i.Version), "version", []string{f.Version}, versionOffer(i.Version))
	for _, capability := range f.Capabilities {
		unless(slices.Contains(facts.Capabilities, capability), "capability", []string{capability}, "it offers "+quoteSome(facts.Capabilities))
	}
	subject, terms := closestTerms(f, facts)
	unless(terms.Accepts(f.Auth), "auth", f.Auth, subject+" takes "+authOffer(terms))
	mode("inputMode", f.InputMode, subject, terms.InputModes)
	mode("outputMode", f.OutputMode, subject, terms.OutputModes)
	found = append(found, interfaceMismatches(f, i)...)
	// The text is not repeated, since it may be a user's prompt.
	switch described := facts.Title + ": " + facts.Description; {
	case i.Relevance.Meets(f):
	case i.Relevance.Score == 0:
		found = append(found, fmt.Sprintf("text: its card has none of those words, and describes it as %.200q", described))
	default:
		found = append(found, fmt.Sprintf("minConfidence=%v: its confidence is %v, and its card describes it as %.200q", f.MinConfidence, i.Relevance.Confidence, described))
	}
	return found
}

// closestTerms returns the terms that the filter is held to, and whose they are:
// those of a skill that it names, one that meets them if there is any.
func closestTerms(f *catalog.Filter, facts *agentcard.Facts) (subject string, terms agentcard.Terms) {
	subject, terms = "it", facts.TermsOf(nil)
	for i := range facts.Skills {
		if skill := &facts.Skills[i]; f.NamesSkill() && facts.HasSkillTerms() && skill.Has(f.Skill, f.Tags) {
			subject, terms = fmt.Sprintf("its skill %.80q", agentcard.FoldKey(skill.ID)), facts.TermsOf(skill)
			if terms.Accepts(f.Auth) && offers(terms.InputModes, f.InputMode) && offers(terms.OutputModes, f.OutputMode) {
				break
			}
		}
	}
	return subject, terms
}

func offers(modes []string, asked string) bool {
	return asked == "" || agentcard.OffersMode(modes, asked)
}

func foldedTags(skill agentcard.Skill) (tags []string) {
	for _, tag := range skill.Tags {
		tags = append(tags, agentcard.FoldKey(tag))
	}
	return tags
}

func skillMismatches(f *catalog.Filter, facts *agentcard.Facts) (found []string) {
	if !f.NamesSkill() || slices.ContainsFunc(facts.Skills, func(s agentcard.Skill) bool { return s.Has(f.Skill, f.Tags) }) {
		return nil
	}
	var ids, tags []string
	for _, skill := range facts.Skills {
		ids, tags = append(ids, agentcard.FoldKey(skill.ID)), append(tags, foldedTags(skill)...)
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
	at := slices.IndexFunc(facts.Skills, func(s agentcard.Skill) bool {
		return f.Skill == agentcard.FoldKey(s.ID) || f.Skill == "" && s.Has("", f.Tags[:1])
	})
	return []string{fmt.Sprintf("tag %s: one skill must pass every filter on tags and skills, and its skill %.80q has %s",
		quoteSome(f.Tags), ids[at], quoteSome(foldedTags(facts.Skills[at])))}
}

func interfaceMismatches(f *catalog.Filter, i *cardstore.Inspected) []string {
	var offered []string
	for _, face := range i.Facts.Interfaces {
		offer := face.Binding + " " + face.ProtocolVersion
		switch {
		case !i.Reaches(&face) && i.Exclusion != catalog.ForeignLoopback: // which has a sentence of its own
			offer += " on another machine's loopback"
		case f.AdmitsInterface(&face):
			return nil
		}
		offered = append(offered, offer)
	}
	var asked []string
	if f.Binding != "" {
		asked = append(asked, fmt.Sprintf("binding %.80q", f.Binding))
	}
	if f.ProtocolVersion != "" {
		asked = append(asked, fmt.Sprintf("protocolVersion %.80q", f.ProtocolVersion))
	}
	return []string{strings.Join(asked, " with ") + ": its interfaces are " + quoteSome(offered)}
}

func versionOffer(version string) string {
	switch parsed := catalog.ParseVersion(version); {
	case parsed == nil:
		return fmt.Sprintf("it has %.40q, which is no semantic version and so is in no range", version)
	case parsed.Prerelease() != "":
		return fmt.Sprintf("it has %.40q, and a pre-release is only in a range that names one, such as >=2.0.0-0", version)
	}
	return fmt.Sprintf("it has %.40q", version)
}

func authOffer(terms agentcard.Terms) string {
	var offered []string
	for _, alternatives := range [][][]string{terms.SkillAuth, terms.Auth} {
		var ways []string
		for _, kinds := range alternatives {
			ways = append(ways, strings.Join(kinds, " with "))
		}
		if len(ways) > 0 && (len(offered) == 0 || !slices.Contains(ways, "none")) {
			offered = append(offered, "one of "+quoteSome(ways))
		}
	}
	return strings.Join(offered, ", and also ")
}

// quoteSome lists the first few distinct values of untrusted text.
func quoteSome(values []string) string {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	if len(values) == 0 {
		return "none"
	}
	for i, value := range values[:min(len(values), maxQuoted)] {
		values[i] = fmt.Sprintf("%.80q", value)
	}
	return ListFirst(values, maxQuoted)
}

// ListFirst lists the first few names, and counts the rest.
func ListFirst(names []string, shown int) string {
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
