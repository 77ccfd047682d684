package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"slices"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/fulltext"
	"github.com/a2a-node/a2a-node/record"
)

// A Card is what an answer needs of a card. It is the caller's own copy.
type Card struct {
	// Hash identifies its bytes. Ref tells it from the agent's other cards, in a
	// card URL, and outlasts a new signature.
	Hash, Ref string
	// Title is the agent's name, as the card writes it.
	Title string
	// Served is the signed JSON that every node serves.
	Served     []byte
	Interfaces []agentcard.Interface
}

// nameSize is how many bytes of a hash make a Hash or a Ref.
const nameSize = 16

// Facts parses the card.
func (c *Card) Facts() *agentcard.Facts {
	facts, _ := agentcard.DescribeAdmitted(c.Served) // It cannot fail.
	return facts
}

func encodeCard(r *record.Verified) []byte {
	body, facts := r.BodyHash(), r.Card.Facts
	data := make([]byte, 0, len(r.Card.Served)+256)
	data = appendTexts(data, hex.EncodeToString(body[:nameSize]), hex.EncodeToString(refOf(r.Card)), facts.Title)
	data = appendTexts(data, r.Card.Served)
	for _, face := range facts.Interfaces {
		var loopback string
		if face.Loopback {
			loopback = "1"
		}
		data = appendTexts(data, face.URL, face.Binding, face.ProtocolVersion, face.Tenant, loopback)
	}
	return data
}

// DecodeCard reads [Analysis.Card]. The result's Served is a part of row.
func DecodeCard(row []byte) *Card {
	hash, ref, title := cutText(&row), cutText(&row), cutText(&row)
	c := &Card{Hash: string(hash), Ref: string(ref), Title: string(title), Served: slices.Clip(cutText(&row))}
	data := string(row)
	for data != "" {
		c.Interfaces = append(c.Interfaces, agentcard.Interface{
			URL: cutText(&data), Binding: cutText(&data), ProtocolVersion: cutText(&data), Tenant: cutText(&data), Loopback: cutText(&data) != "",
		})
	}
	return c
}

// refOf hashes what a served card is made from: the original, and its endpoints.
func refOf(card *record.Card) []byte {
	parts := append([]byte(nil), card.Digest[:]...)
	for _, face := range card.Facts.Interfaces {
		parts = append(append(parts, face.URL...), 0)
	}
	sum := sha256.Sum256(parts)
	return sum[:nameSize]
}

// Words are what a card's text has of the words of a search.
type Words struct {
	*fulltext.Document
	// Skills are the ids of the card's skills.
	Skills []string
}

func encodeWords(facts *agentcard.Facts, text *fulltext.Document) []byte {
	var skills []byte
	for _, skill := range facts.Skills {
		skills = appendTexts(skills, skill.ID)
	}
	return appendTexts(nil, skills, text.Append(nil))
}

// DecodeWords reads [Analysis.Words].
func DecodeWords(row []byte, search *fulltext.Query) Words {
	skills := splitTexts(string(cutText(&row)))
	return Words{search.Excerpt(cutText(&row)), skills}
}

// fieldsOf yields the searchable text of a card. Skill n is section n+1.
func fieldsOf(facts *agentcard.Facts) iter.Seq[fulltext.Field] {
	return func(yield func(fulltext.Field) bool) {
		more := true
		each := func(field fulltext.Field, texts ...string) {
			for _, field.Text = range texts {
				more = more && yield(field)
			}
		}
		each(fulltext.Field{Heading: true, Keywords: true}, facts.Title)
		each(fulltext.Field{}, facts.Description)
		for i, skill := range facts.Skills {
			each(fulltext.Field{Section: i + 1, Keywords: true}, skill.ID)
			each(fulltext.Field{Section: i + 1, Heading: true}, skill.Name)
			each(fulltext.Field{Section: i + 1, Heading: true, Keywords: true}, skill.Tags...)
			each(fulltext.Field{Section: i + 1}, skill.Description)
			each(fulltext.Field{Section: i + 1}, skill.Examples...)
		}
	}
}
