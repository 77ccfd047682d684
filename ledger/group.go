package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/proto"

	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
)

const epochPrefix = "epoch-"

// groupOf names the Raft group of a charter's epoch. The founder is part of it, so
// that two recoveries which did not know of each other never mix their logs.
func groupOf(charter *peerv1.Charter) string {
	sum := sha256.Sum256([]byte(charter.GetLedger() + "\x00" + charter.GetFounder()))
	return fmt.Sprintf("%s%d-%x", epochPrefix, charter.GetEpoch(), sum[:8])
}

// A group is this voter's part in one epoch's Raft.
type group struct {
	*raft.Raft
	name, self string
	machine    *stateMachine
	logs       *raftStore
	transport  *raftTransport
	// promoting is the voter whose vote is in the log and not yet committed.
	promoting atomic.Pointer[string]

	// Raft's shutdown leaves some futures unanswered, so it waits for them.
	mu      sync.Mutex
	futures sync.WaitGroup
}

// openGroup starts Raft. Only a founder begins as a member; others wait for the leader to
// call.
func (v *voter) openGroup(name string, found bool) (_ *group, err error) {
	g := &group{name: name, self: v.self.ID(), machine: &stateMachine{file: v.file, group: name}}
	g.machine.failed, g.machine.fail = context.WithCancelCause(context.Background())
	config := raftConfig(g.self)
	config.Logger = raftLogger(v.log)
	// A node that has taken a new id must not reuse the votes of the old one.
	if err := g.openFiles(filepath.Join(v.dir, name, filepath.Base(g.self)), config.Logger); err != nil {
		return nil, err
	}
	snapshots := g.machine.snapshots

	g.transport = newRaftTransport(g.machine.failed, v.Ledger, name, g.self)
	network := raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: g.transport, Logger: config.Logger, MaxPool: 2, MaxRPCsInFlight: 1, Timeout: messageTimeout,
	})
	if found {
		err = g.found(config, snapshots, network)
	}
	if err == nil {
		// NewRaft panics at a gap in the log.
		err = g.logs.guard.catch(func() (err error) {
			g.Raft, err = raft.NewRaft(config, g.machine, g.logs, g.logs, snapshots, network)
			return err
		})
	}
	if err != nil {
		return nil, errors.Join(cmp.Or(context.Cause(g.machine.failed), err), network.Close(), g.logs.close())
	}
	if len(g.voters()) == 1 {
		g.electNow()
	}
	return g, nil
}

func (g *group) openFiles(dir string, log hclog.Logger) (err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if g.machine.snapshots, err = openSnapshotStore(dir, log, g.machine.fail); err != nil {
		return err
	}
	// Every voter begins with a snapshot, its own or the leader's.
	snapshots, err := g.machine.snapshots.List()
	if err != nil {
		return err
	}
	g.logs, err = openRaftStore(filepath.Join(dir, "raft.db"), len(snapshots) > 0, g.machine.fail)
	return err
}

func raftConfig(self string) *raft.Config {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(self)
	config.HeartbeatTimeout, config.ElectionTimeout = electionTimeout+time.Millisecond, electionTimeout+time.Millisecond
	config.LeaderLeaseTimeout, config.CommitTimeout = electionTimeout, commitNotice
	config.SnapshotThreshold, config.TrailingLogs, config.MaxAppendEntries = snapshotEvery, trailingCommands, commandsPerCall
	config.ShutdownOnRemove = false
	return config
}

// electNow skips a lone voter's wait for a leader that cannot exist: Raft checks on its
// leader at once when its timeout is shortened.
func (g *group) electNow() {
	config := g.ReloadableConfig()
	config.HeartbeatTimeout = electionTimeout
	_ = g.ReloadConfig(config) // A failure only slows the election.
}

// staggerElections gives the follower with the lowest id a shorter election timeout than
// the rest. Between regions a vote takes so long that equal timeouts would often split it
// twice.
func (g *group) staggerElections(leader string) {
	followers := slices.DeleteFunc(g.voters(), func(id string) bool { return id == leader })
	config := g.ReloadableConfig()
	config.ElectionTimeout = 2 * config.HeartbeatTimeout
	if len(followers) > 0 && slices.Min(followers) == g.self {
		config.ElectionTimeout = config.HeartbeatTimeout
	}
	_ = g.ReloadConfig(config) // A failure only slows the election.
}

// found begins the group's log with a snapshot of this voter's history, which so
// becomes the history of every voter that joins.
func (g *group) found(config *raft.Config, snapshots raft.SnapshotStore, network raft.Transport) error {
	alone := raft.Configuration{Servers: []raft.Server{{ID: config.LocalID, Address: raft.ServerAddress(g.self)}}}
	if err := raft.BootstrapCluster(config, g.logs, g.logs, snapshots, network, alone); err != nil {
		return err
	}
	err := g.machine.file.write(func(h historyTx) error {
		h.progress.Group, h.progress.Applied = g.name, 1
		return nil
	})
	if err != nil {
		return err
	}
	return raft.RecoverCluster(config, g.machine, g.logs, g.logs, snapshots, network, alone)
}

func (g *group) close() error {
	g.mu.Lock()
	g.transport.close()
	g.mu.Unlock()
	g.futures.Wait()
	return errors.Join(g.Shutdown().Error(), g.logs.close())
}

// await runs a Raft request, and waits for its result until ctx ends or commitTimeout
// passes.
func (g *group) await(ctx context.Context, ask func() error) error {
	done := make(chan error, 1)
	g.mu.Lock()
	if g.transport.open.Err() == nil {
		g.futures.Go(func() { done <- ask() })
	} else {
		done <- raft.ErrNotLeader
	}
	g.mu.Unlock()

	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(commitTimeout):
		return context.DeadlineExceeded
	}
}

// confirm returns nil if a quorum still follows this voter.
func (g *group) confirm(ctx context.Context) error {
	if g.await(ctx, func() error { return g.VerifyLeader().Error() }) != nil {
		return errNoLeader
	}
	return nil
}

// commit returns once a command has been applied here, with its policy's entry.
func (g *group) commit(ctx context.Context, command *peerv1.Command) (*peerv1.Entry, error) {
	data, err := proto.Marshal(command)
	if err != nil {
		return nil, err
	}
	var future raft.ApplyFuture
	err = g.await(ctx, func() error {
		future = g.Apply(data, commitTimeout)
		return future.Error()
	})
	switch {
	case errors.Is(err, raft.ErrNotLeader):
		return nil, errNoLeader
	case err != nil:
		return nil, uncertain("the leader lost its quorum while committing")
	}
	v := future.Response().(applyResult)
	return v.entry, v.err
}

// leader is the id of the voter that this one follows or is, or else empty.
func (g *group) leader() string {
	_, id := g.LeaderWithID()
	return string(id)
}

func (g *group) membership() []raft.Server { return g.GetConfiguration().Configuration().Servers }

// committedVoters leaves out a promotion that would be lost with this leader.
func (g *group) committedVoters() []string {
	voters, promoting := g.voters(), g.promoting.Load()
	return slices.DeleteFunc(voters, func(id string) bool { return promoting != nil && id == *promoting })
}

// voters lists the ids of the Raft members that have a vote.
func (g *group) voters() (ids []string) {
	for _, member := range g.membership() {
		if member.Suffrage == raft.Voter {
			ids = append(ids, string(member.ID))
		}
	}
	return ids
}
