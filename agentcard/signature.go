package agentcard

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/agentcard/internal/jsonscan"
)

// A Signature is a JWS over a card, with the payload detached.
type Signature struct {
	Protected string         `json:"protected"`
	Signature string         `json:"signature"`
	Header    jsontext.Value `json:"header,omitzero"`
}

// cardParts is a card taken apart at its top level.
type cardParts struct {
	unsigned    []byte // a copy of the card without "signatures"
	signatures  []byte // the value of "signatures", or nil
	title       string
	titleOffset int
}

// split checks a card's JSON and takes it apart, in one pass. It overwrites
// buffer, which may be nil.
func split(buffer, text []byte, maxDepth int) (cardParts, error) {
	parts := cardParts{unsigned: append(slices.Grow(buffer[:0], len(text)), '{')}
	s := jsonscan.New(text, maxDepth)
	err := s.Card(func(quoted []byte) error {
		afterKey := s.Offset()
		if err := s.Skip(); err != nil {
			return err
		}
		key, value := jsonscan.Unquote(quoted), trimColon(text[afterKey:s.Offset()])
		if string(key) == "signatures" {
			parts.signatures = value
			return nil
		}
		if value[0] == '"' && cardShape.resolve(key) == "name" {
			parts.title, parts.titleOffset = string(jsonscan.Unquote(value)), afterKey
		}
		parts.unsigned = appendMember(parts.unsigned, quoted, value)
		return nil
	})
	parts.unsigned = append(parts.unsigned, '}')
	return parts, err
}

// splitSigned is split for a card that may be a served one.
func splitSigned(buffer, card []byte) (cardParts, error) {
	text, err := decodeText(card, MaxServedSize)
	if err != nil {
		return cardParts{}, err
	}
	parts, err := split(buffer, text, jsonscan.MaxServedDepth)
	return parts, jsonscan.WithLine(err, text, 0)
}

func trimColon(text []byte) []byte { return bytes.TrimLeft(text, " \t\r\n:") }

// appendMember adds a member to an object that is still open.
func appendMember(open, quotedKey, value []byte) []byte {
	if len(open) > len("{") {
		open = append(open, ',')
	}
	return append(append(append(open, quotedKey...), ':'), value...)
}

// Signatures returns the signatures that a card carries. It verifies none.
func Signatures(card []byte) ([]Signature, error) {
	parts, err := splitSigned(nil, card)
	if err != nil {
		return nil, err
	}
	return decodeSignatures(parts.signatures)
}

// Detach returns what [PayloadA] and [Signatures] do, from one reading of the card.
// The payload overwrites buffer, which may be nil.
func Detach(buffer, card []byte) (payload []byte, sigs []Signature, err error) {
	parts, err := splitSigned(buffer, card)
	if err != nil {
		return nil, nil, err
	}
	if sigs, err = decodeSignatures(parts.signatures); err != nil {
		return nil, nil, err
	}
	payload, err = canonical(parts.unsigned)
	return payload, sigs, err
}

func decodeSignatures(list []byte) ([]Signature, error) {
	if list == nil {
		return nil, nil
	}
	var sigs []Signature
	if err := json.Unmarshal(list, &sigs); err != nil {
		return nil, errors.New(`"signatures" is not a list of {"protected": "…", "signature": "…"}; sign the card again, or remove it`)
	}
	return sigs, checkSignatureCount(len(sigs))
}

func checkSignatureCount(n int) error {
	if n > maxSignatures {
		return fmt.Errorf("%w: the card has over %d signatures; remove some", ErrTooLarge, maxSignatures)
	}
	return nil
}

// ReplaceSignatures returns the card, compact, with sigs and no others.
func ReplaceSignatures(card []byte, sigs ...Signature) ([]byte, error) {
	parts, err := splitSigned(nil, card)
	if err != nil {
		return nil, err
	}
	if err := checkSignatureCount(len(sigs)); err != nil {
		return nil, err
	}
	signed := jsontext.Value(parts.unsigned)
	if len(sigs) > 0 {
		list, err := json.Marshal(sigs)
		if err != nil {
			return nil, fmt.Errorf("cannot encode the signatures: %w", err)
		}
		signed = append(appendMember(signed[:len(signed)-1], []byte(`"signatures"`), list), '}')
	}
	if err := signed.Compact(); err != nil {
		return nil, fmt.Errorf("cannot encode the signed card: %w", err)
	}
	if len(signed) > MaxServedSize {
		return nil, tooLarge(MaxServedSize)
	}
	return signed, nil
}
