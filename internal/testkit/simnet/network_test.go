package simnet_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2a-node/a2a-node/internal/testkit/simnet"
)

const here, there = "10.0.0.1", "10.0.0.2"

func connect(t *testing.T, network *simnet.Network) (near, far net.Conn) {
	t.Helper()
	listener, err := network.Host(there).Listen(1)
	if err != nil {
		t.Fatal(err)
	}
	if near, err = network.Host(here).Dial(t.Context(), there+":1"); err != nil {
		t.Fatal(err)
	}
	if far, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	return near, far
}

// carry sends a byte, and returns how long it took to arrive, up to a minute.
func carry(from, to net.Conn) (time.Duration, error) {
	began := time.Now()
	if _, err := from.Write([]byte{1}); err != nil {
		return 0, err
	}
	_ = to.SetReadDeadline(began.Add(time.Minute))
	_, err := to.Read(make([]byte, 1))
	return time.Since(began), err
}

func TestOneWayCutIsSilentAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := simnet.New(1)
		near, far := connect(t, network)
		network.SetPath(here, there, simnet.Path{Cut: true})
		network.SetPath(there, here, simnet.Path{Delay: time.Second})
		if _, err := carry(near, far); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("across the cut: %v, want a timeout", err)
		}
		if took, err := carry(far, near); err != nil || took != time.Second {
			t.Fatalf("the other way took %s, %v; want its delay", took, err)
		}

		network.SetPath(here, there, simnet.Path{})
		_ = near.Close()
		_ = far.SetReadDeadline(time.Time{})
		if waiting, err := io.ReadAll(far); err != nil || len(waiting) != 1 || network.Bytes(here, there) != 1 {
			t.Fatalf("after healing: read %v, %v, and counted %d bytes", waiting, err, network.Bytes(here, there))
		}
	})
}

func TestLossDelaysSomeSegments(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := simnet.New(1)
		near, far := connect(t, network)
		network.SetPath(here, there, simnet.Path{Loss: 0.2})
		late := 0
		for range 1000 {
			if took, err := carry(near, far); err != nil {
				t.Fatal(err)
			} else if took > 0 {
				late++
			}
		}
		if late < 150 || late > 250 {
			t.Fatalf("%d of 1000 segments were late, want about 200", late)
		}
	})
}

func TestFirewalledHostCanOnlyDialOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := simnet.New(1)
		network.SetFirewall(func(_, to string) bool { return to != here })
		near, far := connect(t, network)
		if _, err := carry(far, near); err != nil {
			t.Fatalf("a reply: %v", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := network.Host(there).Dial(ctx, here+":1"); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("dialling in: %v, want no answer", err)
		}
	})
}

func TestSlowPathDelaysAByteByAllThatWasSentBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := simnet.New(1)
		network.SetPath(here, there, simnet.Path{Rate: 1000})
		near, far := connect(t, network)
		began := time.Now()
		_, _ = near.Write(make([]byte, 2999))
		_, _ = near.Write([]byte{1})
		if _, err := io.ReadFull(far, make([]byte, 3000)); err != nil || time.Since(began) != 3*time.Second {
			t.Errorf("3,000 bytes took %s: %v", time.Since(began), err)
		}
	})
}

func TestEachEndCountsAConnectionUntilItClosesIt(t *testing.T) {
	network := simnet.New(1)
	near, _ := connect(t, network)
	_ = near.Close()
	if closed, open := network.Connections(here), network.Connections(there); closed != 0 || open != 1 {
		t.Errorf("the end that closed has %d, and the other %d", closed, open)
	}
}
