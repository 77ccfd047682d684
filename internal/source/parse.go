package source

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/internal/fetch"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

// The options that may be repeated.
const (
	headerOption    = "header"
	visibleToOption = "visible-to"
)

// visibleToPattern finds that option where a slip has made it part of a URL or of another's value.
var visibleToPattern = regexp.MustCompile(`(?i)visible[-_ ]?to *=`)

// optionPattern tells a mistyped option, which an error may quote, from the
// tail of a password that has a ";" in it.
var optionPattern = regexp.MustCompile(`^[A-Za-z_ -]{1,20}$`)

// ParseSpec reads LOCATION[;OPTION=VALUE]…. Its error quotes no value.
func ParseSpec(text string) (Spec, error) {
	location, options, _ := strings.Cut(text, ";")
	spec := Spec{Location: strings.TrimSpace(location)}
	setters, seen, previous := spec.setters(), map[string]bool{}, ""
	for option := range strings.SplitSeq(options, ";") {
		if strings.TrimSpace(option) == "" {
			continue
		}
		key, value := cutOption(option)
		switch set := setters[key]; {
		case set == nil:
			return Spec{}, unknownOption(option, previous)
		case value == "":
			return Spec{}, fmt.Errorf("a card source's option %s= has no value", key)
		case seen[key] && key != headerOption && key != visibleToOption:
			return Spec{}, fmt.Errorf("a card source has the option %s= twice", key)
		default:
			if err := set(value); err != nil {
				return Spec{}, fmt.Errorf("cannot use a card source's option %s=: %w", key, err)
			}
		}
		seen[key], previous = true, key
	}
	if len(visibleToPattern.FindAllString(text, -1)) > len(spec.VisibleTo) {
		return Spec{}, errors.New(`a card source has visible-to= inside its location or another option: write ";" before it`)
	}
	if err := spec.Check(); err != nil {
		return Spec{}, err
	}
	return spec, nil
}

func cutOption(option string) (key, value string) {
	key, value, _ = strings.Cut(option, "=")
	return strings.TrimSpace(key), strings.TrimSpace(value)
}

// setters returns, by name, the functions that read each option's value into s.
func (s *Spec) setters() map[string]func(value string) error {
	return map[string]func(string) error{
		"name":          setText(&s.Name),
		"health":        setText(&s.Health),
		"public-url":    setText(&s.PublicURL),
		"endpoint":      setText(&s.Endpoint),
		"jwks":          setText(&s.JWKS),
		"allow-secrets": setBool(&s.AllowSecrets),
		headerOption:    s.addHeader,
		"header-file":   setText(&s.Fetch.HeaderFile),
		"ca":            setText(&s.Fetch.CAFile),
		"interval":      setDuration(&s.Interval),
		"timeout":       setDuration(&s.Timeout),
		"weight":        s.setWeight,
		visibleToOption: s.AddVisibleTo,
	}
}

func setText(field *string) func(string) error {
	return func(value string) error {
		*field = value
		return nil
	}
}

func setBool(field *bool) func(string) error {
	return func(value string) (err error) {
		if *field, err = strconv.ParseBool(value); err != nil {
			return errors.New("write true or false")
		}
		return nil
	}
}

func setDuration(field *time.Duration) func(string) error {
	return func(value string) (err error) {
		if *field, err = time.ParseDuration(value); err != nil || *field <= 0 {
			return errors.New("give a positive duration such as 30s, 5m or 1h")
		}
		return nil
	}
}

func (s *Spec) setWeight(value string) (err error) {
	s.Weight, err = record.ParseWeight(value)
	return err
}

// AddVisibleTo adds a namespace to the audience.
func (s *Spec) AddVisibleTo(namespace string) error {
	if s.VisibleTo = append(s.VisibleTo, namespace); signing.CheckNamespace(namespace) != nil {
		return errors.New("name one namespace, in lower case, and repeat the option for another")
	}
	return nil
}

func (s *Spec) addHeader(line string) error {
	if s.Fetch.Header == nil {
		s.Fetch.Header = http.Header{}
	}
	return fetch.AddHeader(s.Fetch.Header, line)
}

func unknownOption(option, previous string) error {
	const choices = "\n  the options are name=, health=, public-url=, endpoint=, jwks=, allow-secrets=, header=, header-file=, ca=, interval=, timeout=, weight= and visible-to="
	const inURL = `; in a URL, write ";" as %3B`
	switch key, _ := cutOption(option); {
	case previous == headerOption: // It may be the rest of the header's value.
		return fmt.Errorf(`what follows header= and ";" in a card source is not an option%s; give a value that has ";" with header-file=`, choices)
	case strings.Contains(option, "=") && optionPattern.MatchString(key):
		return fmt.Errorf("a card source has the unknown option %q%s%s", key, choices, inURL)
	}
	return fmt.Errorf(`what follows ";" in a card source is not an option%s%s`, choices, inURL)
}

// CheckSplit returns an error if sources, which came from splitting a list at its
// commas, may have been cut inside a header's value. The rest of that value would
// be taken for a file, and shown. Likewise a list of namespaces, whose second would be taken for a folder of public cards.
func CheckSplit(sources []string) error {
	for i := 1; i < len(sources); i++ {
		before, after := sources[i-1], strings.ToLower(sources[i])
		last, _ := cutOption(before[strings.LastIndex(before, ";")+1:])
		if last == headerOption && !strings.HasPrefix(after, "http://") && !strings.HasPrefix(after, "https://") {
			return errors.New("a comma after header= may be part of its value, or start another source\n" +
				`  give a value that has a comma with header-file=; before another source, write ";,"`)
		}
		if next, _, _ := strings.Cut(after, ";"); last == visibleToOption && signing.CheckNamespace(strings.TrimSpace(next)) == nil {
			return errors.New("a comma after visible-to= may start another namespace, or another source\n" +
				`  repeat visible-to= for another namespace; before another source, write ";,"`)
		}
	}
	return nil
}
