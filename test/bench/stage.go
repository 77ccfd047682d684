package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/agentcard"
	"github.com/a2a-node/a2a-node/test/e2e"
)

const (
	// echoAgent is in the namespace of the stage's node, as are the real cards.
	echoAgent, stageNamespace = "callers/echo", "callers"
	echoText                  = "score a refund of 900"
	echoSkill                 = "echo-on-loopback" // No real card has it.
	echoCard                  = `{"name":"echo","version":"1.0.0","capabilities":{},"skills":[{"id":"` + echoSkill + `"}],` +
		`"supportedInterfaces":[{"url":"http://%s/","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`
	changedCard = `{"name":"changed","url":"http://127.0.0.1:1/","skills":[{"id":"change","tags":["revision-%d"]}]}`
)

// A sample is an agent, with a tag that finds it and a text to search for.
type sample struct {
	ID   string `json:"id"`
	Tag  string `json:"tag"`
	Text string `json:"text"`
	// Card is one that has not been published.
	Card string `json:"card"`
}

// A stage is a node that votes, enrols and holds a fleet's agents with their history.
type stage struct {
	fleet     *e2e.Fleet
	node      *e2e.Node
	tokenFile string
	answers   answerServer
	// echo is the address of the agent that takes calls.
	echo string

	real    []sample
	madeUp  int
	posts   int // real agents
	random  *rand.Rand
	asker   *author
	samples int
}

func (l *lab) newStage(ctx context.Context, agents int) (s *stage, err error) {
	s = &stage{random: rand.New(rand.NewPCG(2, 2)), asker: newAuthor(-2, -2)}
	if s.answers, err = l.startAnswers(ctx); err != nil {
		return nil, err
	}
	if err := l.startStageNode(ctx, s); err != nil {
		return nil, err
	}
	if agents >= namespaceSize {
		s.madeUp = agents
		_, err = teachAll(ctx, s.fleet, s.node, s.madeUp)
	} else {
		s.madeUp = agents / 2
		err = s.addPublisher(ctx)
	}
	if err == nil {
		err = s.publishRealCards(ctx, agents/2-1)
	}
	if err != nil {
		return nil, err
	}
	if s.echo, _, err = l.startServer(ctx, "echo", nil); err != nil {
		return nil, err
	}
	if _, err := s.node.Publish(ctx, fmt.Appendf(nil, echoCard, s.echo)); err != nil {
		return nil, err
	}
	return s, s.awaitHistory(ctx)
}

func (l *lab) startStageNode(ctx context.Context, s *stage) (err error) {
	if s.fleet, err = l.newFleet(ctx); err != nil {
		return err
	}
	credential := filepath.Join(s.fleet.Folder(), "../voter.pem")
	if _, err := e2e.Binary(l.binary).Run(ctx, "issue", stageNamespace, "--voter", "--fleet", s.fleet.Folder(), "--out", credential); err != nil {
		return err
	}
	issuer, err := s.fleet.Intermediate(ctx, "issuer", "joiners")
	if err != nil {
		return err
	}
	s.node, err = s.fleet.Start(ctx, e2e.Spec{Name: "stage", Issuer: issuer, Flags: []string{"--credential", credential, "--voter", "--mcp-call", stageNamespace}})
	if err != nil {
		return err
	}
	s.tokenFile = filepath.Join(s.node.DataDir, "api-token")
	return e2e.Await(ctx, func() error {
		_, err := s.node.Run(ctx, "ledger", "init", "--fleet", s.fleet.Folder())
		return err
	})
}

// publishRealCards publishes those that a node accepts, and makes a sample of each that has a tag.
func (s *stage) publishRealCards(ctx context.Context, limit int) error {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("A2A_NODE_TEST_DATA"), "cards/wild/*.json")) // The pattern is good.
	if len(files) == 0 {
		return errors.New("there are no real cards\n  set A2A_NODE_TEST_DATA to a folder with cards/wild")
	}
	ids := make(map[string]bool)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		published, err := s.node.Publish(ctx, text)
		if err != nil || len(published) != 1 {
			continue
		}
		facts, err := agentcard.Describe(published[0].Card)
		if err != nil {
			return err
		}
		if len(facts.Skills) > 0 && len(facts.Skills[0].Tags) > 0 && !ids[published[0].ID] {
			words := strings.Fields(facts.Title + " " + facts.Skills[0].Description)
			s.real = append(s.real, sample{ID: published[0].ID, Tag: facts.Skills[0].Tags[0], Text: strings.Join(words[:min(len(words), 10)], " ")})
		}
		if ids[published[0].ID] = true; len(ids) == limit {
			break
		}
	}
	s.posts = len(ids)
	// A later card may have replaced an earlier, and a common tag may not have its agent on the first page.
	s.real = slices.DeleteFunc(s.real, func(r sample) bool {
		found, _ := s.node.Find(ctx, "limit=5&tag="+url.QueryEscape(r.Tag))
		return !slices.ContainsFunc(found, func(a e2e.Agent) bool { return a.ID == r.ID })
	})
	return nil
}

func (s *stage) addPublisher(ctx context.Context) error {
	publisher, err := s.fleet.Start(ctx, e2e.Spec{Name: "publisher", Namespace: agent(0).namespace(), Join: []*e2e.Node{s.node}})
	if err != nil {
		return err
	}
	var cards [][]byte
	for a := range agent(s.madeUp) {
		cards = append(cards, a.card(0))
	}
	if _, err := publisher.Publish(ctx, jsonArray(cards)); err != nil {
		return err
	}
	return awaitAgents(ctx, s.node, "up", s.madeUp)
}

// awaitHistory returns once the ledger has an entry for each agent.
func (s *stage) awaitHistory(ctx context.Context) error {
	c, err := s.node.Client()
	if err != nil {
		return err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, 10*time.Minute, errors.New("the history does not catch up"))
	defer cancel()
	return poll(ctx, 200*time.Millisecond, func() error {
		ledger, err := c.Ledger(ctx)
		if err == nil && int(ledger.GetEntries()) < s.madeUp+s.posts {
			return fmt.Errorf("it has %d entries", ledger.GetEntries())
		}
		return err
	})
}

// nextSample gives a real agent and a made-up one in turn. The search for the latter is new each time.
func (s *stage) nextSample() sample {
	s.samples++
	next := s.real[s.random.IntN(len(s.real))]
	if s.samples%2 == 0 {
		a := agent(s.random.IntN(s.madeUp))
		next = sample{ID: a.id(), Tag: a.rareTag(), Text: s.asker.content[s.random.IntN(20)] + " " + s.asker.keyword() + " " + s.asker.keyword()}
	}
	next.Card = string(postedCard(s.samples))
	return next
}

// postedCard is a new revision of one agent, so that publishing leaves the fleet its size.
func postedCard(revision int) []byte {
	return bytes.Replace(agent(0).card(revision), []byte(`"agent-`), []byte(`"posted-`), 1)
}
