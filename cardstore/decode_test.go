package cardstore_test

import (
	"github.com/a2a-node/a2a-node/record"

	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

// Signatures cover these bytes, and other releases read them from peers and disks.
func TestWireEncodingIsFrozen(t *testing.T) {
	hash := func(b byte) []byte { return bytes.Repeat([]byte{b}, 32) }
	for name, test := range map[string]struct {
		rec  *peerv1.Record
		wire string
	}{
		"instance": {
			&peerv1.Record{Sequence: 5, SignedAt: 1893456000000, Chain: hash(0xcc), Kind: &peerv1.Record_Instance{Instance: &peerv1.Instance{
				Node: nodeA, Name: "x", State: peerv1.Instance_STATE_DOWN, Region: "eu", NodeName: "a",
				Body: hash(0xbb), BodySize: 300, Digest: hash(0xdd), Revision: 2, Loopback: 7, Source: 9,
			}}},
			"08051080e896d68d371a20cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc427d0a1470" +
				"61792f30303030303030303030303030303061120178180220022a0265753201613a20bbbbbbbbbbbbbbbbbbbbbbbbbb" +
				"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb40ac024a20dddddddddddddddddddddddddddddddddddddddddddddddd" +
				"dddddddddddddddd510900000000000000590700000000000000",
		},
		"node": {
			&peerv1.Record{Sequence: 5, SignedAt: 1893456000000, Chain: hash(0xcc), Kind: &peerv1.Record_Node{Node: &peerv1.Node{
				Id: nodeA, Start: 3, Name: "a", Region: "eu", Address: "a:7420", Reachable: true, Left: true,
				Links: []*peerv1.Neighbour{{Id: nodeB, Start: 4}},
			}}},
			"08051080e896d68d371a20cccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccccc4a530a1470" +
				"61792f303030303030303030303030303030611103000000000000001a0161220265752a06613a373432303001380142" +
				"1f0a147061792f30303030303030303030303030303062110400000000000000",
		},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, "encoding", hex.EncodeToString(encode(test.rec)), test.wire)
			payload := must(hex.DecodeString(test.wire))
			signed := &peerv1.SignedRecord{Record: payload, Signature: []byte{0xee}}
			envelope := hex.EncodeToString(encode(signed))
			equal(t, "envelope", strings.HasPrefix(envelope, "0a") && strings.HasSuffix(envelope, test.wire+"1201ee"), true)

			claim, sum := must(record.Decode(signed)), sha256.Sum256(payload)
			equal(t, "decodes to the same", proto.Equal(claim.Record, test.rec), true)
			equal(t, "id", claim.ID[:], sum[:16])
		})
	}
}

// The input is signed by a member, so that it gets past the signature to the rest
// of the gate.
func FuzzDecode(f *testing.F) {
	fleet := newForge()
	for _, claim := range []*record.Unverified{fleet.publish(nodeA, 1, cardJSON("x", "1")), fleet.withdraw(nodeA, 2, "x"), fleet.node(nodeA, 1, false)} {
		f.Add(claim.Signed.GetRecord())
	}
	f.Add([]byte{0xff})
	c := fleet.open(f)
	f.Fuzz(func(t *testing.T, payload []byte) {
		signed := &peerv1.SignedRecord{Record: payload}
		claim, err := c.Decode(signed)
		if err != nil {
			equal(t, "the error has a reason", reasonOf(err) != "", true)
			return
		}
		equal(t, "it names a node", record.IsNodeID(claim.Key.Node), true)
		claim.Signed.Signature = must(fleet.credential("pay").SignRecord(payload))
		c.MissingBlobs(claim)
		if c.offer(claim) == nil {
			equal(t, "the namespace admitted", claim.Namespace(), "pay")
		}
	})
}
