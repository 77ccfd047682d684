package cardstore

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

const (
	// FileName is the cache's file in the data folder.
	FileName = "cache.db"

	// formatVersion is that of the source buckets, and indexVersion of the derived ones.
	formatVersion = "1"
	indexVersion  = 3<<16 | catalog.Format
)

// The source buckets are the file's content, and every release reads them.
const (
	metaBucket    boltstore.Bucket = "meta"
	recordsBucket boltstore.Bucket = "records" // record id to SignedRecord
	blobsBucket   boltstore.Bucket = "blobs"   // hash to blob
	postedBucket  boltstore.Bucket = "posted"  // agent name to Posted
)

// privateBucket is postedBucket for private cards, which the first release would publish if it found them there.
const privateBucket boltstore.Bucket = "private"

var sourceBuckets = []boltstore.Bucket{metaBucket, recordsBucket, blobsBucket, postedBucket}

// The keys of the meta bucket.
const (
	formatKey    = "format"
	fleetKey     = "fleet"
	fleetNameKey = "fleet-name"
	presenceKey  = "presence"
	purgesKey    = "purges"
	keysKey      = "keys"
	indexKey     = "index" // see [manifest]
)

// The derived buckets are the index. They are built again from the source buckets if
// they are missing, damaged or of another version, or if an older release has written.
const (
	pagesBucket      boltstore.Bucket = "pages"      // page number to rows of the table
	cardsBucket      boltstore.Bucket = "cards"      // card number to what an answer needs
	wordsBucket      boltstore.Bucket = "words"      // card number to its searchable text
	residentsBucket  boltstore.Bucket = "residents"  // ids of the records that are no instances
	journalBucket    boltstore.Bucket = "journal"    // ids of committed records that the index lacks
	departuresBucket boltstore.Bucket = "departures" // agent to its last card, for a while after it has left
)

// partBucket holds one part of the catalog. bbolt rewrites a value whenever one beside it
// changes, so these large ones are kept apart.
func partBucket(number uint32) boltstore.Bucket {
	return boltstore.Bucket("part-" + strconv.FormatUint(uint64(number), 10))
}

var segmentKey, textKey = []byte("segment"), []byte("text")

func numberKey[N ~uint32](n N) []byte {
	return binary.BigEndian.AppendUint32(make([]byte, 0, 4), uint32(n))
}

// A manifest says what the derived buckets hold, so that a missing row is noticed.
type manifest struct {
	Version, Slots, Cards, Instances, Residents uint32
}

func (m manifest) encode(parts []uint32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, m) // Both have a fixed size.
	data, _ = binary.Append(data, binary.LittleEndian, parts)
	return withChecksum(data)
}

func decodeManifest(row []byte) (m manifest, parts []uint32, err error) {
	data, err := withoutChecksum(row)
	if err != nil {
		return m, nil, err
	}
	size, err := binary.Decode(data, binary.LittleEndian, &m)
	if err == nil {
		parts = make([]uint32, len(data[size:])/4)
		_, err = binary.Decode(data[size:], binary.LittleEndian, parts)
	}
	return m, parts, err
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// withChecksum appends a checksum.
func withChecksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

// withoutChecksum checks and removes what withChecksum appended.
func withoutChecksum(row []byte) ([]byte, error) {
	end := len(row) - crc32.Size
	if end < 0 || crc32.Checksum(row[:end], castagnoli) != binary.LittleEndian.Uint32(row[end:]) {
		return nil, damaged("a part of its index fails its checksum")
	}
	return row[:end], nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", boltstore.ErrDamaged, fmt.Errorf(format, args...))
}

// encode is for messages whose text is known to be valid, so it cannot fail.
func encode(message proto.Message) []byte {
	data, _ := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte{}, message)
	return data
}

// decodeRecord copies a record out of a row.
func decodeRecord(row []byte) (*record.Unverified, error) {
	signed := new(peerv1.SignedRecord)
	if err := proto.Unmarshal(row, signed); err != nil {
		return nil, err
	}
	return record.Decode(signed)
}

// putRecord adds a record to a batch.
func putRecord(b *boltstore.Batch, r *record.Verified, withChain bool) {
	b.Put(recordsBucket, r.ID[:], encode(r.Signed))
	if r.Signer != nil && withChain {
		b.Put(blobsBucket, r.GetChain(), r.Signer.Chain())
	}
}

func putPosted(b *boltstore.Batch, posted map[string]*peerv1.Posted) {
	for name, card := range posted {
		b.Delete(postedBucket, []byte(name))
		b.Delete(privateBucket, []byte(name))
		if card.GetAudience() != "" {
			b.Put(privateBucket, []byte(name), encode(card))
		} else if card != nil {
			b.Put(postedBucket, []byte(name), encode(card))
		}
	}
}
