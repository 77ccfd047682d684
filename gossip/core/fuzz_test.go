package core

import (
	"io"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
)

// A script is frames, each after its length and a byte of these flags.
const (
	onSecondLink = 1 << iota
	withHungDisk
	afterASecond
)

// scriptOf sends each frame once for each of flags.
func scriptOf(tb testing.TB, frames []*peerv1.Frame, flags ...byte) (script []byte) {
	for _, frame := range frames {
		data, err := proto.Marshal(frame)
		if err != nil {
			tb.Fatal(err)
		}
		for _, flag := range flags {
			script = protowire.AppendBytes(append(script, flag), data)
		}
	}
	return script
}

// conversation returns all that a node says to the first of its network, in a sync and after it.
func conversation(tb testing.TB) []*peerv1.Frame {
	net := &network{tb: tb}
	first, second := net.add(), net.add()
	first.core.Limits.MinBudget, first.core.Limits.MaxBudget = smallBudget, smallBudget
	second.publish(second.instances("held", 2, smallBudget+100))
	second.publishOne(revocation(1))
	second.join(first)
	net.run(time.Second)
	second.publish(second.instances("pushed", 2, 20))
	second.publishOne(revocation(2))
	second.step(Ask{&peerv1.Survey{Id: 1, Agent: "shop/held-0"}})
	net.run(time.Second)
	return second.sent
}

// smallBudget has short cards cross in parts.
const smallBudget = 2 * recordSize

func FuzzAnyFramesLeaveNothingBehindOnceTheirLinksClose(f *testing.F) {
	frames := conversation(f)
	for i := range frames {
		f.Add(scriptOf(f, frames[:i+1], 0))
		f.Add(scriptOf(f, frames[:i+1], 0, onSecondLink))
		f.Add(slices.Concat(scriptOf(f, frames[:i], 0), scriptOf(f, frames[i:], withHungDisk, withHungDisk|afterASecond|onSecondLink)))
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		net := &network{tb: t}
		n := net.add()
		n.core.Limits.MinBudget, n.core.Limits.MaxBudget = smallBudget, smallBudget
		links := []LinkID{101, 102}
		for _, id := range links {
			n.step(Connected{Link: id, Peer: &signing.Identity{Namespace: "shop", KeyID: "peer"}, Own: n.credential})
		}
		for len(script) > 0 {
			flags, frame := script[0], new(peerv1.Frame)
			data, length := protowire.ConsumeBytes(script[1:])
			if length < 0 {
				break
			}
			if script = script[1+length:]; proto.Unmarshal(data, frame) == nil {
				n.feed(t, links[flags&onSecondLink], frame, flags)
			}
		}

		for _, id := range links {
			n.step(Disconnected{id, io.EOF})
		}
		n.freeDisk()
		net.run(0)
		c := n.core
		if left := slices.ContainsFunc(c.links, func(l *link) bool { return slices.Contains(links, l.id) }); left || len(c.claims)+len(c.admissions) > 0 {
			t.Errorf("%d claims, %d admissions and %d links are left", len(c.claims), len(c.admissions), len(c.links))
		}
	})
}

// feed gives the node one frame, and checks that what it sends is bounded.
func (n *testNode) feed(t *testing.T, id LinkID, frame *peerv1.Frame, flags byte) {
	if n.diskHangs = flags&withHungDisk != 0; !n.diskHangs {
		n.freeDisk()
	}
	n.net.run(time.Duration(flags&afterASecond/afterASecond) * time.Second)
	n.sent = nil
	n.step(Received{Link: id, Frame: frame})
	n.net.run(0)
	// Each fleet-wide record that is admitted goes on in a frame of its own.
	if limit := 16 + len(n.replica.byID); len(n.sent) > limit || n.hasSent(func(sent *peerv1.Frame) bool { return proto.Size(sent) > MaxFrameSize }) {
		t.Fatalf("one frame had it send over %d, or one that is too large: %v", limit, n.sent)
	}
}
