package agentcard

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard/secret"
)

// A Change is something of the author's that the clean form lacks or says
// otherwise.
type Change struct {
	// Path leads to it from the card's root, as in ".skills[0].tags".
	Path string
	What string
}

// Clean returns the card as indented A2A 1.0 with no field of 0.x, and all that
// this took from it. Unknown fields stay, each interface keeps its host and its
// protocol version, and what looks like a secret is replaced. The clean form of
// a clean card is that card.
func (c *Card) Clean() ([]byte, []Change, error) {
	text, err := decodeText(c.original, MaxSize)
	if err != nil {
		return nil, nil, err
	}
	secrets, err := secret.Find(text)
	if err != nil {
		return nil, nil, err
	}
	written, err := parseTree(secret.Replace(text, secrets))
	if err != nil {
		return nil, nil, err
	}
	log := &changeLog{speller: newSpeller(written)}
	for _, s := range secrets {
		log.note(s.At, "replaced what looks like %s with %s", s.Kind, secret.Redacted)
	}
	before, err := respellObject(written, cardShape)
	if err != nil {
		return nil, nil, err
	}
	card, err := log.clean(cloneTree(before).(object))
	if err != nil {
		return nil, nil, err
	}
	if err := c.keepSignatures(card, before["signatures"]); err != nil {
		return nil, nil, err
	}
	log.compare(nil, before, card)
	clean, err := json.Marshal(card, json.Deterministic(true), jsontext.WithIndent("  "))
	return clean, log.changes, err
}

// keepSignatures gives card the signatures if it is still what they signed.
func (c *Card) keepSignatures(card object, signatures any) error {
	unsigned, err := encodeTree(card)
	if err != nil {
		return err
	}
	payload, err := PayloadA(unsigned)
	if kept, _ := fitList(asList(signatures), signatureShape); err == nil && len(kept) > 0 && sha256.Sum256(payload) == c.digest {
		card["signatures"] = kept
	}
	return err
}

// A changeLog records what cleaning a card does to it.
type changeLog struct {
	speller
	changes []Change
}

func (log *changeLog) note(at route, format string, args ...any) {
	log.changes = append(log.changes, Change{log.path(at), fmt.Sprintf(format, args...)})
}

func (log *changeLog) clean(card object) (object, error) {
	offers, refused := readOffers(card)
	if len(offers) == 0 {
		return nil, fmt.Errorf("it names no usable endpoint (%.80q); add one to \"supportedInterfaces\"", refused)
	}
	for _, c := range claims(card) {
		if _, ok := parseEndpoint(c.address, c.binding); !ok {
			log.note(c.at, "dropped this interface: %.80q is no endpoint", c.address)
		}
	}
	for i := range offers {
		offers[i].bareAddress()
	}
	writeOffers(card, offers)
	upgrade(card, false)
	for scheme := range declaredSchemes(card) {
		dropOldFields(scheme, schemeShape)
	}
	for _, key := range []string{"signatures", "authentication", "protocolVersions"} {
		delete(card, key)
	}
	dropOldFields(card, cardShape)
	dropOldFields(card["capabilities"].(object), capabilitiesShape)
	return fitMessage(card, cardShape), nil
}

func dropOldFields(o object, s *shape) {
	for key, f := range s.fields {
		if f.use == foreign && key != partialSchemes {
			delete(o, key)
		}
	}
}

// compare notes each value of before that after lacks or has otherwise. It knows
// nothing of how cleaning works, so no loss can escape it.
func (log *changeLog) compare(at route, before, after any) {
	oldList, _ := before.([]any)
	newList, _ := after.([]any)
	oldObject, _ := before.(object)
	newObject, _ := after.(object)
	switch {
	case isEmpty(before) || reflect.DeepEqual(before, after):
	case oldObject != nil && newObject != nil:
		for _, key := range oldObject.keys() {
			switch was := oldObject[key]; {
			case newObject[key] == nil && !isEmpty(was):
				log.note(at.To(key), "%s", fate(at, key, newObject))
			case oldObject["x-"+key] == nil && newObject["x-"+key] != nil:
				log.note(at.To(key), "does not fit A2A 1.0, and is kept as %q", "x-"+key)
			default:
				log.compare(at.To(key), was, newObject[key])
			}
		}
	case oldList != nil && len(oldList) <= len(newList):
		for i := range oldList {
			log.compare(at.To(i), oldList[i], newList[i])
		}
	default:
		text, _ := json.Marshal(after, json.Deterministic(true)) // A tree always encodes.
		log.note(at, "rewritten as %.120s", text)
	}
}

// fate says what became of a field that is gone from its object.
func fate(at route, key string, after object) string {
	switch inScheme := len(at) == 2 && at[0] == "securitySchemes"; {
	case len(at) == 0 && key == "signatures":
		return "dropped: they do not hold for the changed card, so sign it again"
	case len(at) == 0 && slices.Contains([]string{"url", "preferredTransport", "protocolVersion", "protocolVersions", "additionalInterfaces"}, key):
		return `removed: 1.0 says this in "supportedInterfaces", which 0.x clients do not read`
	case key == "security", len(at) == 0 && key == "authentication":
		return `removed: what 1.0 can say of it is in "securitySchemes" and "securityRequirements"`
	case len(at) == 0 && cardShape.fields[key].shape == flag:
		return `removed: 1.0 says this in "capabilities.extendedAgentCard"`
	case len(at) == 1 && at[0] == "securitySchemes":
		return fmt.Sprintf("lacks what 1.0 requires of a scheme, and is kept in %q", partialSchemes)
	case inScheme && key == "flows":
		return "removed: 1.0 wraps a scheme's fields in a member named for its type, and gives each OAuth flow a scheme of its own"
	case len(at) == 4 && at[0] == "securitySchemes" && at[3] == "flows":
		return "moved: 1.0 gives each OAuth flow a scheme of its own"
	case inScheme:
		return "removed: 1.0 wraps a scheme's fields in a member named for its type"
	case key == "transport":
		return `removed: 1.0 says this in "protocolBinding"`
	case after["x-"+key] != nil:
		return fmt.Sprintf("does not fit A2A 1.0, and is kept as %q", "x-"+key)
	}
	return "dropped: A2A 1.0 has no place for it"
}

func cloneTree(v any) any {
	switch v := v.(type) {
	case object:
		clone := make(object, len(v))
		for key, member := range v {
			clone[key] = cloneTree(member)
		}
		return clone
	case []any:
		clone := make([]any, len(v))
		for i, element := range v {
			clone[i] = cloneTree(element)
		}
		return clone
	}
	return v
}
