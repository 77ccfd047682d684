package demo

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/source"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/signing/ca"
)

// A fleet is a root key, and the node that its other nodes join.
type fleet struct {
	authority *ca.Authority
	join      []string
}

func newFleet(name string, join ...string) (*fleet, error) {
	authority, err := ca.NewAuthority(name, time.Now())
	return &fleet{authority, join}, err
}

// A sidecar is a running node, with a client of its API.
type sidecar struct {
	*client.Client
	name, region, peer, api, dataDir string
	keyID                            string         // of its credential
	card                             *a2a.AgentCard // of the agent beside it
	stopAgent                        func() error

	cancel context.CancelCauseFunc
	wait   func() error
}

// prepareNode issues a credential and opens a node's ports.
func (d *demo) prepareNode(f *fleet, namespace, name, region string) (config node.Config, err error) {
	config = node.Config{
		Credential: filepath.Join(d.dir, name+".pem"),
		Join:       f.join,
		Region:     region,
		Name:       name,
		DataDir:    filepath.Join(d.dir, name),
		Version:    d.Version,
		Voter:      votes(name),
	}
	if err := f.issue(ca.Request{Namespace: namespace, Voter: config.Voter}, config.Credential); err != nil {
		return config, err
	}
	if config.Peer, err = d.listen(); err != nil {
		return config, err
	}
	if config.API, err = d.listen(); err != nil {
		return config, err
	}
	config.Network = d.wan.Attach(config.Peer.Addr().String(), region)
	return config, nil
}

// startSidecar starts an agent and the node that publishes it.
func (d *demo) startSidecar(ctx context.Context, f *fleet, r role, name, region string) (*sidecar, error) {
	config, err := d.prepareNode(f, r.namespace, name, region)
	if err != nil {
		return nil, err
	}
	agent := r.agent(name, config.API.Addr().String())
	url, stopAgent, err := d.serve(agent)
	if err != nil {
		return nil, err
	}
	spec, err := source.ParseSpec(url)
	if err != nil {
		return nil, err
	}
	config.Sources = []source.Spec{spec}
	s, err := d.startNode(ctx, config)
	if err != nil {
		return nil, err
	}
	s.card, s.stopAgent = agent.Card(url), stopAgent
	return s, nil
}

func (f *fleet) issue(request ca.Request, path string) error {
	credential, err := f.authority.Issue(request, time.Now())
	if err != nil {
		return err
	}
	return credential.WriteFile(path)
}

func (d *demo) startNode(ctx context.Context, config node.Config) (_ *sidecar, err error) {
	s := &sidecar{
		name: config.Name, region: config.Region, dataDir: config.DataDir,
		peer: config.Peer.Addr().String(), api: config.API.Addr().String(),
	}
	tokens, err := auth.LoadTokens(s.dataDir)
	if err != nil {
		return nil, err
	}
	if s.Client, err = client.New(client.Config{Address: s.api, Token: tokens.API}); err != nil {
		return nil, err
	}
	n, err := node.Open(ctx, config)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.keyID = n.Credential().Identity().KeyID
	ctx, s.cancel = context.WithCancelCause(context.WithoutCancel(ctx)) // It outlives the step that starts it.
	done := make(chan error, 1)
	go func() { done <- n.Run(ctx) }()
	s.wait = sync.OnceValue(func() error { return errors.Join(<-done, s.Close()) })
	// The whole fleet ends with the demo, so there is nobody to take leave of.
	d.stops = append(d.stops, s.crash)
	return s, nil
}

// stop stops the node as SIGTERM would, which withdraws its agent.
func (s *sidecar) stop() error {
	s.cancel(nil)
	return s.wait()
}

// crash stops the node as a power cut would, with no word to its peers.
func (s *sidecar) crash() error {
	s.cancel(node.ErrCrash)
	return s.wait()
}

// listen opens a free loopback port, and closes it at the end if its user has not.
func (d *demo) listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d.stops = append(d.stops, func() error {
		listener.Close()
		return nil
	})
	return listener, nil
}

// nodesOf names the nodes where, as far as s knows, the agent has this status.
func (s *sidecar) nodesOf(ctx context.Context, agent, status string) (nodes []string) {
	answer, _ := s.Get(ctx, agent) // An agent that is not known yet is on no node.
	for _, instance := range answer.GetInstances() {
		if instance.GetStatus() == status {
			nodes = append(nodes, instance.GetNode())
		}
	}
	return nodes
}

// problemAbout returns the first line of the problem in the node's status that
// contains subject, or "" while there is none.
func (s *sidecar) problemAbout(ctx context.Context, subject string) string {
	status, _ := s.Status(ctx) // A node that does not answer yet names no problem.
	for _, problem := range status.GetProblems() {
		if line, _, _ := strings.Cut(problem, "\n"); strings.Contains(line, subject) {
			return line
		}
	}
	return ""
}
