// Package agentcard reads A2A agent cards in every dialect found in the wild
// and turns them into the one form that nodes serve. It does no I/O.
//
// Its invariant: whatever [Card.Serve] returns is accepted by [Describe] and by
// the A2A SDKs, and all of them see the same name and the same endpoints in it.
// Nothing that a caller would act on is invented along the way.
package agentcard

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard/internal/jsonscan"
)

// A Card is an agent card as its author wrote it. It is immutable.
type Card struct {
	original []byte
	name     string
	digest   Digest
}

// Original returns the author's bytes, which the caller must not change. For a
// card from an array they are that element's text, in UTF-8.
func (c *Card) Original() []byte { return c.original }

// Name returns the agent's name within its namespace; see [NameOf].
func (c *Card) Name() string { return c.name }

// Digest returns the digest of the card as its author wrote it.
func (c *Card) Digest() Digest { return c.digest }

// Read reads one card, in UTF-8 or, with a byte order mark, UTF-16. A card
// without an endpoint is not refused until [Card.Serve], which may supply one.
func Read(data []byte) (*Card, error) {
	text, err := decodeText(data, MaxSize)
	if err != nil {
		return nil, err
	}
	card, err := readCard(data, text)
	return card, jsonscan.WithLine(err, text, 0)
}

// ReadAll reads one card or a JSON array of cards. If one is bad it returns none.
func ReadAll(data []byte) ([]*Card, error) {
	text, err := decodeText(data, maxListSize)
	if err != nil {
		return nil, err
	}
	if jsontext.Value(text).Kind() == '[' {
		return readList(text)
	}
	card, err := Read(data)
	if err != nil {
		return nil, err
	}
	return []*Card{card}, nil
}

func readList(text []byte) ([]*Card, error) {
	cards := []*Card{}
	err := eachCard(jsonscan.New(text, MaxDepth), text, func(_ []byte, card *Card, err error) error {
		if err != nil {
			return fmt.Errorf("card %d of the list: %w", len(cards)+1, err)
		}
		cards = append(cards, card)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return cards, nil
}

// eachCard visits each element of the list that s scans, with the result of reading it.
func eachCard(s *jsonscan.Scanner, text []byte, visit func(element []byte, card *Card, err error) error) error {
	count := 0
	err := s.Elements(func() error {
		if count++; count > maxListCards {
			return fmt.Errorf("%w: the list has over %d cards; split it", ErrTooLarge, maxListCards)
		}
		element, err := s.Raw()
		if err != nil {
			return err
		}
		card, err := readCard(element, element)
		return visit(element, card, jsonscan.WithLine(err, text, s.Offset()-len(element)))
	})
	if err == nil {
		err = s.End()
	}
	return jsonscan.WithLine(err, text, 0)
}

// readCard reads text, which is original in UTF-8.
func readCard(original, text []byte) (*Card, error) {
	if len(original) > MaxSize {
		return nil, tooLarge(MaxSize)
	}
	name, digest, err := identify(text)
	if err != nil {
		return nil, err
	}
	// The tree is many times the size of the text, so it is checked here and
	// built again for Serve rather than kept.
	if _, err := parseRespelled(text); err != nil {
		return nil, err
	}
	return &Card{original: bytes.Clone(original), name: name, digest: digest}, nil
}

// parseRespelled parses a card and gives its known fields their 1.0 spelling.
func parseRespelled(text []byte) (object, error) {
	tree, err := parseTree(text)
	if err != nil {
		return nil, err
	}
	card, err := respellObject(tree, cardShape)
	if twins, ok := errors.AsType[*twinError](err); ok {
		return nil, &jsonscan.Error{Offset: jsonscan.OffsetOf(text, twins.path), Message: twins.Error()}
	}
	return card, err
}

// decodeText returns data, of at most limit bytes, as UTF-8.
func decodeText(data []byte, limit int) ([]byte, error) {
	if len(data) > limit {
		return nil, tooLarge(limit)
	}
	return jsonscan.Decode(data)
}
