package agentcard

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard/internal/jsonscan"
)

// Facts are what lookups need to know of a served card.
type Facts struct {
	Name        string // NameOf(Title)
	Title       string // the card's "name"
	Description string
	Version     string
	Interfaces  []Interface // at least one, in order of preference
	Skills      []Skill
	// Capabilities are spelled as by [ParseCapability].
	Capabilities []string
	// InputModes and OutputModes join the card's defaults and its skills' own,
	// spelled as by [Mode].
	InputModes, OutputModes []string
	// Auth lists alternatives, of which a caller needs every kind of one. Kinds
	// are spelled as by [ParseAuth]; one that was not understood is "unknown".
	Auth [][]string

	// defaults is nil unless a skill has terms of its own; see [Facts.TermsOf].
	defaults *Terms
}

// DescribeAuth words [Facts.Auth] for people.
func (f *Facts) DescribeAuth() string {
	phrases := make([]string, len(f.Auth))
	for i, kinds := range f.Auth {
		phrases[i] = strings.Join(kinds, " with ")
	}
	return strings.Join(phrases, ", or ")
}

// An Interface is one way to call an agent.
type Interface struct {
	URL             string `json:"url"`
	Binding         string `json:"protocolBinding"`
	ProtocolVersion string `json:"protocolVersion"`
	Tenant          string `json:"tenant,omitempty"`
	// Loopback is set if URL leads to the caller's own machine.
	Loopback bool `json:"-"`
}

// IsHTTP reports whether it is one of the two bindings that plain HTTP carries.
func (i Interface) IsHTTP() bool { return i.Binding == BindingJSONRPC || i.Binding == BindingHTTPJSON }

// A Skill is one thing that an agent can do.
type Skill struct {
	ID, Name, Description string
	Tags, Examples        []string

	own *Terms // nil if it has the card's
}

// servedCard is the part of a served card that Describe decodes.
type servedCard struct {
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Version     string      `json:"version"`
	Interfaces  []Interface `json:"supportedInterfaces"`
	URL         *string     `json:"url"`
	Additional  []struct {
		URL string `json:"url"`
	} `json:"additionalInterfaces"`
	Capabilities servedCapabilities      `json:"capabilities"`
	InputModes   []string                `json:"defaultInputModes"`
	OutputModes  []string                `json:"defaultOutputModes"`
	Skills       []servedSkill           `json:"skills"`
	Schemes      map[string]servedScheme `json:"securitySchemes"`
	Partial      jsontext.Value          `json:"x-securitySchemes"`
	Requirements []servedRequirement     `json:"securityRequirements"`
}

type servedCapabilities struct {
	Streaming  bool `json:"streaming"`
	Push       bool `json:"pushNotifications"`
	History    bool `json:"stateTransitionHistory"`
	Extended   bool `json:"extendedAgentCard"`
	Extensions []struct {
		URI string `json:"uri"`
	} `json:"extensions"`
}

type servedSkill struct {
	ID           string              `json:"id"`
	Name         string              `json:"name"`
	Description  string              `json:"description"`
	Tags         []string            `json:"tags"`
	Examples     []string            `json:"examples"`
	InputModes   []string            `json:"inputModes"`
	OutputModes  []string            `json:"outputModes"`
	Requirements []servedRequirement `json:"securityRequirements"`
}

// Describe returns the facts of a served card, which may come from anyone. It
// refuses a card that an SDK could not decode, or in which one could see another
// name or endpoint. The result shares no memory with served.
func Describe(served []byte) (*Facts, error) {
	if len(served) > MaxServedSize {
		return nil, tooLarge(MaxServedSize)
	}
	if err := conform(served); err != nil {
		return nil, jsonscan.WithLine(err, served, 0)
	}
	return DescribeAdmitted(served)
}

// DescribeAdmitted is [Describe] for a card that has passed it before, as each from a node has. It does not check the spelling again.
func DescribeAdmitted(served []byte) (*Facts, error) {
	var card servedCard
	// conform has looked for duplicates already.
	if err := json.Unmarshal(served, &card, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, fmt.Errorf("cannot decode the served card: %w", err)
	}
	name, err := checkedName(card.Name)
	if err != nil {
		return nil, err
	}
	if err := card.checkInterfaces(); err != nil {
		return nil, err
	}
	kinds, err := card.schemeKinds()
	if err != nil {
		return nil, err
	}
	facts := &Facts{
		Name: name, Title: card.Name, Description: card.Description, Version: card.Version,
		Interfaces: card.Interfaces, Capabilities: card.Capabilities.names(),
		Skills: make([]Skill, len(card.Skills)),
	}
	for i, s := range card.Skills {
		facts.Skills[i] = Skill{ID: s.ID, Name: s.Name, Description: s.Description, Tags: s.Tags, Examples: s.Examples}
	}
	card.addTerms(facts, kinds)
	return facts, nil
}

// checkInterfaces completes the interfaces, and makes sure that a 0.x client is
// sent to none but them.
func (c *servedCard) checkInterfaces() error {
	if len(c.Interfaces) == 0 {
		return errors.New(`the served card has no "supportedInterfaces"`)
	}
	listed := make(map[string]bool)
	for i := range c.Interfaces {
		in := &c.Interfaces[i]
		in.Binding, in.ProtocolVersion = Binding(in.Binding), ProtocolVersion(in.ProtocolVersion)
		e, ok := parseEndpoint(in.URL, in.Binding)
		if !ok {
			return fmt.Errorf("the served card's interface %.80q is no endpoint", in.URL)
		}
		in.Loopback, listed[in.URL] = e.loopback(), true
	}
	if c.URL != nil && !listed[*c.URL] {
		return fmt.Errorf(`the served card's "url" %.80q is not among its "supportedInterfaces"`, *c.URL)
	}
	for _, in := range c.Additional {
		if !listed[in.URL] {
			return fmt.Errorf(`the served card's additional interface %.80q is not among its "supportedInterfaces"`, in.URL)
		}
	}
	return nil
}

func (c servedCapabilities) names() []string {
	var names []string
	add := func(name string, offered bool) {
		if offered {
			names = append(names, name)
		}
	}
	add("streaming", c.Streaming)
	add("pushNotifications", c.Push)
	add("stateTransitionHistory", c.History)
	add("extendedAgentCard", c.Extended)
	for _, e := range c.Extensions {
		// Only a URI, so that an extension cannot pass for one of the above.
		add(strings.TrimSpace(e.URI), strings.Contains(e.URI, ":"))
	}
	return distinct(names)
}

func distinctModes(modes []string) []string {
	for i, mode := range modes {
		modes[i] = Mode(mode)
	}
	return distinct(modes)
}

// distinct keeps the first of each word.
func distinct(words []string) []string {
	seen := make(map[string]bool)
	return slices.DeleteFunc(words, func(word string) bool {
		repeat := seen[word]
		seen[word] = true
		return repeat
	})
}
