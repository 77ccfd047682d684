package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/enrol"
	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/metrics"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/intermediate"
)

// rejoinWait is how long members take to dial a seed that has come back.
const rejoinWait = 3 * time.Second

// enrolment is a node's part in getting and giving credentials.
type enrolment struct {
	// keeper is nil if the credential is a file that the user keeps, and issuer on a node that is none.
	keeper *enrol.Keeper
	issuer *enrol.Issuer
	server *enrol.Server
	relay  *transport.Protocol
	// authority is the intermediate as it was at the start, or nil.
	authority *intermediate.Authority
}

// obtainCredential loads the node's credential, or else enrols while it answers probes.
func (n *Node) obtainCredential(ctx context.Context) (_ *signing.Credential, err error) {
	cfg, e := n.cfg, &n.enrolment
	keeping := enrol.KeeperConfig{
		Dir: cfg.DataDir, Namespace: n.folder.namespace, File: cfg.Enroll, Text: cfg.EnrollText, Life: cfg.IssuerLife,
		CheckFolder: n.folderCheck(), Join: cfg.Join, Network: cfg.Network, Now: cfg.Now, Log: cfg.Log,
	}
	if cfg.Issuer != "" {
		if e.authority, err = intermediate.Load(cfg.Issuer); err != nil {
			return nil, err
		}
		keeping.Authority = e.currentAuthority
	}
	switch {
	case cfg.Credential != "":
		return signing.LoadCredential(cfg.Credential)
	case cfg.Voter:
		return nil, errors.New("a voter needs --credential, from `a2a-node issue NAMESPACE --voter`, since no issuer makes voters")
	case cmp.Or(cfg.Enroll, cfg.EnrollText) != "" && !enrol.HasCredential(cfg.DataDir):
		defer answerWhileEnrolling(cfg)()
	}
	e.keeper = enrol.NewKeeper(keeping)
	return e.keeper.Obtain(ctx)
}

// folderCheck opens the cache once, if there is one, to see that it is of the fleet and not in use.
func (n *Node) folderCheck() func(*signing.Fleet) error {
	var once sync.Once
	var err error
	return func(fleet *signing.Fleet) error {
		once.Do(func() {
			if _, missing := os.Stat(filepath.Join(n.cfg.DataDir, cardstore.FileName)); missing == nil {
				var store *cardstore.Store
				if store, err = n.openStore(fleet, nil); err == nil {
					_ = store.Close() // It is opened again, with any failure reported.
				}
			}
		})
		return err
	}
}

func (e *enrolment) currentAuthority() *intermediate.Authority {
	if e.issuer != nil {
		return e.issuer.Authority()
	}
	return e.authority
}

func (n *Node) openIssuer() (err error) {
	cfg, e := n.cfg, &n.enrolment
	if e.authority == nil {
		return nil
	}
	opened, openedAt := time.Now(), cfg.Now()
	e.issuer, err = enrol.NewIssuer(enrol.IssuerConfig{
		Authority: e.authority, Life: cfg.IssuerLife, Cluster: cfg.IssuerCluster, Allow: cfg.IssuerAllow, Cache: n.store, Dir: cfg.DataDir, Now: cfg.Now, Log: cfg.Log,
		Publish: func(enrolled *signing.Identity, invitation, address string) error {
			return n.publisher.PublishEnrolment(enrolled, invitation, address)
		},
		Synced: func(since time.Time) error {
			// A first seed that has lost its data folder looks like a new fleet's, until a member dials it.
			if !n.store.Synced() && since.Before(openedAt) && time.Since(opened) < rejoinWait {
				return errors.New("it has only just started")
			}
			// One that the fleet shuts out hears of no revocation, and its enrolments would be on no record.
			if err := n.store.CheckBarred(n.Credential().Identity()); err != nil {
				return fmt.Errorf("the fleet refuses its own credential: %w", err)
			}
			return cmp.Or(n.Unsynced(), n.Ready())
		},
	})
	return err
}

func (e *enrolment) describeIssuer() *peerv1.Issuer {
	if e.issuer == nil {
		return nil
	}
	return e.issuer.Describe()
}

// admitApplicants opens the peer port to them, as every node does.
func (n *Node) admitApplicants() {
	e := &n.enrolment
	e.relay = n.gossip.Protocol(enrol.RelayProtocol)
	e.server = enrol.NewServer(enrol.ServerConfig{Cache: n.store, Issuer: e.issuer, DialMember: e.relay.Dial, Address: n.cfg.Advertise, Join: n.cfg.Join})
	n.gossip.AdmitGuests(enrol.Protocol, e.server.ServeApplicant)
}

func (n *Node) runEnrolment(ctx context.Context) error {
	e := &n.enrolment
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error {
		e.relay.Serve(func(c *transport.Conn) { e.server.ServeRelay(ctx, c) })
		return nil
	})
	if e.keeper != nil {
		parts.Go(func() error { return e.keeper.Run(ctx, n.publisher, n.store) })
	}
	if e.issuer != nil {
		parts.Go(func() error { return e.issuer.Run(ctx) })
	}
	return parts.Wait()
}

// takeIntermediate is for the folder of --issuer, when that has changed.
func (n *Node) takeIntermediate(authority *intermediate.Authority) error {
	old := n.enrolment.issuer.Authority()
	err := n.enrolment.issuer.Use(authority)
	if err == nil && (old.KeyID != authority.KeyID || !old.NotAfter.Equal(authority.NotAfter)) {
		n.cfg.Log.Info("took a new intermediate", "intermediate", authority.KeyID, "expires", authority.NotAfter)
	}
	return err
}

func (n *Node) enrolmentProblems() (problems []string) {
	if keeper := n.enrolment.keeper; keeper != nil {
		problems = keeper.Problems(n.Credential().Identity())
	}
	if issuer := n.enrolment.issuer; issuer != nil {
		problems = append(problems, issuer.Problems()...)
	}
	return problems
}

// certificates describes the credential's chain. One that is renewed starts at its last renewal.
func (n *Node) certificates() []signing.Certificate {
	identity := n.Credential().Identity()
	chain := slices.Clone(identity.Certificates)
	if identity.Enrolment != "" {
		chain[0].IssuedAt = intermediate.SignedAt(identity)
	}
	return chain
}

func (n *Node) enrolmentMetrics() metrics.Enrolment {
	e := &n.enrolment
	m := metrics.Enrolment{Renews: e.keeper != nil, Overdue: e.keeper != nil && e.keeper.IsOverdue(n.Credential().Identity()), RateLimited: e.server.RateLimited()}
	if e.issuer != nil {
		counts := e.issuer.Counts()
		m.Issued, m.IssuerEnds = &counts, e.issuer.Authority().NotAfter
	}
	return m
}
