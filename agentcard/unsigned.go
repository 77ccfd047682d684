package agentcard

import (
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// UnsignedClaims returns JSON Pointers to what the served card would say only
// because of values that a signature of this form leaves unsigned. It is the
// part of [Gap.Fields] that matters. The SDKs' servers add values that say
// nothing: empty defaults, 0.x fields that repeat those of 1.0, and a requirement
// for each declared scheme.
func (f Form) UnsignedClaims(card []byte) ([]string, error) {
	gap, err := f.Gap(card)
	if err != nil || len(gap.Fields) == 0 {
		return nil, err
	}
	whole, err := parseLessSignatures(card)
	if err != nil {
		return nil, err
	}
	tree := cloneTree(whole).(object)
	signed, _ := f.keep(tree, f.prepare(tree)).(object)
	if f == FormPython03 {
		restoreSchemeTypes(signed)
	}
	said, vouched := meaning(whole), meaning(signed)
	if said == nil || vouched == nil {
		return gap.Fields, nil
	}
	return differences(nil, said, vouched, ""), nil
}

// meaning returns the served card without what it says twice or by default, or
// nil if serving would leave out one of its interfaces.
func meaning(written object) object {
	card, err := respellObject(written, cardShape)
	if err != nil {
		return nil
	}
	// Any base will do, since both cards of a comparison get the same.
	offers, refused := readOffersAt(card, &url.URL{Scheme: "https", Host: "base.invalid"})
	if len(offers) == 0 || refused != "" {
		return nil
	}
	upgrade(card, writeOffers(card, offers))
	card = fitMessage(card, cardShape)
	if requiresAnyOneScheme(card) {
		delete(card, "securityRequirements")
		delete(card, "security")
	}
	if capabilities, _ := card["capabilities"].(object); capabilities["extendedAgentCard"] == card["supportsAuthenticatedExtendedCard"] {
		delete(card, "supportsAuthenticatedExtendedCard")
	}
	dropDefaults(card, cardShape)
	return card
}

// requiresAnyOneScheme reports whether a served card's requirements are those that
// it would be taken to have without them; see [servedCard.effectiveRequirements].
func requiresAnyOneScheme(card object) bool {
	for _, v := range asList(card["skills"]) {
		if skill, _ := v.(object); !isEmpty(skill["securityRequirements"]) {
			return false
		}
	}
	required := object{}
	for _, v := range asList(card["securityRequirements"]) {
		schemes, _ := v.(object)["schemes"].(object)
		if len(schemes) != 1 || !isEmpty(schemes[schemes.keys()[0]]) {
			return false
		}
		maps.Copy(required, schemes)
	}
	declared, _ := card["securitySchemes"].(object)
	return card[partialSchemes] == nil && slices.Equal(required.keys(), declared.keys())
}

// dropDefaults removes the known fields that are empty. The key of an unknown
// field, or of a map, is text of its own, so that stays with any value.
func dropDefaults(v any, s *shape) {
	switch v := v.(type) {
	case []any:
		for _, element := range v {
			dropDefaults(element, s.element())
		}
	case object:
		for key, member := range v {
			f, known := s.fields[key]
			if !known {
				dropDefaults(member, s.element())
			} else if dropDefaults(member, f.shape); isEmpty(member) || f.shape == flag && member == false {
				delete(v, key)
			}
		}
	}
}

// differences appends pointers to the first places where a and b differ.
func differences(found []string, a, b any, at jsontext.Pointer) []string {
	objectA, _ := a.(object)
	objectB, _ := b.(object)
	listA, _ := a.([]any)
	listB, _ := b.([]any)
	switch {
	case len(found) == maxUnsignedFields:
	case objectA != nil && objectB != nil:
		both := maps.Clone(objectA)
		maps.Copy(both, objectB)
		for _, key := range both.keys() {
			inner := at.AppendToken(fmt.Sprintf("%.80s", key))
			_, inA := objectA[key]
			if _, inB := objectB[key]; inA == inB {
				found = differences(found, objectA[key], objectB[key], inner)
			} else if len(found) < maxUnsignedFields {
				found = append(found, string(inner))
			}
		}
	case len(listA) > 0 && len(listA) == len(listB):
		for i := range listA {
			found = differences(found, listA[i], listB[i], at.AppendToken(strconv.Itoa(i)))
		}
	case !reflect.DeepEqual(a, b):
		found = append(found, string(at))
	}
	return found
}
