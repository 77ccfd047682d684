package agentcard

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Serve returns the card as nodes serve it, before they sign it: version 1.0
// with every required field, the 0.x fields too where the agent speaks 0.x, and
// the fields that this package does not know. The same card and placement
// always give the same compact JSON. It refuses what [CheckNumbers] does.
func (c *Card) Serve(p Placement) ([]byte, error) {
	text, err := decodeText(c.original, MaxSize)
	if err == nil {
		err = checkNumbers(text)
	}
	if err != nil {
		return nil, err
	}
	return c.serve(text, p)
}

// ServeStored is [Card.Serve] for a card that a node has accepted before, and so
// may not refuse. A number that a signature cannot cover becomes a string.
func (c *Card) ServeStored(p Placement) ([]byte, error) {
	text, err := decodeText(c.original, MaxSize)
	if err != nil {
		return nil, err
	}
	return c.serve(quoteRoundedNumbers(text), p)
}

func (c *Card) serve(text []byte, p Placement) ([]byte, error) {
	card, err := parseRespelled(text)
	if err != nil {
		return nil, err
	}
	offers, err := p.place(card)
	if err != nil {
		return nil, err
	}
	signatures := card["signatures"]
	delete(card, "signatures")

	speaksOld := writeOffers(card, offers)
	upgrade(card, speaksOld)
	return c.encodeServed(fitMessage(card, cardShape), signatures)
}

// upgrade writes all but the interfaces as A2A 1.0 does.
func upgrade(card object, speaksOld bool) {
	upgradeSkills(card)
	upgradeCapabilities(card)
	upgradeProvider(card)
	upgradeSecurity(card, speaksOld)
	upgradeModes(card, "defaultInputModes", "defaultOutputModes")
	if version := card.text("version"); version != "" {
		card["version"] = version
	}
}

// encodeServed keeps the author's signatures only if the content is still what
// the author signed, which is all that can be known without their keys.
func (c *Card) encodeServed(card object, signatures any) ([]byte, error) {
	served, err := encodeTree(card)
	if err != nil {
		return nil, err
	}
	if kept, _ := fitList(asList(signatures), signatureShape); len(kept) > 0 {
		if payload, err := PayloadA(served); err == nil && sha256.Sum256(payload) == c.digest {
			card["signatures"] = kept[:min(len(kept), maxSignatures/2)]
			return c.encodeServed(card, nil)
		}
	}
	if limit := MaxServedSize - signatureRoom; len(served) > limit {
		return nil, fmt.Errorf("%w: in A2A 1.0 form the card has %d bytes, and may have %d; give it fewer skills or shorter text", ErrTooLarge, len(served), limit)
	}
	return served, nil
}

// upgradeSkills reads skills given as strings, keyed by id, or without an id or
// a name.
func upgradeSkills(card object) {
	list := asList(card["skills"])
	if keyed, ok := card["skills"].(object); ok && isKeyed(keyed) {
		list = nil
		for _, id := range keyed.keys() {
			skill := keyed[id].(object)
			skill["id"] = cmp.Or(skill.text("id"), id)
			list = append(list, skill)
		}
	}
	for i, v := range list {
		if name, ok := v.(string); ok {
			list[i] = object{"name": name}
		}
		if skill, ok := list[i].(object); ok {
			upgradeSkill(skill, i+1)
		}
	}
	card["skills"] = list
}

func upgradeSkill(skill object, position int) {
	id := cmp.Or(skill.text("id"), idOf(skill.text("name")), "skill-"+strconv.Itoa(position))
	for key, text := range map[string]string{"id": id, "name": cmp.Or(skill.text("name"), id)} {
		if _, ok := asText(skill[key]); !ok {
			skill.setAside(key, skill[key])
		}
		skill[key] = text
	}
	rewriteWords(skill, "tags", strings.TrimSpace)
	upgradeModes(skill, "inputModes", "outputModes")
}

// idOf keeps a name that is one word already, such as "get_quote".
func idOf(name string) string {
	if strings.ContainsFunc(name, unicode.IsSpace) {
		return NameOf(name)
	}
	return name
}

func upgradeModes(o object, keys ...string) {
	for _, key := range keys {
		rewriteWords(o, key, Mode)
	}
}

// rewriteWords rewrites each string of a list, dropping blanks and repeats. One
// string in place of the list is split at its commas.
func rewriteWords(o object, key string, rewrite func(string) string) {
	list, ok := o[key].([]any)
	if text, isText := o[key].(string); isText {
		for word := range strings.SplitSeq(text, ",") {
			list = append(list, word)
		}
	} else if !ok {
		return
	}
	words, seen := []any{}, map[string]bool{"": true}
	for _, v := range list {
		if word, ok := v.(string); !ok {
			words = append(words, v)
		} else if word = rewrite(word); !seen[word] {
			words, seen[word] = append(words, word), true
		}
	}
	o[key] = words
}

// upgradeCapabilities reads capabilities given as a list, extensions given as
// URIs, and the places where older versions announce an extended card.
func upgradeCapabilities(card object) {
	capabilities, ok := card["capabilities"].(object)
	if !ok {
		capabilities = object{}
		for _, v := range asList(card["capabilities"]) {
			word, _ := v.(string)
			if name := capabilityFlag(word); name != "" {
				capabilities[name] = true
			}
		}
		card.setAside("capabilities", card["capabilities"])
		card["capabilities"] = capabilities
	}
	for _, key := range []string{"supportsAuthenticatedExtendedCard", "supportsExtendedAgentCard"} {
		if offered, _ := asFlag(card[key]); offered && capabilities["extendedAgentCard"] == nil {
			capabilities["extendedAgentCard"] = true
		}
	}
	extensions := asList(capabilities["extensions"])
	for i, v := range extensions {
		if uri, ok := v.(string); ok {
			extensions[i] = object{"uri": uri}
			capabilities["extensions"] = extensions
		}
	}
}

func upgradeProvider(card object) {
	switch provider := card["provider"].(type) {
	case string:
		card["provider"] = object{"organization": provider}
	case object:
		if provider["organization"] == nil {
			provider["organization"] = provider.text("name")
		}
	}
}
