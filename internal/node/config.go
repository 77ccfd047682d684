package node

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/a2a-node/a2a-node/enrol"
	"github.com/a2a-node/a2a-node/enrol/workload"
	"github.com/a2a-node/a2a-node/gossip"
	"github.com/a2a-node/a2a-node/gossip/transport"
	"github.com/a2a-node/a2a-node/internal/source"
	"github.com/a2a-node/a2a-node/record"
)

// DefaultRegion is the region of a node that names none.
const DefaultRegion = "default"

// Config is what a node needs. DataDir and Peer are required.
type Config struct {
	// Credential is the path of a credential's file or folder. Without it the node keeps its own in DataDir,
	// and renews it. It gets the first by enrolling or, as an issuer, from itself.
	Credential string
	// Enroll is the path of an invitation or a service account token, and EnrollText one itself.
	Enroll, EnrollText string
	// Issuer is the folder of an intermediate, with which the node enrols and renews others for IssuerLife.
	Issuer     string
	IssuerLife time.Duration
	// IssuerCluster, unless it is nil, is the cluster whose pods it enrols, as far as IssuerAllow admits them.
	IssuerCluster *workload.Source
	IssuerAllow   []workload.Rule

	Sources []source.Spec
	// Join lists HOST or HOST:PORT addresses.
	Join                    []string
	Region, Name, Advertise string
	// PreferRegions are used, in order, after the node's own.
	PreferRegions []string
	// Weight is for the agents that have none of their own.
	Weight         record.Weight
	DataDir        string
	Version        string
	NamespaceQuota int64
	// Voter has the node vote in the ledger, which takes a voter's credential.
	Voter bool
	// Partners has the addresses to dial, if any, of each partner to which the node is a gateway.
	Partners map[string][]string
	// MCPCall lists the namespaces whose agents a model may call through /mcp.
	MCPCall []string
	// Model, unless it is empty, is the model by which searches rank: a name on the hub, or a folder.
	Model string

	// The node closes its listeners when it stops. API and Metrics may be nil.
	Peer, API, Metrics net.Listener

	Log *slog.Logger
	// Now is the wall clock, and Network the way to peers. Nil means the real one.
	Now     func() time.Time
	Network transport.Network
	// Limits is nil for the defaults.
	Limits *gossip.Limits
}

// complete fills in the defaults and checks the result.
func (cfg *Config) complete() (err error) {
	cfg.Log = cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	cfg.Network = cmp.Or[transport.Network](cfg.Network, transport.TCP{})
	cfg.Limits = cmp.Or(cfg.Limits, gossip.DefaultLimits())
	cfg.Region = cmp.Or(cfg.Region, DefaultRegion)
	cfg.IssuerLife = cmp.Or(cfg.IssuerLife, enrol.DefaultLife)
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Name == "" {
		host, _ := os.Hostname()
		cfg.Name = cmp.Or(host, "node")
	}
	if cfg.Advertise, err = advertised(cfg.Advertise, cfg.Peer.Addr()); err != nil {
		return err
	}
	if cfg.Join, err = joinAddresses(cfg.Join); err != nil {
		return err
	}
	for _, region := range cfg.PreferRegions {
		if err := record.CheckRegion(region); err != nil {
			return err
		}
	}
	return errors.Join(record.CheckRegion(cfg.Region), record.CheckNodeName(cfg.Name))
}
