package partner

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing"
)

type frame = peerv1.PartnerFrame

var errBadFrame = errors.New("it sent a frame that is too large or malformed")

// readFrame returns only a frame whose fields have the sizes that the protocol allows.
func readFrame(in *bufio.Reader) (*frame, error) {
	f := new(frame)
	err := protodelim.UnmarshalOptions{MaxSize: maxFrameSize, UnmarshalOptions: proto.UnmarshalOptions{DiscardUnknown: true}}.UnmarshalFrom(in, f)
	if _, tooLarge := errors.AsType[*protodelim.SizeTooLargeError](err); tooLarge || errors.Is(err, proto.Error) {
		return nil, fmt.Errorf("%w: %w", errBadFrame, err)
	} else if err != nil {
		return nil, err
	}
	if !isWellFormed(f) {
		return nil, errBadFrame
	}
	return f, nil
}

func isWellFormed(f *frame) bool {
	switch kind := f.GetKind().(type) {
	case *peerv1.PartnerFrame_Summary:
		return len(kind.Summary) == summarySize
	case *peerv1.PartnerFrame_Offer:
		return areIDs(kind.Offer)
	case *peerv1.PartnerFrame_Request:
		return areIDs(kind.Request)
	case *peerv1.PartnerFrame_Contact:
		withheld := len(kind.Contact.GetWithheld())
		return areNodes(kind.Contact.GetNodes()) && withheld%fingerprintSize == 0 && withheld <= record.MaxRetracted*fingerprintSize
	case *peerv1.PartnerFrame_Doubts:
		return len(kind.Doubts)%fingerprintSize == 0 && len(kind.Doubts) <= maxQueued*fingerprintSize
	case *peerv1.PartnerFrame_Caller:
		return len(kind.Caller) <= signing.MaxChainSize
	}
	return true
}

func areIDs(data []byte) bool { return len(data)%idSize == 0 && len(data) <= maxFrameIDs*idSize }

func areNodes(text string) bool {
	count := 0
	for node := range strings.FieldsSeq(text) {
		if count++; count > record.MaxGatewayContact || !record.IsNodeID(node) {
			return false
		}
	}
	return true
}

func summaryFrame(s *summary) *frame {
	return &frame{Kind: &peerv1.PartnerFrame_Summary{Summary: s.bytes()}}
}

func offerFrame(ids []record.ID) *frame {
	return &frame{Kind: &peerv1.PartnerFrame_Offer{Offer: record.JoinIDs(ids)}}
}

func requestFrame(ids []record.ID) *frame {
	return &frame{Kind: &peerv1.PartnerFrame_Request{Request: record.JoinIDs(ids)}}
}

func recordFrame(r *peerv1.PartnerRecord) *frame {
	return &frame{Kind: &peerv1.PartnerFrame_Record{Record: r}}
}

func callerFrame(chain []byte) *frame {
	return &frame{Kind: &peerv1.PartnerFrame_Caller{Caller: chain}}
}

func doubtsFrame(doubts []uint64) *frame {
	return &frame{Kind: &peerv1.PartnerFrame_Doubts{Doubts: joinFingerprints(doubts)}}
}

func contactFrame(c contact) *frame {
	message := &peerv1.PartnerContact{Nodes: strings.Join(c.nodes, " "), Withheld: joinFingerprints(c.withheld)}
	return &frame{Kind: &peerv1.PartnerFrame_Contact{Contact: message}}
}

// contactIn takes the message of a well-formed frame.
func contactIn(message *peerv1.PartnerContact) contact {
	c := contact{withheld: splitFingerprints(message.GetWithheld())}
	for node := range strings.FieldsSeq(message.GetNodes()) {
		c.nodes = append(c.nodes, strings.Clone(node)) // The frame may be mostly spaces.
	}
	return c
}

func joinFingerprints(fingerprints []uint64) (data []byte) {
	for _, fingerprint := range fingerprints {
		data = binary.BigEndian.AppendUint64(data, fingerprint)
	}
	return data
}

// splitFingerprints takes a multiple of fingerprintSize bytes.
func splitFingerprints(data []byte) (fingerprints []uint64) {
	for fingerprint := range slices.Chunk(data, fingerprintSize) {
		fingerprints = append(fingerprints, binary.BigEndian.Uint64(fingerprint))
	}
	return fingerprints
}
