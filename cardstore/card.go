package cardstore

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/fulltext"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A Card is a verified card. It never changes, and instances that publish the
// same bytes share one.
type Card struct {
	// Hash identifies its bytes. Ref tells it from the agent's other cards, in a
	// card URL, and outlasts a new signature.
	Hash, Ref string
	Digest    agentcard.Digest
	// Served is the signed JSON that every node serves.
	Served []byte
	Facts  *agentcard.Facts

	blob    []byte
	size    uint32 // of the body, inflated
	keyID   string // whose signature was checked
	version *semver.Version
	skills  []skillKeys
	text    *fulltext.Document
	weight  int64
}

// skillKeys is a skill as filters see it, with letter case folded.
type skillKeys struct {
	id   string
	tags []string
}

func keysOf(skills []agentcard.Skill) []skillKeys {
	keys := make([]skillKeys, len(skills))
	for i, skill := range skills {
		keys[i] = skillKeys{id: fold(skill.ID), tags: foldAll(skill.Tags)}
	}
	return keys
}

// foldAll returns words themselves if they are folded already, as most tags are.
func foldAll(words []string) []string {
	if !slices.ContainsFunc(words, func(word string) bool { return fold(word) != word }) {
		return words
	}
	folded := make([]string, len(words))
	for i, word := range words {
		folded[i] = fold(word)
	}
	return folded
}

func fold(s string) string { return agentcard.FoldKey(s) }

// Original returns the author's bytes.
func (c *Card) Original() ([]byte, error) {
	body, err := inflate(c.blob, c.size)
	return body.GetOriginal(), err
}

// readCard unpacks a body and derives from its bytes all that lookups use.
func readCard(hash Hash, blob []byte, size uint32) (*Card, error) {
	if len(blob) > int(size)+maxDeflateGrowth {
		return nil, errors.New("it is padded beyond its stated size")
	}
	body, err := inflate(blob, size)
	if err != nil {
		return nil, err
	}
	name, digest, err := agentcard.Identify(body.GetOriginal())
	if err != nil {
		return nil, err
	}
	facts, err := agentcard.Describe(body.GetServed())
	if err != nil {
		return nil, err
	}
	if facts.Name != name {
		return nil, errors.New("its two forms name different agents")
	}
	facts.Borrow(body.GetServed())

	card := &Card{
		Hash: hex.EncodeToString(hash[:16]), Ref: refOf(digest, facts), Digest: digest, Served: body.GetServed(), Facts: facts,
		blob: blob, size: size, text: documentOf(facts), skills: keysOf(facts.Skills),
	}
	// A version that cannot be read is nil, and matches no range.
	card.version, _ = semver.NewVersion(strings.TrimSpace(facts.Version))
	card.weight = int64(max(int(size), len(blob))) + card.text.Weight()
	for range card.terms {
		card.weight += termOverhead
	}
	return card, nil
}

// refOf hashes what a served card is made from: the original, and its endpoints.
func refOf(digest agentcard.Digest, facts *agentcard.Facts) string {
	parts := digest[:]
	for _, face := range facts.Interfaces {
		parts = append(append(parts, face.URL...), 0)
	}
	sum := sha256.Sum256(parts)
	return hex.EncodeToString(sum[:16])
}

// A deflater takes a megabyte and an inflater 40 KB, so both are reused.
var deflaters, inflaters sync.Pool

// Pack makes the blob that carries both forms of a card, and gives its size
// before deflating.
func Pack(original, served []byte) (blob []byte, size uint32, err error) {
	body, err := proto.Marshal(&peerv1.Body{Original: original, Served: served})
	if err != nil {
		return nil, 0, err
	}
	deflater, ok := deflaters.Get().(*flate.Writer)
	if !ok {
		deflater, _ = flate.NewWriter(nil, flate.DefaultCompression) // The level is valid.
	}
	defer deflaters.Put(deflater)

	var packed bytes.Buffer
	deflater.Reset(&packed)
	_, err = deflater.Write(body)
	err = errors.Join(err, deflater.Close())
	return bytes.Clone(packed.Bytes()), uint32(len(body)), err
}

type inflater struct {
	io.Reader
	flate.Resetter
	encoded []byte
}

// inflate reads size bytes and no more, however far the blob would expand.
func inflate(blob []byte, size uint32) (*peerv1.Body, error) {
	reader, ok := inflaters.Get().(*inflater)
	if !ok {
		stream := flate.NewReader(nil)
		reader = &inflater{Reader: stream, Resetter: stream.(flate.Resetter)}
	}
	defer inflaters.Put(reader)
	if err := reader.Reset(bytes.NewReader(blob), nil); err != nil {
		return nil, err
	}
	reader.encoded = slices.Grow(reader.encoded[:0], int(size))[:size]
	if _, err := io.ReadFull(reader, reader.encoded); err != nil {
		return nil, err
	}
	body := new(peerv1.Body)
	return body, proto.Unmarshal(reader.encoded, body)
}
