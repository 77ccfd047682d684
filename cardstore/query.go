package cardstore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/fulltext"
	"github.com/a2a-node/a2a-node/signing"
)

// A Query selects agents. Its values are as a user writes them, and its zero
// value selects every agent that is up or stale.
type Query struct {
	// Text ranks agents by relevance, and leaves out those with none of its words.
	Text string
	// One skill has all these tags, and this id.
	Tags  []string
	Skill string
	// Version is a semantic version range.
	Version string
	// Any of these.
	Namespaces, Regions []string
	// All of these.
	Capabilities []string
	// Auth is what the caller can present. With Tags or Skill, it and the modes
	// hold on that same skill.
	Auth []string
	// One interface offers both.
	Binding, ProtocolVersion string
	InputMode, OutputMode    string
	Statuses                 []Status

	Limit     int
	PageToken string
}

// A filter is a query in the spellings that the index uses.
type filter struct {
	Query
	version *semver.Constraints
	text    *fulltext.Query
	clauses []clause
	blank   bool // a value was only spaces
}

func compile(q Query) (*filter, error) {
	f := &filter{Query: q}
	return f, f.compile(nil)
}

// compile respells the filter's query, and makes its clauses.
func (f *filter) compile(ranges *rangeCache) error {
	if err := cmp.Or(
		f.parseList("tag", byTag, &f.Tags, parseTag),
		f.parseList("capability", byCapability, &f.Capabilities, agentcard.ParseCapability),
		f.parseList("namespace", byNamespace, &f.Namespaces, parseNamespace),
		f.parseList("region", byRegion, &f.Regions, parseRegion),
		f.parseList("auth", byAuth, &f.Auth, agentcard.ParseAuth),
	); err != nil {
		return err
	}
	f.Skill = f.require(bySkill, f.Skill, fold)
	f.Binding = f.require(byBinding, f.Binding, agentcard.Binding)
	f.ProtocolVersion = f.require(byProtocolVersion, f.ProtocolVersion, agentcard.ProtocolVersion)
	f.InputMode = f.require(byInputMode, f.InputMode, agentcard.Mode)
	f.OutputMode = f.require(byOutputMode, f.OutputMode, agentcard.Mode)
	if f.blank {
		return Errorf(ErrInvalid, "a filter's value is blank: give it a value, or leave the filter out")
	}
	f.requireList(byStatus, statusNames(f.Statuses))
	if f.Version != "" {
		var err error
		if f.version, err = ranges.parse(f.Version); err != nil {
			return Errorf(ErrInvalid, "%.80q is not a version range: write one such as 2.1.0, ^2 or \">=2.0.0 <3\"", f.Version)
		}
	}
	if f.Text != "" {
		var err error
		if f.text, err = fulltext.ParseQuery(f.Text); err != nil {
			return Errorf(ErrInvalid, "%w", err)
		}
	}
	return nil
}

func statusNames(statuses []Status) []string {
	names := make([]string, len(statuses))
	for i, status := range statuses {
		names[i] = status.String()
	}
	return names
}

// parseList respells the values of a filter that takes several, and requires them.
func (f *filter) parseList(name string, field field, values *[]string, parse func(string) (string, error)) (err error) {
	*values, err = parseAll(name, *values, parse)
	f.requireList(field, *values)
	return err
}

func parseAll(name string, values []string, parse func(string) (string, error)) ([]string, error) {
	if len(values) > maxFilterValues {
		return nil, Errorf(ErrInvalid, "the filter %s has %d values, and the limit is %d", name, len(values), maxFilterValues)
	}
	parsed := slices.Clone(values)
	for i, value := range values {
		if value = strings.TrimSpace(value); value == "" {
			return nil, Errorf(ErrInvalid, "the filter %s is blank: give it a value, or leave it out", name)
		}
		var err error
		if parsed[i], err = parse(value); err != nil {
			return nil, Errorf(ErrInvalid, "%w", err)
		}
	}
	return parsed, nil
}

func parseTag(tag string) (string, error) { return fold(tag), nil }

func parseNamespace(name string) (string, error) { return name, signing.CheckNamespace(name) }

func parseRegion(name string) (string, error) { return name, CheckRegion(name) }

// require adds a clause for a filter with one value, if it is set, and returns
// that value respelled.
func (f *filter) require(field field, value string, respell func(string) string) string {
	if value == "" {
		return ""
	}
	value = respell(value)
	f.blank = f.blank || value == ""
	f.clauses = append(f.clauses, clause{field, []string{value}})
	return value
}

func (f *filter) requireList(field field, values []string) {
	switch {
	case len(values) == 0:
	case field == byTag, field == byCapability: // all of them, where others take any
		for i := range values {
			f.clauses = append(f.clauses, clause{field, values[i : i+1]})
		}
	default:
		f.clauses = append(f.clauses, clause{field, values})
	}
}

// versionsAmong is the clause that the filter's range makes of known versions.
func (f *filter) versionsAmong(known postings) clause {
	c := clause{field: byVersion}
	for text := range known {
		if version, err := semver.NewVersion(text); err == nil && f.version.Check(version) {
			c.values = append(c.values, text)
		}
	}
	return c
}
