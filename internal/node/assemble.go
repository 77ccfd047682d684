package node

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/a2a-node/a2a-node/audience/exchange"
	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/gossip"
	"github.com/a2a-node/a2a-node/internal/metrics"
	"github.com/a2a-node/a2a-node/internal/publisher"
	"github.com/a2a-node/a2a-node/internal/source"
	"github.com/a2a-node/a2a-node/internal/web"
	"github.com/a2a-node/a2a-node/rpc/auth"
	"github.com/a2a-node/a2a-node/rpc/server"
	"github.com/a2a-node/a2a-node/signing"
	"github.com/a2a-node/a2a-node/signing/intermediate"
)

func (n *Node) openStore(fleet *signing.Fleet, lineage signing.Lineage) (*cardstore.Store, error) {
	cfg := n.cfg
	return cardstore.Open(cardstore.Config{
		Dir: cfg.DataDir, Fleet: fleet, Lineage: lineage, Region: cfg.Region, PreferRegions: cfg.PreferRegions, Loopback: loopbackID(),
		Key:            cfg.Name + "@" + cfg.Advertise, // Neither need be unique, and the id is not known yet.
		NamespaceQuota: cfg.NamespaceQuota, Now: cfg.Now, Log: cfg.Log,
	})
}

// assemble makes every part but the store, each after those that it uses.
func (n *Node) assemble(ctx context.Context, credential *signing.Credential) error {
	cfg := n.cfg
	if err := n.folder.bindNamespace(credential.Identity().Namespace); err != nil {
		return err
	}
	tokens, err := auth.LoadTokens(cfg.DataDir)
	if err != nil {
		return err
	}

	if err := n.openIssuer(); err != nil {
		return err
	}

	if err := n.openPublisher(ctx, credential); err != nil {
		return err
	}
	n.credentialFiles = keyFiles[*signing.Credential]{what: "credential", path: cfg.Credential, load: signing.LoadCredential, take: n.takeCredential, log: cfg.Log}
	n.issuerFiles = keyFiles[*intermediate.Authority]{what: "intermediate", path: cfg.Issuer, load: intermediate.Load, take: n.takeIntermediate, log: cfg.Log}
	traffic := new(metrics.Traffic)
	n.gossip = gossip.New(gossip.Config{
		Store: n.store, Self: n.publisher, Listener: traffic.Listener(cfg.Peer), Network: traffic.Network(cfg.Network),
		AnswerSurvey: n.answerSurvey, OnReady: n.keys.Wake, Join: cfg.Join, Limits: cfg.Limits, Now: cfg.Now, Log: cfg.Log,
	})
	n.admitApplicants()
	n.openGateway()
	if err := n.openLedger(); err != nil {
		return err
	}
	n.model = &searchModel{name: cfg.Model, store: n.store, log: cfg.Log}
	if err := n.model.open(); err != nil {
		cfg.Log.Info("the model is not ready; searches go by words until it is", "model", cfg.Model, "cause", err)
	}
	n.openServer(tokens, traffic)
	return nil
}

// openPublisher also loads the cards of the sources, and signs them.
func (n *Node) openPublisher(ctx context.Context, credential *signing.Credential) (err error) {
	cfg := n.cfg
	n.sources = source.New(source.Config{Specs: cfg.Sources, Log: cfg.Log, Declare: func(d source.Declaration) error {
		return n.Declare(publisher.Declaration(d))
	}})
	n.keys = exchange.New(exchange.Config{Store: n.store, Self: keyHolder{n}, Now: cfg.Now, Log: cfg.Log})
	n.publisher, err = publisher.New(publisher.Config{
		Store: n.store, Credential: credential, Dir: cfg.DataDir, Sources: n.sources.IDs(), AllowingSecrets: n.sources.AllowingSecrets(),
		Name: cfg.Name, Region: cfg.Region, Address: cfg.Advertise, Loopback: loopbackID(), Weight: cfg.Weight, Voter: cfg.Voter,
		Issuer: n.enrolment.describeIssuer, Keys: n.keys, Now: cfg.Now, Log: cfg.Log,
	})
	if err != nil {
		return err
	}
	if err := n.sources.Load(ctx); err != nil {
		return err
	}
	_ = n.publisher.Reconcile() // A failure is in status, and lookups go on.
	return nil
}

func (n *Node) openServer(tokens auth.Tokens, traffic *metrics.Traffic) {
	cfg := n.cfg
	exported := metrics.NewHandler(metrics.Config{
		Store: n.store, Traffic: traffic, Status: n.Status, Ready: n.Ready, Ledger: n.ledger.Summary,
		Certificates: n.certificates, Enrolment: n.enrolmentMetrics, Now: cfg.Now,
		API: func() []prometheus.Collector { return n.server.Collectors() },
	})
	n.server = server.New(server.Config{
		Store: n.store, Node: n, Governor: n, Surveyor: n, Tokens: tokens, Metrics: exported, Page: web.Handler(), Log: cfg.Log,
		OwnPorts: portsOf(cfg.Peer, cfg.API, cfg.Metrics), MCPCall: cfg.MCPCall,
	})
}
