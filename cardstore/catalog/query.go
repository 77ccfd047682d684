package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/fulltext"
	"github.com/a2a-node/a2a-node/cardstore/segment"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/recent"
	"github.com/a2a-node/a2a-node/record"
)

// A Query selects agents. Its values are as a user writes them, and its zero
// value selects every agent that is up or stale.
type Query struct {
	// Text ranks agents by relevance, and leaves out those that have nothing of it.
	Text string
	// MinConfidence also leaves out those that are less likely to be what the text asks for.
	MinConfidence float64
	// One skill has all these tags, and this id.
	Tags  []string
	Skill string
	// Version is a semantic version range.
	Version string
	// Any of these.
	Namespaces, Regions []string
	// Fleets is any of these partners, or [OwnFleet]. With none, an import is returned only if Namespaces has its
	// NAMESPACE.PARTNER.
	Fleets []string
	// All of these.
	Capabilities []string
	// Auth is what the caller can present. With Tags or Skill, it and the modes
	// hold on that same skill.
	Auth []string
	// One interface offers both.
	Binding, ProtocolVersion string
	InputMode, OutputMode    string
	Statuses                 []Status
	// Affinity chooses among an agent's instances, in place of the node's own key.
	Affinity string
	// Exclude is the ids of nodes whose instances are left out.
	Exclude []string
	// OnlyPublic leaves out private instances.
	OnlyPublic bool

	Limit     int
	PageToken string
}

// A Filter is a query that has been checked, in the spellings that the index uses.
type Filter struct {
	Query
	// Range is Version and Words is Text, or nil where that is empty.
	Range *semver.Constraints
	Words *fulltext.Query
	// name is the agent's name that Text would be.
	name string

	// One skill must have skillTerms, and its document docTerms.
	skillTerms, docTerms []segment.Term
	skillTests, docTests []valueTest
	// skipsImports is set if no term or test is about the namespace.
	skipsImports bool
	// regionKey stands for Regions in a cache.
	regionKey string
}

// Compile checks a query.
func Compile(q Query) (*Filter, error) {
	f := &Filter{Query: q}
	err := cmp.Or(
		parseList("tag", &f.Tags, func(tag string) (string, error) { return agentcard.FoldKey(tag), nil }),
		parseList("capability", &f.Capabilities, agentcard.ParseCapability),
		parseList("namespace", &f.Namespaces, func(name string) (string, error) { return name, record.CheckAnyNamespace(name) }),
		parseList("fleet", &f.Fleets, parseFleet),
		parseList("region", &f.Regions, func(name string) (string, error) { return name, record.CheckRegion(name) }),
		parseList("auth", &f.Auth, agentcard.ParseAuth),
		parseList("exclude", &f.Exclude, parseNodeID),
		respell(&f.Skill, agentcard.FoldKey),
		respell(&f.Binding, agentcard.Binding),
		respell(&f.ProtocolVersion, agentcard.ProtocolVersion),
		respell(&f.InputMode, agentcard.Mode),
		respell(&f.OutputMode, agentcard.Mode),
	)
	if err == nil && f.Version != "" {
		f.Range, err = parseRange(f.Version)
	}
	if err == nil && f.Text != "" {
		f.Words, err = fulltext.ParseQuery(f.Text)
		if len(f.Text) <= maxCachedKeySize {
			f.name = agentcard.NameOf(f.Text)
		}
	}
	if err == nil {
		err = f.checkMinConfidence()
	}
	if err != nil {
		return nil, fault.Errorf(fault.ErrInvalid, "%w", err)
	}
	f.plan()
	return f, nil
}

func (f *Filter) checkMinConfidence() error {
	switch isInRange := f.MinConfidence >= 0 && f.MinConfidence <= 1; {
	case !isInRange:
		return fmt.Errorf("minConfidence is %v, and must be from 0 to 1", f.MinConfidence)
	case f.MinConfidence > 0 && f.Text == "":
		return errors.New("minConfidence is for a search: add the text to search for, or leave it out")
	}
	return nil
}

// Names reports whether the text is an agent's id or its name, however that is spelt.
func (f *Filter) Names(id string) bool {
	_, name, _ := strings.Cut(id, "/")
	return name == f.name || id == strings.TrimSpace(f.Text)
}

// parseList respells the values of a filter that takes several.
func parseList(name string, values *[]string, parse func(string) (string, error)) (err error) {
	if len(*values) > maxFilterValues {
		return fmt.Errorf("the filter %s has %d values, and the limit is %d", name, len(*values), maxFilterValues)
	}
	*values = slices.Clone(*values)
	for i, value := range *values {
		if value = strings.TrimSpace(value); value == "" {
			return fmt.Errorf("the filter %s is blank: give it a value, or leave it out", name)
		}
		if (*values)[i], err = parse(value); err != nil {
			return err
		}
	}
	return nil
}

func parseNodeID(id string) (string, error) {
	if !record.IsNodeID(record.OriginalID(id)) {
		return "", fmt.Errorf("%.80q is not the id of a node: give exclude the nodeId of a result, and not its name", id)
	}
	return id, nil
}

func respell(value *string, spelling func(string) string) error {
	if *value == "" {
		return nil
	}
	if *value = spelling(*value); *value == "" {
		return errors.New("a filter's value is blank: give it a value, or leave the filter out")
	}
	return nil
}

// ranges holds parsed version ranges, since callers repeat a few, and reading one takes
// longer than the rest of a lookup.
var ranges = recent.New[string, *semver.Constraints](cachedRanges)

func parseRange(text string) (*semver.Constraints, error) {
	if parsed, ok := ranges.Get(text); ok {
		return parsed, nil
	}
	text = strings.Clone(text) // It may be part of a large request.
	parsed, err := semver.NewConstraint(text)
	if err != nil {
		return nil, fmt.Errorf("%.80q is not a version range: write one such as 2.1.0, ^2 or \">=2.0.0 <3\"", text)
	}
	if len(text) <= maxCachedKeySize {
		ranges.Add(text, parsed)
	}
	return parsed, nil
}

// ParseVersion returns nil for a card's version that cannot be read. That is in no range.
func ParseVersion(version string) *semver.Version {
	parsed, _ := semver.NewVersion(strings.TrimSpace(version))
	return parsed
}

// NamesSkill reports whether one skill must meet the filter, its auth and modes included.
func (f *Filter) NamesSkill() bool { return len(f.Tags) > 0 || f.Skill != "" }

// AdmitsStatus reports whether an instance with this status may be returned.
func (f *Filter) AdmitsStatus(status Status) bool {
	if len(f.Statuses) == 0 {
		return status != Down
	}
	return slices.Contains(f.Statuses, status)
}

// AdmitsRegion reports whether an instance in this region may be returned.
func (f *Filter) AdmitsRegion(region string) bool { return anyOf(f.Regions, region) }

// AdmitsNode reports whether an instance of the node with this id may be returned.
func (f *Filter) AdmitsNode(id string) bool { return !slices.Contains(f.Exclude, id) }

// AdmitsVersion reports whether a card with this version may be returned.
func (f *Filter) AdmitsVersion(version string) bool {
	if f.Range == nil {
		return true
	}
	parsed := ParseVersion(version)
	return parsed != nil && f.Range.Check(parsed)
}

// AdmitsInterface reports whether an interface has the binding and the protocol version.
func (f *Filter) AdmitsInterface(face *agentcard.Interface) bool {
	return (f.Binding == "" || f.Binding == face.Binding) && (f.ProtocolVersion == "" || f.ProtocolVersion == face.ProtocolVersion)
}

// anyOf reports whether value is among choices, where no choices allow all.
func anyOf(choices []string, value string) bool {
	return len(choices) == 0 || slices.Contains(choices, value)
}
