package record

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/agentcard"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// A Card is the verified body of a published instance. It never changes. That of a sealed record has only its Blob.
type Card struct {
	// Original is the author's bytes, and Served the signed JSON that every node serves.
	Original, Served []byte
	Digest           agentcard.Digest
	Facts            *agentcard.Facts
	// Blob is both forms, as they travel.
	Blob []byte
}

// readCard unpacks a body, and derives from its bytes what a record claims of it.
func (r *Unverified) readCard(blob []byte) (*Card, error) {
	if len(blob) > int(r.GetInstance().GetBodySize())+maxDeflateGrowth {
		return nil, errors.New("it is padded beyond its stated size")
	}
	if r.IsSealed() {
		return &Card{Blob: blob}, nil
	}
	body, err := r.unpack(blob)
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
	return &Card{Original: body.GetOriginal(), Served: body.GetServed(), Digest: digest, Facts: facts, Blob: blob}, nil
}

// Unpack returns the two forms of the card in blob, if the record names that blob.
func (r *Unverified) Unpack(blob []byte) (*peerv1.Body, error) {
	if !r.Published() || make(Blobs).Add(blob) != r.BodyHash() {
		return nil, Refuse(Malformed, "a record came with another card than it names")
	}
	return r.unpack(blob)
}

func (r *Unverified) unpack(blob []byte) (*peerv1.Body, error) {
	packed, size, err := r.packedCard(blob)
	if err != nil {
		return nil, err
	}
	return inflate(packed, size)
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
