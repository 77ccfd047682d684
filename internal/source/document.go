package source

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/agentcard"
)

// A document is what one file or URL says now: cards, or why it has none.
type document struct {
	origin string // the path or the redacted URL
	base   string // the origin, if it is a URL
	cards  []*agentcard.Card
	names  []string      // of the cards that could be read, even if err is set
	signed []*signedCard // one for each card, with jwks=
	err    error
	sum    [sha256.Size]byte // of the bytes behind cards or err; zero if unread
}

// parse returns the document that data makes: d itself, if it came from the
// same bytes.
func (d document) parse(data []byte, spec Spec) document {
	sum := sha256.Sum256(data)
	if sum == d.sum {
		return d
	}
	next := document{origin: d.origin, base: d.base}
	cards, err := readCards(data, spec, d.base)
	if next.cards = cards; err == nil && spec.JWKS != "" {
		next.signed, err = readSigned(data)
	}
	if err != nil {
		next = d.failed(err)
	}
	for _, card := range cards {
		next.names = append(next.names, card.Name())
	}
	next.sum = sum
	return next
}

// failed returns a document from the same place that has no cards, because of err.
func (d document) failed(err error) document {
	return document{origin: d.origin, base: d.base, err: cannotPublish(d.origin, err)}
}

// agents names those that the document may be meant for. A card that cannot be read has
// no name, so the file's counts as one.
func (d document) agents() []string {
	return append(slices.Clip(d.names), agentcard.NameOf(strings.TrimSuffix(path.Base(d.origin), ".json")))
}

func cannotPublish(origin string, err error) error {
	return fmt.Errorf("cannot publish from %s: %w", origin, err)
}

// readCards returns the cards that it could read, even with an error.
func readCards(data []byte, spec Spec, base string) ([]*agentcard.Card, error) {
	if spec.Name != "" {
		data = rename(data, spec.Name)
	}
	cards, err := agentcard.ReadAll(data)
	if err != nil {
		return nil, err
	}
	if option := spec.singleCardOption(); option != "" && len(cards) > 1 {
		return nil, fmt.Errorf("%s is for one card, and here are %d", option, len(cards))
	}
	// A card that no node could serve is found here, where its file is known.
	placement := spec.placement(base)
	placement.AdvertisedHost = "localhost"
	for _, card := range cards {
		if _, err := card.Serve(placement); err != nil {
			return cards, fmt.Errorf("%s: %w", card.Name(), err)
		}
	}
	return cards, nil
}

func sameCards(a, b []*agentcard.Card) bool {
	return slices.EqualFunc(a, b, func(a, b *agentcard.Card) bool {
		return a == b || bytes.Equal(a.Original(), b.Original())
	})
}

// owners maps an agent's name to the origin of its card.
type owners map[string]string

// add adds cards, unless one has a name that is taken.
func (o owners) add(origin string, cards []*agentcard.Card) error {
	for _, card := range cards {
		if other, taken := o[card.Name()]; taken {
			return fmt.Errorf("two cards are named %q, in %s and in %s\n  rename one, or give it a source of its own with \";name=…\"", card.Name(), other, origin)
		}
		o[card.Name()] = origin
	}
	return nil
}
