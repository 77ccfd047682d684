package compat

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
)

// optionalFields are documented as absent in some answers. Their absence is a
// value, so they cannot be added as a new field can.
var optionalFields = []string{"lastContact", "tenant", "score", "matchingSkills", "hiddenBy", "error"}

// contains reports each place where the JSON value got differs from want. An
// object in got may have further fields.
func contains(path string, got, want any) error {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			return containsFields(path, got, want)
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			var errs []error
			for i := range want {
				errs = append(errs, contains(fmt.Sprintf("%s[%d]", path, i), got[i], want[i]))
			}
			return errors.Join(errs...)
		}
	default:
		if got == want {
			return nil
		}
	}
	return fmt.Errorf("%s is %#v, want %#v", path, got, want)
}

func containsFields(path string, got, want map[string]any) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if value, ok := got[name]; ok {
			errs = append(errs, contains(path+"."+name, value, want[name]))
		} else {
			errs = append(errs, fmt.Errorf("%s lacks %q", path, name))
		}
	}
	for _, name := range optionalFields {
		_, present := got[name]
		if _, wanted := want[name]; present && !wanted {
			errs = append(errs, fmt.Errorf("%s has %q, which should be absent", path, name))
		}
	}
	return errors.Join(errs...)
}

func TestOnlyANewFieldPassesForTheSameAnswer(t *testing.T) {
	const want = `{"agents":[{"id":"a/b","instances":1}],"next":""}`
	for got, passes := range map[string]bool{
		want: true,
		`{"agents":[{"id":"a/b","instances":1,"weight":9}],"next":"","more":1}`: true,
		`{"agents":[{"id":"a/b","instances":1,"tenant":""}],"next":""}`:         false,
		`{"agents":[{"id":"a/b","instances":"1"}],"next":""}`:                   false,
		`{"agents":[{"id":"a/c","instances":1}],"next":""}`:                     false,
		`{"agents":[{"id":"a/b","instances":1},{}],"next":""}`:                  false,
		`{"agents":[{"id":"a/b","instances":1}],"next":null}`:                   false,
		`{"agents":[{"id":"a/b","instances":1}]}`:                               false,
		`{"agents":null,"next":""}`:                                             false,
	} {
		if err := contains("$", parse[any](t, []byte(got)), parse[any](t, []byte(want))); (err == nil) != passes {
			t.Errorf("%s: got %v, and it should pass: %t", got, err, passes)
		}
	}
}
