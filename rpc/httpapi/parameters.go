package httpapi

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/apierror"
)

// eachParameter visits the parameters of a query string, decoded and in order.
// Unlike url.ParseQuery it builds no map, and so reports the first fault.
// It refuses any but those known, which are what the OpenAPI document lists.
func eachParameter(rawQuery string, known []rpc.Parameter, visit func(name, value string) error) error {
	if int64(len(rawQuery)) > rpc.QueryLimit.Size {
		return rpc.QueryLimit.Err
	}
	for pair := range strings.SplitSeq(rawQuery, "&") {
		if pair == "" {
			continue
		}
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(rawName)
		value, valueErr := url.QueryUnescape(rawValue)
		if nameErr != nil || valueErr != nil || !utf8.ValidString(value) || strings.Contains(pair, ";") {
			return apierror.New(apierror.Invalid, "cannot read the parameter %.80q: percent-encode it as UTF-8, with %%25 for %% and %%3B for a semicolon", pair)
		}
		if !slices.ContainsFunc(known, func(p rpc.Parameter) bool { return p.Name == name }) {
			return unknownParameter(name, known)
		}
		if err := visit(name, strings.TrimSpace(value)); err != nil {
			return err
		}
	}
	return nil
}

func setOnce(field *string, name, value string) error {
	switch {
	case value == "":
		return emptyParameter(name)
	case *field != "":
		return apierror.New(apierror.Invalid, "the parameter %q is repeated: give it once", name)
	}
	*field = value
	return nil
}

func add(list *[]string, name, value string) error {
	if value == "" {
		return emptyParameter(name)
	}
	*list = append(*list, value)
	return nil
}

func emptyParameter(name string) error {
	return apierror.New(apierror.Invalid, "the parameter %q is empty: give it a value or leave it out", name)
}

func unknownParameter(name string, known []rpc.Parameter) error {
	names := make([]string, len(known))
	for i, parameter := range known {
		names[i] = parameter.Name
	}
	return apierror.New(apierror.Invalid, "unknown parameter %.80q: this request takes %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// unreadParameter is for one that an operation lists and its parser lacks.
func unreadParameter(name string) error {
	return apierror.New(apierror.Internal, "the node does not read its own parameter %q", name)
}

// parseOption reads the query string of an operation that has one parameter.
func parseOption(rawQuery string, op *rpc.Operation) (string, error) {
	var found string
	err := eachParameter(rawQuery, op.Parameters, func(name, value string) error {
		return setOnce(&found, name, value)
	})
	return found, err
}

// parseSpan reads a parameter that is a positive duration or left out.
func parseSpan(name, value string) (time.Duration, error) {
	span, err := time.ParseDuration(value)
	if value != "" && (err != nil || span <= 0) {
		return 0, apierror.New(apierror.Invalid, "%s is %.40q: give a positive duration with its unit, such as 30s or 5m", name, value)
	}
	return span, nil
}

// parseFlag reads a parameter that is true, false or left out.
func parseFlag(name, value string) (bool, error) {
	if value != "" && value != "true" && value != "false" {
		return false, apierror.New(apierror.Invalid, "%s is %.40q: give true or false", name, value)
	}
	return value == "true", nil
}

// parseNothing refuses a query string that holds any parameter.
func parseNothing(rawQuery string) error {
	return eachParameter(rawQuery, nil, nil)
}
