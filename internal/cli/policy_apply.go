package cli

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/a2a-node/a2a-node/client"
	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	"github.com/a2a-node/a2a-node/internal/policy"
	peerv1 "github.com/a2a-node/a2a-node/proto/a2anode/peer/v1"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/record"
)

type policyApplyOptions struct {
	api       apiOptions
	fleetDir  string
	dryRun    bool
	ifVersion uint64
}

func newPolicyApplyCommand() *cobra.Command {
	var o policyApplyOptions
	cmd := &cobra.Command{
		Use:   "apply FILE|-",
		Short: "Replace the fleet's policy",
		Long: `Replace the fleet's policy with a YAML file, and list what that hides and
restores. It needs the root key and a quorum of voters.

  block:
    - agent: payments/fraud-scorer   # with "digest: sha256:…", only that card
    - namespace: contractors         # also refuses its nodes
  reserve:
    - tag: fraud                     # or "skill: ID"
      namespaces: [payments]`,
		Example: `  a2a-node policy apply policy.yaml --dry-run
  a2a-node policy apply policy.yaml --fleet ./fleet`,
		Args: arguments("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	registerFleetDir(cmd, &o.fleetDir)
	flags.BoolVar(&o.dryRun, "dry-run", false, "list what would change, which needs no root key")
	flags.Uint64Var(&o.ifVersion, "if-version", 0, "fail unless the policy in force has version `N`; 0 means none")
	o.api.register(cmd)
	return cmd
}

func (o *policyApplyOptions) run(cmd *cobra.Command, path string) error {
	rules, err := readPolicy(cmd.InOrStdin(), path)
	if err != nil {
		return fmt.Errorf("cannot read the policy in %s: %w", path, err)
	}
	preview, err := o.preview(cmd, rules)
	if err != nil {
		return err
	}
	current := preview.GetCurrent()
	if cmd.Flags().Changed("if-version") && current.GetVersion() != o.ifVersion {
		return fmt.Errorf("the policy in force has version %d, not %d\n"+
			`  see it with "a2a-node policy show", merge your change into it, and apply that`, current.GetVersion(), o.ifVersion)
	}
	if !o.api.json {
		if err := printChanges(cmd.OutOrStdout(), preview); err != nil {
			return err
		}
	}
	warnOfPolicy(cmd, preview)
	effect := fmt.Sprintf("hides %s and restores %d", countOf(len(preview.GetHidden()), "instance"), len(preview.GetRestored()))
	if o.dryRun {
		cmd.PrintErrf("This policy %s. Nothing was changed.\n", effect)
		return o.printJSON(cmd, preview)
	}
	applied, err := o.apply(cmd, rules, current)
	if err != nil {
		return err
	}
	cmd.PrintErrf("Applied version %d, which %s.\n", applied.GetVersion(), effect)
	return o.printJSON(cmd, applied)
}

func warnOfPolicy(cmd *cobra.Command, preview *a2anodev1.PolicyPreview) {
	for _, rule := range preview.GetUnmatched() {
		cmd.PrintErrf("Warning: nothing published matches %s.\n", printable(rule))
	}
	for _, handle := range preview.GetUnreadableHandles() {
		cmd.PrintErrf("This node cannot read the handle %.40s…, or count what it hides. A node of its namespace can.\n", printable(handle))
	}
	if nodes := preview.GetBlockedNodes(); len(nodes) > 0 {
		cmd.PrintErrf("It shuts out %s: %s\n", countOf(len(nodes), "node"), printable(strings.Join(nodes, ", ")))
	}
}

func readPolicy(stdin io.Reader, path string) (*peerv1.Rules, error) {
	file, err := openInput(path, stdin)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return policy.Read(file)
}

func (o *policyApplyOptions) preview(cmd *cobra.Command, rules *peerv1.Rules) (*a2anodev1.PolicyPreview, error) {
	return call(cmd.Context(), &o.api, func(ctx context.Context, c *client.Client) (*a2anodev1.PolicyPreview, error) {
		if !o.dryRun {
			if err := o.checkLedger(ctx, cmd, c); err != nil {
				return nil, err
			}
		}
		if len(record.BlockedNamespaces(rules)) > 0 {
			// An older node would pass over the rule in silence, and lacks this call.
			if _, err := c.PreviewRoot(ctx, nil); err != nil {
				return nil, fmt.Errorf("cannot block a namespace through this node: %w", err)
			}
		}
		return c.PreviewPolicy(ctx, rules)
	})
}

// checkLedger keeps a policy out of a ledger that the fleet's would displace.
func (o *policyApplyOptions) checkLedger(ctx context.Context, cmd *cobra.Command, c *client.Client) error {
	folder, err := fleetfolder.Open(o.fleetDir)
	if err != nil {
		return err
	}
	held, err := syncFolder(ctx, cmd, c, folder)
	if err != nil {
		return err
	}
	unknown, err := pinLedger(cmd, folder, held)
	if unknown != nil && (held == nil || held.GetCharter().GetEpoch() != unknown.GetCharter().GetEpoch()) {
		return errUnknownCharter(folder, unknown, held)
	}
	return err
}

// apply has the root sign rules as the successor of current, and of no other.
func (o *policyApplyOptions) apply(cmd *cobra.Command, rules *peerv1.Rules, current *a2anodev1.Policy) (*a2anodev1.Policy, error) {
	authority, err := openAuthority(cmd, o.fleetDir)
	if err != nil {
		return nil, err
	}
	if rules.Predecessor, err = hex.DecodeString(current.GetId()); err != nil {
		return nil, fmt.Errorf("the node gave a malformed id for its policy: %w", err)
	}
	unverified, err := record.SignAsRoot(authority, &peerv1.Record{
		Sequence: current.GetVersion() + 1, SignedAt: time.Now().UnixMilli(), Kind: &peerv1.Record_Rules{Rules: rules},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot sign the policy: %w", err)
	}
	return call(cmd.Context(), &o.api, func(ctx context.Context, c *client.Client) (*a2anodev1.Policy, error) {
		return c.ApplyPolicy(ctx, unverified.Signed)
	})
}

func (o *policyApplyOptions) printJSON(cmd *cobra.Command, answer proto.Message) error {
	if !o.api.json {
		return nil
	}
	return printJSON(cmd.OutOrStdout(), answer)
}

func printChanges(w io.Writer, preview *a2anodev1.PolicyPreview) error {
	if len(preview.GetHidden())+len(preview.GetRestored()) == 0 {
		return nil
	}
	type instance struct{ agent, node string }
	before := make(map[instance]bool)
	for _, i := range preview.GetCurrent().GetHidden() {
		before[instance{i.GetAgent(), i.GetNodeId()}] = true
	}
	t := newTable("EFFECT", "AGENT", "VERSION", "REGION", "NODE", "RULE")
	add := func(effect string, i *a2anodev1.AffectedInstance, rule string) {
		t.add(effect, i.GetAgent(), orDash(i.GetVersion()), i.GetRegion(), i.GetNode(), rule)
	}
	for _, i := range preview.GetHidden() {
		if before[instance{i.GetAgent(), i.GetNodeId()}] {
			add("still-hidden", i, i.GetRule())
		} else {
			add("hide", i, i.GetRule())
		}
	}
	for _, i := range preview.GetRestored() {
		add("restore", i, "-")
	}
	return printTables(w, t)
}
