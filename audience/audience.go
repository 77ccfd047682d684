// Package audience has the keys of private cards: who may read one, how it is sealed, and how a key
// is wrapped for another node. It does no I/O, and knows nothing of records.
//
// A key serves exactly one audience, and whoever holds it may read all that it has sealed.
package audience

import (
	"fmt"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/signing"
)

// An Audience is the namespaces that may read a private card, in order and with commas between them.
type Audience string

// Public is the audience of a card that is not private.
const Public Audience = ""

// Of returns the audience of a card that a node of the namespace own makes visible to some namespaces.
// With none, that is [Public].
func Of(own string, visibleTo ...string) (Audience, error) {
	if len(visibleTo) == 0 {
		return Public, nil
	}
	for _, namespace := range visibleTo {
		if namespace == "" || strings.ContainsAny(namespace, ", ") {
			return Public, fault.Errorf(fault.ErrInvalid, "cannot make a card visible to %.80q: name one namespace, and repeat the option for another", namespace)
		}
	}
	namespaces := slices.Compact(slices.Sorted(slices.Values(append([]string{own}, visibleTo...))))
	if err := checkNamespaces(namespaces); err != nil {
		return Public, fault.Errorf(fault.ErrInvalid, "cannot make a card visible to that: %w", err)
	}
	return Audience(strings.Join(namespaces, ",")), nil
}

// Parse reads an audience as records have it. It never returns [Public].
func Parse(text string) (Audience, error) {
	namespaces := strings.SplitN(text, ",", MaxNamespaces+1)
	if err := checkNamespaces(namespaces); err != nil {
		return Public, err
	}
	if !slices.IsSorted(namespaces) || len(slices.Compact(namespaces)) != len(namespaces) {
		return Public, fmt.Errorf("the audience %.80q is not in order", text)
	}
	return Audience(text), nil
}

func checkNamespaces(namespaces []string) error {
	if len(namespaces) > MaxNamespaces {
		return fmt.Errorf("an audience has at most %d namespaces, the publisher's included", MaxNamespaces)
	}
	for _, namespace := range namespaces {
		if err := signing.CheckNamespace(namespace); err != nil {
			return err
		}
	}
	return nil
}

// Has reports whether a namespace is named. [Public] names none.
func (a Audience) Has(namespace string) bool {
	for member := range strings.SplitSeq(string(a), ",") {
		if member == namespace {
			return a != Public
		}
	}
	return false
}

// Namespaces is nil for [Public].
func (a Audience) Namespaces() []string {
	if a == Public {
		return nil
	}
	return strings.Split(string(a), ",")
}
