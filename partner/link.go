package partner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/wake"
	"github.com/a2a-node/a2a-node/record"
)

// A link is one connection to a partner's gateway. One goroutine sends (send.go) and one receives
// (receive.go). The receiver never waits for the sender, so two links cannot block each other.
type link struct {
	*relation
	conn     *transport.PartnerConn
	partner  *record.Partner
	exporter *exporter
	accepted bool

	woken wake.Signal
	// news is this fleet's, requested is what the peer has asked for, and wanted what to ask it for.
	news, requested queue[queuedRecord]
	wanted          queue[record.ID]
	// summary is the peer's, until it is answered. mustOffer asks for an offer of everything.
	summary   atomic.Pointer[summary]
	mustOffer atomic.Bool
	// doubts are the peer's, until they are answered. mustDoubt says that its contact has changed.
	doubts    atomic.Pointer[[]uint64]
	mustDoubt atomic.Bool

	// These belong to the relation's lock. isUp is set once the peer has shown that it takes this node.
	isUp    bool
	contact contact
}

// run returns why the link has ended.
func (l *link) run(ctx context.Context) error {
	ctx, end := context.WithCancelCause(ctx)
	received := make(chan struct{})
	var parts sync.WaitGroup
	parts.Go(func() {
		defer close(received)
		end(explainRead(l.receive(ctx)))
		if !isBroken(context.Cause(ctx)) {
			// Closing with unread bytes would reset the connection, and lose the last records.
			_, _ = io.Copy(io.Discard, l.conn)
		}
	})
	parts.Go(func() {
		s := newSender(l)
		end(s.run(ctx))
		s.finish()
		_ = l.conn.CloseWrite() // The peer then closes, which saves the wait below.
	})
	<-ctx.Done()
	select {
	case <-received:
	case <-time.After(closeTimeout):
	}
	_ = l.conn.Close()
	parts.Wait()
	return context.Cause(ctx)
}

// standing returns the root's record of the partner, or why the link may not go on.
func (l *link) standing() (*record.Verified, error) {
	store, now := l.cfg.Store, l.cfg.Now()
	list, err := l.list()
	if err != nil {
		return nil, err
	}
	if list.Partner.Root != l.partner.Root {
		return nil, errors.New("the partner has been given another root")
	}
	if err := store.CheckIdentity(l.conn.Own, now); err != nil {
		return nil, fmt.Errorf("this node's credential is no longer good: %w", err)
	}
	if err := store.CheckPartnerIdentity(l.partner, l.conn.Peer, now); err != nil {
		return nil, fmt.Errorf("its gateway's credential is no longer good: %w", err)
	}
	return list, nil
}

// A brokenError is a failure of the connection itself.
type brokenError struct{ error }

func isBroken(err error) bool { return errors.As(err, new(brokenError)) }

func explainRead(err error) error {
	_, ofSocket := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return brokenError{fmt.Errorf("its gateway has been silent for %s", silenceTimeout)}
	case ofSocket && strings.HasSuffix(err.Error(), "bad certificate"):
		return brokenError{errors.New("its gateway refuses this node: that fleet must add this one with `a2a-node partner add`, and name it in --partner")}
	case ofSocket, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return brokenError{errors.New("its gateway has ended the link")}
	}
	return err
}
