package cli

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/enrol"
	"github.com/a2a-node/a2a-node/internal/node"
	"github.com/a2a-node/a2a-node/internal/source"
)

type runOptions struct {
	identity            identityOptions
	cards, visibleTo    []string
	health, publicURL   string
	join, partners      []string
	region, name        string
	preferRegions       []string
	weight              weight
	listen, advertise   string
	api, metrics        string
	dataDir             string
	quota               byteSize
	voter               bool
	mcpCall             namespaceList
	model               string
	logLevel, logFormat string
}

func newRunCommand() *cobra.Command {
	o := runOptions{quota: cardstore.DefaultNamespaceQuota}
	cmd := &cobra.Command{
		Use:   "run (--credential PATH | --enroll FILE --join HOST | --issuer DIR)",
		Short: "Run a node",
		Long: `Run a node: publish the cards of --card, trade cards with the fleet, and answer
lookups on --api. SIGTERM or Ctrl-C withdraws its agents and stops it.

A node has a credential from "issue", or gets its own with --enroll, from a node
that runs with --issuer, and then renews it. An issuer needs neither.

A card's SOURCE is a file, a folder of *.json files, or an agent's URL. Changes
are picked up. Options for one source follow it, in quotes, as in
'SOURCE;health=URL;timeout=5s'. They are name=NAME, health=URL, public-url=URL,
endpoint=URL, jwks=FILE, allow-secrets=true, header=NAME: VALUE, header-file=FILE,
ca=FILE, interval=DURATION, timeout=DURATION, weight=N and visible-to=NAMESPACE,
which is repeatable and makes the cards private.

Each flag has a variable: --data-dir is A2A_NODE_DATA_DIR. Lists take commas.`,
		Example: `  a2a-node run --credential payments.pem --card http://127.0.0.1:8000
  a2a-node run --credential support.pem --card cards/ --join host-a
  a2a-node run --enroll invitation --card cards/ --join host-a`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	o.identity.register(flags)
	flags.StringArrayVar(&o.cards, "card", nil, "publish the cards of `SOURCE` (repeatable)")
	flags.StringVar(&o.health, "health", "", "health check `URL`, for a single --card")
	flags.StringVar(&o.publicURL, "public-url", "", "`URL` where other machines reach the agent, for a single --card")
	flags.StringSliceVar(&o.visibleTo, "visible-to", nil, "only nodes of `NAMESPACE`, and of the node's own, can read the cards of --card (repeatable)")
	flags.StringSliceVar(&o.join, "join", nil, "`HOST[:PORT]` of any node of the fleet (repeatable)")
	flags.StringVar(&o.region, "region", node.DefaultRegion, "`NAME` of this node's region")
	flags.StringSliceVar(&o.preferRegions, "prefer-region", nil, "use instances in `REGION` after this node's own (repeatable, in order; default the nearest)")
	flags.Var(&o.weight, "weight", "its instances' share of calls, `N` from 0 to 10000 (default 100)")
	flags.StringVar(&o.name, "name", "", "this node's `NAME`, for people (default the host name)")
	flags.StringVar(&o.listen, "listen", ":7420", "listen for peers on `ADDR`")
	flags.StringVar(&o.advertise, "advertise", "", "`HOST:PORT` where peers dial this node (default from --listen)")
	flags.StringVar(&o.api, "api", client.DefaultAddress, "answer HTTP and gRPC lookups on `ADDR`")
	flags.StringVar(&o.metrics, "metrics", "", "answer probes and scrapes from other machines on `ADDR`")
	flags.StringVar(&o.dataDir, "data-dir", "", "keep the cache and tokens in `DIR` (default ~/.local/state/a2a-node)")
	flags.Var(&o.quota, "namespace-quota", "cache at most `SIZE` for one namespace")
	flags.BoolVar(&o.voter, "voter", false, "vote in the ledger, with a credential from \"issue --voter\"")
	flags.StringSliceVar(&o.partners, "partner", nil, "be a gateway to the partner `NAME[=HOST:PORT]`, and dial its gateway there (repeatable)")
	flags.Var(&o.mcpCall, "mcp-call", "add the tool send_message to /mcp, for the agents of `NAMESPACE` (repeatable)")
	flags.StringVar(&o.model, "model", "", "rank searches by meaning too, with `MODEL`: default, a name on the Hugging Face hub, or a folder")
	flags.StringVar(&o.logLevel, "log-level", "info", "log from `LEVEL` up: debug, info, warn or error")
	flags.StringVar(&o.logFormat, "log-format", "", "log `FORMAT`: text or json (default text on a terminal, else json)")
	flags.VisitAll(allowVariable)
	return cmd
}

func (o *runOptions) run(cmd *cobra.Command) error {
	// Before signals are caught, since it may wait for input.
	if err := o.identity.readOnce(cmd); err != nil {
		return err
	}
	ctx, stop := untilStopped(cmd.Context())
	defer stop()

	if !cmd.Flags().Changed("card") {
		if err := source.CheckSplit(o.cards); err != nil {
			return usagef("%s: %w", variableFor("card"), err)
		}
	}
	config, err := o.config(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	var ports listeners
	defer ports.close()
	if err := o.listenAll(&ports, &config); err != nil {
		return o.suggestSecondNode(cmd.Flags(), err)
	}
	go manageMemory(ctx)
	n, err := node.Open(ctx, config)
	if errors.Is(err, enrol.ErrMalformed) {
		return usageError{err}
	} else if err != nil {
		return unlessStopped(ctx, o.suggestSecondNode(cmd.Flags(), err))
	}
	config.Log.Info("listening", "peers", config.Peer.Addr().String(), "api", config.API.Addr().String(), "data", config.DataDir)
	return n.Run(ctx)
}

// config checks the flags and fills in their defaults. It changes nothing on disk.
func (o *runOptions) config(stderr io.Writer) (node.Config, error) {
	log, logErr := newLogger(stderr, o.logLevel, o.logFormat)
	sources, sourcesErr := o.sources()
	partners, partnersErr := node.ParsePartners(o.partners)
	if err := errors.Join(logErr, sourcesErr, partnersErr, o.checkAddresses()); err != nil {
		return node.Config{}, usageError{err}
	}
	if err := o.fillDefaults(); err != nil {
		return node.Config{}, err
	}
	config := node.Config{
		Sources:        sources,
		Join:           o.join,
		Partners:       partners,
		Region:         o.region,
		PreferRegions:  o.preferRegions,
		Weight:         o.weight.Weight,
		Name:           o.name,
		Advertise:      o.advertise,
		DataDir:        o.dataDir,
		Version:        version(),
		NamespaceQuota: int64(o.quota),
		Voter:          o.voter,
		MCPCall:        o.mcpCall,
		Model:          o.model,
		Log:            log,
	}
	if err := o.identity.apply(&config); err != nil {
		return node.Config{}, usageError{err}
	}
	return config, nil
}

func (o *runOptions) fillDefaults() (err error) {
	if o.name == "" {
		if o.name, err = os.Hostname(); err != nil {
			return usagef("cannot read the host name: %w\n  name this node with --name", err)
		}
	}
	if o.dataDir == "" {
		o.dataDir, err = userDataDir()
	}
	return err
}
