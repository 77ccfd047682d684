// Package vectors keeps a vector for each card and each skill, and says how near they are to a search.
//
// The vectors follow from the cards and the model alone. Every node works out its own, so it trusts no
// peer for them, and their file may be deleted at any time. A card gets them moments after it arrives
// (follow.go). When too many come at once they are estimated, and are embedded later with a small share
// of a core (refine.go). They lie in a mapped file, so that the heap does not grow with the fleet.
package vectors

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/cardstore/boltstore"
	"github.com/a2a-node/a2a-node/cardstore/watch"
	"github.com/a2a-node/a2a-node/internal/lasterror"
	"github.com/a2a-node/a2a-node/internal/recent"
	"github.com/a2a-node/a2a-node/internal/wake"
)

// A Model turns text into unit vectors. It is safe for concurrent use.
type Model interface {
	// ID changes whenever its vectors do.
	ID() string
	Dims() int
	Embed(text string) ([]float32, error)
	// Cost is what Embed would take, in tokens.
	Cost(text string) int
	// EstimateAll is far cheaper, and leaves out what all texts have in common.
	EstimateAll(texts []string) ([][]float32, error)
}

// A Source is the cards to index. An agent has a profile for each different text among its cards.
type Source interface {
	CountAgents() int
	// AgentsAfter lists the next few in order.
	AgentsAfter(id string) []string
	// Profiles returns those of an agent's cards, and the one that it left with, or zero.
	Profiles(agent string) (held []uint64, departed uint64)
	// Card returns nil if the agent has none with that profile any more.
	Card(agent string, profile uint64) (*agentcard.Facts, error)
}

// Config is what an [Index] needs. All is required.
type Config struct {
	Path   string
	Model  Model
	Source Source
	// Changes names the agents whose cards have changed. The index adds those whose vectors have.
	Changes *watch.Hub
	Log     *slog.Logger
}

// An Index is the vectors of one source. It is safe for concurrent use.
type Index struct {
	cfg     Config
	db      atomic.Pointer[boltstore.DB]
	typical *typical

	// mu orders changes to the rows, and guards their counts.
	mu                  sync.Mutex
	embedded, estimated int

	progress progress
	// prompt is the cost of new cards that may be embedded at once.
	prompt *rate.Limiter
	// Each of these wakes a goroutine of Run.
	hasEstimates, needsSaving wake.Signal
	isDamaged                 atomic.Bool
	diskErr                   lasterror.Value
	// modelFailed takes the first error of the model.
	modelFailed chan error

	questions *recent.Map[string, *Question]
	// asking has a place for each search that is being embedded.
	asking chan struct{}
}

// Open reads the file at cfg.Path, and starts a new one if that is damaged or of another model.
func Open(cfg Config) (*Index, error) {
	db, damage := boltstore.Open(cfg.Path)
	if db == nil {
		return nil, fmt.Errorf("cannot open the vectors: %w", damage)
	}
	x := &Index{
		cfg: cfg, prompt: rate.NewLimiter(promptRate, promptBurst),
		hasEstimates: wake.New(), needsSaving: wake.New(), modelFailed: make(chan error, 1),
		questions: recent.New[string, *Question](cachedQuestions), asking: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
	x.db.Store(db)
	x.progress.setUnlisted(max(1, cfg.Source.CountAgents()))
	x.progress.fallBehind()
	if damage != nil || x.load() != nil {
		row, err := x.embedRow(context.Background(), typicalCards)
		if err != nil {
			return nil, errors.Join(err, db.Close())
		}
		x.typical = newTypical(row, cfg.Model.Dims())
		x.startFile()
	}
	return x, nil
}

// Run keeps the vectors current until ctx ends or the model fails, and then closes the file.
func (x *Index) Run(ctx context.Context) (err error) {
	running, stop := context.WithCancel(ctx)
	var parts sync.WaitGroup
	for _, part := range []func(context.Context){x.follow, x.refine, x.keepSaved} {
		parts.Go(func() { part(running) })
	}
	select {
	case <-ctx.Done():
	case err = <-x.modelFailed:
	}
	stop()
	parts.Wait()
	x.save()
	_ = x.db.Load().Close() // What was not saved is made again.
	return err
}

// Counts are of cards.
type Counts struct {
	Embedded, Estimated int
	// Waiting is at most how many have no vectors yet.
	Waiting int
}

// Counts takes constant time.
func (x *Index) Counts() Counts {
	x.mu.Lock()
	defer x.mu.Unlock()
	return Counts{x.embedded, x.estimated, x.progress.behind(x.cfg.Changes.Count())}
}

// DiskError is that of the last write, or nil.
func (x *Index) DiskError() error { return x.diskErr.Err() }

// noteModel ends Run if the model has given an error.
func (x *Index) noteModel(err error) {
	if err != nil {
		select {
		case x.modelFailed <- err:
		default:
		}
	}
}
