package partner

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
)

const someNode = "payments/0123456789abcdef"

func encode(f *frame) []byte {
	var data bytes.Buffer
	_, _ = protodelim.MarshalTo(&data, f)
	return data.Bytes()
}

func TestFramePastALimitIsRefused(t *testing.T) {
	t.Parallel()
	for name, data := range map[string][]byte{
		"size, before its bytes": protowire.AppendVarint(nil, maxFrameSize+1),
		"short summary":          encode(&frame{Kind: &peerv1.PartnerFrame_Summary{Summary: make([]byte, summarySize-1)}}),
		"part of an id":          encode(&frame{Kind: &peerv1.PartnerFrame_Offer{Offer: make([]byte, idSize+1)}}),
		"ids":                    encode(requestFrame(make([]record.ID, maxFrameIDs+1))),
		"nodes":                  encode(contactFrame(contact{nodes: slices.Repeat([]string{someNode}, record.MaxGatewayContact+1)})),
		"a node of our own name": encode(contactFrame(contact{nodes: []string{strings.Replace(someNode, "/", ".third/", 1)}})),
		"withheld":               encode(contactFrame(contact{withheld: make([]uint64, record.MaxRetracted+1)})),
		"part of a fingerprint":  encode(&frame{Kind: &peerv1.PartnerFrame_Contact{Contact: &peerv1.PartnerContact{Withheld: []byte{1}}}}),
		"doubts":                 encode(doubtsFrame(make([]uint64, maxQueued+1))),
		"part of a doubt":        encode(&frame{Kind: &peerv1.PartnerFrame_Doubts{Doubts: []byte{1}}}),
		"chain":                  encode(callerFrame(make([]byte, 1<<20))),
	} {
		if _, err := readFrame(bufio.NewReader(bytes.NewReader(data))); !errors.Is(err, errBadFrame) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestQueueDropsWhatDoesNotFit(t *testing.T) {
	t.Parallel()
	var q queue[record.ID]
	q.add(record.ID{1})
	q.add(make([]record.ID, maxQueued)...)
	if taken := q.take(2 * maxQueued); len(taken) != maxQueued || taken[0] != (record.ID{1}) {
		t.Errorf("it held %d, and first %v", len(taken), taken[0])
	}
}

func TestGatewaysRecordNamesOnlyWhatIsHeldAndHeedsEveryLinksRetractions(t *testing.T) {
	t.Parallel()
	blocked, other := record.InstanceKey(someNode, "blocked"), record.InstanceKey(someNode, "other")
	held := map[record.ID]record.Key{{1}: blocked, {2}: other, {3}: record.InstanceKey("payments/aaaaaaaaaaaaaaaa", "lost")}
	nodes, retracted := mergeContact([]contact{
		{nodes: []string{someNode, "payments/ffffffffffffffff"}},
		{nodes: []string{someNode}, withheld: []uint64{fingerprintOf(blocked), 7}},
	}, held)
	if !slices.Equal(nodes, []string{someNode}) || len(retracted) != 1 || record.ID(retracted[0]) != (record.ID{1}) {
		t.Errorf("it lists %q, and retracts %x", nodes, retracted)
	}
}

func TestNodeWhoseWithheldInstancesDoNotFitIsOutOfContact(t *testing.T) {
	t.Parallel()
	c := contactOf([]string{"a", "b", "c"}, map[string][]uint64{"a": make([]uint64, record.MaxRetracted), "b": {1}})
	if got := fmt.Sprint(c.nodes, len(c.withheld)); got != fmt.Sprint("[a c] ", record.MaxRetracted) {
		t.Errorf("got %s", got)
	}
}

func FuzzReadFrame(f *testing.F) {
	ids := []record.ID{{1}, {1, 2}, {200}}
	for _, seed := range []*frame{{}, summaryFrame(summarize(ids)), offerFrame(ids), requestFrame(ids), doubtsFrame([]uint64{1}), contactFrame(contact{[]string{someNode}, []uint64{1}})} {
		f.Add(encode(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		frames, _ := readBatch(bufio.NewReader(bytes.NewReader(data)))
		for _, read := range frames {
			if given := read.GetSummary(); given != nil && !bytes.Equal(summaryOf(given).bytes(), given) {
				t.Error("a summary changes when it is read")
			}
			if given := slices.Concat(read.GetOffer(), read.GetRequest()); !bytes.Equal(record.JoinIDs(record.SplitIDs(given)), given) {
				t.Error("ids change when they are read")
			}
			if given := read.GetDoubts(); !bytes.Equal(joinFingerprints(splitFingerprints(given)), given) {
				t.Error("doubts change when they are read")
			}
			if c := contactIn(read.GetContact()); !contactIn(contactFrame(c).GetContact()).equal(c) || len(c.nodes) > record.MaxGatewayContact {
				t.Errorf("a contact changes when it is read, or is too long: %v", c)
			}
		}
	})
}
