package catalog

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/fulltext"
	"github.com/a2a-node/a2a-node/cardstore/segment"
)

// The fields of a segment. Their numbers and the forms of their values are stored, so a
// change to either needs a new [Format].
const (
	// A filter names these.
	tagField = segment.LabelField + iota
	skillField
	capabilityField
	// A filter tests each distinct value of these.
	namespaceField
	versionField
	interfaceField
	authField
	inputField
	outputField
	// These are in the index of the text.
	wordField
	trigramField
)

// Format numbers the layout of all that a catalog has stored.
const Format = 3

func wordTerm(word fulltext.Term) segment.Term {
	return segment.Term(word)<<16 | segment.Term(wordField)
}

// A valueTest is a filter's test of one field. Tests with one key pass the same values.
type valueTest struct {
	field segment.Field
	key   string
}

// plan turns the filter into terms and tests.
func (f *Filter) plan() {
	for _, tag := range f.Tags {
		f.skillTerms = append(f.skillTerms, segment.TermOf(tagField, tag))
	}
	if f.Skill != "" {
		f.skillTerms = append(f.skillTerms, segment.TermOf(skillField, f.Skill))
	}
	for _, capability := range f.Capabilities {
		f.docTerms = append(f.docTerms, segment.TermOf(capabilityField, capability))
	}
	test := func(tests *[]valueTest, field segment.Field, key string) {
		if key != "" {
			*tests = append(*tests, valueTest{field, key})
		}
	}
	f.planNamespaces()
	test(&f.docTests, versionField, f.Version)
	if f.Binding != "" || f.ProtocolVersion != "" {
		test(&f.docTests, interfaceField, joinTexts(f.Binding, f.ProtocolVersion))
	}
	tests := &f.docTests
	if f.NamesSkill() {
		tests = &f.skillTests
	}
	test(tests, authField, strings.Join(f.Auth, " "))
	test(tests, inputField, f.InputMode)
	test(tests, outputField, f.OutputMode)
	f.regionKey = strings.Join(f.Regions, " ")
}

// admitsValue tests a value for a caller on this loopback.
func (f *Filter) admitsValue(field segment.Field, value string, loopback uint64) bool {
	switch field {
	case namespaceField:
		return f.AdmitsNamespace(value)
	case versionField:
		return f.AdmitsVersion(value)
	case interfaceField:
		texts := splitTexts(value)
		return len(texts) == 3 && f.AdmitsInterface(&agentcard.Interface{Binding: texts[0], ProtocolVersion: texts[1]}) &&
			(texts[2] == "" || texts[2] == loopbackText(loopback))
	case authField:
		texts := splitTexts(value)
		return len(texts) == 2 && agentcard.Terms{Auth: alternativesOf(texts[0]), SkillAuth: alternativesOf(texts[1])}.Accepts(f.Auth)
	case inputField:
		return agentcard.OffersMode(splitTexts(value), f.InputMode)
	default:
		return agentcard.OffersMode(splitTexts(value), f.OutputMode)
	}
}

// interfaceValue is what filters know of an interface whose publisher has this loopback.
func interfaceValue(face agentcard.Interface, loopback uint64) string {
	if face.Loopback {
		return joinTexts(face.Binding, face.ProtocolVersion, loopbackText(loopback))
	}
	return joinTexts(face.Binding, face.ProtocolVersion, "")
}

func loopbackText(loopback uint64) string { return strconv.FormatUint(loopback, 16) }

// alternativesText has a byte for each distinct way to authenticate, with a bit for each
// kind that it needs.
func alternativesText(alternatives [][]string) string {
	kinds, text := agentcard.AuthKinds(), make([]byte, len(alternatives))
	for i, needed := range alternatives {
		for _, kind := range needed {
			text[i] |= 1 << slices.Index(kinds[:], kind)
		}
	}
	slices.Sort(text)
	return string(slices.Compact(text))
}

func alternativesOf(text string) [][]string {
	alternatives := make([][]string, len(text))
	for i := range alternatives {
		for bit, kind := range agentcard.AuthKinds() {
			if text[i]>>bit&1 == 1 {
				alternatives[i] = append(alternatives[i], kind)
			}
		}
	}
	return alternatives
}

// joinTexts puts texts end to end, each after its length.
func joinTexts(texts ...string) string { return string(appendTexts(nil, texts...)) }

func appendTexts[T string | []byte](data []byte, texts ...T) []byte {
	for _, text := range texts {
		data = append(binary.LittleEndian.AppendUint32(data, uint32(len(text))), text...)
	}
	return data
}

// cutText undoes one step of joinTexts. What is malformed gives an empty text.
func cutText[T string | []byte](joined *T) (text T) {
	rest := *joined
	if *joined = text; len(rest) < 4 {
		return text
	}
	size := int(binary.LittleEndian.Uint32([]byte(rest[:4])))
	if rest = rest[4:]; size > len(rest) {
		return text
	}
	*joined = rest[size:]
	return rest[:size]
}

func splitTexts(joined string) (texts []string) {
	for joined != "" {
		texts = append(texts, cutText(&joined))
	}
	return texts
}
