package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/a2a-node/a2a-node/enrol/invitation"
	"github.com/a2a-node/a2a-node/internal/fleetfolder"
	"github.com/a2a-node/a2a-node/signing"
)

const defaultInvitationLife = 24 * time.Hour

type inviteOptions struct {
	fleetDir string
	uses     int
	life     duration
	issuer   string
}

func newInviteCommand() *cobra.Command {
	var o inviteOptions
	cmd := &cobra.Command{
		Use:   "invite NAMESPACE[/LABEL]",
		Short: "Print an invitation, with which a new machine enrols",
		Long: `Print an invitation: one line with which a node makes its own key, and gets a
credential for it from an issuer. The node then renews that by itself. No node
has to be running now. The line is a secret until it is used up or expires.

Only nodes that run with one intermediate can redeem it: the newest that may
admit the namespace, unless --issuer names another.`,
		Example: `  a2a-node invite payments
  a2a-node invite payments/canary --uses 20 --expires 1h > invitation
  a2a-node run --enroll invitation --join host-a`,
		Args:              arguments("NAMESPACE"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              o.run,
	}
	flags := cmd.Flags()
	registerFleetDir(cmd, &o.fleetDir)
	flags.IntVar(&o.uses, "uses", 1, "let `N` nodes enrol with it")
	flags.Var(&o.life, "expires", "how long it can be used, a `DURATION` such as 1h or 7d (default 24h)")
	flags.StringVar(&o.issuer, "issuer", "", "the `NAME` of the intermediate that redeems it")
	return cmd
}

func (o *inviteOptions) run(cmd *cobra.Command, args []string) error {
	namespace, label, _ := strings.Cut(args[0], "/")
	label = cmp.Or(label, "default")
	if err := cmp.Or(signing.CheckNamespace(namespace), signing.CheckLabel(label)); err != nil {
		return usageError{err}
	}
	if o.uses < 1 || o.uses > invitation.MaxUses {
		return usagef("--uses must be from 1 to %d", invitation.MaxUses)
	}
	issuer, err := o.chooseIssuer(namespace)
	if err != nil {
		return err
	}
	authority, err := openAuthority(cmd, o.fleetDir)
	if err != nil {
		return err
	}
	if err := checkNotRevoked(&fleetfolder.Folder{Dir: o.fleetDir, Fleet: authority.Fleet()}, namespace); err != nil {
		return err
	}
	now := time.Now()
	expires := now.Add(cmp.Or(time.Duration(o.life), defaultInvitationLife))
	text, err := invitation.New(authority, invitation.Terms{
		Fleet: authority.Fleet().ID(), Issuer: issuer.ID, Namespace: namespace, Label: label, IssuedAt: now, Expires: expires, Uses: o.uses,
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), text)
	return err
}

// chooseIssuer returns the newest intermediate that can redeem the invitation.
func (o *inviteOptions) chooseIssuer(namespace string) (listedCredential, error) {
	list, err := listIssued(o.fleetDir)
	if err != nil {
		return listedCredential{}, err
	}
	var why string
	for _, i := range slices.Backward(list.Issued) {
		if !i.Intermediate || o.issuer != "" && o.issuer != i.Label && o.issuer != i.ID {
			continue
		}
		unusable := whyUnusable(i, namespace)
		if unusable == "" {
			return i, nil
		}
		why = cmp.Or(why, fmt.Sprintf("; %s %s", i.Label, unusable))
	}
	if o.issuer != "" && why == "" {
		return listedCredential{}, fmt.Errorf("the fleet has no intermediate named %.80q\n  `a2a-node issue --list` shows those that it has", o.issuer)
	}
	return listedCredential{}, fmt.Errorf("no intermediate can admit namespace %s%s\n  make one, and run a node with it:\n    %s\n    %s", namespace, why,
		commandLine("issue", "--intermediate", "issuer", "--namespace", namespace), commandLine("run", "--issuer", "issuer"))
}

func whyUnusable(i listedCredential, namespace string) string {
	switch {
	case !i.Revoked.IsZero():
		return "is revoked"
	case i.Expires.Before(time.Now()):
		return "expired at " + formatTime(i.Expires)
	case i.Namespaces != nil && !i.Namespaces.Admits(namespace):
		return "admits only " + strings.Join(i.Namespaces, ", ")
	}
	return ""
}
